"""What a dialect must spell. Each engine's table overrides where it differs from this one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar

from winze_engine.model.paths import Members
from winze_engine.model.patterns import Pattern
from winze_engine.model.types import INT, STRING, Type
from winze_engine.sql.quoting import quote_identifier, quote_string

# Members to remove from a JSON object: each whole if it maps to nothing, else those within it.
Removals = dict[str, "Removals"]

BLANKS = "' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160)"
_DATE = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"


class Dialect(ABC):
    """Templates are for `str.format`. What they give is safe to nest, and raises on no data."""

    name: str
    max_name_bytes: int | None = None
    # A table of every day from one date to another.
    calendar_days = "GENERATE_SERIES(TIMESTAMP '{0}', TIMESTAMP '{1}', INTERVAL '1' DAY)"
    has_grants = False
    has_partitions = False
    # A statement to run first, in the same session, when the SQL names one of `prelude_users`.
    prelude: str | None = None
    prelude_users: tuple[str, ...] = ()
    # Ends a layer of bindings, if the planner would otherwise copy each into all of its uses.
    fence = ""
    # Whether a decimal still has its declared digits after a CASE.
    keeps_digits = True

    quote = '"'
    escapes: ClassVar[dict[int, str]] = {ord("'"): "''"}
    types: ClassVar[Mapping[str, str]] = {
        "string": "TEXT",
        "int": "BIGINT",
        "bool": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP",
        "variant": "JSON",
    }

    # A boolean expression that stops the statement, showing a message.
    stop: str
    text_list = "TEXT[]"
    # Between a list and its comma-separated text.
    split_list: str
    join_list = "ARRAY_TO_STRING({0}, ',')"
    # From names and values in turn.
    json_object: str
    # None where the engine cannot tell.
    is_not_nfc: str | None = None

    # A bronze column of any type as JSON text; and, given the column and that, as plain text.
    column_json: str
    column_text: str
    # Text, then a type's name. NULL when the engine cannot read the text.
    try_cast = "TRY_CAST({0} AS {1})"
    # The same for text that is known to be a number with no more decimals than the type.
    read_wide_number = try_cast

    # By kind of type, a regex for text that `try_cast` alone reads rightly, where that pays.
    plainly_cast: ClassVar[Mapping[str, str]] = {
        "date": _DATE,
        "timestamp": rf"{_DATE}[T ](?:[01][0-9]|2[0-3])(?::[0-5][0-9]){{2}}(?:\.[0-9]{{1,6}})?Z?",
    }

    trim = f"BTRIM({{0}}, {BLANKS})"
    # The same for text that is known to be one word of ASCII.
    unpadded = trim
    upper: str
    lower: str
    # Text as it must be to sort by code point.
    in_code_point_order = "{0}"

    end_of_text = "$"
    group_reference = "\\{0}"
    # Text and pattern, then a group or a replacement. A missing group is NULL or empty.
    regex_search: str
    regex_group = "REGEXP_EXTRACT({0}, {1}, {2})"
    regex_replace = "REGEXP_REPLACE({0}, {1}, {2}, 'g')"

    # Integers of up to 38 digits. The `try_` forms are NULL when the result has more.
    big_integer = "DECIMAL(38, 0)"
    try_add: str
    try_multiply: str
    # Both cut towards zero.
    quotient: str
    small_quotient: str
    # Digits, the number of them that are decimals, and that power of ten: NULL on overflow.
    shift_point: str

    # A wall clock and its zone. An hour that happens twice is read as the second.
    to_utc = "(({0} AT TIME ZONE {1}) AT TIME ZONE 'UTC')"

    days_between = "({0} - {1})"
    date_trunc = "CAST(DATE_TRUNC({1}, CAST({0} AS TIMESTAMP)) AS DATE)"

    # JSON text to a document that `member_text` and `member_json` read; NULL when malformed.
    json_document: str
    # A name, its value, and an expression that uses the name.
    let: str

    # A relation's alias, and the text of DuckDB's `COLUMNS` of it, to a map of names and texts.
    row_texts: str
    # Whether that gives each column the text that `column_text` does.
    row_texts_are_exact = False
    # A raw row and a column's name; then, for the last, its new text.
    raw_text: str
    raw_without: str
    raw_with: str

    def __init__(self) -> None:
        # From a macro's name and arguments to a call of it, or to None to have it written out.
        self.spell_call: Callable[[str, Sequence[str]], str | None] = lambda name, args: None
        # A target's copy calls macros. This is the original, whose SQL runs as it is.
        self.plain = self

    def needs_prelude(self, sql: str) -> bool:
        return any(name in sql or name.upper() in sql for name in self.prelude_users)

    def identifier(self, name: str) -> str:
        return quote_identifier(name, self.quote)

    def string(self, text: str) -> str:
        return quote_string(text, self.escapes, self.character)

    def strings(self, texts: Iterable[str]) -> str:
        return ", ".join(map(self.string, texts))

    def character(self, character: str) -> str:
        return f"CHR({ord(character)})"

    def type_name(self, type: Type) -> str:
        return self.types.get(type.kind) or f"DECIMAL({type.precision}, {type.scale})"

    def cast(self, sql: str, type: Type) -> str:
        return f"CAST({sql} AS {self.type_name(type)})"

    def literal(self, text: str, type: Type) -> str:
        """A constant, from the text that `parse_literal` gave."""
        if type.kind == "string":
            return self.string(text)
        if type.kind == "bool":
            return text.upper()
        # DuckDB reads a long bare number as a float.
        if type.is_number and len(text) < 19:
            return text
        return self.cast(self.string(text), type)

    def matches(self, sql: str, pattern: Pattern) -> str:
        """Whether the whole text matches."""
        return self.matches_regex(sql, pattern.spell(self.end_of_text))

    def matches_regex(self, sql: str, regex: str) -> str:
        return self.regex_search.format(sql, self.anchored(regex))

    def anchored(self, regex: str) -> str:
        return self.string(f"^(?:{regex}){self.end_of_text}")

    def replace_matches(self, sql: str, regex: str, replacement: str, every: bool) -> str:
        """The replacement names a group by a backslash and its number."""
        template = self.regex_replace if every else "REGEXP_REPLACE({0}, {1}, {2})"
        return template.format(sql, self.string(regex), self.string(replacement))

    def fit_int(self, sql: str) -> str:
        """A number rounded half away from zero, or NULL when the type is too small for it."""
        return self.try_cast.format(sql, self.type_name(INT))

    def fit_decimal(self, sql: str, precision: str, scale: str) -> str:
        return self.try_cast.format(sql, f"DECIMAL({precision}, {scale})")

    def is_number(self, text: str, regex: str) -> str:
        return self.matches_regex(text, regex)

    def has_decimals(self, sql: str, type: Type, most: int) -> str:
        """Whether rounding changes nothing. Spark compares exactly only within one type."""
        return f"{sql}\n  = TRY_CAST(ROUND({sql}, {most}) AS {self.type_name(type)})"

    def read_decimal(self, text: str, precision: str, scale: str) -> str:
        """`fit_decimal`, for text that is known to be a number."""
        return self.fit_decimal(text, precision, scale)

    def number_text(self, sql: str, type: Type) -> str:
        return self.cast(sql, STRING)

    @abstractmethod
    def address(self, document: str, members: Members) -> tuple[str, str]:
        """The document and the path by which `member_text` and `member_json` find a member."""

    @abstractmethod
    def member_text(self, document: str, path: str) -> str: ...

    @abstractmethod
    def member_json(self, document: str, path: str) -> str: ...

    @abstractmethod
    def json_without(self, document: str, removals: Removals) -> str:
        """JSON text. What is not an object, where the removals expect one, is removed as well."""

    @abstractmethod
    def row_json(self, row_texts: str, texts: Mapping[str, str]) -> str:
        """A raw row, in which `texts` take the place of those of the same name."""
