"""A mart's rows, laid out so that a tool's own WHERE and GROUP BY leave what a figure needs.

A row is repeated at each point in time at which it counts. Every group also has an empty row at
every point, so its last point in a period is the mart's last, whichever rows are filtered out.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.asking.timing import periods_of, role_that_tells
from winze_engine.model.metrics.clocks import columns_that_follow
from winze_engine.model.metrics.filters import Condition
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.periods import LookBack, Window
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.serving.balances import POINT, SINCE, UNTIL, span_of
from winze_engine.sql.serving.measures import condition_sql, counted_value, row_value
from winze_engine.sql.serving.periods import each_day, first_day, first_day_read, later
from winze_engine.sql.text.layout import named, nested, select, where
from winze_engine.targets.semantic.readings import Figure

IS_ROW, _COUNTS, _PLACE = (names.WORKING_PREFIX + n for n in ("is_row", "counts", "place"))

# How its rows get to the days that read them: see `offsets.py`.
Moving = Literal["forward", "day by day", "calendar"]


class Balances(Struct, frozen=True):
    over: str
    # What has a balance, if a missing row means that it is unchanged.
    carried_by: tuple[str, ...] | None
    on_every_day: bool
    on_time: tuple[Condition, ...]
    on_rows: tuple[Condition, ...]


class Timeline(Struct, frozen=True):
    """Figures of a mart that have the same one share their rows."""

    offsets: tuple[Window, ...]
    moving: Moving
    # How far back a day reads, or whose balances it holds. With neither, a day has its own rows.
    holds: LookBack | Balances | None
    # `first` or `last`: of the points that one day reads, only that one is kept.
    pick: str | None = None


class Layout(Struct, frozen=True):
    # What can follow FROM.
    rows: str
    # The columns that say when, which come from the point, and those that come from the row.
    timed: Sequence[str]
    kept: Sequence[str]
    # Those of `kept` that an empty row has too.
    groups: Sequence[str]


def timeline_of(index: Index, figure: Figure, moving: Moving) -> Timeline:
    measure, counted = figure.measure, figure.measure.metric
    if not (measure.over and counted.semi_additive):
        reach = counted.cumulative.reach if counted.cumulative else None
        return Timeline(figure.offsets, moving, reach)
    timed = columns_that_follow(index, figure.mart, measure.over)
    balances = Balances(
        measure.over,
        measure.series if counted.semi_additive.missing == "carry" else None,
        measure.holds_on_every_day,
        tuple(condition for condition in measure.conditions if condition.column in timed),
        tuple(condition for condition in measure.conditions if condition.column not in timed),
    )
    return Timeline(figure.offsets, moving, balances)


def role_day(served: Mart) -> str:
    return f"{served.first_role}_day"


def moved_forward(dialect: Dialect, day: str, offsets: Sequence[Window]) -> str:
    days, months = sum(o.days for o in offsets), sum(o.months for o in offsets)
    day = later(dialect, day, Window(days=days)) if days else day
    return later(dialect, day, Window(months=months)) if months else day


def days_spanned(dialect: Dialect, name: str, first: str, last: str, source: str) -> str:
    """`first` and `last` aggregate the source's rows."""
    span = select([named(first, SINCE), named(last, UNTIL)], f"FROM {source}")
    return each_day(dialect, [], name, SINCE, UNTIL, f"{nested(span)} AS span")


def value_sql(figure: Figure, dialect: Dialect) -> str:
    """What one of the mart's rows gives. A balance's conditions choose its timeline's rows."""
    if figure.measure.over and (value := row_value(figure.measure, dialect, dialect.identifier)):
        return value.sql
    return counted_value(figure.mart, figure.measure, dialect, dialect.identifier)


