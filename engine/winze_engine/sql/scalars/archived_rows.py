"""The macros that put a source's row into an archive, and take its columns out again."""

from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars import reading
from winze_engine.sql.scalars.macros import Macro, case

# What a column's text does not show, and a mapping needs to know. Each goes before the name.
STRUCT, JSON_STRING, INEXACT, NUMBER = "struct:", "string:", "inexact:", "number:"
# The only note of a reject that format 1 stored, which does not say what types its columns had.
FORMAT_1 = "format1"


@Macro
def note(dialect: Dialect, column: str, name: str) -> str:
    """A note of a struct, a string in JSON, a float too large for a key, or a number. Or NULL."""
    first = dialect.left(reading.if_json(dialect, column), 1)
    is_string = f"{reading.type_of(dialect, column)} IN ('json', 'jsonb', 'variant')"
    # DuckDB allows no `IS NULL` in what it unpacks.
    is_null = "IS NOT DISTINCT FROM NULL" if dialect.unpacks_columns else "IS NULL"
    kinds = [
        (f"{column} {is_null}", "NULL"),
        (dialect.has_struct.format(column), f"'{STRUCT}'"),
        (f"{is_string} AND {first} = '\"'", f"'{JSON_STRING}'"),
        (dialect.is_inexact.format(column), f"'{INEXACT}'"),
        (reading.is_number(dialect, column), f"'{NUMBER}'"),
    ]
    return f"({case(kinds)} || LOWER({name}))"


def row_notes(dialect: Dialect, relation: str) -> str:
    """Where the dialect `unpacks_columns`, arguments that give a note of each."""
    each = f"COLUMNS({relation}.*)"
    return f"UNPACK({note(dialect, each, f'ALIAS({each})')})"


@Macro
def digestible(dialect: Dialect, column: str) -> str:
    """A column in a form whose hash tells its values apart."""
    return dialect.digestible.format(column)


@Macro
def has_note(dialect: Dialect, notes: str, wanted: str) -> str:
    """Whether an archived row has that note."""
    place = dialect.position(f"',' || {wanted} || ','", f"',' || COALESCE({notes}, '') || ','")
    return f"({place} > 0)"


@Macro
def raw_names(dialect: Dialect, raw: str) -> str:
    """The names of a raw row's columns."""
    return dialect.raw_names.format(raw)


@Macro
def raw_values(dialect: Dialect, raw: str) -> str:
    """The texts of a raw row's columns."""
    return dialect.raw_values.format(raw)


@Macro
def rough_day(dialect: Dialect, time: str) -> str:
    """The day of a time or of its text, give or take one, or NULL."""
    return dialect.rough_day.format(time)
