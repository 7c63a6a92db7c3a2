"""A figure of a timeline, as a formula over measures that MetricFlow aggregates in its own way.

Its own cumulative metrics skip the days on which a group has no row, and run on past the data. Its
own offsets read a whole month where a filter leaves a part of one. So neither is used.
"""

from typing import Any, Protocol

from winze_engine.model.metrics.metrics import Simple
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.balances import POINT
from winze_engine.sql.serving.measures import divided
from winze_engine.targets.semantic.readings import Figure
from winze_engine.targets.semantic.spellings import as_float, for_own_aggregate
from winze_engine.targets.semantic.stops import unless
from winze_engine.targets.semantic.timelines import IS_ROW

Measure = dict[str, Any]


class Measuring(Protocol):
    def __call__(self, measure: Measure, *, at_one_point: bool = False) -> str:
        """The name of a metric for it. At one point, it reads only the period's first or last."""


def measure_of(counted: Simple, value: str, dialect: Dialect) -> Measure:
    if counted.share is None:
        # MetricFlow puts `IS NOT NULL` right after what it counts.
        expr = f"({value})" if counted.agg == "count" and value != "1" else value
        expr = for_own_aggregate(dialect, counted.agg, expr)
        return {"agg": "average" if counted.agg == "avg" else counted.agg, "expr": expr}
    if float(counted.share) in (0, 1):
        return {"agg": "max" if float(counted.share) else "min", "expr": value}
    return {
        "agg": "percentile",
        # Between two decimals, DuckDB would drop the digits that their type lacks.
        "expr": as_float(dialect, value),
        "agg_params": {"percentile": float(counted.share)},
    }


def figure_sql(figure: Figure, measured: Measuring, dialect: Dialect) -> str:
    counted = figure.measure.metric
    if figure.rule == "avg":
        return _average(figure, measured, dialect)
    if figure.rule:
        return _at_one_point(figure, measured, dialect)
    sql = measured(measure_of(counted, figure.name, dialect))
    return f"COALESCE({sql}, 0)" if counted.counts and not figure.offsets else sql


def _at_one_point(figure: Figure, measured: Measuring, dialect: Dialect) -> str:
    counted = figure.measure.metric
    total = measured(measure_of(counted, figure.name, dialect), at_one_point=True)
    is_row = {"agg": "max", "expr": dialect.count(IS_ROW)}
    has_rows = measured(is_row, at_one_point=True)
    if counted.semi_additive:
        sql = f"CASE {has_rows} WHEN 0 THEN 0 ELSE {total} END"
    else:
        total = f"COALESCE({total}, 0)" if counted.agg == "sum" else total
        sql = f"CASE WHEN {has_rows} IS NOT NULL THEN {total} END"
    # Asked by two periods, MetricFlow picks the point of only the first.
    is_skipped = f"{has_rows} IS NULL AND {measured(is_row)} IS NOT NULL"
    return unless(dialect, is_skipped, f"{counted.name} is asked for by one period at a time", sql)


def _average(figure: Figure, measured: Measuring, dialect: Dialect) -> str:
    def points(condition: str | None = None) -> str:
        point = f"CASE WHEN {condition} THEN {POINT} END" if condition else POINT
        return measured({"agg": "count_distinct", "expr": point})

    total, count = measured(measure_of(figure.measure.metric, figure.name, dialect)), points()
    if figure.measure.over:
        # A point at which every balance is NULL has no figure.
        count = f"{count} - {points(IS_ROW)} + {points(f'{figure.name} IS NOT NULL')}"
    return f"({divided(dialect, f'COALESCE({total}, 0)', count)})"
