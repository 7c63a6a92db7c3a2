"""What takes two aggregations, as the one expression that a measure is.

The group's rows are gathered into an array, which a subquery or else lambdas then take apart.
"""

from collections.abc import Callable

from msgspec import Struct

from winze_engine.model.metrics.metrics import Simple
from winze_engine.model.values.types import MAX_PRECISION, decimal
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.measures import aggregate
from winze_engine.targets.semantic.spellings import as_float, spellings_of


class Rows(Struct, frozen=True):
    """The SQL for the rows of a timeline, and for what each has."""

    is_one: str
    moment: str
    amount: str
    is_row: str


def total_sql(dialect: Dialect, counted: Simple, value: str) -> str:
    """The metric's own aggregate."""
    if counted.share is None:
        return aggregate(dialect, counted.agg or "", value)
    # Between two decimals, DuckDB would drop the digits that their type lacks.
    number, spellings = as_float(dialect, value), spellings_of(dialect)
    if spellings.has_percentiles:
        return f"PERCENTILE_CONT({counted.share}) WITHIN GROUP (ORDER BY {number})"
    if spellings.gathers == "lambdas":
        return _percentile(
            dialect, f"ARRAY_AGG({number}) FILTER (WHERE {value} IS NOT NULL)", counted.share
        )
    between = _between(
        dialect, counted.share, "ARRAY_LENGTH(_sorted)", lambda at: f"_sorted[ORDINAL({at})]"
    )
    return f"WITH(_sorted AS ARRAY_AGG({number} IGNORE NULLS ORDER BY {number}), {between})"


def by_rule(dialect: Dialect, counted: Simple, rule: str, rows: Rows) -> str:
    """Totals the rows at each point in time, and applies the rule to those totals."""
    gathers = spellings_of(dialect).gathers
    if gathers == "lambdas":
        return _by_lambdas(dialect, counted, rule, rows)
    read = {"moment": rows.moment, "amount": rows.amount, "is_row": rows.is_row}
    if gathers == "with":
        row = f"STRUCT({', '.join(f'{sql} AS {name}' for name, sql in read.items())})"
        held = f"ARRAY_AGG(IF({rows.is_one}, {row}, NULL) IGNORE NULLS)"
        return f"WITH(_held AS {held}, {_by_subquery(dialect, counted, rule, 'UNNEST(_held)')})"
    columns = ", ".join(
        f"UNNEST(ARRAY_AGG({sql}) FILTER (WHERE {rows.is_one})) AS {name}"
        for name, sql in read.items()
    )
    return _by_subquery(dialect, counted, rule, f"(SELECT {columns}) AS held")


def _at_a_point(counted: Simple, total: str, has_rows: str) -> str:
    if counted.semi_additive:
        return f"CASE WHEN {has_rows} THEN {total} ELSE 0 END"
    return f"COALESCE({total}, 0)" if counted.agg == "sum" else total


def _by_subquery(dialect: Dialect, counted: Simple, rule: str, held: str) -> str:
    has_rows = "COUNT(CASE WHEN is_row THEN 1 END) > 0"
    total = _at_a_point(counted, total_sql(dialect, counted, "amount"), has_rows)
    totals = f"(SELECT moment, {total} AS total FROM {held} GROUP BY moment) AS totals"
    if rule in ("first", "last"):
        order = "moment DESC" if rule == "last" else "moment"
        return f"(SELECT total FROM {totals} ORDER BY {order} LIMIT 1)"
    return f"(SELECT {aggregate(dialect, rule, 'total')} FROM {totals})"


def _by_lambdas(dialect: Dialect, counted: Simple, rule: str, rows: Rows) -> str:
    row, part = spellings_of(dialect).triple
    moment, amount, is_row = (part.format("_row", place) for place in (1, 2, 3))
    points = f"ARRAY_DISTINCT(TRANSFORM(_held, _row -> {moment}))"
    if rule in ("first", "last"):
        points = f"SLICE(ARRAY_SORT({points}), {1 if rule == 'first' else -1}, 1)"
    is_there = f"{moment} = _point"
    amounts = f"TRANSFORM(FILTER(_held, _row -> {is_there}), _row -> {amount})"
    has_rows = f"CARDINALITY(FILTER(_held, _row -> {is_there} AND {is_row})) > 0"
    total = _at_a_point(counted, _of_array(dialect, counted, counted.agg, amounts), has_rows)
    totals = f"TRANSFORM({points}, _point -> {total})"
    shown = _of_array(dialect, counted, "max" if rule in ("first", "last") else rule, totals)
    held = f"ARRAY_AGG({row.format(rows.moment, rows.amount, rows.is_row)})"
    return dialect.let.format(
        "_held",
        f"{held} FILTER (WHERE {rows.is_one})",
        f"CASE WHEN CARDINALITY(_held) > 0 THEN {shown} END",
    )


def _of_array(dialect: Dialect, counted: Simple, agg: str | None, array: str) -> str:
    """What the aggregate of that name gives for the array's elements."""
    present = f"FILTER({array}, _one -> _one IS NOT NULL)"
    match agg:
        case "min" | "max":
            return f"ARRAY_{agg.upper()}({present})"
        case "count":
            return f"CARDINALITY({present})"
        case "count_distinct":
            return f"CARDINALITY(ARRAY_DISTINCT({present}))"
        case "sum" | "avg":
            given = counted.expression and counted.expression.type
            exact = dialect.type_name(decimal(MAX_PRECISION, given.scale if given else 0))
            type = exact if agg == "sum" else spellings_of(dialect).float_type
            add = f"(_sum, _one) -> CAST(_sum + _one AS {type})"
            total = f"REDUCE(_present, CAST(0 AS {type}), {add}, _sum -> _sum)"
            figure = total if agg == "sum" else f"{total} / CARDINALITY(_present)"
            figure = f"CASE WHEN CARDINALITY(_present) > 0 THEN {figure} END"
            return dialect.let.format("_present", present, figure)
    assert counted.share
    numbers = f"TRANSFORM({present}, _one -> {as_float(dialect, '_one')})"
    return _percentile(dialect, numbers, counted.share)


def _percentile(dialect: Dialect, numbers: str, share: str) -> str:
    between = _between(dialect, share, "CARDINALITY(_sorted)", "ELEMENT_AT(_sorted, {})".format)
    return dialect.let.format("_sorted", f"ARRAY_SORT({numbers})", between)


def _between(dialect: Dialect, share: str, count: str, element: Callable[[str], str]) -> str:
    """From the two sorted numbers that are nearest to the share's place, counted from 1."""
    place = f"(1 + ({count} - 1) * {share})"
    low, high = (element(dialect.count(f"{nearest}{place}")) for nearest in ("FLOOR", "CEIL"))
    return f"CASE WHEN {count} > 0 THEN {low} + ({high} - {low}) * ({place} - FLOOR{place}) END"
