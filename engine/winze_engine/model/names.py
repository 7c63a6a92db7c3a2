"""Which names a model may use. They become files, tables and columns on every database."""

import re
from collections.abc import Iterable

from winze_engine.diagnostics import Invalid, Place
from winze_engine.model.resolving import Findings
from winze_engine.model.values.types import STRING, TIMESTAMP
from winze_selectors import SUFFIXES

SOURCE = "_source"
LOAD_ID, INGESTED_AT, ROW_ID = "_load_id", "_ingested_at", "_source_row_id"
INGESTION_COLUMNS = {LOAD_ID: STRING, INGESTED_AT: TIMESTAMP, ROW_ID: STRING}
VALID_FROM, VALID_TO = "valid_from", "valid_to"
VERSION_COLUMNS = {VALID_FROM: TIMESTAMP, VALID_TO: TIMESTAMP}
FLAGS, QUALITY_OK, HAS_FLAGS = "_quality_flags", "_quality_ok", "has_quality_flags"
DIRECT = "__direct"


RESERVED_FIELDS = frozenset((SOURCE, FLAGS, QUALITY_OK, HAS_FLAGS, "metric_time"))
# Working columns of the staged table start with this.
WORKING_PREFIX = "_winze_"

MAX_NAME_LENGTH = 128

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_FIELD_NAME = re.compile(r"(?!\d)\w+")
_STORED_NAME = re.compile(r"\w([\w $-]*[\w$])?")
_SOURCE_NAME = re.compile(r"\w([\w -]*\w)?")


def _check_spelling(name: str, pattern: re.Pattern[str], help: str) -> None:
    if not pattern.fullmatch(name):
        raise Invalid("bad-name", f"`{name}` cannot be used as a name", help)
    if len(name.encode()) > MAX_NAME_LENGTH:
        message = f"`{name[:40]}...` is longer than {MAX_NAME_LENGTH} bytes"
        raise Invalid("name-too-long", message, "use a shorter name")


def check_plain_name(name: str) -> None:
    _check_spelling(name, _PLAIN_NAME, "use ASCII letters, digits and `_`, and no digit first")


def check_table_name(name: str) -> None:
    check_plain_name(name)
    check_is_no_helper(name)


def check_is_no_helper(name: str) -> None:
    if name.lower().endswith(tuple(SUFFIXES.values())):
        message = f"names that end in `{name[name.rindex('__') :]}` are kept for helper tables"
        raise Invalid("reserved-name", message, "choose another name")


def check_source_name(name: str) -> None:
    help = "use letters, digits, `_` and `-`; a schema goes in a `sources_version` document"
    _check_spelling(name, _SOURCE_NAME, help)


def check_stored_name(name: str) -> None:
    """Of a database, schema or table. Neither tool escapes a quote or a template in one."""
    _check_spelling(name, _STORED_NAME, "use letters, digits, `_`, `-` and `$`, and no dot")


def check_field_name(name: str) -> None:
    _check_spelling(name, _FIELD_NAME, "use letters, digits and `_`, and no digit first")
    folded = name.lower()
    if folded in RESERVED_FIELDS or folded.startswith(WORKING_PREFIX) or folded.endswith(DIRECT):
        message = f"`{name}` is kept for a column that winze adds"
        raise Invalid("reserved-name", message, "choose another name")


def check_field_names(names: Iterable[str], place: Place, found: Findings) -> None:
    by_folded: dict[str, str] = {}
    for name in names:
        found.attempt(place.key(name), check_field_name, name)
        twin = by_folded.setdefault(name.casefold(), name)
        if twin != name:
            message = f"`{name}` and `{twin}` are one column to a database that ignores case"
            related = [("the other one", place.key(twin))]
            found.add("name-clash", message, "rename one of them", place.key(name), related)
