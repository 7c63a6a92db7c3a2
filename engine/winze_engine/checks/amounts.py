"""Figures that would put together amounts in different currencies."""

import re
from collections.abc import Iterable

from winze_engine.diagnostics import Severity, listed
from winze_engine.incremental.index import Index
from winze_engine.model.agreements import Reconciliation, Side
from winze_engine.model.currencies import currency_of
from winze_engine.model.entities.catalog import canonical_field
from winze_engine.model.entities.entities import Field
from winze_engine.model.expressions.powers import Powers, combined, powers_of
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.metrics import Derived, Metric, Ratio, Simple, metric
from winze_engine.model.metrics.needs import made_of
from winze_engine.model.resolving import Findings
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.types import INT, STRING
from winze_engine.syntax.specs.metrics import FilterSpec

_NAMES_A_CURRENCY = re.compile(r"\b(currency|currencycode|ccy|curr)\b")
_NAMES_MONEY = re.compile(
    r"\b(amount|amt|balance|cents|cost|fee|micros|price|revenue|spend|tax|total|value)s?\b"
)
_NAMES_NO_MONEY = re.compile(
    r"\b(count|hour|percent|pct|qty|quantity|rate|ratio|share|unit$|units|volume|weight)s?\b"
)


def an_amount_has_a_currency(index: Index, checked: Simple, found: Findings) -> None:
    grain = find_entity(index, checked.grain or "")
    if grain is None or checked.counts or checked.currency:
        return
    held = _held_to_one_value(checked.filters).keys()
    codes = [
        f.name
        for f in grain.fields.values()
        if f.type == STRING and _NAMES_A_CURRENCY.search(_words(f.name))
    ]
    amounts = [
        name
        for name in checked.fields.values()
        if codes and not currency_of(index, grain.name, name)
        if _looks_like_money(index, grain.fields[name])
    ]
    if amounts and held.isdisjoint(codes):
        certain = [name for name in amounts if _is_money(index, grain.fields[name])]
        amounts = certain or amounts
        message = (
            f"`{amounts[0]}` stands beside `{codes[0]}`, so this may put together amounts in "
            "several currencies"
        )
        help = (
            f"in the mapping of `{amounts[0]}`, write `currency_in: {{column: {codes[0]}}}`, or "
            "its one currency, as in `currency_in: USD`"
        )
        # A score or a length has no currency to declare, so a mere guess must not refuse it.
        severity: Severity = "error" if certain else "warning"
        found.add("undeclared-currency", message, help, found.here.at("expr"), severity=severity)


def _words(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).replace("_", " ").lower()


def _is_money(index: Index, field: Field) -> bool:
    """For a field that looks like it."""
    canonical = canonical_field(index, field.canonical) if field.canonical else None
    return bool((canonical and canonical.unit) or _NAMES_MONEY.search(_words(field.name)))


def _looks_like_money(index: Index, field: Field) -> bool:
    canonical = canonical_field(index, field.canonical) if field.canonical else None
    if canonical and canonical.unit:
        return canonical.unit == "currency"
    if field.type == INT:
        return bool(_NAMES_MONEY.search(_words(field.name)))
    return bool(
        field.type and field.type.is_number and not _NAMES_NO_MONEY.search(_words(field.name))
    )


def a_formula_keeps_to_one_currency(index: Index, checked: Derived, found: Findings) -> None:
    """A mistake in one of its inputs is reported there."""
    parts = [part for name in made_of(index, checked.name) if (part := metric(index, name))]
    known = {part.name: _powers(index, part, ()) for part in parts if not isinstance(part, Derived)}
    waiting = {p.name: p for p in parts if isinstance(p, Derived) and p.is_sound}
    place = found.here.at("derived", "expr")
    while ready := [p for p in waiting.values() if known.keys() >= set(p.components())]:
        for part in ready:
            assert part.expression
            inputs = {alias: known[given.metric] for alias, given in part.inputs.items()}
            report = found if part.name == checked.name else Findings(found.here)
            known[part.name] = (
                report.attempt(place, powers_of, part.expression.tree, inputs, True) or {}
            )
            del waiting[part.name]


def _powers(index: Index, part: Metric | None, outer: tuple[FilterSpec, ...]) -> Powers:
    if isinstance(part, Ratio) and part.is_sound:
        above, below = (_powers(index, metric(index, n), part.filters) for n in part.components())
        return combined(above, below, -1)
    if not (isinstance(part, Simple) and part.currency and str(part.currency)):
        return {}
    held = _held_to_one_value((*part.filters, *outer))
    columns = part.currency.columns
    return {held[columns[0]] if len(columns) == 1 and columns[0] in held else str(part.currency): 1}


def _held_to_one_value(filters: Iterable[FilterSpec]) -> dict[str, str]:
    return {
        f.dimension: f.values[0] for f in filters if f.op in ("eq", "in") and len(f.values) == 1
    }


def assertions_keep_to_one_currency(index: Index, checked: Mart, found: Findings) -> None:
    for assertion in checked.assertions:
        column = checked.columns[assertion.measure]
        currency = (
            None if assertion.agg == "count" else currency_of(index, column.entity, column.field)
        )
        by = {
            c.field
            for c in map(checked.columns.__getitem__, assertion.by)
            if c.alias == column.alias
        }
        # Whether any amount is below zero does not depend on its currency.
        bounds = {assertion.min, assertion.max} - {None}
        is_of_signs = assertion.agg in ("min", "max") and bounds == {"0"}
        if currency and not is_of_signs and not by.issuperset(currency.columns):
            message = f"`{assertion.name}` would put together amounts in several currencies"
            help = f"add {listed(currency.columns)} to its `by`, or convert the amounts"
            found.add("mixed-units", message, help, found.here.at("assert"))


def sides_are_in_one_currency(index: Index, checked: Reconciliation, found: Findings) -> None:
    amounts = [side for side in checked.sides if side.aggregate != "count"]
    currencies = [currency_of(index, side.entity, side.column) for side in amounts]
    codes = sorted({currency.code for currency in currencies if currency and currency.code})
    is_mixed = any(c and c.columns for c in currencies)
    # A group that is one row of either side has that row's currency.
    is_row_by_row = any(_is_by_key(index, side) for side in checked.sides)
    is_by_currency = all(
        not c or set(c.columns) <= set(s.by) for s, c in zip(amounts, currencies, strict=True)
    )
    if codes[1:] or (is_mixed and (codes or not (is_row_by_row or is_by_currency))):
        message = "its sides would put together, or compare, amounts in different currencies"
        help = "group both by the currency, or convert the amounts"
        found.add("mixed-units", message, help, found.here.at("left"))


def _is_by_key(index: Index, side: Side) -> bool:
    owner = find_entity(index, side.entity)
    return owner is not None and set(owner.key) <= set(side.by)
