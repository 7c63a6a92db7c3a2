"""A mart's table, and the calendar beside it."""

from msgspec import structs

from winze_engine.model import names
from winze_engine.model.metrics.flattening import BASE, MartColumn
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.periods import DATE_UNITS
from winze_engine.model.settings import week_start_of
from winze_engine.model.values.literals import number_type
from winze_engine.model.values.types import DATE
from winze_engine.sql.context import Context
from winze_engine.sql.messages import quoted
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.serving.gaps import gap_checks
from winze_engine.sql.serving.joins import joins_once, left_join, value_of
from winze_engine.sql.serving.measures import aggregate, row_conditions, row_value
from winze_engine.sql.serving.periods import days_between, first_day
from winze_engine.sql.tables import Check, Column, Load, Table, compound_check_name
from winze_engine.sql.text.layout import named, nested, where
from winze_engine.syntax.specs.metrics import DateDimensionSpec, MartAssertSpec
from winze_selectors import Relation


def mart_table(mart: Mart, context: Context) -> Table:
    joins = [left_join(mart, join, context) for join in mart.joins]
    current = where(f"{BASE}.{names.VALID_TO} IS NULL") if mart.reads_current else ""
    base = f"{context.before_alias(Relation.entity(mart.base))} AS {BASE}"
    projections = [_projection(column, context) for column in mart.columns.values()]
    reads = tuple(map(Relation.entity, mart.entities_read))
    query = Query([Stage.of("", "", projections, base, *joins, current)], reads)
    assertions = [_assertion(mart, assertion, context) for assertion in mart.assertions]
    assertions += _computable(mart, context)
    joined_once = [joins_once(mart, join, context) for join in mart.joins if not join.is_on_key]
    # A mart has no staged table, so its guard computes the rows that it is about to hold.
    upcoming = f"{nested(query.sql)} AS upcoming_rows"
    guards = [
        structs.replace(check, subject=upcoming, also_reads=reads)
        for check in assertions
        if check.blocking
    ]
    guards += gap_checks(mart, upcoming, reads, context)
    type_name = context.dialect.type_name
    return Table(
        mart.table,
        f"One row per {mart.base}." if mart.description is None else mart.description,
        query,
        tuple(
            Column(n, type_name(mart.type_of(n)), c.description) for n, c in mart.columns.items()
        ),
        (*assertions, *joined_once),
        (*joined_once, *guards),
        load=Load.VIEW if mart.is_view else Load.REPLACE,
        owner=mart.owner,
        grants=mart.grants,
        partition_by=() if mart.is_view else mart.partition_by,
        storage=mart.storage,
    )


def _projection(column: MartColumn, context: Context) -> str:
    sql = value_of(column, context)
    is_named = column.name == column.field and not column.unit
    return sql if is_named else named(sql, context.id(column.name))


def _computable(mart: Mart, context: Context) -> list[Check]:
    """A row that divides by zero would drop out of its metric without a trace."""
    checks = {}
    for measure in mart.measures.values():
        for part in measure.aggregates():
            value = row_value(part, context.dialect, context.id)
            if not (value and value.failed):
                continue
            conditions = row_conditions(mart, part, context.dialect, context.id)
            parts = [mart.table.name, measure.metric.name]
            if part is not measure:
                parts.append(part.metric.name)
            name = compound_check_name(*parts, suffix="__computable")
            checks[name] = Check(
                name,
                f"{part.metric.name} can be computed for every row.",
                mart.table,
                tuple(map(context.id, sorted(set(part.metric.fields.values())))),
                (where(value.failed, *conditions),),
                f"'{part.metric.name} cannot be computed for a row'",
            )
    return list(checks.values())


def _assertion(mart: Mart, assertion: MartAssertSpec, context: Context) -> Check:
    column, type = context.id(assertion.measure), mart.type_of(assertion.measure)
    value, total = (aggregate(context.dialect, agg, column) for agg in (assertion.agg, "sum"))
    breaches = []
    for bound, op in ((assertion.min, "<"), (assertion.max, ">")):
        if bound is None:
            continue
        if assertion.agg == "avg":
            # An average is a float on DuckDB, which can miss a bound that it equals.
            exact = context.dialect.literal(bound, number_type(bound))
            breaches.append(f"{total} {op} {exact} * COUNT({column})")
        elif assertion.agg == "count" or type.is_number:
            # A sum of no rows is NULL, and an empty mart must not pass a minimum.
            figure = f"COALESCE({total}, 0)" if assertion.agg == "sum" else value
            breaches.append(f"{figure} {op} {bound}")
        else:
            breaches.append(f"{value} {op} {context.dialect.literal(bound, type)}")
    by = [*map(context.id, assertion.by)]
    groups = (mart.columns[name] for name in assertion.by)
    masked = [group.name for group in groups if group.field in context.masked_in(group.entity)]
    place = f"' at (' || {quoted(assertion.by, masked, context)} || ')'" if by else "''"
    return Check(
        compound_check_name(mart.table.name, assertion.name, suffix="__assert"),
        f"The {assertion.agg} of {assertion.measure} is within its bounds.",
        mart.table,
        (*by, named(value, names.WORKING_PREFIX + "value")),
        (f"GROUP BY {', '.join(by)}" if by else "", "HAVING " + " OR ".join(breaches)),
        f"'out of bounds' || {place}",
        blocking=assertion.on_fail == "fail",
    )


def calendar_table(dates: DateDimensionSpec, context: Context) -> Table:
    span = f"{dates.start_year}-01-01", f"{dates.end_year}-12-31"
    days = nested(days_between(context.dialect, "each_day", *span))
    week_start = week_start_of(context.index)
    periods = [
        named(first_day(context.dialect, unit, "each_day", week_start), f"date_{unit}")
        for unit in DATE_UNITS
    ]
    years = f"from {dates.start_year} to {dates.end_year}"
    return Table(
        Relation.calendar(dates.name),
        f"One row per day {years}. Weeks start on {week_start.title()}.",
        Query([Stage.of("", "", periods, f"{days} AS calendar")], reads=()),
        tuple(Column(f"date_{unit}", context.dialect.type_name(DATE)) for unit in DATE_UNITS),
    )
