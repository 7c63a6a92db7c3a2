"""A rollup's table."""

from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.sql.context import Context
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.serving.measures import aggregate, counted_value
from winze_engine.sql.tables import Column, Table
from winze_engine.sql.text.layout import named


def rollup_table(grouped: Rollup, context: Context) -> Table:
    whole, dialect = mart(context.index, grouped.of), context.dialect
    assert whole

    def column(name: str) -> str:
        return f"mart.{context.id(name)}"

    kept = list(map(column, grouped.keep))
    columns = [
        Column(name, dialect.type_name(whole.type_of(name)), whole.columns[name].description)
        for name in grouped.keep
    ]
    figures = []
    for name, figure in grouped.figures.items():
        type, value = grouped.columns[name], counted_value(whole, figure, dialect, column)
        assert type and figure.metric.agg
        total = aggregate(dialect, figure.metric.agg, value)
        figures.append(named(dialect.cast(total, type), context.id(name)))
        columns.append(Column(name, dialect.type_name(type), figure.metric.description))
    rows = f"{context.before_alias(whole.table)} AS mart"
    stage = Stage.of("", "", kept + figures, rows, f"GROUP BY {', '.join(kept)}")
    return Table(
        grouped.table,
        grouped.description or f"{whole.table.name} by {', '.join(grouped.keep)}.",
        Query([stage], (whole.table,)),
        tuple(columns),
        owner=whole.owner,
        grants=grouped.grants,
        partition_by=grouped.partition_by,
        # So that whatever runs the mart runs this too.
        storage=whole.storage,
    )
