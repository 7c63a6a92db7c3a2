"""How metrics, exposures and the catalog differ."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from msgspec import structs

from winze_engine.diagnostics import listed
from winze_engine.model.entities.catalog import CanonicalField
from winze_engine.model.expressions.shapes import formula
from winze_engine.model.metrics.exposures import Exposure
from winze_engine.model.metrics.metrics import Derived, Metric, Ratio, Simple
from winze_engine.plan.differences import (
    Difference,
    Versions,
    any_other,
    became,
    noted,
)
from winze_engine.plan.marts import dimension_now
from winze_engine.syntax.specs.metrics import DateDimensionSpec, FilterSpec
from winze_selectors import Named, Relation

_METRIC_NOTES = ("additivity", "description", "owner", "requires", "requires_metrics")


def metric_differences(versions: Versions, old: Metric, new: Metric) -> Iterator[Difference]:
    moves, grain = (f"metric:{new.name}",), new.grain or ""
    if old.missing != new.missing:
        detail = became("list of what is missing", old.missing, new.missing)
        if not (old.missing and new.missing):
            detail = "is no longer reachable" if new.missing else "is now reachable"
        if old.missing:
            yield Difference("additive", detail)
        else:
            yield Difference("breaking", detail, (), moves)
    elif old.grain != new.grain:
        yield Difference("breaking", became("grain", old.grain, new.grain), ("grain",), moves)
    filters = (
        structs.replace(f, dimension=dimension_now(versions, new.name, grain, f.dimension))
        for f in old.filters
    )
    if _conditions(filters) != _conditions(new.filters):
        yield Difference("restating", "its filter changed", ("filter",), moves)
    yield from noted(old, new, *_METRIC_NOTES)
    handled: tuple[str, ...] = ("missing", "grain", "filters", *_METRIC_NOTES)
    if type(old) is not type(new):
        yield Difference("restating", "is computed in another way", (), moves)
        return
    match new:
        case Simple():
            assert isinstance(old, Simple)
            yield from _aggregate_differences(versions, old, new, moves)
            handled += ("expression", "fields", "agg", "share")
            handled += ("semi_additive", "cumulative", "currency")
        case Derived():
            assert isinstance(old, Derived)
            if _over_metrics(old) != _over_metrics(new):
                yield Difference("restating", "its formula changed", ("derived",), moves)
            handled += ("expression", "inputs")
        case Ratio():
            pass
        case _:
            assert_never(new)
    yield from any_other(old, new, moves, *handled)


def _aggregate_differences(
    versions: Versions, old: Simple, new: Simple, moves: tuple[str, ...]
) -> Iterator[Difference]:
    grain = new.grain or ""
    before = formula(old.expression, lambda name: versions.name_now(grain, old.fields[name]))
    if old.missing == new.missing and before != formula(new.expression, new.fields.__getitem__):
        texts = (metric.expression and metric.expression.text for metric in (old, new))
        yield Difference("restating", became("expression", *texts), ("expr",), moves)
    if old.agg != new.agg:
        yield Difference("restating", became("aggregate", old.agg, new.agg), ("agg",), moves)
    elif old.share != new.share:
        yield Difference(
            "restating", became("percentile", old.share, new.share), ("percentile",), moves
        )
    if old.cumulative != new.cumulative:
        yield Difference("restating", "its `cumulative` changed", ("cumulative",), moves)
    balance = old.semi_additive
    if balance:
        balance = structs.replace(
            balance, over=dimension_now(versions, new.name, grain, balance.over)
        )
    if balance != new.semi_additive:
        yield Difference("restating", "its `semi_additive` changed", ("semi_additive",), moves)
    was, now = (metric.currency.columns if metric.currency else () for metric in (old, new))
    if not set(now) <= {versions.name_now(grain, column) for column in was}:
        detail = f"can now be asked only for one value of {listed(now)} at a time"
        yield Difference("breaking", detail, (), moves)


def _over_metrics(derived: Derived) -> object:
    """The same whatever its inputs are called."""
    return formula(derived.expression, lambda alias: repr(derived.inputs[alias]))


def _conditions(filters: Iterable[FilterSpec]) -> set[object]:
    return {(f.dimension, f.op, frozenset(f.values)) for f in filters}


def exposure_differences(versions: Versions, old: Exposure, new: Exposure) -> Iterator[Difference]:
    notes = ("kind", "owner", "url", "metrics", "marts")
    yield from noted(old, new, *notes)
    yield from any_other(old, new, (Named("exposure", new.name).as_end,), *notes)


def calendar_differences(
    versions: Versions, old: DateDimensionSpec, new: DateDimensionSpec
) -> Iterator[Difference]:
    spans = [f"{dates.start_year} to {dates.end_year}" for dates in (old, new)]
    table = Relation.calendar(new.name).selector
    yield from any_other(old, new, (table,), "start_year", "end_year")
    if new.start_year <= old.start_year and new.end_year >= old.end_year:
        yield Difference("additive", became("span", *spans))
    else:
        yield Difference("breaking", became("span", *spans), (), (table,))


def catalog_differences(
    versions: Versions, old: CanonicalField, new: CanonicalField
) -> Iterator[Difference]:
    """Its description and recipes are reported on the fields that have them."""
    notes = ("entity", "type", "unit", "tax_basis", "currency")
    yield from noted(old, new, *notes)
    yield from any_other(old, new, (), "description", "recipes", *notes)
