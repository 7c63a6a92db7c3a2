"""The transforms: what each takes, and what it gives."""

import re
from collections.abc import Callable
from fractions import Fraction
from math import ceil

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.model.values import patterns
from winze_engine.model.values.denominations import is_currency_code
from winze_engine.model.values.literals import number_type, parse_literal, plain_number
from winze_engine.model.values.number_formats import parse_number_format
from winze_engine.model.values.paths import parse_members, spell_members
from winze_engine.model.values.time_formats import (
    EPOCHS,
    EXCEL,
    ISO8601,
    parse_time_format,
    parse_zone,
)
from winze_engine.model.values.types import (
    BOOL,
    DATE,
    INT,
    MAX_PRECISION,
    STRING,
    TIMESTAMP,
    VARIANT,
    Kind,
    Type,
    decimal,
)

Args = tuple[str, ...]


class Transform(Struct, frozen=True):
    accepts: tuple[Kind, ...]
    # The names of its arguments. A last one of `...` repeats those before it.
    parameters: Args
    # From the arguments and the type that comes in, the canonical arguments and the type after.
    check: Callable[[Args, Type], tuple[Args, Type]]
    can_fail: bool = False


def _gives(type: Type) -> Callable[[Args, Type], tuple[Args, Type]]:
    return lambda args, _: (args, type)


def _constants(args: Args, type: Type) -> tuple[Args, Type]:
    return tuple(parse_literal(arg, type) for arg in args), type


def _whole(text: str, what: str, low: int, high: int) -> int:
    if re.fullmatch(r"[+-]?[0-9]{1,9}", text) and low <= int(text) <= high:
        return int(text)
    raise Invalid(
        "bad-argument", f"{what} cannot be `{text}`", f"write a whole number from {low} to {high}"
    )


def _split_part(args: Args, type: Type) -> tuple[Args, Type]:
    separator, part = parse_literal(args[0], STRING), _whole(args[1], "the part", -9999, 9999)
    if not separator:
        raise Invalid("bad-argument", "the separator is empty", "give the text between the parts")
    if part == 0:
        raise Invalid("bad-argument", "there is no part 0", "the first is 1 and the last is -1")
    return (separator, str(part)), type


def _replace(args: Args, type: Type) -> tuple[Args, Type]:
    if not args[0]:
        raise Invalid("bad-argument", "there is nothing to replace", "give the text to look for")
    return _constants(args, type)


def _parse_number(args: Args, _: Type) -> tuple[Args, Type]:
    """It gives plain digits, which the next call casts."""
    return (str(parse_number_format(args[0])),), STRING


def _regex_extract(args: Args, type: Type) -> tuple[Args, Type]:
    pattern, group = patterns.parse_pattern(args[0]), _whole(args[1], "the group", 0, 9)
    patterns.check_capture(args[0], group)
    return (str(pattern), str(group)), type


def _enum_map(args: Args, type: Type) -> tuple[Args, Type]:
    args, _ = _constants(args, type)
    mapped: dict[str, str] = {}
    for old, new in zip(args[::2], args[1::2], strict=True):
        if mapped.setdefault(old, new) != new:
            raise Invalid("bad-argument", f"`{old}` is mapped to two values", "remove one pair")
    return tuple(text for pair in sorted(mapped.items()) for text in pair), type


def _to_decimal(args: Args, _: Type) -> tuple[Args, Type]:
    precision = _whole(args[0], "the precision", 1, MAX_PRECISION)
    scale = _whole(args[1], "the scale", 0, precision)
    return (str(precision), str(scale)), decimal(precision, scale)


def _parses(type: Type) -> Callable[[Args, Type], tuple[Args, Type]]:
    def check(args: Args, _: Type) -> tuple[Args, Type]:
        if args[0] in EPOCHS and type == DATE:
            message = f"`{args[0]}` counts to an instant, whose date depends on the zone"
            raise Invalid("bad-argument", message, "read it into a timestamp, with `parse_ts`")
        if args[0] not in (ISO8601, EXCEL, *EPOCHS):
            parse_time_format(parse_literal(args[0], STRING))
        return args, type

    return check


def _to_utc(args: Args, type: Type) -> tuple[Args, Type]:
    return (parse_zone(args[0]),), type


def _json_path(args: Args, _: Type) -> tuple[Args, Type]:
    return (spell_members(parse_members(args[0])),), VARIANT


