"""Metrics that are well formed and would still give a plausible wrong number."""

from decimal import Decimal

from winze_engine.diagnostics import listed
from winze_engine.incremental.index import Index
from winze_engine.model.metrics.filters import condition_of
from winze_engine.model.metrics.metrics import (
    Metric,
    Ratio,
    Simple,
    metric,
)
from winze_engine.model.pipelines import OnField, pipeline
from winze_engine.model.resolving import Findings
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.literals import plain_number
from winze_engine.syntax.specs.metrics import FilterSpec


def filters_fit_their_fields(index: Index, checked: Metric, found: Findings) -> None:
    """A filter on a column that only a mart has is checked by that mart."""
    grain = find_entity(index, checked.grain or "")
    for spec in checked.filters:
        if grain and (field := grain.fields.get(spec.dimension)):
            condition_of(index, checked.name, spec, field.type, found)


def a_sum_over_time_says_what_it_is(index: Index, checked: Simple, found: Findings) -> None:
    grain = find_entity(index, checked.grain or "")
    if not (grain and checked.additivity == "additive" and checked.agg == "sum"):
        return
    types = {part: grain.fields[part].type for part in grain.key if part in grain.fields}
    if times := [
        part for part, type in types.items() if type and type.kind in ("date", "timestamp")
    ]:
        message = (
            f"`{grain.name}` has {listed(times)} in its key, and nothing says whether each row is "
            "a new amount, which adds up over time, or a balance, which does not"
        )
        help = (
            "is each row a new amount, like a day's spend? Write `additivity: flow`. Is it a "
            "balance, like a day's stock? Write `additivity: semi_additive` and "
            f"`semi_additive: {{over: {times[0]}, rule: last}}`"
        )
        found.add("wrong-additivity", message, help, found.here.at("additivity"))


def a_ratio_accounts_for_zero(index: Index, checked: Ratio, found: Findings) -> None:
    if checked.includes_zero_denominator:
        return
    above, below = metric(index, checked.numerator), metric(index, checked.denominator)
    if not (above and isinstance(below, Simple) and below.expression) or below.counts:
        return
    tree = below.expression.tree
    field = below.fields[tree.text] if tree.op == "column" else None
    shared = {*checked.filters, *(set(above.filters) & set(below.filters))}
    if tree.op == "constant" and tree.text != "0":
        return
    if field and (
        any(condition.dimension == field and _excludes_zero(condition) for condition in shared)
        or _is_positive(index, below.grain or "", field)
    ):
        return
    message = (
        f"a row where `{below.expression.text}` is zero adds to `{above.name}` and not to "
        f"`{below.name}`, which inflates the ratio, and nothing says whether that is meant"
    )
    help = "add `includes_zero_denominator: true`"
    if field:
        help += (
            f", or leave those rows out: `filter: [{{dimension: {field}, op: gt, values: [0]}}]`"
        )
    found.add("zero-denominator", message, help, found.here.at("ratio"))


def _excludes_zero(condition: FilterSpec) -> bool:
    values = [Decimal(number) for text in condition.values if (number := plain_number(text))]
    if not values:
        return False
    match condition.op:
        case "eq" | "in":
            return 0 not in values
        case "ne" | "not_in":
            return 0 in values
        case "gt":
            return values[0] >= 0
        case "gte":
            return values[0] > 0
        case "lt":
            return values[0] <= 0
        case "lte":
            return values[0] < 0
    return False


def _is_positive(index: Index, name: str, field: str) -> bool:
    built = pipeline(index, name)
    if built is None:
        return False
    on_fields = (rule.subject for rule in built.rules if isinstance(rule.subject, OnField))
    rules = [
        *built.entity.fields[field].assertions,
        *(s.rule for s in on_fields if s.column == field),
    ]
    return any(
        rule.test == "range_min" and rule.on_fail != "flag" and Decimal(rule.values[0]) > 0
        for rule in rules
    )
