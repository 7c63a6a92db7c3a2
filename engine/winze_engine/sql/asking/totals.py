"""Figures that aggregate the rows of their period: from the mart, or from one of its rollups."""

from collections.abc import Callable, Sequence

from winze_engine.model.asking.asked import columns_in
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.periods import DATE_UNITS, is_made_of
from winze_engine.model.metrics.rollups import Rollup, rollup
from winze_engine.sql.asking.calendar import role_day
from winze_engine.sql.asking.scans import DAY, VALUE, Scan, group_by, projected
from winze_engine.sql.query import Stage
from winze_engine.sql.serving.measures import added_up_again, aggregate, counted_value
from winze_engine.sql.serving.periods import first_day
from winze_engine.sql.text.layout import named, where


def total_stages(
    scans: Sequence[Scan], calendar: str | None, rows_of: Callable[[Rollup], str]
) -> list[Stage]:
    """They are of one mart and period. A percentile comes alone."""
    scan = scans[0]
    if calendar is None and (grouped := _rollup_for(scans)):
        return [_from_rollup(scans, grouped, rows_of(grouped))]
    groups = {title: f"calendar.{title}" for title in scan.periods}
    groups |= {title: scan.column(name) for title, name in scan.groups.items()}
    dimensions = [named(groups[title], title) for title in scan.dimensions]
    join = f"JOIN {calendar} AS calendar ON calendar.{DAY} = {role_day(scan)}" if calendar else ""
    clauses = join, where(*scan.chosen_rows(scan.column))
    if scan.figure.measure.metric.share:
        comment = "The value that each row gives."
        rows = Stage.of(
            scan.stage_name("rows"),
            comment,
            [*dimensions, named(_value(scan), VALUE)],
            scan.mart,
            *clauses,
        )
        return [
            rows,
            *scan.aggregated(rows.name, scan.dimensions, scan.stage_name("figures"), scan.name),
        ]
    figures = [named(aggregate(s.dialect, _agg(s), _value(s)), s.name) for s in scans]
    comment = f"The figures of the mart {scan.figure.mart.name}."
    columns = dimensions + figures
    return [
        Stage.of(
            scan.stage_name("figures"),
            comment,
            columns,
            scan.mart,
            *clauses,
            group_by(groups.values()),
        )
    ]


def _agg(scan: Scan) -> str:
    return scan.figure.measure.metric.agg or ""


def _value(scan: Scan) -> str:
    return counted_value(scan.figure.mart, scan.figure.measure, scan.dialect, scan.column)


def _rollup_for(scans: Sequence[Scan]) -> Rollup | None:
    """A view shows new rows before its rollups do."""
    figure = scans[0].figure
    if figure.mart.is_view:
        return None
    needed = {*figure.groups.values(), *columns_in(*figure.conditions)}
    able = [
        grouped
        for grouped in rollup.linked(scans[0].context.index, "rollups", figure.mart.name)
        if all(scan.figure.measure in grouped.figures.values() for scan in scans)
        if all(_kept_as(figure.mart, grouped, column) for column in needed)
    ]
    return min(able, key=lambda grouped: len(grouped.keep), default=None)


def _kept_as(served: Mart, grouped: Rollup, name: str) -> str | None:
    """The column itself, or shorter periods of the same date role that fit into its own."""
    unit = served.columns[name].unit
    role = name.removesuffix(f"_{unit}")
    finer = [f"{role}_{part}" for part in DATE_UNITS if is_made_of(unit, part)] if unit else []
    return next((column for column in (name, *finer) if column in grouped.keep), None)


def _from_rollup(scans: Sequence[Scan], grouped: Rollup, rows: str) -> Stage:
    scan, served = scans[0], scans[0].figure.mart

    def column(name: str) -> str:
        kept, wanted = _kept_as(served, grouped, name), served.columns[name]
        sql = scan.column(kept or name)
        if kept == name:
            return sql
        return first_day(scan.dialect, wanted.unit or "", sql, wanted.week_start)

    figures = []
    for one in scans:
        held_in = next(name for name, part in grouped.figures.items() if part == one.figure.measure)
        figures.append(
            named(added_up_again(scan.dialect, _agg(one), scan.column(held_in)), one.name)
        )
    return Stage.of(
        scan.stage_name("figures"),
        f"The figures of the mart {served.name}, from its rollup {grouped.name}.",
        [*projected(scan.groups, column), *figures],
        f"{rows} AS mart",
        where(*scan.chosen_rows(column)),
        group_by(map(column, scan.groups.values())),
    )
