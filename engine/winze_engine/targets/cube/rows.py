"""The SQL of a cube with timelines: the mart's rows, and then those of each timeline."""

from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.metrics.clocks import columns_that_follow
from winze_engine.model.values.types import TIMESTAMP
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.balances import POINT
from winze_engine.sql.serving.periods import first_day
from winze_engine.sql.text.layout import named, nested, select, union_all
from winze_engine.targets.cube.cubes import MartCube
from winze_engine.targets.semantic.groups import group_columns
from winze_engine.targets.semantic.offsets import SHOWN, moved_sql
from winze_engine.targets.semantic.timelines import (
    IS_ROW,
    Balances,
    Layout,
    Timeline,
    role_day,
    timeline_sql,
    value_sql,
)

# The place of a row's timeline among the cube's, from 1. It is 0 for the mart's own rows.
TIMELINE = names.WORKING_PREFIX + "timeline"


def rows_sql(index: Index, cube: MartCube, table: str, dialect: Dialect) -> str:
    served, id = cube.mart, dialect.identifier
    every = {name: figure for of in cube.timelines.values() for name, figure in of.items()}
    # The mart's own rows give each column its type.
    own = {
        **{id(name): id(name) for name in served.columns},
        **{name: value_sql(figure, dialect) for name, figure in every.items()},
        TIMELINE: "0",
        POINT: dialect.cast("NULL", TIMESTAMP),
        IS_ROW: "TRUE",
    }
    selects = [select([named(sql, name) for name, sql in own.items()], f"FROM {table}")]
    for place, (timeline, figures) in enumerate(cube.timelines.items(), 1):
        layout = _layout(index, cube, timeline, table)
        given = {c: c for c in map(id, layout.kept)} | {TIMELINE: str(place)}
        if timeline.moving != "calendar":
            given |= {c: c for c in (*map(id, layout.timed), *figures, POINT, IS_ROW)}
        if cube.looks_back:
            given |= _periods(cube, dialect)
        lay_out = moved_sql if cube.looks_back else timeline_sql
        rows = nested(lay_out(timeline, [*figures.values()], layout, dialect))
        selects.append(select([given.get(name, "NULL") for name in own], f"FROM {rows} AS laid"))
    return union_all(selects)


def _layout(index: Index, cube: MartCube, timeline: Timeline, table: str) -> Layout:
    served = cube.mart
    if cube.looks_back:
        groups = group_columns(index, served, served.roles.values())
        return Layout(table, [role_day(served)], groups, groups)
    assert isinstance(timeline.holds, Balances)
    follow = columns_that_follow(index, served, timeline.holds.over)
    timed = [name for name in served.columns if name in follow]
    kept = [name for name in served.columns if name not in follow]
    return Layout(table, timed, kept, group_columns(index, served, [timeline.holds.over]))


def _periods(cube: MartCube, dialect: Dialect) -> dict[str, str]:
    """Those in whose figures a row counts."""
    columns = (cube.mart.columns[name] for name in cube.dimensions)
    return {
        dialect.identifier(column.name): first_day(dialect, column.unit, SHOWN, column.week_start)
        for column in columns
        if column.unit
    }
