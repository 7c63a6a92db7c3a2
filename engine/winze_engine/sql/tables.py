"""What the lowering hands to a target, and the little that it needs to know of that target."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from msgspec import Struct

from winze_engine.model.entities import Partition
from winze_engine.model.names import REJECT
from winze_engine.model.names import TableName as TableName
from winze_engine.model.types import STRING, TIMESTAMP
from winze_engine.sql.dialect import Dialect
from winze_engine.sql.quoting import shorten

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
    subject: TableName | str
    columns: tuple[str, ...]
    clauses: tuple[str, ...]
    # SQL for what is wrong with one of those rows.
    message: str
    blocking: bool = True
    # A count of rows would not say what to fix, so even as an audit it stops with the message.
    explains: bool = False


class Table(Struct, frozen=True):
    name: TableName
    description: str
    select: str
    # Empty for a helper table, whose shape is not a promise.
    columns: tuple[Column, ...] = ()
    # Checked after the table is written.
    audits: tuple[Check, ...] = ()
    # Checked before, so that it keeps its rows when one fails.
    guards: tuple[Check, ...] = ()
    # Tables to build first that the SELECT does not name.
    after: tuple[TableName, ...] = ()
    # Later runs read its rows, which bronze may no longer hold.
    is_history: bool = False
    # A change to this rebuilds the table, although its SQL is the same.
    stamp: str | None = None
    owner: str | None = None
    grants: tuple[str, ...] | None = None
    partition_by: tuple[Partition, ...] = ()

    def prelude(self, dialect: Dialect) -> list[str]:
        """What must run first, in the same session."""
        checks = (part for check in self.audits + self.guards for part in check.clauses)
        is_needed = any(map(dialect.needs_prelude, (self.select, *checks)))
        return [dialect.prelude] if is_needed and dialect.prelude else []


class Context(ABC):
    """How one target's SQL refers to other tables and to the time of the run."""

    # The room that the tool needs, beyond a table's own name, within the engine's limit.
    name_overhead: int
    run_time: str

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.id = dialect.identifier
        self.now = dialect.cast(self.run_time, TIMESTAMP)
        limit = dialect.max_name_bytes
        self.max_table_bytes = limit and limit - self.name_overhead

    @abstractmethod
    def ref(self, table: TableName) -> str: ...

    @abstractmethod
    def source(self, name: str) -> str: ...

    @abstractmethod
    def published(self, table: TableName, columns: Mapping[str, str], resettable: bool) -> str:
        """The rows that the last run left in a table, with no dependency on it.

        It has the columns and types asked for: no rows before the first run, and NULL in a column
        that is new. A user who asks for a full refresh gets no rows if it is `resettable`.
        """

    def helper(self, entity: str, suffix: str) -> TableName:
        # People query the reject table, so its name is refused when too long, never changed.
        room = None if suffix == REJECT else self.max_table_bytes
        return TableName("silver", shorten(entity, room and room - len(suffix)) + suffix)

    def working(self, name: str) -> str:
        return self.id(shorten(name, self.dialect.max_name_bytes))

    def text_of(self, columns: Iterable[str]) -> str:
        texts = ", ".join(self.dialect.cast(self.id(column), STRING) for column in columns)
        return f"CONCAT_WS(', ', {texts})"


def check_name(stem: str, suffix: str) -> str:
    return shorten(stem, _MAX_CHECK_NAME - len(suffix)) + suffix


def compound_check_name(*parts: str, suffix: str) -> str:
    """Different parts give different names, even to a tool that ignores case."""
    stem = "__".join(parts)
    if not all(map(_CHECK_NAME_PART.fullmatch, parts)):
        digest = shorten(f"{parts!r:>20}", 11)
        stem = re.sub("[^A-Za-z0-9_]", "_", stem) + digest
    return check_name(stem, suffix)
