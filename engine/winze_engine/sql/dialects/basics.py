"""What DuckDB, PostgreSQL and Spark spell alike. A dialect replaces the parts that it does not."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from winze_engine.sql.text.layout import indent, nested

_WIDTH = 120


class Basics(Struct, frozen=True, kw_only=True):
    """As in a `Dialect`, a text field is a template for `str.format`."""

    # --- Text
    # Text, and a count of characters that is not negative.
    left: str
    right: str
    # What to look for, and where: its place from 1, or 0.
    position: str
    # Text, what to replace, which may be empty, and its replacement.
    replace: str
    # `LEADING`, `TRAILING` or `BOTH`, text, and the characters to take off it.
    trim: Callable[[str, str, str], str]
    # Text, and a pattern in which no character escapes another.
    like: str
    # In hexadecimal digits.
    md5: str
    # A separator and texts: those that are not NULL, joined.
    concat_ws: Callable[[str, Sequence[str]], str]
    # By kind of type, a value's text, where a cast would give another or none.
    texts: Mapping[str, str]
    # Whether a column of times can be compared with text.
    compares_times_with_text: bool

    # --- Numbers
    # The type in which functions take a count.
    count_type: str
    # A NULL that widens no number which it is united with.
    no_number: str
    # From a precision and a scale.
    decimal_type: Callable[[int, int], str]
    # A number that was cast to that type, and the scale, if the cast has not rounded to it.
    to_scale: str
    # A decimal and its scale, where its own text lacks the zeros at its end.
    padded_decimal: str | None
    # Whether `0.1` is a decimal, and not a float.
    has_decimal_constants: bool
    # Whether a product has the decimals of both factors. If not, it has at least the first one's.
    widens_products: bool
    # With the sign of the first.
    remainder: str
    # The sum of a group, which stops the statement if it overflows.
    total: str
    # `GREATEST` or `LEAST`, and values, of which it leaves NULLs out. None if it has no such form.
    extreme: str | None

    # --- Times
    # A time, `+` or `-`, a whole number as SQL, and a unit such as `DAY`.
    moved: str
    # A timestamp and a count of minutes, which is taken off it.
    less_minutes: str
    # A date, as what a column of zoned times can be compared with.
    as_zoned: str

    # --- Queries
    # Joins two queries, and gives each row of the first that the second lacks, once.
    without: str
    # From names and rows of constants, a query.
    rows: Callable[[Sequence[str], Sequence[Sequence[str]]], str]


def _concat_ws(separator: str, texts: Sequence[str]) -> str:
    """As many texts to a line as fit."""
    lines = [f"CONCAT_WS({separator}"]
    for text in texts:
        if len(lines[-1]) + len(text) < _WIDTH:
            lines[-1] += f", {text}"
        else:
            lines.append(indent(text))
    return ",\n".join(lines) + ")"


def _rows(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    listed = ",\n".join(f"({', '.join(row)})" for row in rows)
    values = nested("VALUES\n" + indent(listed))
    return f"SELECT *\nFROM {values} AS given ({', '.join(names)})"


BASICS = Basics(
    left="LEFT({0}, {1})",
    right="RIGHT({0}, {1})",
    position="POSITION({0} IN {1})",
    replace="REPLACE({0}, {1}, {2})",
    trim=lambda side, text, characters: f"TRIM({side} {characters} FROM {text})",
    # Unless another escape is named, two of the databases take the backslash for one.
    like="({0} LIKE REPLACE({1}, '!', '!!') ESCAPE '!')",
    md5="MD5({0})",
    concat_ws=_concat_ws,
    texts={},
    compares_times_with_text=True,
    count_type="INT",
    # PostgreSQL takes two bare NULLs in a union to be text.
    no_number="CAST(NULL AS SMALLINT)",
    decimal_type="DECIMAL({}, {})".format,
    to_scale="{0}",
    padded_decimal=None,
    has_decimal_constants=True,
    widens_products=True,
    remainder="{0} % {1}",
    total="SUM({0})",
    extreme="{0}({1})",
    moved="{0} {1} {2} * INTERVAL '1' {3}",
    less_minutes="{0}\n- {1} * INTERVAL '1' MINUTE",
    as_zoned="{0}",
    without="EXCEPT",
    rows=_rows,
)
