"""The rows of an entity, a mart or a metric, as something to select from."""

from collections.abc import Sequence

from msgspec import Struct

from winze_engine.diagnostics import BadRequest, Invalid, listed, suggest
from winze_engine.model.metrics.marts import Mart, marts_serving, stand_in_mart
from winze_engine.model.metrics.measures import SimpleMeasure
from winze_engine.model.metrics.metrics import Metric, Ratio, metric
from winze_engine.model.pipelines import pipeline
from winze_engine.model.steps.steps import find_entity, writer_of
from winze_engine.preview.script import ScriptWriter
from winze_engine.sql.serving.measures import aggregate, divided
from winze_engine.sql.text.layout import named, nested, select
from winze_selectors import Relation


class Listing(Struct, frozen=True):
    """Rows to show. `relation` can follow FROM."""

    relation: str
    columns: tuple[str, ...]
    key: tuple[str, ...]
    private: frozenset[str]
    # Each field's earlier names, the latest first.
    former_names: dict[str, list[str]] = {}
    # A least or greatest value, which is that of some row.
    picks_a_row: bool = False
    # The metrics from whose own figures it is computed.
    parts: tuple[str, ...] = ()


def entity_listing(writer: ScriptWriter, name: str) -> Listing:
    index, entity = writer.index, find_entity(writer.index, name)
    if not (entity and (pipeline(index, name) or writer_of(index, name))):
        raise BadRequest(f"`{name}` has no rows, because no mapping has it as its `target`")
    table = writer.build(Relation.entity(name))
    return Listing(
        writer.ref(table.relation),
        tuple(column.name for column in table.columns),
        entity.key,
        writer.privacy.columns(index, name),
        {field.name: field.former_names for field in entity.fields.values()},
    )


def mart_listing(writer: ScriptWriter, served: Mart) -> Listing:
    table, base = writer.build(served.table), find_entity(writer.index, served.base)
    assert base
    return Listing(
        writer.ref(table.relation),
        tuple(column.name for column in table.columns),
        tuple(part for part in base.key if part in served.columns),
        writer.privacy.mart_columns(writer.index, served),
    )


def metric_listing(writer: ScriptWriter, name: str, by: Sequence[str]) -> Listing:
    wanted = metric(writer.index, name)
    assert wanted
    try:
        if isinstance(wanted, Ratio) and not (wanted.grain or wanted.missing):
            return _across_grains(writer, wanted, by)
        return _figures(writer, wanted, list(dict.fromkeys(by)))
    except Invalid as invalid:
        message = f"no mart serves `{name}`, and its entity alone is not enough ({invalid.message})"
        raise BadRequest(f"{message}. Add it to a mart's `measures`") from None


def _figures(writer: ScriptWriter, wanted: Metric, by: list[str]) -> Listing:
    name, marts = wanted.name, marts_serving(writer.index, wanted.name)
    served = _mart_with(marts or [stand_in_mart(writer.index, wanted)], name, by)
    rows = mart_listing(writer, served) if marts else _stand_in_listing(writer, served)
    measure = served.measures[name]
    figure = aggregate(served, measure, writer.dialect, lambda column: f"mart.{writer.id(column)}")
    groups = {f"{column}_value" if column == name else column: column for column in by}
    shown = {title: f"mart.{writer.id(column)}" for title, column in groups.items()} | {
        name: figure
    }
    private = {title for title, column in groups.items() if column in rows.private}
    if writer.privacy.masks_measure(writer.index, served, measure):
        private.add(name)
    projections = [named(sql, writer.id(column)) for column, sql in shown.items()]
    positions = ", ".join(str(position) for position, _ in enumerate(by, 1))
    sql = select(
        projections, f"FROM {rows.relation} AS mart", f"GROUP BY {positions}" if by else ""
    )
    picks_a_row = isinstance(measure, SimpleMeasure) and measure.metric.agg in ("min", "max")
    return Listing(
        nested(sql), tuple(shown), tuple(groups), frozenset(private), picks_a_row=picks_a_row
    )


def _mart_with(marts: list[Mart], name: str, by: list[str]) -> Mart:
    known = {column for served in marts for column in served.columns}
    for column in by:
        if column not in known:
            raise BadRequest(f"`{name}` has no dimension `{column}`: {suggest(column, known)}")
    for served in marts:
        if served.columns.keys() >= set(by):
            return served
    raise BadRequest(f"no one mart that serves `{name}` has all of {listed(by)}")


def _stand_in_listing(writer: ScriptWriter, served: Mart) -> Listing:
    entity_listing(writer, served.base)
    relation = writer.build_stand_in(served)
    return Listing(
        relation, tuple(served.columns), (), writer.privacy.mart_columns(writer.index, served)
    )


def _across_grains(writer: ScriptWriter, ratio: Ratio, by: Sequence[str]) -> Listing:
    """Each part is aggregated over its own entity, and the two figures are divided."""
    if by or ratio.filters:
        raise BadRequest(f"the parts of `{ratio.name}` are of two entities, so it has only a total")
    parts = [metric_listing(writer, name, ()) for name in ratio.components()]
    figure = divided(*(f"(SELECT * FROM {part.relation})" for part in parts))
    private = frozenset([ratio.name] if any(part.private for part in parts) else [])
    sql = nested(select([named(figure, writer.id(ratio.name))]))
    return Listing(sql, (ratio.name,), (), private, parts=tuple(ratio.components()))
