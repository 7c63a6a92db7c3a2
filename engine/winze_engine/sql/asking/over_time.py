"""Balances and cumulative metrics: a figure at each point in time, and then one for the period.

Both give every group a figure at every point, so that totals, groups and filters agree.
"""

from msgspec import structs

from winze_engine.model import names
from winze_engine.sql.asking.calendar import role_day
from winze_engine.sql.asking.scans import DAY, VALUE, Scan, group_by, projected
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.serving.balances import POINT, SINCE, span_of
from winze_engine.sql.serving.measures import (
    added_up_again,
    aggregate,
    condition_sql,
    counted_value,
    row_value,
)
from winze_engine.sql.serving.periods import first_day_read
from winze_engine.sql.text.layout import case, named, nested, select, where

_IS_CHOSEN, _COUNTS, _TOTAL = (names.WORKING_PREFIX + n for n in ("is_chosen", "counts", "total"))
_PICKS = {"last": "MAX", "first": "MIN"}


def balance_stages(scan: Scan, calendar: str | None) -> list[Stage]:
    measure, served = scan.figure.measure, scan.figure.mart
    balance, value = measure.metric.semi_additive, row_value(measure, scan.dialect, scan.column)
    assert balance and value and measure.over
    time = scan.column(measure.over)
    on_time = [f"{time} IS NOT NULL"]
    on_rows: list[str] = []
    for condition in measure.conditions:
        sql = condition_sql(served, condition, scan.dialect, scan.column)
        (on_time if condition.column in scan.time_columns else on_rows).append(sql)
    since = role_day(scan) if calendar and measure.holds_on_every_day else time
    points = _points(scan, balance.rule, _times(scan, calendar, on_time))

    series = [*map(scan.column, measure.series or ())] if balance.missing == "carry" else None
    span, holds = span_of(since, time, series)
    held = [*projected(scan.groups, scan.column), named(value.sql, VALUE), *span]
    held += [named(_all(scan.chosen_rows(scan.column)), _IS_CHOSEN), named(_all(on_rows), _COUNTS)]
    snapshots = Stage.of(
        scan.stage_name("held"),
        "Each balance, and from when it holds.",
        held,
        scan.mart,
        where(f"{time} IS NOT NULL"),
    )
    rows = _at_each_point(scan, points, snapshots, f"{holds} AND held.{_COUNTS}")
    # A group's one row that is no balance is all that it has where it has none.
    total = case([("COUNT(*) = 1", "0")], aggregate(scan.dialect, "sum", VALUE))
    totals = _totals(scan, rows, total)
    return [points, snapshots, rows, totals, _of_each_period(scan, balance.rule, totals)]


def _times(scan: Scan, calendar: str | None, conditions: list[str]) -> str:
    """Each period of the answer with every point at which a balance can be read for it."""
    measure = scan.figure.measure
    time = named(scan.column(measure.over or ""), POINT)
    if calendar is None:
        chosen = where(*conditions, *scan.chosen_periods(scan.column))
        return select([*projected(scan.periods, scan.column), time], f"FROM {scan.mart}", chosen)
    if measure.holds_on_every_day:
        begun = f"{DAY} >= (SELECT MIN({role_day(scan)}) FROM {scan.mart})"
        return select([*scan.periods, named(DAY, POINT)], f"FROM {calendar}", where(begun))
    join = f"JOIN {calendar} AS calendar ON calendar.{DAY} = {role_day(scan)}"
    periods = [f"calendar.{title}" for title in scan.periods]
    return select([*periods, time], f"FROM {scan.mart}", join, where(*conditions))


