"""The macros that read a bronze column of any type, and the JSON in it."""

from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.macros import Macro
from winze_engine.sql.scalars.texts import trim


@Macro
def json(dialect: Dialect, column: str) -> str:
    """A column as JSON text: a struct, list or map is converted, and text is taken as it is."""
    return dialect.column_json.format(column)


@Macro
def text(dialect: Dialect, column: str) -> str:
    """The text of a column. A zoned time is written in UTC; a JSON string loses its quotes."""
    return dialect.column_text.format(column, json(dialect, column))


@Macro
def parse_json(dialect: Dialect, text: str) -> str:
    """A document in which numbers keep every digit, or NULL if the text is not strict JSON."""
    return dialect.json_document.format(trim(dialect, text))


@Macro
def member_text(dialect: Dialect, document: str, path: str) -> str:
    """A member's text: a string without its quotes, a number as written, NULL for null."""
    return dialect.member_text(document, path)


@Macro
def member_json(dialect: Dialect, document: str, path: str) -> str:
    """A member as JSON text, or NULL for null."""
    return f"NULLIF({dialect.member_json(document, path)}, 'null')"
