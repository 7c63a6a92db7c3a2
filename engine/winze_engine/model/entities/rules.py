"""Conditions on one field: a mapping's quality rules and an entity's assertions."""

import re
from decimal import Decimal
from string import punctuation
from typing import Literal

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place
from winze_engine.model.resolving import Findings
from winze_engine.model.values.literals import parse_literal
from winze_engine.model.values.patterns import Pattern, parse_pattern
from winze_engine.model.values.types import INT, Type
from winze_engine.syntax.specs.entities import AssertSpec
from winze_engine.syntax.specs.mappings import (
    AnyFieldRule,
    CharsetSpec,
    CoercibleSpec,
    InEnumSpec,
    InSetSpec,
    LengthSpec,
    NormalizeSpec,
    NotNullSpec,
    PatternSpec,
    RangeSpec,
    UniqueSpec,
)
from winze_engine.syntax.specs.shared import Disposition

Test = Literal[
    "coercible",
    "not_null",
    "range_min",
    "range_max",
    "length_min",
    "length_max",
    "pattern",
    "in_enum",
    "in_set",
    "unique",
    "normalize",
    "charset",
]

_TEXT = ("string",)
_ORDERED = ("int", "decimal", "date", "timestamp")
_COMPARABLE = ("string", "bool", *_ORDERED)
_CODE_POINTS = re.compile(r"U\+([0-9A-Fa-f]{4,6})(?:-U\+([0-9A-Fa-f]{4,6}))?")


class FieldRule(Struct, frozen=True, omit_defaults=True):
    test: Test
    on_fail: Disposition
    values: tuple[str, ...] = ()
    pattern: Pattern | None = None


def assertions_of(
    spec: AssertSpec, type: Type, place: Place, found: Findings
) -> tuple[FieldRule, ...]:
    rules = [FieldRule("not_null", "fail")] if spec.not_null else []
    if spec.min is not None or spec.max is not None:
        rules += found.attempt(place, _range, spec.min, spec.max, type, "fail") or []
    if spec.enum is not None:
        rules += found.attempt(place.at("enum"), _in_set, spec.enum, type, "fail") or []
    if spec.regex is not None:
        rules += found.attempt(place.at("regex"), _pattern, spec.regex, type, "fail") or []
    return tuple(rules)


def field_rules_of(
    rule_specs: tuple[AnyFieldRule, ...], type: Type, place: Place, found: Findings
) -> tuple[FieldRule, ...]:
    """In an order of their own, so that two mappings may list the same rules differently."""
    rules: set[FieldRule] = set()
    for i, spec in enumerate(rule_specs):
        rules.update(found.attempt(place.at(i), _rules, spec, type) or ())
    if sum(rule.test == "coercible" for rule in rules) > 1:
        found.add("bad-rule", "`coercible` is given two outcomes", "keep one of them", place)
    return tuple(sorted(rules, key=repr))


def _rules(spec: AnyFieldRule, type: Type) -> list[FieldRule]:
    on_fail = spec.on_fail
    match spec:
        case CoercibleSpec():
            return [FieldRule("coercible", on_fail)]
        case NotNullSpec():
            return [FieldRule("not_null", on_fail)]
        case RangeSpec():
            return _range(spec.min, spec.max, type, on_fail)
        case LengthSpec():
            _require("length", type, _TEXT)
            low, high = (None if n is None else str(n) for n in (spec.min, spec.max))
            return _bounds(("length_min", "length_max"), low, high, INT, on_fail)
        case PatternSpec():
            return _pattern(spec.regex, type, on_fail)
        case InEnumSpec():
            _require("in_enum", type, _TEXT)
            return [FieldRule("in_enum", on_fail)]
        case InSetSpec():
            return _in_set(spec.values, type, on_fail)
        case UniqueSpec():
            _require("unique", type, _COMPARABLE)
            return [FieldRule("unique", on_fail)]
        case NormalizeSpec():
            _require("normalize", type, _TEXT)
            return [FieldRule("normalize", on_fail)]
        case CharsetSpec():
            _require("charset", type, _TEXT)
            return [FieldRule("charset", on_fail, pattern=_charset(spec))]


def _require(rule: str, type: Type, kinds: tuple[str, ...]) -> None:
    if type.kind not in kinds:
        help = f"use it on a field of type {', '.join(kinds)}"
        raise Invalid("type-mismatch", f"{rule} cannot judge a field of type {type}", help)


def _range(low: str | None, high: str | None, type: Type, on_fail: Disposition) -> list[FieldRule]:
    _require("a range", type, _ORDERED)
    return _bounds(("range_min", "range_max"), low, high, type, on_fail)


def _bounds(
    tests: tuple[Test, Test], low: str | None, high: str | None, type: Type, on_fail: Disposition
) -> list[FieldRule]:
    rules = [
        FieldRule(test, on_fail, (_bound(text, type, key),))
        for test, text, key in zip(tests, (low, high), ("min", "max"), strict=True)
        if text is not None
    ]
    if not rules:
        raise Invalid("bad-rule", "this rule has no bound", "add `min`, `max` or both")
    first, last = rules[0].values[0], rules[-1].values[0]
    if Decimal(first) > Decimal(last) if type.is_number else first > last:
        raise Invalid("bad-rule", f"no value lies between {low} and {high}", "swap the two bounds")
    return rules


def _bound(text: str, type: Type, key: str) -> str:
    try:
        return parse_literal(text, type)
    except Invalid as invalid:
        raise invalid.placed(key) from None


def _in_set(values: tuple[str, ...], type: Type, on_fail: Disposition) -> list[FieldRule]:
    _require("a list of values", type, _COMPARABLE)
    if not values:
        raise Invalid("bad-rule", "an empty list admits no value", "list the values allowed")
    allowed = sorted({parse_literal(str(value), type) for value in values})
    return [FieldRule("in_set", on_fail, tuple(allowed))]


def _pattern(regex: str, type: Type, on_fail: Disposition) -> list[FieldRule]:
    _require("a pattern", type, _TEXT)
    return [FieldRule("pattern", on_fail, pattern=parse_pattern(regex))]


def _charset(spec: CharsetSpec) -> Pattern:
    if not (spec.allow or spec.forbid):
        raise Invalid("bad-rule", "this rule names no characters", "add `allow` or `forbid`")
    allowed = [_code_points(text) for text in spec.allow] or [(0, 0x10FFFF)]
    # No database's pattern can hold NUL or half of a surrogate pair.
    for low, high in [*map(_code_points, spec.forbid), (0, 0), (0xD800, 0xDFFF)]:
        pieces = [((a, min(b, low - 1)), (max(a, high + 1), b)) for a, b in allowed]
        allowed = [(a, b) for pair in pieces for a, b in pair if a <= b]
    if not allowed:
        raise Invalid("bad-rule", "this rule admits no character", "forbid less than it allows")
    ranges = "".join(f"{_in_class(a)}-{_in_class(b)}" for a, b in sorted(set(allowed)))
    return Pattern((f"[{ranges}]*",))


def _in_class(code_point: int) -> str:
    character = chr(code_point)
    return "\\" + character if character in punctuation else character


def _code_points(text: str) -> tuple[int, int]:
    if match := _CODE_POINTS.fullmatch(text):
        low, high = int(match[1], 16), int(match[2] or match[1], 16)
        if low <= high <= 0x10FFFF:
            return low, high
    help = "write `U+00E9`, or a range such as `U+0020-U+007E`"
    raise Invalid("bad-value", f"`{text}` is not a code point or a range of them", help)
