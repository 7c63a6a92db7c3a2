"""A metric as SQL over a mart's rows. `column` gives the SQL for one of the mart's columns."""

from collections.abc import Callable

from winze_engine.model.metrics.filters import Condition
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.measures import Measure, SimpleMeasure
from winze_engine.model.values.types import INT, STRING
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
    return [condition_sql(mart, condition, dialect, column) for condition in measure.conditions]


def condition_sql(mart: Mart, condition: Condition, dialect: Dialect, column: ColumnSql) -> str:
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


def divided(dialect: Dialect, above: str, below: str) -> str:
    return dialect.divided.format(above, f"NULLIF({below}, 0)")


def counted_value(mart: Mart, measure: SimpleMeasure, dialect: Dialect, column: ColumnSql) -> str:
    """What a row gives to the aggregate, which is NULL if it does not meet the conditions."""
    value = row_value(measure, dialect, column)
    sql = value.sql if value else "1"
    conditions = row_conditions(mart, measure, dialect, column)
    return f"CASE WHEN {' AND '.join(conditions)} THEN {sql} END" if conditions else sql


def aggregate(dialect: Dialect, agg: str, value: str) -> str:
    """Any but a percentile, which takes a stage of its own."""
    if agg == "avg":
        return divided(dialect, dialect.aggregate("sum", value), f"COUNT({value})")
    return f"COUNT(DISTINCT {value})" if agg == "count_distinct" else dialect.aggregate(agg, value)


def added_up_again(dialect: Dialect, agg: str, figure: str) -> str:
    """The figure of a union of groups, from theirs."""
    if agg == "count":
        return dialect.cast(f"COALESCE(SUM({figure}), 0)", INT)
    return aggregate(dialect, agg, figure)
