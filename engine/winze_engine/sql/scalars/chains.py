"""Each transform as SQL."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from winze_engine.model.values.chains import INFERRED_NUMBER, QUOTIENT_SCALE, Call, cast_chain
from winze_engine.model.values.number_formats import parse_number_format
from winze_engine.model.values.paths import MAX_STEPS, Members, parse_members
from winze_engine.model.values.patterns import captures_empty_text, parse_pattern
from winze_engine.model.values.types import (
    BOOL,
    DATE,
    INT,
    STRING,
    TIMESTAMP,
    VARIANT,
    Type,
    decimal,
)
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars import casts, numbers, reading, texts, times
from winze_engine.sql.scalars.local_numbers import read_number
from winze_engine.sql.scalars.macros import Macro
from winze_engine.sql.scalars.numbers import Exact, Number, Ratio
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.text.layout import indent


class Scalar(Struct, frozen=True):
    """Anything but a number. A variant is held as JSON text until it reaches the field."""

    sql: str
    type: Type = STRING
    # Of a timestamp: NULL unless its text carried an offset.
    own_offset: str | None = None
    # Of a variant: the parsed document that it came from, and where in it.
    source: tuple[str, Members] | None = None
    # Of text or a variant: the condition that it was a number in its source.
    is_number: str | None = None


Operand = Scalar | Number


def transform(scope: Scope, value: Operand, call: Call) -> Operand:
    return _LOWERINGS[call.name](scope, value, *call.args)


def cast(scope: Scope, value: Operand, type: Type) -> Operand:
    """The strict cast that the transform for `type` makes."""
    if isinstance(value, Scalar) and value.type == type:
        return value
    if isinstance(value, Scalar) and {value.type, type} == {DATE, TIMESTAMP}:
        return Scalar(scope.dialect.cast(value.sql, type), type)
    if type == STRING:
        return Scalar(text_of(scope, value))
    return transform(scope, value, *cast_chain(type).calls)


def as_type(scope: Scope, value: Operand, type: Type) -> str:
    if type == VARIANT:
        return _variant(scope, _json_text(scope, value))
    if isinstance(value, Scalar):
        return value.sql
    sql = numbers.fit(scope, value, type).sql
    if type == INT or scope.dialect.keeps_digits or sql.startswith("CAST("):
        return sql
    return scope.dialect.cast(sql, type)


def _variant(scope: Scope, json: str) -> str:
    if scope.dialect.json_value is None:
        return scope.dialect.variant(json)
    json = scope.bind("member", json)
    return scope.checked("variant", scope.dialect.variant(json), f"{json} IS NOT NULL")


def misfits(dialect: Dialect, document: str, members: Members) -> list[str]:
    """For each step of a path, the condition that it leads into a value of another shape."""
    return [
        reading.is_not_a(
            dialect,
            "'['" if isinstance(step, int) else "'{'",
            *dialect.address(document, members[:depth]),
        )
        for depth, step in enumerate(members)
    ]


def member(scope: Scope, document: str, members: Members) -> Scalar:
    json = reading.member_json(scope.dialect, *scope.dialect.address(document, members))
    is_number = f"{scope.dialect.left(json, 1)} <> '\"'"
    return Scalar(json, VARIANT, source=(document, members), is_number=is_number)


def text_of(scope: Scope, value: Operand) -> str:
    dialect = scope.dialect
    if isinstance(value, Ratio):
        value = numbers.rounded(scope, value, QUOTIENT_SCALE)
    if isinstance(value, Exact):
        return dialect.number_text(dialect.cast(value.sql, value.type), value.type)
    if value.type == VARIANT:
        return reading.member_text(dialect, *dialect.address(*_source(scope, value)))
    return value.sql if value.type == STRING else dialect.text(value.sql, value.type)


def _source(scope: Scope, value: Operand) -> tuple[str, Members]:
    assert isinstance(value, Scalar)
    # Each step's test spells the path up to it, so a very long one starts afresh.
    if value.source and len(value.source[1]) <= MAX_STEPS:
        return value.source
    return (casts.strict(scope, "json", reading.parse_json, value.sql), ())


def _json_text(scope: Scope, value: Operand) -> str:
    if isinstance(value, Scalar) and value.type == VARIANT:
        return value.sql
    text = text_of(scope, value)
    is_time = isinstance(value, Scalar) and value.type in (DATE, TIMESTAMP)
    return f"""('"' || {text} || '"')""" if is_time else text


def _on_text(lower: Callable[..., str]) -> Callable[..., Operand]:
    def on_text(scope: Scope, value: Operand, *args: str) -> Operand:
        is_number = value.is_number if isinstance(value, Scalar) else "TRUE"
        return Scalar(lower(scope, text_of(scope, value), *args), is_number=is_number)

    return on_text


def _calling(macro: Macro) -> Callable[..., Operand]:
    return _on_text(
        lambda scope, text, *args: scope.call(macro, text, *map(scope.dialect.string, args))
    )


def _concat(scope: Scope, text: str, suffix: str) -> str:
    return f"({text} || {scope.dialect.string(suffix)})"


def _replace(scope: Scope, text: str, old: str, new: str) -> str:
    return f"REPLACE({text}, {scope.dialect.strings((old, new))})"


def _parse_number(scope: Scope, value: Operand, example: str, code: str | None = None) -> Operand:
    is_number = value.is_number if isinstance(value, Scalar) else None
    format = parse_number_format(example)
    return Scalar(read_number(scope, text_of(scope, value), format, is_number, code))


def _split_part(scope: Scope, text: str, separator: str, part: str) -> str:
    quoted = scope.dialect.string(separator)
    if part in ("1", "-1"):
        return scope.dialect.split_part.format(text, quoted, part)
    return scope.call(texts.split_part, text, quoted, part)


def regex_extract(scope: Scope, text: str, pattern: str, group: str) -> str:
    dialect = scope.dialect
    regex = parse_pattern(pattern).spell(dialect.end_of_text)
    regex, number = (regex, int(group)) if int(group) else (f"({regex})", 1)
    if not captures_empty_text(pattern, int(group)):
        return f"NULLIF({dialect.regex_group(text, regex, number)}, '')"
    text = scope.bind("text", text)
    captured = dialect.regex_group(text, regex, number)
    return f"CASE WHEN {dialect.finds(text, regex)} THEN COALESCE({captured}, '') END"


def _enum_map(scope: Scope, text: str, *pairs: str) -> str:
    text, quoted = scope.bind("text", text), [scope.dialect.string(word) for word in pairs]
    cases = [f"WHEN {old} THEN {new}" for old, new in zip(quoted[::2], quoted[1::2], strict=True)]
    return "\n".join([f"CASE {text}", *map(indent, [*cases, f"ELSE {text}"]), "END"])


def _to_number(scope: Scope, value: Operand, type: Type) -> Operand:
    if not isinstance(value, Scalar):
        return numbers.fit(scope, value, type)
    if value.type == BOOL:
        return Exact(scope.dialect.cast(scope.dialect.count(value.sql), INT), INT)
    cast, digits = (
        (casts.to_int, ()) if type == INT else (casts.to_decimal, (type.precision, type.scale))
    )
    return Exact(casts.strict(scope, type.kind, cast, text_of(scope, value), *digits), type)


def _to_unrounded(scope: Scope, value: Scalar) -> Operand:
    return Exact(casts.strict(scope, "decimal", casts.to_number, value.sql), INFERRED_NUMBER)


def _to_bool(scope: Scope, value: Operand) -> Operand:
    if not isinstance(value, Scalar):
        return Scalar(numbers.compare(scope, value, "<>", numbers.constant(scope, "0")), BOOL)
    if value.type == BOOL:
        return value
    return Scalar(casts.strict(scope, "bool", casts.to_bool, text_of(scope, value)), BOOL)


def _parse_ts(scope: Scope, value: Operand, format: str) -> Operand:
    sql, own_offset = times.read_timestamp(scope, text_of(scope, value), format)
    return Scalar(sql, TIMESTAMP, own_offset)


def _parse_date(scope: Scope, value: Operand, format: str) -> Operand:
    return Scalar(times.read_date(scope, text_of(scope, value), format), DATE)


def _to_utc(scope: Scope, value: Scalar, zone: str) -> Operand:
    macro, offset = (
        (times.naive_to_utc, [value.own_offset]) if value.own_offset else (times.to_utc, [])
    )
    return Scalar(
        scope.call(macro, value.sql, scope.dialect.string(zone), *offset, tag="clock"), TIMESTAMP
    )


def without_offset(scope: Scope, value: Operand) -> Operand:
    """A time that had an offset is already in UTC, and would be moved again as a wall clock."""
    if isinstance(value, Scalar) and value.own_offset:
        scope.failures.append(f"{value.sql} IS NOT NULL AND ({value.own_offset}) IS NOT NULL")
    return value


def _constant(scope: Scope, text: str, type: Type) -> str:
    return scope.dialect.literal(text, STRING if type == VARIANT else type)


def _coalesce(scope: Scope, value: Operand, default: str) -> Operand:
    if isinstance(value, Scalar):
        sql, offset = value.sql, value.own_offset
        if offset:
            sql = scope.bind("clock", sql)
            offset = f"CASE WHEN {sql} IS NOT NULL THEN {offset} END"
        sql = f"COALESCE({sql}, {_constant(scope, default, value.type)})"
        return replace(value, sql=sql, own_offset=offset, source=None)
    return numbers.coalesce(scope, [value, numbers.constant(scope, default)])


def _nullif(scope: Scope, value: Operand, absent: str) -> Operand:
    # Databases rewrite NULLIF into a CASE that holds its argument twice.
    if isinstance(value, Scalar):
        sql = f"NULLIF({scope.bind('value', value.sql)}, {_constant(scope, absent, value.type)})"
        return replace(value, sql=sql, source=None)
    return numbers.nullif(scope, value, numbers.constant(scope, absent))


def _json_path(scope: Scope, value: Operand, path: str) -> Operand:
    document, members = _source(scope, value)
    whole = members + parse_members(path)
    scope.failures += misfits(scope.dialect, document, whole)[len(members) :]
    return member(scope, document, whole)


_LOWERINGS: dict[str, Callable[..., Operand]] = {
    "trim": _calling(texts.trim),
    "upper": _calling(texts.upper),
    "lower": _calling(texts.lower),
    "strip_prefix": _calling(texts.strip_prefix),
    "strip_suffix": _calling(texts.strip_suffix),
    "concat": _on_text(_concat),
    "replace": _on_text(_replace),
    "split_part": _on_text(_split_part),
    "regex_extract": _on_text(regex_extract),
    "enum_map": _on_text(_enum_map),
    "to_string": _on_text(lambda _, text: text),
    "to_int": lambda scope, value: _to_number(scope, value, INT),
    "to_decimal": lambda scope, value, p, s: _to_number(scope, value, decimal(int(p), int(s))),
    "to_unrounded": _to_unrounded,
    "parse_number": _parse_number,
    "to_bool": _to_bool,
    "parse_ts": _parse_ts,
    "parse_date": _parse_date,
    "to_utc": _to_utc,
    "without_offset": without_offset,
    "coalesce": _coalesce,
    "nullif": _nullif,
    "json_path": _json_path,
    "multiply": lambda scope, value, n: numbers.multiply(scope, value, numbers.constant(scope, n)),
    "divide": lambda scope, value, n: numbers.divide(scope, value, numbers.constant(scope, n)),
    "round": lambda scope, value, digits: numbers.rounded(scope, value, int(digits)),
    "abs": numbers.absolute,
}