def timeline_sql(
    timeline: Timeline, figures: Sequence[Figure], layout: Layout, dialect: Dialect
) -> str:
    """The layout's columns, `POINT`, `IS_ROW`, and each figure's value under its name."""
    served, id = figures[0].mart, dialect.identifier
    timed, kept, groups = ([*map(id, of)] for of in (layout.timed, layout.kept, layout.groups))
    values = {figure.name: value_sql(figure, dialect) for figure in figures}
    given = [*kept, *(named(sql, name) for name, sql in values.items())]
    source, day = f"{layout.rows} AS mart", id(role_day(served))
    if timeline.holds is None:
        own = [*timed, named(day, POINT), *given, named("TRUE", IS_ROW)]
        return select(own, f"FROM {source}", _known(day) if timeline.offsets else "")
    if isinstance(timeline.holds, Balances):
        balances = timeline.holds
        # A day without rows can be filled in only if the day tells all the columns that say when.
        if balances.on_every_day and (role := role_that_tells(served, layout.timed)):
            points, since = _days(served, role, layout.timed, source, dialect), f"{role}_day"
        else:
            points, since = _snapshots(served, balances, timed, source, dialect), balances.over
        held, holds = _balances(served, balances, since, given, source, dialect)
    else:
        points = _days(served, served.first_role or "", layout.timed, source, dialect)
        held = select([*given, named(day, SINCE)], f"FROM {source}")
        week_start = served.columns[f"{served.first_role}_week"].week_start
        start = first_day_read(dialect, timeline.holds, f"points.{POINT}", week_start)
        holds = f"held.{SINCE} BETWEEN {start} AND points.{POINT}"
    if timeline.pick:
        offsets = timeline.offsets if timeline.moving == "forward" else ()
        order = f"{POINT} DESC" if timeline.pick == "last" else POINT
        points = _one_for_each(points, moved_forward(dialect, day, offsets), order, [*timed, POINT])
    when = [f"points.{column}" for column in (*timed, POINT)]
    rows = [*when, *(f"held.{column}" for column in (*kept, *values)), named("TRUE", IS_ROW)]
    empty = [*when, *(f"known.{c}" if c in groups else "NULL" for c in (*kept, *values)), "FALSE"]
    known = f"CROSS JOIN (SELECT DISTINCT {', '.join(groups)} FROM {source}) AS known"
    selects = [
        Select(rows, "points", [f"JOIN {nested(held)} AS held ON {holds}"]),
        Select(empty, "points", [known if groups else ""]),
    ]
    stages = [
        Stage("points", "The points in time.", [points]),
        Stage("", "What counts at each point, and one empty row for each group.", selects),
    ]
    return Query(stages, reads=()).sql


def _known(time: str, *conditions: str) -> str:
    return where(f"{time} IS NOT NULL", *conditions)


def _days(served: Mart, role: str, timed: Sequence[str], source: str, dialect: Dialect) -> str:
    day, units = dialect.identifier(f"{role}_day"), periods_of(served, role)
    days = days_spanned(dialect, POINT, f"MIN({day})", f"MAX({day})", source)
    periods = [
        named(
            first_day(dialect, units[c], POINT, served.columns[c].week_start), dialect.identifier(c)
        )
        for c in timed
    ]
    return select([*periods, POINT], f"FROM {nested(days)} AS days")


def _snapshots(
    served: Mart, balances: Balances, timed: Sequence[str], source: str, dialect: Dialect
) -> str:
    time = dialect.identifier(balances.over)
    chosen = (condition_sql(served, c, dialect, dialect.identifier) for c in balances.on_time)
    rows = select([*timed, named(time, POINT)], f"FROM {source}", _known(time, *chosen))
    return _one_for_each(rows, POINT, POINT, [*timed, POINT])


def _balances(
    served: Mart, balances: Balances, since: str, given: list[str], source: str, dialect: Dialect
) -> tuple[str, str]:
    """The rows, and when one of them counts at a point."""
    id = dialect.identifier
    time = id(balances.over)
    chosen = " AND ".join(condition_sql(served, c, dialect, id) for c in balances.on_rows)
    series = None if balances.carried_by is None else [*map(id, balances.carried_by)]
    span, holds = span_of(id(since), time, series)
    columns = [*given, *span, named(f"({chosen or 'TRUE'})", _COUNTS)]
    return select(columns, f"FROM {source}", _known(time)), f"{holds} AND held.{_COUNTS}"


def _one_for_each(rows: str, value: str, order: str, columns: Sequence[str]) -> str:
    """Of the rows that share the value, the first in that order."""
    place = named(f"ROW_NUMBER() OVER (PARTITION BY {value} ORDER BY {order})", _PLACE)
    placed = select(["*", place], f"FROM {nested(rows)} AS _times")
    return select(columns, f"FROM {nested(placed)} AS _placed", f"WHERE {_PLACE} = 1")
