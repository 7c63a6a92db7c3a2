"""What differs from one database to the next. Each has a file that fills in a `Dialect`."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

from winze_engine.model.values.column_types import Family
from winze_engine.model.values.paths import Members
from winze_engine.model.values.patterns import Pattern
from winze_engine.model.values.types import MAX_PRECISION, STRING, VARIANT, Type
from winze_engine.sql.dialects.basics import Basics
from winze_engine.sql.dialects.parts import JsonEditing, OptionalColumns, Spread
from winze_engine.sql.text.quoting import quote_identifier, quote_string

BLANKS = "' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160)"
STANDARD_TYPES = {
    "string": "TEXT",
    "int": "BIGINT",
    "bool": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "variant": "JSON",
}
_DATE = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
PLAIN_TIMES = {
    "date": _DATE,
    "timestamp": rf"{_DATE}[T ](?:[01][0-9]|2[0-3])(?::[0-5][0-9]){{2}}(?:\.[0-9]{{1,6}})?Z?",
}


class Dialect(Struct, frozen=True, kw_only=True, eq=False):
    """A text field is a template for `str.format`, whose arguments its comment lists.

    What a template gives is safe to nest, and raises on no data. Only a field that says what a
    database lacks has a default, so a new dialect cannot borrow another's spelling unnoticed.
    """

    name: str
    # Whether winze's tests run the real engine. If not, a project checks the spellings itself.
    is_proven: bool
    basics: Basics
    max_name_bytes: int | None = None
    max_scale: int = MAX_PRECISION
    # A regex that finds what the name of a column cannot have.
    bad_in_a_name: str | None = None
    # Whether a bare name means a table's whole row sooner than a column.
    prefers_tables: bool = False
    max_statement_length: int | None = None
    # The most values that can be written as one list.
    max_list_length: int | None = None
    # Whether a name without quotes is read in upper case.
    folds_up: bool = False
    # A condition: the session has a mode in which an overflow or a failed cast raises no error.
    hides_errors: str | None = None
    # Ends a stage, if the planner would otherwise copy each of its columns into all of their uses.
    fence: str = ""

    # --- Names, constants and types
    quote: str
    escapes: Mapping[int, str]
    # One character that a literal should not hold.
    character: Callable[[str], str]
    types: Mapping[str, str]
    # A message: a condition that stops the statement, showing it. For NULL it is NULL.
    stop: str
    # Whether a CASE may work out a branch that it does not take, and raise there.
    takes_every_branch: bool = False

    # --- Text
    trim: str
    # The same for text that is known to be one word of ASCII.
    unpadded: str
    upper: str
    lower: str
    # Text as it must be to sort by code point.
    in_code_point_order: str
    # None where the database cannot tell.
    is_not_nfc: str | None = None
    # Text, a separator, and a part counted from 1 or back from -1. One that it lacks is empty.
    split_part: str
    text_list: str
    # Between a list and its comma-separated text.
    split_list: str
    join_list: str

    # --- Patterns
    end_of_text: str
    # From a regex that RE2 reads to one that the database reads alike.
    respell_regex: Callable[[str], str] = str
    # A regex as it was before that and a group's number, to what stands for it in a replacement.
    group_reference: Callable[[str, int], str]
    # Text and a pattern, then a replacement for every match.
    regex_search: str
    regex_replace: str
    # SQL, a regex and a group's number. A missing group is NULL or empty.
    regex_group: Callable[[str, str, int], str]
    # Text and a pattern that must match all of it, where that is quicker than anchors.
    regex_full_match: str | None = None
    # SQL, a regex, a replacement that names groups as `\1`, and whether to replace every match.
    replace_matches: Callable[[str, str, str, bool], str]

    # --- Casts, which are NULL where they fail
    # Text in the shape of a date, a timestamp or what `plainly_cast` admits, then a type's name.
    try_cast: str
    # By kind of type, a regex for text that `try_cast` alone reads rightly, where that pays.
    plainly_cast: Mapping[str, str]
    # Text, and the condition that it looks like a number: whether it is safe to cast.
    is_number: str
    # Text that is known to be a number with no more decimals than the type, then that type's name.
    read_wide_number: str
    # Text that is known to be a number, a precision and a scale.
    read_decimal: Callable[[str, str, str], str]
    # A number, rounded half away from zero; for a decimal, then its precision and scale.
    fit_int: Callable[[str], str]
    fit_decimal: Callable[[str, str, str], str]

    # --- Numbers
    # Whether a cast to an integer drops the fraction, where the others round it.
    cuts_casts: bool = False
    # Whether a decimal still has its declared digits after a CASE.
    keeps_digits: bool
    # Whether a decimal with no whole digits is written `0.5`, and not `.5`.
    writes_leading_zero: bool
    # A number, a count of decimals and the number's type: whether rounding to them changes nothing.
    has_decimals: str
    # Integers of up to 38 digits. The `try_` forms are NULL when the result has more.
    big_integer: str
    try_add: str
    try_multiply: str
    # Both cut towards zero.
    quotient: str
    small_quotient: str
    # One figure over another that is not zero, to 15 digits or more.
    divided: str
    # Their product likewise, where a wide decimal would be cut short without a word.
    multiplied: str
    # Digits, the number of them that are decimals, and that power of ten: NULL on overflow.
    shift_point: str

    # --- Times
    # A whole number and a unit, such as `DAY`.
    interval: str
    # Whether a date plus such an interval can be a time in the session's zone.
    zones_moved_dates: bool = False
    # A wall clock and its zone. An hour that happens twice is read as the second.
    to_utc: str
    # A time in UTC and a zone, as that zone's wall clock.
    from_utc: str
    # A whole number of microseconds since 1970, as a timestamp.
    from_epoch: str
    days_between: str
    # A date and a unit in lower case: the first day of that period. A week starts on Monday.
    date_trunc: Callable[[str, str], str]
    # Two dates and a name: a row for each day from one to the other. None if either is NULL.
    each_day: Spread

    # --- A source's columns and the JSON in them
    # A column of any type as JSON text. Then, given it, that, and its `float_text`, as plain text.
    column_json: str
    column_text: str
    # Where `column_json` does not take every type: the same, for a column that proves to be JSON.
    if_json: str | None = None
    # None where a name in a LATERAL query can mean the table's column or else one outside.
    optional_columns: OptionalColumns | None = None
    # A float column's text, in which a whole number is written as an integer would be.
    float_text: str
    # Of a column of any type: whether it holds a float too large to tell whole numbers apart.
    is_inexact: str
    # Of a column of any type: whether it is or holds a struct.
    has_struct: str
    # A column that is known to be JSON, as plain text and as JSON text.
    json_text: str
    json_column: str
    # A column that is known to be a struct, a list or a map, as JSON text.
    nested_json: str
    # A column that is known to be a zoned time, as a timestamp in UTC.
    zoned_to_utc: str
    timestamp_has_zone: bool = False
    # A column's type by name, and for each family a regex of those names in lower case.
    type_of: str
    type_names: Mapping[Family, str]
    # A decimal, its precision and its scale: whether the value shows its column to have others.
    # None where `type_of` says so itself.
    other_digits: str | None = None
    # JSON text to a document that `member_text` and `member_json` read; NULL when malformed.
    json_document: str
    # Where that check is slow: whether a column's type spares it, and the document of such text.
    is_valid_json: str | None = None
    valid_document: str | None = None
    # From a document and members, the two arguments by which those find a member.
    address: Callable[[str, Members], tuple[str, str]]
    member_text: Callable[[str, str], str]
    member_json: Callable[[str, str], str]
    json_editing: JsonEditing
    # From the same two arguments, the elements of a list. NULL or empty for anything else.
    elements: Callable[[str, str], str]
    # Those, a name for one and a name for its position: a row for each.
    # Without any elements there is one row, in which both are NULL.
    unnest: Spread
    first_position: int
    # One of them as a document.
    element_document: str
    # A number that no other row of the query has.
    row_number: str
    # Values as one, for COUNT(DISTINCT ...), which then minds no NULL among them.
    row: str
    # Where a cast does not parse it: JSON text as a variant, or NULL if that would round a number.
    json_value: str | None = None
    # Whether a variant's fractions are floats.
    has_json_floats: bool = False
    # From the texts of its members by name, a variant.
    json_object: Callable[[Mapping[str, str]], str]
    # A name, its value, and an expression that uses the name.
    let: str

    # --- Whole rows
    # A relation's alias, and the text of DuckDB's `COLUMNS` of it, to a map of names and texts.
    row_texts: str
    # Whether it takes lists of the names and of the texts instead, which only a run can make.
    lists_columns: bool = False
    # Whether it has DuckDB's `COLUMNS`, by which one expression stands for that of many columns.
    unpacks_columns: bool = False
    # Whether `row_texts` gives each column the text that `column_text` does.
    row_texts_are_exact: bool = False
    # That map as a raw row, in which the given texts take the place of those of the same name.
    # There are none if `row_texts_are_exact`.
    row_json: Callable[[str, Mapping[str, str]], str]
    # A raw row and a column's name; then, for the last, its new text.
    raw_text: str
    raw_with: str
    # A raw row and names in parentheses; then, for the last, the text of those that are not NULL.
    raw_omitting: str
    raw_masked: str
    # A raw row without winze's working columns.
    raw_own: str
    # A raw row as text that ignores those, NULLs and the order of its columns.
    raw_content: str

    # --- Archives
    # From texts, a BIGINT that only equal values are likely to share.
    digest: str
    # A column of any type as what `digest` takes in place of a text.
    digestible: str
    # Texts as a list. Then, from the names and the texts of columns, a raw row.
    list_of: str
    raw_of: str
    # A raw row, taken apart once so that the next two are quick.
    raw_names: str
    raw_values: str
    # The first of those, or both, and a name in the case that the database asks of a column's.
    raw_has: str
    raw_value: str
    # A raw row, the name of a column that it lacks, and a text for that.
    raw_plus: str
    # Text as a JSON string.
    json_string: str
    # A time or its text as a date that is at most a day out, or NULL. It has to be quick.
    rough_day: str

    # --- Set only on a target's copy, which calls macros
    # From a macro's name and arguments to a call of it, or to None to have it written out.
    spell_call: Callable[[str, Sequence[str]], str | None] | None = None
    original: "Dialect | None" = None

    @property
    def plain(self) -> "Dialect":
        """The dialect whose SQL runs as it is."""
        return self.original or self

    def identifier(self, name: str) -> str:
        return quote_identifier(name, self.quote, self.folds_up)

    def string(self, text: str) -> str:
        return quote_string(text, self.escapes, self.character)

    def strings(self, texts: Iterable[str]) -> str:
        return ", ".join(map(self.string, texts))

    def type_name(self, type: Type) -> str:
        return self.types.get(type.kind) or self.basics.decimal_type(type.precision, type.scale)

    def cast(self, sql: str, type: Type) -> str:
        return f"CAST({sql} AS {self.type_name(type)})"

    def text(self, sql: str, type: Type) -> str:
        """A value's text, whatever the session's formats are. A variant's is JSON."""
        template = self.basics.texts.get(type.kind)
        return template.format(sql) if template else self.cast(sql, STRING)

    def variant(self, json_text: str) -> str:
        template = self.json_value
        return template.format(json_text) if template else self.cast(json_text, VARIANT)

    def literal(self, text: str, type: Type) -> str:
        """A constant, from the text that `parse_literal` gave."""
        if type.kind == "string":
            return self.string(text)
        if type.kind == "bool":
            return text.upper()
        # DuckDB reads a long bare number as a float.
        if (
            type.is_number
            and len(text) < 19
            and (self.basics.has_decimal_constants or not type.scale)
        ):
            return text
        return self.cast(self.string(text), type)

    def number_text(self, sql: str, type: Type) -> str:
        if type.scale and self.basics.padded_decimal:
            return self.basics.padded_decimal.format(sql, type.scale)
        text = self.text(sql, type)
        if type.whole_digits or self.writes_leading_zero:
            return text
        return f"REPLACE({text}, '.', '0.')"

    def only_if(self, condition: str, sql: str) -> str:
        """An argument that would raise, in the branch of a CASE which has that condition."""
        return f"CASE WHEN {condition} THEN {sql} END" if self.takes_every_branch else sql

    def left(self, text: str, count: int | str) -> str:
        return self.basics.left.format(text, count)

    def position(self, part: str, text: str) -> str:
        return self.basics.position.format(part, text)

    def remainder(self, number: str, divisor: int | str) -> str:
        return self.basics.remainder.format(number, divisor)

    def aggregate(self, function: str, sql: str) -> str:
        """`sum`, `count`, `min` or `max`."""
        return self.basics.total.format(sql) if function == "sum" else f"{function.upper()}({sql})"

    def count(self, sql: str) -> str:
        return f"CAST({sql} AS {self.basics.count_type})"

    def joined(self, separator: str, texts: Iterable[str]) -> str:
        """Those that are not NULL."""
        return self.basics.concat_ws(self.string(separator), list(texts))

    def extreme(self, function: str, *values: str) -> str:
        """The `GREATEST` or `LEAST` of those that are not NULL."""
        if self.basics.extreme:
            return self.basics.extreme.format(function, ", ".join(values))
        filled = (", ".join(values[first:] + values[:first]) for first in range(len(values)))
        return (
            f"{function}({', '.join(f'COALESCE({one})' for one in filled)})"
            if values[1:]
            else values[0]
        )

    def regex(self, regex: str) -> str:
        return self.string(self.respell_regex(regex))

    def finds(self, sql: str, regex: str) -> str:
        """Whether a part of the text matches."""
        return self.regex_search.format(sql, self.regex(regex))

    def matches(self, sql: str, pattern: Pattern) -> str:
        """Whether the whole text matches."""
        return self.matches_regex(sql, pattern.spell(self.end_of_text))

    def matches_regex(self, sql: str, regex: str) -> str:
        if self.regex_full_match:
            return self.regex_full_match.format(sql, self.regex(regex))
        return self.finds(sql, f"^(?:{regex}){self.end_of_text}")
