"""A chain of transforms, and its type check."""

from functools import cached_property, lru_cache
from itertools import takewhile

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid, counted, suggest
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.number_formats import parse_number_format
from winze_engine.model.values.time_formats import (
    EPOCHS,
    ISO8601,
    parse_zone,
)
from winze_engine.model.values.transforms import TRANSFORMS, Args
from winze_engine.model.values.types import (
    STRING,
    TIMESTAMP,
    VARIANT,
    Type,
    decimal,
)

MAX_CALLS = 50
# The decimals of a quotient where nothing declares them.
QUOTIENT_SCALE = 12
MAX_QUOTIENT_SCALE = 30
# What an undeclared number is read as. Text with more decimals fails rather than rounds.
INFERRED_NUMBER = decimal(27, 9)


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


class Chain(Struct, frozen=True, cache_hash=True, dict=True):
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

    @cached_property
    def converts(self) -> bool:
        return any(call.name == "convert" for call in self.calls)

    @cached_property
    def parses_a_number(self) -> bool:
        return any(call.name == "parse_number" for call in self.calls)

    def in_currency(self, code: str) -> "Chain":
        """The same, but `parse_number` reads text that names this currency."""
        calls = (
            Call(call.name, (*call.args, code)) if call.name == "parse_number" else call
            for call in self.calls
        )
        return structs.replace(self, calls=tuple(calls))

    def before_its_number(self) -> "Chain":
        """The part that gives `parse_number` its text."""
        calls = takewhile(lambda call: call.name != "parse_number", self.calls)
        return Chain((*calls, Call("to_string")), STRING)

    @cached_property
    def expects_decimal_comma(self) -> bool:
        examples = (call.args[0] for call in self.calls if call.name == "parse_number")
        return any(parse_number_format(example).point == "," for example in examples)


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
