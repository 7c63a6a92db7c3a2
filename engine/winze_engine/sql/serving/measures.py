"""A metric as SQL over a mart's rows. `column` gives the SQL for one of the mart's columns."""

from collections.abc import Callable
from typing import assert_never

from winze_engine.model.metrics.filters import Condition
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.measures import Measure, RatioMeasure, SimpleMeasure
from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.scalars.expressions import render_expression
from winze_engine.sql.scalars.scope import Value

ColumnSql = Callable[[str], str]

_OPERATORS = {"eq": "=", "ne": "<>", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}


def row_value(measure: SimpleMeasure, dialect: Dialect, column: ColumnSql) -> Value | None:
    """None when it counts rows."""
    metric = measure.metric
    read = {name: column(field) for name, field in metric.fields.items()}
    return render_expression(metric.expression, dialect, read) if metric.expression else None


def row_conditions(mart: Mart, measure: Measure, dialect: Dialect, column: ColumnSql) -> list[str]:
    return [_condition(mart, condition, dialect, column) for condition in measure.conditions]


def _condition(mart: Mart, condition: Condition, dialect: Dialect, column: ColumnSql) -> str:
    sql, type = column(condition.column), mart.type_of(condition.column)
    values = ", ".join(dialect.literal(value, type) for value in condition.values)
    keywords = condition.op.replace("_", " ").upper()
    if condition.op in ("in", "not_in"):
        return f"{sql} {keywords} ({values})"
    if condition.op not in _OPERATORS:
        return f"{sql} {keywords}"
    if type == STRING and condition.op not in ("eq", "ne"):
        sql = dialect.in_code_point_order.format(sql)
    return f"{sql} {_OPERATORS[condition.op]} {values}"


def aggregate(mart: Mart, measure: Measure, dialect: Dialect, column: ColumnSql) -> str:
    """The whole figure, as Cube puts it together from the parts that it is given."""
    match measure:
        case RatioMeasure():
            return divided(*(aggregate(mart, p, dialect, column) for p in measure.aggregates()))
        case SimpleMeasure():
            return (balance if measure.over else _total)(mart, measure, dialect, column)
    assert_never(measure)


def divided(above: str, below: str) -> str:
    return f"1.0 * {above} / NULLIF({below}, 0)"


def _total(mart: Mart, measure: SimpleMeasure, dialect: Dialect, column: ColumnSql) -> str:
    value, agg = row_value(measure, dialect, column), measure.metric.agg or ""
    sql = value.sql if value else "1"
    if conditions := row_conditions(mart, measure, dialect, column):
        sql = f"CASE WHEN {' AND '.join(conditions)} THEN {sql} END"
    return f"COUNT(DISTINCT {sql})" if agg == "count_distinct" else f"{agg.upper()}({sql})"


def balance(mart: Mart, measure: SimpleMeasure, dialect: Dialect, column: ColumnSql) -> str:
    """One aggregate that is right under any GROUP BY, which the asker chooses and we never see.

    It gathers the group's rows into arrays, totals them at each time, and then applies the rule.
    """
    value, rule = row_value(measure, dialect, column), measure.metric.semi_additive
    assert value and rule and measure.over
    time = column(measure.over)
    amount = value.sql
    if conditions := row_conditions(mart, measure, dialect, column):
        # A time at which no row meets them still counts, or an older balance would stand in for it.
        amount = f"CASE WHEN {' AND '.join(conditions)} THEN {amount} ELSE 0 END"
    rows = ", ".join(
        f"UNNEST(ARRAY_AGG({sql}) FILTER (WHERE {time} IS NOT NULL)) AS {name}"
        for sql, name in ((time, "moment"), (amount, "amount"))
    )
    totals = f"SELECT moment, SUM(amount) AS total FROM (SELECT {rows}) AS held GROUP BY moment"
    if rule.rule in ("first", "last"):
        order = "moment DESC" if rule.rule == "last" else "moment"
        return f"(SELECT total FROM ({totals}) AS totals ORDER BY {order} LIMIT 1)"
    return f"(SELECT {rule.rule.upper()}(total) FROM ({totals}) AS totals)"
