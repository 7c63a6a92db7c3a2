"""A mart's `assert`: bounds on a figure of its rows."""

from decimal import Decimal

from winze_engine.diagnostics import Invalid
from winze_engine.model import names
from winze_engine.model.metrics.flattening import Flattening
from winze_engine.model.resolving import Findings
from winze_engine.model.values.literals import parse_literal, plain_number
from winze_engine.model.values.types import INT, Type
from winze_engine.syntax.specs.metrics import (
    MartAssertSpec,
    MartSpec,
)


def assertions_of(spec: MartSpec, flat: Flattening, found: Findings) -> tuple[MartAssertSpec, ...]:
    checked: dict[str, MartAssertSpec] = {}
    for i, written in enumerate(spec.assertions):
        place = found.here.at("assert", i)
        if written.name in checked:
            message = f"two assertions are named `{written.name}`"
            found.add("duplicate-name", message, "rename one", place.at("name"))
        elif assertion := found.attempt(place, _assertion, written, flat):
            checked[written.name] = assertion
    return tuple(assertion for _, assertion in sorted(checked.items()))


def _assertion(spec: MartAssertSpec, flat: Flattening) -> MartAssertSpec | None:
    names.check_plain_name(spec.name)
    if any((type := flat.column(name).type) and type.kind == "variant" for name in spec.by):
        raise Invalid("type-mismatch", "variants cannot be grouped", "group by a part of it")
    measured = flat.column(spec.measure).type
    result = INT if spec.agg == "count" else measured
    if result is None:
        return None
    if not (
        result.is_number or (spec.agg in ("min", "max") and result.kind in ("date", "timestamp"))
    ):
        message = f"`{spec.agg}` cannot be bounded on {result}"
        raise Invalid("type-mismatch", message, "name a number, or use `count`")
    if spec.min is None and spec.max is None:
        raise Invalid("bad-rule", "this assertion has no bound", "add `min`, `max` or both")
    low, high = (text and _bound(text, result) for text in (spec.min, spec.max))
    if low and high and (Decimal(low) > Decimal(high) if result.is_number else low > high):
        raise Invalid("bad-rule", f"no value lies between {low} and {high}", "swap the two bounds")
    by = tuple(sorted(set(spec.by)))
    return MartAssertSpec(spec.name, spec.measure, spec.agg, spec.on_fail, by, low, high)


def _bound(text: str, type: Type) -> str:
    """A sum or an average may need digits that the column's own type lacks."""
    return (type.is_number and plain_number(text)) or parse_literal(text, type)
