"""Days, and the periods that they lie in, as SQL. Every value here is a DATE."""

from collections.abc import Sequence
from typing import get_args

from winze_engine.model.metrics.periods import LookBack, StartOf, Window
from winze_engine.model.values.types import DATE
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.text.layout import case, named, select
from winze_engine.syntax.specs.shared import Weekday

_WEEKDAYS = get_args(Weekday)


def first_day(dialect: Dialect, unit: str, day: str, week_start: str = "monday") -> str:
    if unit == "day":
        return day
    if unit == "week" and week_start != "monday":
        # Every database's weeks start on Monday.
        to_monday = Window(days=7 - _WEEKDAYS.index(week_start))
        return earlier(dialect, first_day(dialect, unit, later(dialect, day, to_monday)), to_monday)
    return dialect.date_trunc(day, unit)


def last_day(dialect: Dialect, unit: str, first: str) -> str:
    """Of the period that starts on that day."""
    if unit == "day":
        return first
    return earlier(dialect, later(dialect, first, Window.of(1, unit)), Window(days=1))


def month_end(dialect: Dialect, day: str) -> str:
    return last_day(dialect, "month", first_day(dialect, "month", day))


def each_day(
    dialect: Dialect, columns: Sequence[str], name: str, first: str, last: str, source: str
) -> str:
    """A SELECT of the columns and, under that name, of every day from the first to the last."""
    days = dialect.each_day.format(first, last, name)
    return select([*columns, days.columns], f"FROM {source}", days.join)


def days_between(dialect: Dialect, name: str, first: str, last: str) -> str:
    """The same for two constant dates."""
    ends = [
        named(dialect.literal(day, DATE), end) for day, end in ((first, "since"), (last, "until"))
    ]
    return each_day(dialect, [], name, "since", "until", f"({select(ends)}) AS span")


def first_day_read(dialect: Dialect, reach: LookBack, day: str, week_start: str) -> str:
    """By a cumulative figure of that day."""
    if isinstance(reach, StartOf):
        return first_day(dialect, reach.unit, day, week_start)
    one_day = Window(days=1)
    start = later(dialect, earlier(dialect, day, reach), one_day)
    if reach.days:
        return start
    # From the end of a month it is whole months, however many days those have.
    whole_months = earlier(dialect, later(dialect, day, one_day), reach)
    return case([(f"{day} = {month_end(dialect, day)}", whole_months)], start)


def earlier(dialect: Dialect, day: str, window: Window) -> str:
    """A day that the earlier month lacks becomes its last."""
    return f"CAST({day} - {_interval(dialect, window)} AS DATE)"


def later(dialect: Dialect, day: str, window: Window) -> str:
    return f"CAST({day} + {_interval(dialect, window)} AS DATE)"


def _interval(dialect: Dialect, window: Window) -> str:
    return dialect.interval.format(window.days or window.months, "DAY" if window.days else "MONTH")
