"""The columns that get a row at every point in time, for each combination of their values."""

from collections.abc import Iterable

from winze_engine.incremental.index import Index
from winze_engine.model.metrics.amounts import open_currency_columns
from winze_engine.model.metrics.clocks import columns_that_follow
from winze_engine.model.metrics.flattening import BASE, MartColumn
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.steps.steps import find_entity


def group_columns(index: Index, served: Mart, times: Iterable[str]) -> list[str]:
    """Not those that follow one of the times, nor those in which nearly every row differs."""
    base = find_entity(index, served.base)
    key = base.key if base else ()
    parts = [part for measure in served.measures.values() for part in measure.aggregates()]
    amounts = {f for part in parts if not part.metric.counts for f in part.metric.fields.values()}
    currencies = {column for part in parts for column in open_currency_columns(part)}
    timed = {column for time in times for column in columns_that_follow(index, served, time)}

    def is_a_group(column: MartColumn) -> bool:
        kind = column.type and column.type.kind
        if column.name in currencies or (column.name in key and len(key) > 1):
            return True
        if column.alias != BASE or column.unit or kind in ("string", "bool", "date"):
            return kind != "variant" and column.name not in key
        return kind == "int" and column.name not in amounts and column.name not in key

    return [c.name for c in served.columns.values() if c.name not in timed and is_a_group(c)]
