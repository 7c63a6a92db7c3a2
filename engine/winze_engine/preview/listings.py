"""The rows of an entity, a mart or a metric, as something to select from."""

from collections.abc import Sequence

from msgspec import Struct, structs

from winze_engine.diagnostics import BadRequest
from winze_engine.model.asking.asked import Asked, Plan, columns_in
from winze_engine.model.asking.planning import plan_of
from winze_engine.model.metrics.marts import Mart, mart
from winze_engine.model.metrics.rollups import Rollup, rollup
from winze_engine.model.pipelines import pipeline
from winze_engine.model.steps.steps import find_entity, writer_of
from winze_engine.preview.script import ScriptWriter
from winze_engine.sql.asking.answers import answer_sql
from winze_engine.sql.text.layout import nested
from winze_selectors import Relation


class Listing(Struct, frozen=True):
    """Rows to show. `relation` can follow FROM."""

    relation: str
    columns: tuple[str, ...]
    key: tuple[str, ...]
    private: frozenset[str]
    # Each field's earlier names, the latest first.
    former_names: dict[str, list[str]] = {}
    # A value that may be that of some row, as a least or a middle one is.
    picks_a_row: bool = False
    # The metrics that no mart serves, from whose own figures it is computed.
    parts: tuple[str, ...] = ()


def listing_of(writer: ScriptWriter, kind: str, name: str, by: Sequence[str]) -> Listing:
    """`by` are a metric's dimensions."""
    if kind == "metric":
        return metric_listing(writer, name, by)
    if served := kind == "mart" and mart(writer.index, name):
        return _mart_listing(writer, served)
    if grouped := kind == "rollup" and rollup(writer.index, name):
        return _rollup_listing(writer, grouped)
    return entity_listing(writer, name)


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


def _mart_listing(writer: ScriptWriter, served: Mart) -> Listing:
    table, base = writer.build(served.table), find_entity(writer.index, served.base)
    assert base
    return Listing(
        writer.ref(table.relation),
        tuple(column.name for column in table.columns),
        tuple(part for part in base.key if part in served.columns),
        writer.privacy.mart_columns(writer.index, served),
    )


def _rollup_listing(writer: ScriptWriter, grouped: Rollup) -> Listing:
    private = writer.privacy.rollup_columns(writer.index, grouped)
    rows = writer.ref(writer.build(grouped.table).relation)
    return Listing(rows, tuple(grouped.columns), grouped.keep, private)


def metric_listing(writer: ScriptWriter, name: str, by: Sequence[str]) -> Listing:
    return answer_listing(writer, plan_of(writer.index, Asked((name,), tuple(by))))


def answer_listing(writer: ScriptWriter, plan: Plan) -> Listing:
    def rows_of(table: Mart | Rollup) -> str:
        if isinstance(table, Mart) and table.is_stand_in:
            entity_listing(writer, table.base)
            return writer.build_stand_in(table)
        return writer.ref(writer.build(table.table).relation)

    private = _private_columns(writer, plan)
    plan = structs.replace(plan, masked=private)
    aggs = {figure.measure.metric.agg for figure in plan.figures}
    return Listing(
        nested(answer_sql(plan, writer, rows_of)),
        (*plan.dimensions, *plan.metrics),
        plan.dimensions,
        private,
        picks_a_row=not aggs.isdisjoint(("min", "max", "median", "percentile")),
        parts=tuple(figure.mart.name for figure in plan.figures if figure.mart.is_stand_in),
    )


def _private_columns(writer: ScriptWriter, plan: Plan) -> frozenset[str]:
    """Which rows an answer has, and in what order, must not give a masked value away either."""
    privacy, index = writer.privacy, writer.index
    private: set[str] = set()
    for figure in plan.figures:
        masked = privacy.mart_columns(index, figure.mart)
        private.update(title for title, column in figure.groups.items() if column in masked)
        if tested := sorted(masked & columns_in(*figure.conditions)):
            raise BadRequest(f"`{tested[0]}` is masked, so to filter on it takes `reveal`")
        looks_back_by = figure.clock and figure.clock.role and f"{figure.clock.role}_day"
        if looks_back_by in masked or privacy.masks_measure(index, figure.mart, figure.measure):
            private.update(name for name in plan.metrics if figure in plan.figures_of(name))
    if ordered := [sort.column for sort in plan.order if sort.column in private]:
        raise BadRequest(f"`{ordered[0]}` is masked, so to order by it takes `reveal`")
    return frozenset(private)
