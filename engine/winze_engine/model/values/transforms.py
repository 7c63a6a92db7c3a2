"""The transforms, and the type check of a chain of them."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import ceil

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid, counted, suggest
from winze_engine.model.values import patterns
from winze_engine.model.values.denominations import is_currency_code
from winze_engine.model.values.literals import number_type, parse_literal, plain_number
from winze_engine.model.values.nodes import Node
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

MAX_CALLS = 50
# The decimals of a quotient where nothing declares them.
QUOTIENT_SCALE = 12
MAX_QUOTIENT_SCALE = 30
# What an undeclared number is read as. Text with more decimals fails rather than rounds.
INFERRED_NUMBER = decimal(27, 9)

Args = tuple[str, ...]


class MacroStep(Struct, frozen=True, cache_hash=True):
    """A user's expression over one column, as a link in a chain."""

    tree: Node
    accepts: Type
    gives: Type
    can_fail: bool
    # The zone of the wall clock that it gives, if that is not UTC.
    zone: str | None = None

    @property
    def makes_a_time(self) -> bool:
        return self.gives == TIMESTAMP != self.accepts


class Call(Struct, frozen=True, cache_hash=True):
    name: str
    args: Args = ()
    step: MacroStep | None = None


class Chain(Struct, frozen=True, cache_hash=True):
    """The calls that turn a value's text into a field of `type`."""

    calls: tuple[Call, ...]
    type: Type
    can_fail: bool = False
    enum_values: tuple[str, ...] | None = None
    # It makes a time without saying its zone, which only its source can then know.
    zone_is_guessed: bool = False

    @property
    def keeps_null(self) -> bool:
        return not any(call.name == "coalesce" or call.step for call in self.calls)

    @property
    def converts(self) -> bool:
        return any(call.name == "convert" for call in self.calls)

    @property
    def parses_a_number(self) -> bool:
        return any(call.name == "parse_number" for call in self.calls)

    def in_currency(self, code: str) -> "Chain":
        """The same, but `parse_number` fails for text that names another currency."""
        calls = (
            Call(call.name, (*call.args, code)) if call.name == "parse_number" else call
            for call in self.calls
        )
        return structs.replace(self, calls=tuple(calls))

    @property
    def expects_decimal_comma(self) -> bool:
        examples = (call.args[0] for call in self.calls if call.name == "parse_number")
        return any(parse_number_format(example).point == "," for example in examples)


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

_CASTS = {
    "string": Call("to_string"),
    "int": Call("to_int"),
    "bool": Call("to_bool"),
    "date": Call("parse_date", (ISO8601,)),
    "timestamp": Call("parse_ts", (ISO8601,)),
    "variant": Call("json_path", ("$",)),
}
AS_JSON = _CASTS["variant"]
EPOCH_SECONDS = Chain((Call("parse_ts", ("epoch_seconds",)),), TIMESTAMP, can_fail=True)
_UNROUNDED = Call("to_unrounded")
# Fails for a time that had an offset, and so is no wall clock.
WITHOUT_OFFSET = Call("without_offset")


@lru_cache(maxsize=1024)
def cast_chain(type: Type) -> Chain:
    """The strict cast from text."""
    return Chain((), type) if type == STRING else Chain((_cast(type),), type, can_fail=True)


def unrounded_chain(type: Type) -> Chain:
    """`cast_chain`, for a type that nobody declared: more decimals fail, and are not rounded."""
    if type != INFERRED_NUMBER:
        return cast_chain(type)
    return Chain((_UNROUNDED,), type, can_fail=True)


def can_cast(given: Type, type: Type) -> bool:
    return given == type or given.kind in TRANSFORMS[_cast(type).name].accepts


