"""Dates and timestamps from text. Engines only see text that a regex has checked and ordered."""

from winze_engine.model.time_formats import ISO8601, OFFSET, TimeFormat, parse_time_format
from winze_engine.model.types import DATE, STRING, TIMESTAMP, Type
from winze_engine.sql.casts import strict, trimmed, unread
from winze_engine.sql.scope import Scope
from winze_engine.sql.spellings import Dialect

_ISO = (
    "[0-9]{4}-[0-9]{2}-[0-9]{2}"
    rf"(?:[Tt ](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?(?: ?(?:{OFFSET}))?)?"
)
# In text that matched `_ISO`: up to the microsecond, and the offset after a time.
_ISO_CLOCK = r"^(.{10}(?:.[0-9:]+(?:\.[0-9]{1,6})?)?)"
_ISO_OFFSET = r":[0-9.]+ ?([Zz]|[+-][0-9]{2}(?::?[0-9]{2})?)"

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
# What comes before each part of an ISO timestamp, its directives, and its value when absent.
_DATE_PARTS = (("", "Yy", ""), ("-", "mbB", "1"), ("-", "d", "1"))
_TIME_PARTS = ((" ", "HI", "0"), (":", "M", "0"), (":", "S", "0"), (".", "f", "0"))


def read_date(scope: Scope, text: str, format: str) -> str:
    if format != ISO8601:
        return _read_formatted(scope, trimmed(scope, text), parse_time_format(format), DATE)
    source, dialect = unread(scope, text, DATE), scope.dialect
    date = _try_cast(dialect, f"SUBSTRING({source.text}, 1, 10)", DATE)
    return strict(scope, source, _is_iso(dialect, source.text), date)


def read_timestamp(scope: Scope, text: str, format: str) -> tuple[str, str | None]:
    """The time in UTC, and the offset that the text carried, which is NULL if it had none."""
    dialect = scope.dialect
    if format == ISO8601:
        source = unread(scope, text, TIMESTAMP)
        iso = dialect.regex_group.format(f"UPPER({source.text})", dialect.string(_ISO_CLOCK), 1)
        clock = strict(
            scope, source, _is_iso(dialect, source.text), _try_cast(dialect, iso, TIMESTAMP)
        )
        offset = _as_number(dialect.regex_group.format(source.text, dialect.string(_ISO_OFFSET), 1))
        if source.plain:
            in_utc = f"{source.plain} LIKE '%Z'"
            offset = f"CASE WHEN {in_utc} THEN 0 WHEN {source.text} <> '' THEN {offset} END"
    else:
        text, parsed = trimmed(scope, text), parse_time_format(format)
        clock = _read_formatted(scope, text, parsed, TIMESTAMP)
        if "z" not in parsed.directives:
            return clock, None
        group = parsed.directives.index("z") + 1
        offset = _as_number(dialect.regex_group.format(text, dialect.anchored(parsed.regex), group))
    offset = scope.bind("offset", offset)
    minutes = f"({dialect.small_quotient.format(offset, 100)} * 60 + {offset} % 100)"
    shifted = f"{clock} - {minutes} * INTERVAL '1' MINUTE"
    return f"CASE WHEN {offset} <> 0 THEN {shifted} ELSE {clock} END", offset


def _as_number(offset: str) -> str:
    """`-05:30` as -530, `+02` as 200 and `Z` as 0."""
    return f"CAST(RPAD(TRANSLATE(NULLIF({offset}, ''), 'Zz:', '++'), 5, '0') AS INT)"


def to_utc(scope: Scope, timestamp: str, zone: str, own_offset: str | None) -> str:
    timestamp = scope.bind("clock", timestamp)
    shifted = scope.dialect.to_utc.format(timestamp, scope.dialect.string(zone))
    if own_offset is None:
        return shifted
    return f"CASE WHEN {own_offset} IS NULL THEN {shifted} ELSE {timestamp} END"


def _is_iso(dialect: Dialect, text: str) -> str:
    return f"{dialect.matches_regex(text, _ISO)} AND {_has_a_year(text)}"


def _has_a_year(iso: str) -> str:
    """Only PostgreSQL knows that there was no year 0."""
    return f"{iso} NOT LIKE '0000%'"


def _try_cast(dialect: Dialect, text: str, type: Type) -> str:
    return dialect.try_cast.format(text, dialect.type_name(type))


def _read_formatted(scope: Scope, text: str, format: TimeFormat, type: Type) -> str:
    dialect = scope.dialect
    references = {
        letter: dialect.group_reference.format(group)
        for group, letter in enumerate(format.directives, 1)
    }

    def rewritten(replacement: str) -> str:
        pattern = dialect.anchored(format.regex)
        sql = dialect.regex_replace.format(text, pattern, dialect.string(replacement))
        return f"CASE WHEN {dialect.matches_regex(text, format.regex)} THEN {sql} END"

    layout = [
        (before, next((letter for letter in letters if letter in references), None), absent)
        for before, letters, absent in _DATE_PARTS + (_TIME_PARTS if type == TIMESTAMP else ())
    ]
    if references.keys().isdisjoint("ybBI"):
        iso = rewritten("".join(b + references.get(letter or "", a) for b, letter, a in layout))
    else:
        joined = scope.bind("parts", rewritten("|".join(references.values())))
        parts = {
            letter: f"SPLIT_PART({joined}, '|', {n})" for n, letter in enumerate(references, 1)
        }
        pieces = [
            f"'{before}' || {_as_digits(dialect, letter, parts)}"
            if letter
            else f"'{before}{absent}'"
            for before, letter, absent in layout
        ]
        whole = " || ".join(pieces).removeprefix("'' || ")
        iso = f"CASE WHEN {joined} IS NOT NULL THEN {whole} END"
    iso = scope.bind("iso", iso)
    value = f"CASE WHEN {_has_a_year(iso)} THEN {_try_cast(dialect, iso, type)} END"
    return scope.checked(type.kind, value, f"{text} <> ''")


def _as_digits(dialect: Dialect, letter: str, parts: dict[str, str]) -> str:
    part = parts[letter]
    if letter == "y":
        return f"CASE WHEN {part} < '69' THEN '20' ELSE '19' END || {part}"
    if letter in "bB":
        names = [month[:3] if letter == "b" else month for month in _MONTHS]
        numbers = " ".join(f"WHEN '{name}' THEN '{n}'" for n, name in enumerate(names, 1))
        return f"CASE LOWER({part}) {numbers} END"
    if letter == "I":
        afternoon = f"CASE LOWER({parts['p']}) WHEN 'p' THEN 12 ELSE 0 END"
        return dialect.cast(f"CAST({part} AS INT) % 12 + {afternoon}", STRING)
    return part
