"""Reads a database's name for a type with sqlglot. Imported on first use: that is slow to load."""

import re
from contextlib import suppress
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.column_types import ANY, ColumnType, Family
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.types import parse_type

_FAMILIES: dict[Family, str] = {
    "text": "TEXT VARCHAR NVARCHAR",
    "int": "TINYINT SMALLINT INT BIGINT UTINYINT USMALLINT UINT",
    "float": "FLOAT DOUBLE",
    "bool": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "local_time": "TIMESTAMPNTZ DATETIME",
    "zoned_time": "TIMESTAMPTZ TIMESTAMPLTZ",
    "json": "JSON JSONB VARIANT OBJECT",
    "struct": "STRUCT",
    "list": "ARRAY LIST",
    "map": "MAP",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_LONGEST = 10_000
# What may stand in a cast, since such a type is compared with the column's by the database.
_CASTABLE = re.compile(r"[A-Za-z][A-Za-z0-9_ ]*(\([0-9, ]+\))?[A-Za-z ]*")


@lru_cache(maxsize=4096)
def read_column_type(text: str) -> ColumnType:
    if text.lower() == "any":
        return ANY
    parsed = _parsed(text)
    found = _type(parsed, text) if parsed else None
    if found is None or (found.family == "other" and not _CASTABLE.fullmatch(text)):
        help = 'name it as the database does, as in `bigint` or `"decimal(18,2)"`, or write `any`'
        raise Invalid("unknown-type", f"there is no column type `{text[:80]}`", help)
    return found


def _parsed(text: str) -> exp.DataType | None:
    # DuckDB's own reading would take a bare `timestamp` or `decimal` for something more exact.
    for dialect in (
        (None, "duckdb", "snowflake", "bigquery", "trino") if len(text) <= _LONGEST else ()
    ):
        with suppress(SqlglotError, RecursionError):
            parsed = sqlglot.parse_one(text, into=exp.DataType, read=dialect)
            if isinstance(parsed.this, exp.DType) and not parsed.is_type("unknown", "null"):
                return parsed
    return None


def _type(parsed: exp.DataType, text: str) -> ColumnType:
    family, inner = _FAMILY_OF.get(parsed.this.name, "other"), parsed.expressions
    if parsed.is_type("decimal") and inner:
        precision, scale = inner[0].name, inner[1].name if inner[1:] else "0"
        digits = parse_type(f"decimal({precision},{scale})")
        return ColumnType("decimal" if digits else "other", text, digits)
    if family == "struct":
        named = [member for member in inner if isinstance(member, exp.ColumnDef)]
        for member in named:
            # Its name stands in SQL as a column's does, so the same are refused.
            parse_path(str(Path(member.name)))
        return ColumnType(family, text, members=tuple((m.name, _inner(m.kind)) for m in named))
    if family in ("list", "map") and inner:
        return ColumnType(family, text, element=_inner(inner[-1]))
    return ColumnType(family, text)


def _inner(parsed: exp.Expr | None) -> ColumnType:
    if isinstance(parsed, exp.DataType) and isinstance(parsed.this, exp.DType):
        found = _type(parsed, parsed.sql().lower())
        return ANY if found.family == "other" else found
    return ANY