def _factor(text: str) -> str:
    if number := plain_number(text):
        return number
    raise Invalid(
        "bad-argument",
        f"`{text}` is not a number of at most {MAX_PRECISION} digits",
        "write one such as `100` or `0.25`",
    )


def _sized(whole_digits: int, scale: int) -> Type:
    if scale > MAX_PRECISION:
        raise Invalid(
            "type-mismatch",
            f"the result would have {scale} digits after the point",
            f"`round` first, to keep it within {MAX_PRECISION}",
        )
    return decimal(min(max(whole_digits + scale, 1), MAX_PRECISION), scale)


def _multiply(args: Args, type: Type) -> tuple[Args, Type]:
    factor = _factor(args[0])
    bound = ceil(10**type.whole_digits * abs(Fraction(factor)))
    whole_digits = len(str(bound - 1)) if bound > 1 else 0
    return (factor,), _sized(whole_digits, type.scale + number_type(factor).scale)


def _divide(args: Args, type: Type) -> tuple[Args, Type]:
    """A quotient keeps every digit until `round`, a cast or the field says how many it has."""
    divisor = _factor(args[0])
    if divisor == "0":
        raise Invalid("bad-argument", "cannot divide by zero", "give another divisor")
    return (divisor,), _sized(type.whole_digits, type.scale)


def _convert(args: Args, type: Type) -> tuple[Args, Type]:
    """Like a quotient, the product keeps every digit. The mapping checks the other arguments."""
    if not is_currency_code(args[1]):
        help = "write three capitals, such as `USD`"
        raise Invalid("bad-argument", f"`{args[1]}` is not a currency code", help)
    return args, _sized(type.whole_digits, type.scale)


def _round(args: Args, type: Type) -> tuple[Args, Type]:
    digits = _whole(args[0], "the number of digits", 0, MAX_PRECISION)
    return (str(digits),), type if type == INT else _sized(type.whole_digits, digits)


_TEXT: tuple[Kind, ...] = ("string",)
_NUMBER: tuple[Kind, ...] = ("int", "decimal")
_READABLE: tuple[Kind, ...] = ("string", "variant")
_ANY: tuple[Kind, ...] = (*_READABLE, *_NUMBER, "bool", "date", "timestamp")

TRANSFORMS: dict[str, Transform] = {
    "trim": Transform(_TEXT, (), _constants),
    "upper": Transform(_TEXT, (), _constants),
    "lower": Transform(_TEXT, (), _constants),
    "strip_prefix": Transform(_TEXT, ("text",), _constants),
    "strip_suffix": Transform(_TEXT, ("text",), _constants),
    "concat": Transform(_TEXT, ("text",), _constants),
    "replace": Transform(_TEXT, ("from", "to"), _replace),
    "split_part": Transform(_TEXT, ("separator", "part"), _split_part),
    "regex_extract": Transform(_TEXT, ("pattern", "group"), _regex_extract),
    "enum_map": Transform(_TEXT, ("from", "to", "..."), _enum_map),
    "to_string": Transform(_ANY, (), _gives(STRING)),
    "to_int": Transform((*_READABLE, *_NUMBER, "bool"), (), _gives(INT), can_fail=True),
    "to_decimal": Transform(
        (*_READABLE, *_NUMBER), ("precision", "scale"), _to_decimal, can_fail=True
    ),
    "parse_number": Transform(_READABLE, ("example",), _parse_number, can_fail=True),
    "to_bool": Transform((*_READABLE, "int", "bool"), (), _gives(BOOL), can_fail=True),
    "parse_ts": Transform(_READABLE, ("format",), _parses(TIMESTAMP), can_fail=True),
    "parse_date": Transform(_READABLE, ("format",), _parses(DATE), can_fail=True),
    "to_utc": Transform(("timestamp",), ("zone",), _to_utc),
    "coalesce": Transform(_ANY, ("value",), _constants),
    "nullif": Transform(_ANY, ("value",), _constants),
    "json_path": Transform(_READABLE, ("path",), _json_path, can_fail=True),
    "multiply": Transform(_NUMBER, ("factor",), _multiply),
    "divide": Transform(_NUMBER, ("divisor",), _divide),
    "round": Transform(_NUMBER, ("digits",), _round),
    "abs": Transform(_NUMBER, (), _constants),
    "convert": Transform(_NUMBER, ("from", "to", "date"), _convert, can_fail=True),
}
