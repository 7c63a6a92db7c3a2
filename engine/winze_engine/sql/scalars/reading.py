"""The macros that read a source's column, and the JSON in it."""

from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.macros import Macro, case
from winze_engine.sql.scalars.texts import trim


@Macro
def json(dialect: Dialect, column: str) -> str:
    """A column as JSON text: a struct, list or map is converted, and text is taken as it is."""
    return dialect.column_json.format(column)


@Macro
def float_text(dialect: Dialect, column: str) -> str:
    """A float's text. A whole number has no `.0`, so a key is the same as in an integer column."""
    return dialect.float_text.format(column)


@Macro
def text(dialect: Dialect, column: str) -> str:
    """The text of a column. A zoned time is written in UTC; a JSON string loses its quotes."""
    return dialect.column_text.format(column, json(dialect, column), float_text(dialect, column))


@Macro
def key_text(dialect: Dialect, column: str, name: str) -> str:
    """The text of a key's column. It stops the run at a float that may have lost digits."""
    # With a part of the value in it, no planner takes the error for a constant.
    nothing = dialect.left(float_text(dialect, column), 0)
    message = f"{name} || ' is a float too large to hold a key exactly' || {nothing}"
    is_inexact = dialect.is_inexact.format(column)
    stop = dialect.cast(dialect.stop.format(dialect.only_if(is_inexact, message)), STRING)
    return case([(is_inexact, stop)], text(dialect, column))


@Macro
def json_text(dialect: Dialect, column: str) -> str:
    """The text of a JSON column. A string loses its quotes."""
    return dialect.json_text.format(column)


@Macro
def json_column(dialect: Dialect, column: str) -> str:
    """A JSON column as JSON text."""
    return dialect.json_column.format(column)


@Macro
def nested_json(dialect: Dialect, column: str) -> str:
    """A struct, list or map as JSON text."""
    return dialect.nested_json.format(column)


@Macro
def in_lower_case(dialect: Dialect, text: str) -> str:
    """JSON text as a document in lower case."""
    return parse_json(dialect, f"LOWER({text})")


@Macro
def struct_in_lower_case(dialect: Dialect, column: str) -> str:
    """A struct column as a document in lower case. NULL for a column of any other type."""
    lowered = in_lower_case(dialect, json(dialect, column))
    return case([(dialect.has_struct.format(column), lowered)])


@Macro
def is_miscased(dialect: Dialect, document: str, path: str, lowered: str, lower_path: str) -> str:
    """Whether a member is missing from a document, and there when both are in lower case."""
    in_any_case = f"{member_json(dialect, lowered, lower_path)} IS NOT NULL"
    return case([(in_any_case, f"{member_json(dialect, document, path)} IS NULL")])


@Macro
def is_not_a(dialect: Dialect, opener: str, document: str, path: str) -> str:
    """Whether a member is there, and is not the object or list that starts with `opener`."""
    return f"({dialect.left(member_json(dialect, document, path), 1)} <> {opener})"


@Macro
def parse_json(dialect: Dialect, text: str) -> str:
    """A document in which numbers keep every digit, or NULL if the text is not strict JSON."""
    return dialect.json_document.format(trim(dialect, text))


@Macro
def parse_column(dialect: Dialect, text: str, is_valid: str) -> str:
    """The same, without the check where the column's type has made it."""
    if dialect.valid_document is None:
        return parse_json(dialect, text)
    return case([(is_valid, dialect.valid_document.format(text))], parse_json(dialect, text))


@Macro
def member_text(dialect: Dialect, document: str, path: str) -> str:
    """A member's text: a string without its quotes, a number as written, NULL for null."""
    return dialect.member_text(document, path)


@Macro
def member_json(dialect: Dialect, document: str, path: str) -> str:
    """A member as JSON text, or NULL for null."""
    return f"NULLIF({dialect.member_json(document, path)}, 'null')"


@Macro
def elements(dialect: Dialect, document: str, path: str) -> str:
    """The elements of a member that is a list."""
    return dialect.elements(document, path)


@Macro
def is_number(dialect: Dialect, column: str) -> str:
    """Whether a column of any type holds a decimal, a float or a number in JSON."""
    name = type_of(dialect, column)
    first = dialect.left(if_json(dialect, column), 1)
    is_unquoted = f"{first} IN ('-', {dialect.strings('0123456789')})"
    has_fraction = f"{dialect.left(name, 4)} IN ('deci', 'nume', 'bign', 'doub', 'floa', 'real')"
    return case([(f"{name} IN ('json', 'jsonb', 'variant')", is_unquoted)], has_fraction)


@Macro
def type_of(dialect: Dialect, column: str) -> str:
    """The name of a column's type, in lower case."""
    return f"LOWER({dialect.type_of.format(column)})"


def if_json(dialect: Dialect, column: str) -> str:
    """Takes a column of any type, and is its JSON text if that type is JSON."""
    return dialect.if_json.format(column) if dialect.if_json else json(dialect, column)