@lru_cache(maxsize=16384)
def check_chain(calls: tuple[Call, ...], field_type: Type, zone_in: str | None = None) -> Chain:
    if len(calls) > MAX_CALLS:
        raise Invalid(
            "bad-argument",
            f"a chain has at most {MAX_CALLS} transforms",
            "shorten it",
            ("transform", MAX_CALLS),
        )
    checked: list[Call] = []
    type = STRING
    for index, call in enumerate(calls or cast_chain(field_type).calls):
        if call.name == "convert" and type in (STRING, VARIANT):
            checked += [_CASTS["string"], _UNROUNDED] if type == VARIANT else [_UNROUNDED]
            type = INFERRED_NUMBER
        try:
            if call.step:
                checked += _casts_for(call.step, type, checked)
                canonical, after = call, call.step.gives
            else:
                canonical, after = _check_call(call, type, checked)
        except Invalid as error:
            raise error.placed("transform", index) from None
        if not (call.name == "to_string" and type == STRING):
            checked.append(canonical)
        type = after
        if call.name == "parse_number" and (number := _number_for(calls[index + 1 :], field_type)):
            checked.append(_cast(number) if number == field_type else _UNROUNDED)
            type = number
    converts = any(call.name == "convert" for call in checked)
    if converts and type.kind == field_type.kind == "decimal":
        # No one knows its digits before the rate is known, so the field rounds it.
        type = field_type
    if field_type == VARIANT and type == STRING:
        checked.append(AS_JSON)
    elif field_type != VARIANT and not field_type.holds(type):
        raise Invalid(
            "type-mismatch",
            f"the transforms give {type}, but the field is {field_type}",
            _cast_help(type, field_type),
        )
    if converts or any(call.name == "divide" for call in checked):
        check_quotient_fits(field_type)
    if zone_in is not None:
        _apply_zone(checked, zone_in)
    return Chain(
        calls=tuple(call for call in checked if call != Call("to_utc", ("UTC",))),
        type=field_type,
        can_fail=any(map(_can_fail, checked)),
        enum_values=_enum_values(checked),
        zone_is_guessed=zone_in is None and _zone_is_guessed(checked),
    )


def _number_for(later: tuple[Call, ...], field_type: Type) -> Type | None:
    """What the digits from `parse_number` are cast to, unless the chain says so itself."""
    if later and (later[0].step or later[0].name in ("to_int", "to_decimal")):
        return None
    keeps_digits = all(call.name in ("coalesce", "nullif", "abs") for call in later)
    if keeps_digits and field_type.is_number:
        return field_type
    return None if keeps_digits and field_type == STRING and not later else INFERRED_NUMBER


def _can_fail(call: Call) -> bool:
    return call == _UNROUNDED or (call.step or TRANSFORMS[call.name]).can_fail


def check_quotient_fits(field_type: Type) -> None:
    if field_type.scale > MAX_QUOTIENT_SCALE:
        raise Invalid(
            "type-mismatch",
            f"engines cannot divide exactly to {field_type.scale} digits after the point",
            f"declare at most {MAX_QUOTIENT_SCALE}",
        )


def _casts_for(step: MacroStep, type: Type, earlier: list[Call]) -> tuple[Call, ...]:
    if type == STRING:
        return cast_chain(step.accepts).calls
    if not step.accepts.holds(type):
        message = f"the step takes {step.accepts}, but is given {type}"
        raise Invalid("type-mismatch", message, f"put `{_usage(_cast(step.accepts))}` before it")
    if any(call.name in ("divide", "convert") for call in earlier):
        check_quotient_fits(step.accepts)
    return ()


