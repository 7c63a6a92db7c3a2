"""Dates and timestamps from text. Databases only see text that a regex has checked and ordered."""

from collections.abc import Iterable

from winze_engine.model.values.time_formats import (
    EPOCHS,
    EXCEL,
    ISO8601,
    OFFSET,
    TimeFormat,
    parse_time_format,
)
from winze_engine.model.values.types import DATE, STRING, TIMESTAMP, Type
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.casts import checked, padded, shortcut, strict
from winze_engine.sql.scalars.counted_times import read_epoch, read_serial
from winze_engine.sql.scalars.macros import Macro, case
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.scalars.texts import trim, unpadded
from winze_engine.sql.text.layout import nested

_ISO = (
    "[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"(?:[Tt ](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?"
    f"(?: ?(?:{OFFSET})| UTC)?)?"
)
# In text that matched `_ISO`: up to the microsecond, and the offset after a time.
_ISO_CLOCK = r"([0-9-]{10}(?:[T ][0-9:]+(?:\.[0-9]{1,6})?)?)"
_ISO_OFFSET = r":[0-9.]+ ?([ZzU]|[+-][0-9]{2}(?::?[0-9]{2})?)"

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
# What comes before each part of an ISO timestamp, its directives, and its value when absent.
_DATE_PARTS = (("", "Yy", ""), ("-", "mbB", "1"), ("-", "d", "1"))
_TIME_PARTS = ((" ", "HI", "0"), (":", "M", "0"), (":", "S", "0"), (".", "f", "0"))


def read_date(scope: Scope, text: str, format: str) -> str:
    if format == ISO8601:
        return strict(scope, "date", to_date, text)
    if format == EXCEL:
        return scope.dialect.cast(read_serial(scope, text), DATE)
    return _read_formatted(scope, scope.bind("text", text), parse_time_format(format), DATE)


def read_timestamp(scope: Scope, text: str, format: str) -> tuple[str, str | None]:
    """The time in UTC, and the offset that the text carried, which is NULL if it had none."""
    dialect, text = scope.dialect, scope.bind("text", text)
    if format == ISO8601:
        return strict(scope, "timestamp", to_timestamp, text), iso_offset(dialect, text)
    if format in EPOCHS:
        return read_epoch(scope, text, format), "0"
    if format == EXCEL:
        return read_serial(scope, text), None
    parsed = parse_time_format(format)
    clock = _read_formatted(scope, text, parsed, TIMESTAMP)
    if "z" not in parsed.directives:
        return clock, None
    written = _rearranged(dialect, text, parsed, _references(dialect, parsed)["z"])
    offset = scope.bind("offset", offset_number(dialect, written))
    return less_offset(dialect, clock, offset), offset


@Macro
def to_date(dialect: Dialect, text: str) -> str:
    """The date of ISO 8601 text as it is written, or NULL."""
    date = cast_date(dialect, dialect.left(unpadded(dialect, text), 10))
    careful = dialect.matches_regex(text, padded(_ISO)), date
    return case([*shortcut(dialect, "date", text, dialect.type_name(DATE)), careful])


@Macro
def to_timestamp(dialect: Dialect, text: str) -> str:
    """ISO 8601 text cut to microseconds and moved to UTC if it has an offset, or NULL."""
    clock = dialect.regex_group(f"UPPER({text})", _ISO_CLOCK, 1)
    in_utc = less_offset(dialect, cast_timestamp(dialect, clock), iso_offset(dialect, text))
    careful = dialect.matches_regex(text, padded(_ISO)), in_utc
    return case([*shortcut(dialect, "timestamp", text, dialect.type_name(TIMESTAMP)), careful])


@Macro
def iso_offset(dialect: Dialect, text: str) -> str:
    """The offset of ISO 8601 text as a number, or NULL if it has none."""
    return offset_number(dialect, dialect.regex_group(text, _ISO_OFFSET, 1))


@Macro
def offset_number(dialect: Dialect, offset: str) -> str:
    """-05:30 as -530, +02 as 200, and Z or the U of UTC as 0."""
    return dialect.count(f"RPAD(TRANSLATE(NULLIF({offset}, ''), 'ZzU:', '+++'), 5, '0')")


@Macro
def less_offset(dialect: Dialect, clock: str, offset: str) -> str:
    """A wall clock in UTC, given its offset as a number or NULL."""
    hours, minutes = dialect.small_quotient.format(offset, 100), dialect.remainder(offset, 100)
    shift = f"COALESCE({hours} * 60\n  + {minutes}, 0)"
    return nested(dialect.basics.less_minutes.format(clock, shift))


@Macro
def to_utc(dialect: Dialect, clock: str, zone: str) -> str:
    """A zone's wall clock in UTC. An hour that happens twice is read as the second."""
    return dialect.to_utc.format(clock, zone)


@Macro
def naive_to_utc(dialect: Dialect, clock: str, zone: str, own_offset: str) -> str:
    """A zone's wall clock in UTC, unless its own offset has already put it there."""
    return case([(f"{own_offset} IS NULL", to_utc(dialect, clock, zone))], clock)


@Macro
def has_four_digit_year(dialect: Dialect, time: str) -> str:
    """Whether a date or a timestamp is in the years 1 to 9999."""
    first, last = (dialect.literal(day, DATE) for day in ("0001-01-01", "9999-12-31"))
    return f"({dialect.cast(time, DATE)} BETWEEN {first} AND {last})"


@Macro
def zoned_to_utc(dialect: Dialect, time: str) -> str:
    """A zoned time as a timestamp in UTC."""
    return dialect.zoned_to_utc.format(time)


@Macro
def rearrange(dialect: Dialect, text: str, pattern: str, replacement: str) -> str:
    """The replacement, made of the pattern's groups, or NULL unless all the text matches."""
    text, whole = (
        trim(dialect, text),
        f"('^' || {pattern} || {dialect.string(dialect.end_of_text)})",
    )
    rewritten = dialect.regex_replace.format(text, whole, replacement)
    return case([(dialect.regex_search.format(text, whole), rewritten)])


@Macro
def cast_date(dialect: Dialect, digits: str) -> str:
    """A date from its year, month and day, or NULL if there is no such day."""
    return _on_the_calendar(dialect, digits, DATE)


@Macro
def cast_timestamp(dialect: Dialect, digits: str) -> str:
    """A timestamp from its parts in ISO order, or NULL if there is no such day."""
    return _on_the_calendar(dialect, digits, TIMESTAMP)


@Macro
def month(_: Dialect, name: str) -> str:
    """The number of a month named in English, as text."""
    return _position(name, _MONTHS)


@Macro
def short_month(_: Dialect, name: str) -> str:
    """The number of a month named by three letters, as text."""
    return _position(name, (month[:3] for month in _MONTHS))


def _position(name: str, names: Iterable[str]) -> str:
    whens = "".join(f"\n  WHEN '{known}' THEN '{n}'" for n, known in enumerate(names, 1))
    return f"CASE LOWER({name}){whens}\nEND"


def _on_the_calendar(dialect: Dialect, digits: str, type: Type) -> str:
    # Only PostgreSQL knows that there was no year 0.
    return dialect.try_cast.format(f"REPLACE({digits}, '0000-', '?')", dialect.type_name(type))


def _references(dialect: Dialect, format: TimeFormat) -> dict[str, str]:
    groups = enumerate(format.directives, 1)
    return {letter: dialect.group_reference(format.regex, group) for group, letter in groups}


def _rearranged(dialect: Dialect, text: str, format: TimeFormat, replacement: str) -> str:
    return rearrange(dialect, text, dialect.regex(format.regex), dialect.string(replacement))


def _read_formatted(scope: Scope, text: str, format: TimeFormat, type: Type) -> str:
    dialect = scope.dialect
    references = _references(dialect, format)
    layout = [
        (before, next((letter for letter in letters if letter in references), None), absent)
        for before, letters, absent in _DATE_PARTS + (_TIME_PARTS if type == TIMESTAMP else ())
    ]
    if references.keys().isdisjoint("ybBI"):
        order = "".join(b + references.get(letter or "", a) for b, letter, a in layout)
        iso = _rearranged(dialect, text, format, order)
    else:
        joined = scope.bind(
            "parts", _rearranged(dialect, text, format, "|".join(references.values()))
        )
        parts = {
            letter: dialect.split_part.format(joined, "'|'", n)
            for n, letter in enumerate(references, 1)
        }
        pieces = [
            f"'{before}' || {_as_digits(dialect, letter, parts)}"
            if letter
            else f"'{before}{absent}'"
            for before, letter, absent in layout
        ]
        iso = scope.bind("iso", "\n  || ".join(pieces).removeprefix("'' || "))
    cast = cast_date if type == DATE else cast_timestamp
    return checked(scope, type.kind, text, cast(dialect, iso))


def _as_digits(dialect: Dialect, letter: str, parts: dict[str, str]) -> str:
    part = parts[letter]
    if letter == "y":
        return f"CASE WHEN {part} < '69' THEN '20' ELSE '19' END || {part}"
    if letter in "bB":
        return (short_month if letter == "b" else month)(dialect, part)
    if letter == "I":
        afternoon = f"CASE LOWER({parts['p']}) WHEN 'p' THEN 12 ELSE 0 END"
        return dialect.cast(
            f"{dialect.remainder(dialect.count(part), 12)}\n    + {afternoon}", STRING
        )
    return part
