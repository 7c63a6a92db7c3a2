"""A figure at an earlier time: its timeline's rows, moved to the days whose figures read them.

Months differ in length. A day reads one day, so 29 to 31 March all read 28 February; but a whole
month reads each day of the earlier one once. An offset in months therefore has its rows moved in
both ways, and a calendar by which its figure tells which days were asked for.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from winze_engine.model import names
from winze_engine.model.metrics.periods import DAYS_IN, MONTHS_IN, LookBack, Window
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.periods import each_day, earlier, first_day, later, month_end
from winze_engine.sql.text.layout import case, named, nested, select, where
from winze_engine.targets.semantic.readings import Figure
from winze_engine.targets.semantic.stops import unless
from winze_engine.targets.semantic.timelines import (
    Layout,
    Moving,
    Timeline,
    days_spanned,
    moved_forward,
    role_day,
    timeline_sql,
)

# The day in whose figure a row counts.
SHOWN = names.WORKING_PREFIX + "shown"
_MONTH = names.WORKING_PREFIX + "month"

# The figure from the rows that are moved in one way.
FigureSql = Callable[[Moving], str]
# The SQL for an aggregate, such as `max`, of a value in those rows.
AggregateSql = Callable[[Moving, str, str], str]


def ways_to_move(figure: Figure) -> tuple[Moving, ...]:
    are_in_months = [bool(offset.months) for offset in figure.offsets]
    if not any(are_in_months):
        return ("forward",)
    return ("forward", "day by day", "calendar") if all(are_in_months) else ("day by day",)


def moved_sql(
    timeline: Timeline, figures: Sequence[Figure], layout: Layout, dialect: Dialect
) -> str:
    """The timeline's columns and `SHOWN`. A calendar has only that and the groups."""
    day, offsets = dialect.identifier(role_day(figures[0].mart)), timeline.offsets
    rows = f"{nested(timeline_sql(timeline, figures, layout, dialect))} AS timed"
    forward = moved_forward(dialect, day, offsets)
    if timeline.moving == "calendar":
        groups = [*map(dialect.identifier, layout.groups)]
        month = named(first_day(dialect, "month", forward), _MONTH)
        months = f"{nested(select([f'DISTINCT {month}', *groups], f'FROM {rows}'))} AS whole_months"
        return each_day(dialect, groups, SHOWN, _MONTH, month_end(dialect, _MONTH), months)
    # A cumulative figure is compared with only as much of an earlier period as the latest has.
    is_cut = isinstance(timeline.holds, LookBack) and bool(offsets)
    if timeline.moving == "day by day":
        last = f"MAX({day})"
        if not is_cut:
            last = moved_forward(dialect, later(dialect, last, Window(days=31)), offsets)
        days = days_spanned(dialect, SHOWN, f"MIN({day})", last, f"{layout.rows} AS mart")
        join = f"JOIN {nested(days)} AS days ON {_back(dialect, SHOWN, offsets)[-1]} = {day}"
        return select(["timed.*", SHOWN], f"FROM {rows}", join)
    cut = [f"{day} <= {_last_day_read(dialect, day, layout.rows, offsets)}"] if is_cut else []
    return select(["*", named(forward, SHOWN)], f"FROM {rows}", where(*cut))


def _last_day_read(dialect: Dialect, day: str, rows: str, offsets: Sequence[Window]) -> str:
    """By the latest period. A whole month reads a whole month."""
    latest = nested(select([named(f"MAX({day})", day)], f"FROM {rows} AS mart"))
    for offset in offsets:
        read = earlier(dialect, day, offset)
        if offset.months:
            read = case([(f"{day} = {month_end(dialect, day)}", month_end(dialect, read))], read)
        latest = nested(select([named(read, day)], f"FROM {latest} AS latest"))
    return latest


