"""How steps, metrics, marts and what reads them differ."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from msgspec import structs

from winze_engine.diagnostics import listed
from winze_engine.model.currencies import Currency
from winze_engine.model.entities.catalog import CanonicalField
from winze_engine.model.metrics.exposures import Exposure
from winze_engine.model.metrics.metrics import Derived, Metric, Ratio, Simple
from winze_engine.model.steps.steps import Step, step_files_digest
from winze_engine.plan.differences import (
    Difference,
    Versions,
    any_other,
    became,
    formula,
    noted,
)
from winze_engine.plan.entities import rows_of
from winze_engine.plan.marts import dimension_now
from winze_engine.syntax.specs.metrics import DateDimensionSpec, FilterSpec
from winze_selectors import Named, Relation

_METRIC_NOTES = ("additivity", "description", "owner", "requires", "requires_metrics")


def step_differences(versions: Versions, old: Step, new: Step) -> Iterator[Difference]:
    """What its outputs hold is reported on them, as entities."""
    assert old.manifest and new.manifest
    outputs = tuple(row for output in new.outputs.values() for row in rows_of(output.name))

    def restated(noun: str, before: object, after: object, *at: str) -> Iterator[Difference]:
        if before != after:
            yield Difference("restating", became(noun, before, after), at or ("use",), outputs)

    yield from restated("version", old.use, new.use)
    inputs = {name: versions.relation_now(table) for name, table in old.inputs.items()}
    yield from restated("inputs", inputs, new.inputs, "inputs")
    tables = [{name: out.name for name, out in step.outputs.items()} for step in (old, new)]
    yield from restated("outputs", tables[0], tables[1], "outputs")
    for name in sorted(old.arguments.keys() | new.arguments.keys()):
        before, after = old.arguments.get(name), new.arguments.get(name)
        noun, at = (
            ("seed", ["seed"]) if name == "seed" else (f"parameter `{name}`", ["parameters", name])
        )
        if before and after and before.text == after.text and before != after:
            yield Difference("restating", f"its {noun} has another type", tuple(at), outputs)
        yield from restated(noun, before and before.text, after and after.text, *at)
    for key in ("runtime_lock", "entrypoint"):
        yield from restated(f"`{key}`", getattr(old.manifest, key), getattr(new.manifest, key))
    # The query has its arguments filled in, and those are reported above.
    if old.query != new.query and (
        old.arguments == new.arguments or old.manifest.body != new.manifest.body
    ):
        yield Difference("restating", "its body changed", ("use",), outputs)
    if new.query is None and step_files_digest(versions.old) != step_files_digest(versions.new):
        yield Difference("restating", "the Python files under `steps/` changed", ("use",), outputs)
    if (old.manifest.inputs, old.manifest.references) != (
        new.manifest.inputs,
        new.manifest.references,
    ):
        yield Difference("additive", "its manifest checks other columns", ("use",))
    if old.manifest.in_utc != new.manifest.in_utc:
        yield Difference("additive", "its manifest promises other times in UTC", ("use",))
    handled = ("use", "manifest", "inputs", "outputs", "arguments", "query")
    yield from any_other(old, new, outputs, *handled)
    # Its outputs, parameters and body are compared above, as the step has filled them in.
    in_the_step = ("name", "outputs", "parameters", "body", "is_seeded", "kind")
    compared = ("runtime_lock", "entrypoint", "inputs", "references", "in_utc")
    yield from any_other(old.manifest, new.manifest, outputs, *in_the_step, *compared)


def metric_differences(versions: Versions, old: Metric, new: Metric) -> Iterator[Difference]:
    moves, grain = (f"metric:{new.name}",), new.grain or ""
    if old.missing != new.missing:
        detail = became("list of what is missing", old.missing, new.missing)
        if not (old.missing and new.missing):
            detail = "is no longer reachable" if new.missing else "is now reachable"
        yield (
            Difference("additive", detail)
            if old.missing
            else Difference("breaking", detail, (), moves)
        )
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
            handled += (
                "expression",
                "fields",
                "agg",
                "semi_additive",
                "currency",
                "share",
                "cumulative",
            )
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
    currencies = [metric.currency or Currency(None) for metric in (old, new)]
    if not set(currencies[1].columns) <= {
        versions.name_now(grain, c) for c in currencies[0].columns
    }:
        detail = f"can now be asked only for one value of {listed(currencies[1].columns)} at a time"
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
