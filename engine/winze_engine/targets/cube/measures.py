"""A cube's measures. Each is right under any GROUP BY, which the asker chooses and we never see."""

from functools import partial
from typing import Any

from winze_engine.incremental.index import Index
from winze_engine.model.metrics.amounts import open_currency_columns
from winze_engine.model.metrics.measures import RatioMeasure, part_names
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.balances import POINT
from winze_engine.sql.serving.measures import (
    aggregate,
    counted_value,
    divided,
    row_conditions,
    row_value,
)
from winze_engine.targets.cube.cubes import MartCube
from winze_engine.targets.cube.gathering import Rows, by_rule, total_sql
from winze_engine.targets.cube.rows import TIMELINE
from winze_engine.targets.cube.text import escaped, escaped_sql, member, own_column
from winze_engine.targets.semantic.offsets import offset_sql
from winze_engine.targets.semantic.readings import Figure, Reading, figures_of, reading_sql
from winze_engine.targets.semantic.spellings import for_own_aggregate
from winze_engine.targets.semantic.stops import unless
from winze_engine.targets.semantic.timelines import IS_ROW, Moving, role_day, timeline_of

Member = dict[str, Any]


class Measures:
    def __init__(self, index: Index, cube: MartCube, dialect: Dialect) -> None:
        self._index, self._cube, self._dialect = index, cube, dialect
        self._column = partial(own_column, dialect)

    def members(self) -> list[Member]:
        return [m for name, of in self._cube.readings.items() for m in self._members(name, of)]

    def _members(self, name: str, reading: Reading) -> list[Member]:
        measured, figures = self._cube.metric(name), figures_of(reading)
        parts: list[Member] = []
        if isinstance(self._cube.mart.measures.get(name), RatioMeasure):
            parts = [
                {"name": part_name} | self._measure(part) | {"public": False}
                for part_name, part in zip(part_names(name), figures, strict=True)
            ]
            quotient = divided(self._dialect, *map(member, part_names(name)))
            computed: Member = {"type": "number", "sql": escaped(quotient)}
        else:
            computed = self._measure(reading)
        about = {
            "description": escaped(measured.description),
            "meta": measured.owner and {"owner": escaped(measured.owner)},
            "public": False if any(figure.is_private for figure in figures) else None,
        }
        return [{"name": name} | computed | about, *parts]

    def _measure(self, reading: Reading) -> Member:
        """Of one of Cube's own types where that will do, since it can pre-aggregate those."""
        if not (isinstance(reading, Figure) and _has_a_cube_type(reading)):
            sql = reading_sql(reading, self._dialect, self._figure)
            return {"type": "number", "sql": escaped_sql(sql)}
        measure = reading.measure
        value = row_value(measure, self._dialect, self._column)
        conditions = row_conditions(reading.mart, measure, self._dialect, self._column)
        conditions += [self._is_of(reading)] if self._cube.timelines else []
        agg = measure.metric.agg
        return {
            "type": agg,
            "sql": value and escaped_sql(for_own_aggregate(self._dialect, agg, value.sql)),
            "filters": [{"sql": escaped_sql(condition)} for condition in conditions] or None,
        }

    def _is_of(self, figure: Figure, moving: Moving = "forward") -> str:
        """Whether a row is one of those that the figure reads."""
        place = 0
        if not figure.is_plain:
            place = [*self._cube.timelines].index(timeline_of(self._index, figure, moving)) + 1
        return f"{self._column(TIMELINE)} = {place}"

    def _only(self, figure: Figure, sql: str, moving: Moving = "forward") -> str:
        is_of = self._is_of(figure, moving)
        return f"CASE WHEN {is_of} THEN {sql} END" if self._cube.timelines else sql

    def _figure(self, figure: Figure) -> str:
        dialect, counted = self._dialect, figure.measure.metric
        if figure.is_plain:
            value = counted_value(figure.mart, figure.measure, dialect, self._column)
            sql = total_sql(dialect, counted, self._only(figure, value))
        elif self._cube.looks_back:
            sql = offset_sql(
                figure,
                dialect,
                self._column(role_day(figure.mart)),
                partial(self._of_timeline, figure),
                lambda moving, agg, of: aggregate(dialect, agg, self._only(figure, of, moving)),
            )
        else:
            # The empty rows lack those columns, so a question by one of them has lost those rows.
            lacks_empty_rows = f"MIN({self._only(figure, dialect.count(self._column(IS_ROW)))}) = 1"
            message = f"{counted.name} is a balance: it is not asked for by an amount or a row's id"
            sql = unless(dialect, lacks_empty_rows, message, self._of_timeline(figure, "forward"))
        return self._in_one_currency(figure, sql)

    def _of_timeline(self, figure: Figure, moving: Moving) -> str:
        is_of, counted = self._is_of(figure, moving), figure.measure.metric
        if figure.rule:
            rows = Rows(is_of, *map(self._column, (POINT, figure.name, IS_ROW)))
            return by_rule(self._dialect, counted, figure.rule, rows)
        value = self._only(figure, self._column(figure.name), moving)
        has_rows = f"COUNT(CASE WHEN {is_of} THEN 1 END) > 0"
        return f"CASE WHEN {has_rows} THEN {total_sql(self._dialect, counted, value)} END"

    def _in_one_currency(self, figure: Figure, sql: str) -> str:
        """All the group's rows are judged, so that a formula's inputs are in the same one."""
        for name in open_currency_columns(figure.measure):
            code = self._column(name)
            is_mixed = f"MIN({code}) <> MAX({code}) OR COUNT({code}) NOT IN (0, COUNT(*))"
            message = (
                f"{figure.measure.metric.name} would put together amounts in several currencies: "
                f"group by {name}, or filter to one"
            )
            sql = unless(self._dialect, is_mixed, message, sql)
        return sql


def _has_a_cube_type(figure: Figure) -> bool:
    measure = figure.measure
    return figure.is_plain and not (measure.metric.share or open_currency_columns(measure))