def _check_call(call: Call, type: Type, earlier: list[Call]) -> tuple[Call, Type]:
    transform = TRANSFORMS.get(call.name)
    if transform is None:
        message = f"there is no transform `{call.name}`"
        raise Invalid("unknown-transform", message, suggest(call.name, TRANSFORMS))
    _check_count(call, transform.parameters)
    if type.kind not in transform.accepts:
        wanted = transform.accepts[0]
        raise Invalid(
            "type-mismatch",
            f"`{call.name}` takes {' or '.join(transform.accepts)}, but is given {type}",
            f"put `{_usage(_CASTS[wanted])}` before it"
            if type == STRING or wanted == "string"
            else "remove it, or move it to where the value has that type",
        )
    if call.name == "to_utc" and _last_time_step(earlier).name == "to_utc":
        raise Invalid("type-mismatch", "the time is already in UTC", "keep one `to_utc`")
    if call.name == "to_utc" and _last_time_step(earlier).step:
        message = "after a step, nothing says whether the time had an offset of its own"
        raise Invalid("type-mismatch", message, "write `zone_in` beside the chain instead")
    args, after = transform.check(call.args, type)
    return Call(call.name, args), after


def _check_count(call: Call, parameters: Args) -> None:
    given = len(call.args)
    if parameters[-1:] == ("...",):
        wanted, fits = "pairs of arguments", given > 0 and given % 2 == 0
    else:
        wanted = counted(len(parameters), "argument") if parameters else "no arguments"
        fits = given == len(parameters)
    if not fits:
        raise Invalid(
            "bad-argument",
            f"`{call.name}` takes {wanted}, but is given {given}",
            f"write `{_usage(Call(call.name, parameters))}`",
        )


def _cast(type: Type) -> Call:
    return _CASTS.get(type.kind) or Call("to_decimal", (str(type.precision), str(type.scale)))


def cast_usage(type: Type) -> str:
    """The transform that casts to it, as a mapping writes it."""
    return _usage(_cast(type))


def _cast_help(type: Type, field_type: Type) -> str:
    cast = _cast(field_type)
    if type.kind in TRANSFORMS[cast.name].accepts:
        return f"end the chain with `{_usage(cast)}`"
    return f"declare the field as {type}, or read the text with `{_usage(cast)}`"


def _usage(call: Call) -> str:
    if len(call.args) > 1:
        return f"{{{call.name}: [{', '.join(call.args)}]}}"
    return f"{{{call.name}: {call.args[0]}}}" if call.args else call.name


def _last_time_step(calls: list[Call]) -> Call:
    steps = [call for call in calls if call.name in ("parse_ts", "to_utc") or call.step]
    return steps[-1] if steps else Call("")


def _zone_is_guessed(calls: list[Call]) -> bool:
    last = _last_time_step([call for call in calls if not call.step or call.step.makes_a_time])
    if last.step:
        return True
    return last.name == "parse_ts" and "%z" not in last.args[0] and last.args[0] not in EPOCHS


def _apply_zone(calls: list[Call], zone_in: str) -> None:
    """Makes `zone_in` a `to_utc` after the parse, unless the chain has one that agrees."""
    try:
        zone = parse_zone(zone_in)
    except Invalid as error:
        raise error.placed("zone_in") from None
    names = [call.name for call in calls]
    makers = {i: call.step for i, call in enumerate(calls) if call.step and call.step.makes_a_time}
    if "parse_ts" not in names and makers:
        if zone != "UTC":
            step = structs.replace(makers[max(makers)], zone=zone, can_fail=True)
            calls[max(makers)] = Call("step", step=step)
        return
    if "parse_ts" not in names:
        message = "`zone_in` needs a timestamp, and none is parsed here"
        raise Invalid("type-mismatch", message, "remove `zone_in`", ("zone_in",))
    if "to_utc" not in names:
        calls.insert(names.index("parse_ts") + 1, Call("to_utc", (zone,)))
    elif (other := calls[names.index("to_utc")].args[0]) != zone:
        message = f"`zone_in` says `{zone}`, but `to_utc` says `{other}`"
        raise Invalid("bad-argument", message, "name the same zone in both", ("zone_in",))


def _enum_values(calls: list[Call]) -> tuple[str, ...] | None:
    values = {new for call in calls if call.name == "enum_map" for new in call.args[1::2]}
    return tuple(sorted(values)) or None