def cumulative_stages(scan: Scan, calendar: str) -> list[Stage]:
    figure, metric, day = scan.figure, scan.figure.measure.metric, role_day(scan)
    assert metric.cumulative and metric.agg and figure.clock
    # Before the first row there is nothing to compare with.
    begun = [f"{DAY} >= (SELECT MIN({day}) FROM {scan.mart})"] if figure.offsets else []
    days = select([*scan.periods, named(DAY, POINT)], f"FROM {calendar}", where(*begun))
    points = _points(scan, metric.cumulative.period_agg, days)

    value, by_day = counted_value(figure.mart, figure.measure, scan.dialect, scan.column), ""
    once = structs.replace(figure.measure, metric=structs.replace(metric, cumulative=None))
    if once.adds_up_again:
        value = aggregate(scan.dialect, metric.agg, value)
        by_day = group_by([*map(scan.column, scan.groups.values()), day])
    held = [*projected(scan.groups, scan.column), named(value, VALUE), named(day, SINCE)]
    daily = Stage.of(
        scan.stage_name("held"),
        "What each day gives.",
        [*held, named("TRUE", _IS_CHOSEN)],
        scan.mart,
        where(f"{day} IS NOT NULL", *scan.chosen_rows(scan.column)),
        by_day,
    )
    week_start = figure.mart.columns[f"{figure.clock.role}_week"].week_start
    start = first_day_read(scan.dialect, metric.cumulative.reach, f"points.{POINT}", week_start)
    rows = _at_each_point(scan, points, daily, f"held.{SINCE} BETWEEN {start} AND points.{POINT}")
    if once.adds_up_again:
        totals = [_totals(scan, rows, added_up_again(scan.dialect, metric.agg, VALUE))]
    else:
        totals = scan.aggregated(
            rows.name, [*scan.dimensions, POINT], scan.stage_name("totals"), _TOTAL
        )
    total = f"COALESCE({_TOTAL}, 0)" if metric.agg == "sum" else _TOTAL
    shown = _of_each_period(scan, metric.cumulative.period_agg, totals[-1], total)
    return [points, daily, rows, *totals, shown]


def _all(conditions: list[str]) -> str:
    return f"({' AND '.join(conditions)})" if conditions else "TRUE"


def _points(scan: Scan, rule: str, times: str) -> Stage:
    """From the times that the whole mart has, so that every group is read at the same ones."""
    name, source, periods = scan.stage_name("points"), f"{nested(times)} AS times", [*scan.periods]
    if rule not in _PICKS:
        return Stage.of(name, "The points in time of each period.", ["DISTINCT *"], source)
    picked = [*periods, named(f"{_PICKS[rule]}({POINT})", POINT)]
    comment = f"The {rule} point in time of each period."
    return Stage.of(name, comment, picked, source, group_by(periods), "HAVING COUNT(*) > 0")


def _at_each_point(scan: Scan, points: Stage, held: Stage, holds: str) -> Stage:
    places = [
        f"{'points' if title in scan.periods else 'held'}.{title}" for title in scan.dimensions
    ]
    places.append(f"points.{POINT}")
    source, groups = f"{points.name} AS points", ""
    if scan.groups:
        begun = f"{SINCE} <= (SELECT MAX({POINT}) FROM {points.name})"
        known = select(
            [*scan.groups], f"FROM {held.name}", where(_IS_CHOSEN, begun), group_by(scan.groups)
        )
        groups = f"CROSS JOIN {nested(known)} AS held"
    joined = f"JOIN {held.name} AS held ON {holds}", where(f"held.{_IS_CHOSEN}")
    return Stage(
        scan.stage_name("rows"),
        "What counts at each point, and one empty row for each group.",
        [
            Select([*places, f"held.{VALUE}"], source, joined),
            Select([*places, "NULL"], source, [groups]),
        ],
    )


def _totals(scan: Scan, rows: Stage, total: str) -> Stage:
    places = [*scan.dimensions, POINT]
    comment = "Each group's figure at each point."
    return Stage.of(
        scan.stage_name("totals"),
        comment,
        [*places, named(total, _TOTAL)],
        rows.name,
        group_by(places),
    )


def _of_each_period(scan: Scan, rule: str, totals: Stage, total: str = _TOTAL) -> Stage:
    agg = {"first": "max", "last": "max", "average": "avg"}.get(rule, rule)
    figure = named(aggregate(scan.dialect, agg, total), scan.name)
    comment = f"Each period shows the {rule} of those."
    return Stage.of(
        scan.stage_name("figures"),
        comment,
        [*scan.dimensions, figure],
        totals.name,
        group_by(scan.dimensions),
    )
