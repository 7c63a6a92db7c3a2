"""How the rules that a mapping has on one field differ."""

from decimal import Decimal

from winze_engine.diagnostics import Steps
from winze_engine.model.entities.entities import Entity
from winze_engine.model.entities.rules import FieldRule
from winze_engine.plan.differences import (
    Difference,
)
from winze_engine.plan.entities import moved_by_rule


def rule_difference(
    entity: Entity,
    field: str,
    old: tuple[FieldRule, ...],
    new: tuple[FieldRule, ...],
    at: Steps,
    is_new: bool,
) -> Difference:
    changed = set(old) ^ set(new)
    detail = f"the rules on `{field}` changed: {', '.join(sorted({rule.test for rule in changed}))}"
    outcomes = [rule.on_fail for rule in changed]
    # Where none is written, a failed cast is quarantined.
    was_implicit = entity.quarantine and any(rule.test == "coercible" for rule in changed)
    if was_implicit:
        outcomes.append("quarantine")
    if is_new and "quarantine" not in outcomes:
        return Difference("additive", detail, at)
    is_looser = was_implicit or any(
        rule.on_fail == "quarantine" and not any(_is_as_strict(other, rule) for other in new)
        for rule in old
    )
    moves = moved_by_rule(entity.name, *outcomes)
    return Difference("restating", detail, at, moves, entity.name if is_looser else None)


def _is_as_strict(new: FieldRule, old: FieldRule) -> bool:
    if new.test != old.test or new.on_fail == "flag":
        return False
    if new.test == "in_set":
        return set(new.values) <= set(old.values)
    if not new.test.endswith(("_min", "_max")):
        return (new.values, new.pattern) == (old.values, old.pattern)
    if new.test.endswith("_min"):
        low, high = old.values[0], new.values[0]
    else:
        low, high = new.values[0], old.values[0]
    are_numbers = "-" not in low[1:] + high[1:]
    return Decimal(low) <= Decimal(high) if are_numbers else low <= high