def offset_sql(
    figure: Figure, dialect: Dialect, shown: str, read: FigureSql, aggregated: AggregateSql
) -> str:
    """`shown` is the SQL for a row's `SHOWN`."""
    ways = ways_to_move(figure)
    if not figure.offsets:
        return read("forward")

    def over_days(agg: str, value: str) -> str:
        return aggregated(ways[-1], agg, value)

    def span(day: str) -> str:
        number = dialect.days_between.format(day, "DATE '1970-01-01'")
        return f"{over_days('max', number)} - {over_days('min', number)}"

    units = _fitting_units(figure.offsets)
    # Any seven days will do, as a tool's weeks need not be the mart's.
    is_wider = (
        f"{span(shown)} >= {DAYS_IN[units[-1]]}"
        if units[-1] in DAYS_IN
        else f"{span(first_day(dialect, units[-1], shown))} > 0"
    )
    has_calendar = "calendar" in ways
    sql = _in_months(figure, dialect, shown, read, over_days) if has_calendar else read(ways[0])
    how_far = " and ".join(map(str, figure.offsets))
    return unless(dialect, is_wider, f"an offset of {how_far} goes by {' or '.join(units)}", sql)


def _fitting_units(offsets: Sequence[Window]) -> list[str]:
    """The periods that every offset leads from one to another of, the shortest first."""
    weeks = ["week"] if all(o.days and o.days % DAYS_IN["week"] == 0 for o in offsets) else []
    months = [
        u for u, n in MONTHS_IN.items() if all(o.months and o.months % n == 0 for o in offsets)
    ]
    return ["day", *weeks, *months]


def _in_months(
    figure: Figure,
    dialect: Dialect,
    shown: str,
    read: FigureSql,
    over_days: Callable[[str, str], str],
) -> str:
    """Whole months read the rows that are moved forward, and other days those moved day by day."""

    def number(day: str) -> str:
        return f"EXTRACT(DAY FROM {day})"

    def ends(day: str) -> str:
        return f"({day} = {month_end(dialect, day)})"

    def has(condition: str) -> str:
        return f"{over_days('max', f'CASE WHEN {condition} THEN 1 ELSE 0 END')} = 1"

    def at_firsts(agg: str, value: str) -> str:
        return over_days(agg, f"CASE WHEN {number(shown)} = 1 THEN {value} END")

    days = _back(dialect, shown, figure.offsets)
    months = over_days("count_distinct", first_day(dialect, "month", shown))
    firsts = at_firsts("count_distinct", shown)
    lengths = at_firsts("sum", number(month_end(dialect, shown)))
    # The calendar has a row for each group and day, so these agree only if no day is filtered out.
    is_forward = f"{months} = {firsts} AND {over_days('sum', '1')} = {lengths}"
    repeats = has(f"{number(days[-1])} < {number(shown)}")
    if len(figure.offsets) == 1:
        # The days that repeat the earlier month's last add nothing, if that one is read anyway.
        reads_last = has(f"{ends(days[-1])} AND {number(days[-1])} = {number(shown)}")
        is_forward = f"({is_forward}) OR ({months} = 1 AND {repeats} AND {reads_last})"
    # Day by day, a month that is whole would miss the last days of a longer one.
    falls_short = has(" OR ".join(f"({ends(a)} AND NOT {ends(b)})" for a, b in pairwise(days)))
    is_uneven = f"{repeats} OR ({falls_short} AND {firsts} > 0)"
    is_wrong = f"{over_days('count_distinct', shown)} > 1 AND ({is_uneven})"
    message = "with an offset in months, this filter must not start or end inside a month"
    by_day = unless(dialect, is_wrong, message, read("day by day"))
    return f"CASE WHEN {is_forward} THEN {read('forward')} ELSE {by_day} END"


def _back(dialect: Dialect, day: str, offsets: Sequence[Window]) -> list[str]:
    """The day, and the one that each offset leads to from the one before."""
    return [*accumulate(offsets, lambda moved, step: earlier(dialect, moved, step), initial=day)]
