"""For a figure that looks back: each period of the answer, with every day that it reads."""

from winze_engine.model.asking.timing import day_column, finest_period, periods_of
from winze_engine.model.metrics.periods import MONTHS_IN, LookBack, StartOf, Window
from winze_engine.model.values.types import DATE
from winze_engine.sql.asking.scans import DAY, Scan, partition_by, projected
from winze_engine.sql.query import Stage
from winze_engine.sql.serving.periods import each_day, earlier, first_day, last_day, month_end
from winze_engine.sql.text.layout import case, named, nested, select, union_all, where

_SINCE, _UNTIL = f"{DAY}_since", f"{DAY}_until"


def role_day(scan: Scan) -> str:
    assert scan.figure.clock
    return scan.column(f"{scan.figure.clock.role}_day")


def calendar_stages(scan: Scan, scans: list[Scan]) -> list[Stage]:
    """The last has the answer's periods and a `DAY`. It spans the dates of all `scans`."""
    figure, dialect = scan.figure, scan.dialect
    assert figure.clock and figure.clock.role
    units = periods_of(figure.mart, figure.clock.role)

    def period(column: str) -> str:
        return first_day(dialect, units[column], DAY, figure.mart.columns[column].week_start)

    stages = [_every_day(scan, scans)]
    stages.append(
        Stage.of(
            scan.stage_name("periods"),
            "The periods that are asked for, day by day.",
            [*projected(scan.periods, period), DAY],
            stages[-1].name,
            where(*scan.chosen_periods(period)),
        )
    )
    for count, offset in enumerate(figure.offsets, 1):
        stages.append(_moved_back(scan, offset, stages[-1].name, f"back{count}"))
    return stages


def _every_day(scan: Scan, scans: list[Scan]) -> Stage:
    """A cumulative figure stops at the latest date, so that its earlier periods are read as far."""
    finest = None if scan.figure.measure.metric.cumulative else finest_period(scan.figure)
    unit = finest[1] if finest else "day"
    if finest:
        times = {other.mart: other.column(other.figure.groups[finest[0]]) for other in scans}
    else:
        times = {s.mart: s.column(day) for s in scans if (day := day_column(s.figure))}
    spans = union_all(
        select([named(f"MIN({time})", _SINCE), named(f"MAX({time})", _UNTIL)], f"FROM {mart}")
        for mart, time in times.items()
    )
    if len(times) > 1:
        whole = [named(f"MIN({_SINCE})", _SINCE), named(f"MAX({_UNTIL})", _UNTIL)]
        spans = select(whole, f"FROM {nested(spans)} AS spans")
    last = last_day(scan.dialect, unit, _UNTIL)
    days = each_day(scan.dialect, [], DAY, _SINCE, last, f"{nested(spans)} AS span")
    comment = f"Every day from the first {unit} in the data to the last."
    return Stage(scan.stage_name("days"), comment, [days])


def _moved_back(scan: Scan, offset: LookBack, previous: str, purpose: str) -> Stage:
    dialect, periods, name = scan.dialect, list(scan.periods), scan.stage_name(purpose)
    comment = f"Each period reads the days {offset} before its own."
    finest = finest_period(scan.figure)
    assert finest
    if isinstance(offset, StartOf):
        comment = f"Each period reads the one at {offset}."
    since = _day_read(scan, offset, finest[1])
    if finest[1] not in MONTHS_IN:
        return Stage.of(name, comment, [*periods, named(since, DAY)], previous)
    # A whole month reads a whole month, also where that has more days.
    month = first_day(dialect, "month", DAY)
    days_read = f"COUNT(*) OVER ({partition_by([*periods, month]).strip()})"
    ends_one = f"{DAY} = {month_end(dialect, DAY)}\n  AND {days_read} = EXTRACT(DAY FROM {DAY})"
    until = case([(ends_one, month_end(dialect, since))], since)
    spans = select([*periods, named(since, _SINCE), named(until, _UNTIL)], f"FROM {previous}")
    read = nested(each_day(dialect, periods, DAY, _SINCE, _UNTIL, f"{nested(spans)} AS spans"))
    return Stage.of(name, comment, ["DISTINCT *"], f"{read} AS days")


def _day_read(scan: Scan, offset: LookBack, unit: str) -> str:
    dialect, clock = scan.dialect, scan.figure.clock
    assert clock
    if isinstance(offset, Window):
        return earlier(dialect, DAY, offset)
    if unit == offset.unit:
        return DAY
    if unit == "day":
        week_start = scan.figure.mart.columns[f"{clock.role}_week"].week_start
        return first_day(dialect, offset.unit, DAY, week_start)
    starts = (first_day(dialect, period, DAY) for period in (unit, offset.unit))
    months = " - ".join(f"EXTRACT(MONTH FROM {start})" for start in starts)
    return dialect.cast(dialect.basics.moved.format(DAY, "-", dialect.count(months), "MONTH"), DATE)
