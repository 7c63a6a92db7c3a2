"""What the lowering hands to a target: tables, and the checks on them."""

import re
from enum import Enum, auto

from msgspec import Struct

from winze_engine.model.entities.entities import Partition
from winze_engine.model.entities.storage import DEFAULT_STORAGE, Storage
from winze_engine.sql.query import Query
from winze_engine.sql.text.quoting import shorten
from winze_selectors import Relation

_MAX_CHECK_NAME = 63
_CHECK_NAME_PART = re.compile(r"[a-z0-9]+(_[a-z0-9]+)*")


class Column(Struct, frozen=True):
    name: str
    type: str
    description: str | None = None


class Check(Struct, frozen=True):
    """`SELECT columns FROM subject clauses` gives the rows that break it."""

    name: str
    description: str
    subject: Relation | str
    columns: tuple[str, ...]
    clauses: tuple[str, ...]
    # SQL for what is wrong with one of those rows.
    message: str
    blocking: bool = True
    # A count of rows would not say what to fix, so even as an audit it stops with the message.
    explains: bool = False
    # The tables that it names, other than a subject that is one.
    also_reads: tuple[Relation, ...] = ()
    # It is about how a source is stored, of which a sample says nothing.
    needs_the_warehouse: bool = False
    # SQL for what a stopped run says besides, where a preview would show the rows.
    detail: str | None = None

    @property
    def reads(self) -> tuple[Relation, ...]:
        subject = (self.subject,) if isinstance(self.subject, Relation) else ()
        return subject + self.also_reads


class Keep(Struct, frozen=True):
    """Its rows are the next batch of a table in the archive schema, which no tool manages."""

    name: str
    # What that table was called before its source was renamed.
    former: str | None = None
    # When either changes, the batch has every old row too, and takes the place of them all.
    scrub: str = ""
    redaction: str = ""
    # Every batch does so.
    replaces: bool = False
    # To make a batch again, from tables that may be old, does no harm.
    is_repeatable: bool = True
    # The entity whose table it takes the rows of.
    opens: str | None = None


class Patch(Struct, frozen=True):
    """While its SQL and its inputs' old rows are the same, it takes only what those have gained."""

    # With none, it is always built whole.
    inputs: tuple[Relation, ...] = ()
    # The columns by which new rows replace old ones. With none, they are added.
    key: tuple[str, ...] = ()


class Load(Enum):
    """How a table gets its rows."""

    # Its query's rows take the place of the old ones.
    REPLACE = auto()
    # A Python step returns them, so it has no query.
    PYTHON = auto()
    # It holds none, and is its query.
    VIEW = auto()


class Table(Struct, frozen=True):
    relation: Relation
    description: str
    query: Query | None
    # Empty for a helper table, whose shape is not a promise.
    columns: tuple[Column, ...] = ()
    # Checked after the table is written.
    audits: tuple[Check, ...] = ()
    # Checked before, so that it keeps its rows when one fails.
    guards: tuple[Check, ...] = ()
    # Tables to build first that the SELECT does not name.
    after: tuple[Relation, ...] = ()
    load: Load | Keep | Patch = Load.REPLACE
    # A change to this rebuilds the table, although its SQL is the same.
    stamp: str | None = None
    owner: str | None = None
    grants: tuple[str, ...] | None = None
    partition_by: tuple[Partition, ...] = ()
    # Its owner's. A helper table takes only what makes it run together with its entity.
    storage: Storage = DEFAULT_STORAGE


def check_name(stem: str, suffix: str) -> str:
    return shorten(stem, _MAX_CHECK_NAME - len(suffix)) + suffix


def compound_check_name(*parts: str, suffix: str) -> str:
    """Different parts give different names, even to a tool that ignores case."""
    stem = "__".join(parts)
    if not all(map(_CHECK_NAME_PART.fullmatch, parts)):
        digest = shorten(f"{parts!r:>20}", 11)
        stem = re.sub("[^A-Za-z0-9_]", "_", stem) + digest
    return check_name(stem, suffix)
