"""A tool lets people ask what winze refuses. There the figure's own SQL stops the query."""

from collections.abc import Callable

from winze_engine.model.metrics.periods import DAYS_IN, MONTHS_IN
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.periods import first_day
from winze_engine.targets.semantic.readings import NOW, Figure

# Gives the SQL for the `min` or the `max` of a row's value in the group.
Extreme = Callable[[str, str], str]


def unless(dialect: Dialect, is_wrong: str, message: str, figure: str) -> str:
    # A constant message would be raised while the query is planned.
    stop = dialect.stop.format(f"CASE WHEN {is_wrong} THEN {dialect.string(message)} END")
    return f"CASE WHEN {stop} IS NULL THEN {figure} END"


def within_one_period(
    dialect: Dialect, figure: Figure, sql: str, day: str, extreme: Extreme
) -> str:
    """An offset needs periods that it leads from one to another of. `day` is a row's own."""
    shift = figure.shift
    if shift == NOW:
        return sql
    length, units = (shift.days, DAYS_IN) if shift.days else (shift.months, MONTHS_IN)
    fitting = [unit for unit, size in units.items() if length % size == 0]
    # Any seven days will do, as a tool's weeks need not be the mart's.
    start = day if shift.days else first_day(dialect, fitting[-1], day)
    number = f"({start} - DATE '1970-01-01')"
    is_wider = (
        f"{extreme('max', number)} - {extreme('min', number)} >= {DAYS_IN.get(fitting[-1], 1)}"
    )
    message = f"an offset of {shift} is asked for by {' or '.join(fitting)}"
    return unless(dialect, is_wider, message, sql)
