"""From entities through marts and metrics to those who read them."""

from collections.abc import Callable, Collection, Iterator

from winze_engine.diagnostics import Place
from winze_engine.incremental.index import Index
from winze_engine.lineage.edge import Flow
from winze_engine.model import names
from winze_engine.model.metrics.exposures import exposure
from winze_engine.model.metrics.flattening import BASE, Flattening
from winze_engine.model.metrics.marts import Mart, mart, marts_serving
from winze_engine.model.metrics.metrics import Metric, Simple, metric
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.resolving import Findings
from winze_engine.model.steps.steps import find_entity
from winze_selectors import Named, Relation


def _metric_end(name: str) -> str:
    return Named("metric", name).as_end


def mart_flows(index: Index, name: str) -> Iterator[Flow]:
    flattened = mart.first(index, name)
    if flattened is None:
        return
    gold, columns = flattened.table, flattened.columns.values()
    for column in columns:
        yield Flow(gold.column(column.name), [Relation.entity(column.entity).column(column.field)])
    keys = _join_keys(flattened)
    for column in columns:
        if column.alias != BASE:
            yield Flow(gold.column(column.name), keys[column.alias], "join")
    if flattened.reads_current:
        ending = Relation.entity(flattened.base).column(names.VALID_TO)
        yield Flow(gold.selector, [ending], "version")
    # A date decides in which period a row counts.
    days = [gold.column(column.name) for column in columns if column.unit == "day"]
    yield from (Flow(_metric_end(measure), days, "date") for measure in flattened.measures)


def rollup_flows(index: Index, name: str) -> Iterator[Flow]:
    grouped = rollup.first(index, name)
    whole = grouped and mart(index, grouped.of)
    if not (grouped and whole):
        return
    kept = {c: whole.table.column(c) for c in grouped.keep if c in whole.columns}
    yield from (Flow(grouped.table.column(column), [source]) for column, source in kept.items())
    yield Flow(grouped.table.selector, kept.values(), "key")
    # What moves the metric moves its figures here, and so does another formula for it.
    for column, figure in grouped.figures.items():
        metrics = figure.metric.name, grouped.measure_in(column)
        yield Flow(grouped.table.column(column), map(_metric_end, metrics))


def _join_keys(flattened: Mart) -> dict[str, list[str]]:
    """For each joined table, the columns that choose its row, and those of the joins before it."""
    keys: dict[str, list[str]] = {BASE: []}
    for join in flattened.joins:
        here, there = Relation.entity(join.from_entity), Relation.entity(join.entity)
        pairs = ((here.column(a), there.column(b)) for a, b in join.pairs)
        keys[join.alias] = [*keys[join.from_alias], *(c for pair in pairs for c in pair)]
        if join.reads_current or join.as_of:
            keys[join.alias] += map(there.column, names.VERSION_COLUMNS)
        if moment := join.as_of:
            dated_by = Relation.entity(moment.entity).column(moment.field)
            keys[join.alias] += [*keys[moment.alias], dated_by]
    return keys


def metric_flows(index: Index, name: str) -> Iterator[Flow]:
    """From the marts that serve it, or else straight from its entity."""
    served = metric.first(index, name)
    if served is None or not served.is_sound or served.missing:
        return
    grain = find_entity(index, served.grain or "")
    key = [part for part in grain.key if part in grain.fields] if grain else []
    yield Flow(_metric_end(name), map(_metric_end, served.components()))
    marts = [flattened for flattened in marts_serving(index, name) if name in flattened.measures]
    for flattened in marts:
        read = flattened.measures[name].columns()
        yield from _measuring(served, key, read, flattened.table.column)
    if grain and not marts:
        columns = Flattening(index, grain, Findings(Place("metric", name))).columns
        read, silver = [c for c in served.columns() if c in columns], Relation.entity(grain.name)
        yield from _measuring(served, key, read, lambda c: silver.column(columns[c].field))


def _measuring(
    served: Metric, key: Collection[str], read: list[str], selector: Callable[[str], str]
) -> Iterator[Flow]:
    target, filtered = _metric_end(served.name), {f.dimension for f in served.filters}
    if isinstance(served, Simple):
        # Rows are what the key tells apart.
        values = list(served.fields.values()) or list(key)
        yield Flow(target, map(selector, values))
        yield Flow(target, (selector(part) for part in key if part not in values), "key")
        times = (column for column in read if column not in values and column not in filtered)
        yield Flow(target, map(selector, times), "date")
    yield Flow(target, (selector(column) for column in read if column in filtered), "filter")


def exposure_flows(index: Index, name: str) -> Iterator[Flow]:
    reader = exposure.first(index, name)
    if reader is None:
        return
    sources = [_metric_end(served) for served in reader.metrics if index.specs("metric", served)]
    for flattened in filter(None, (mart(index, read) for read in reader.marts)):
        sources += [flattened.table.column(column) for column in flattened.columns]
    yield Flow(Named("exposure", name).as_end, sources)
