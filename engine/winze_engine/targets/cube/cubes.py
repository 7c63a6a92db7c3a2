"""Which cubes a mart gets, and which metrics and dimensions each of them has.

What looks back is kept out of the mart's own cube, whose every query would pay for its rows.
"""

from contextlib import suppress

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.model.metrics.marts import Mart, marts_serving
from winze_engine.model.metrics.metrics import Metric, metric
from winze_engine.model.metrics.periods import DATE_UNITS
from winze_engine.sql.dialects import Dialect
from winze_engine.targets.semantic.groups import group_columns
from winze_engine.targets.semantic.offsets import ways_to_move
from winze_engine.targets.semantic.readings import (
    Figure,
    LeftOut,
    Reading,
    Unserved,
    figures_of,
    reading_of,
)
from winze_engine.targets.semantic.spellings import spellings_of
from winze_engine.targets.semantic.timelines import Timeline, timeline_of


class MartCube(Struct, frozen=True):
    name: str
    mart: Mart
    looks_back: bool
    dimensions: list[str]
    readings: dict[str, Reading]
    # With the figures of each, by their names.
    timelines: dict[Timeline, dict[str, Figure]]

    def metric(self, name: str) -> Metric:
        return self.mart.derived.get(name) or self.mart.measures[name].metric


def cubes_of(index: Index, served: Mart, dialect: Dialect) -> list[MartCube]:
    own: dict[str, Reading] = {}
    back: dict[str, Reading] = {}
    for name in sorted([*served.measures, *served.derived]):
        with suppress(LeftOut, Unserved):
            reading = _reading(index, name, served, dialect)
            (back if any(f.looks_back for f in figures_of(reading)) else own)[name] = reading
    cubes = [MartCube(served.name, served, False, [*served.columns], own, _timelines(index, own))]
    if back:
        plain = {name: of for name, of in own.items() if all(f.is_plain for f in figures_of(of))}
        periods = [f"{served.first_role}_{unit}" for unit in DATE_UNITS]
        dimensions = [*group_columns(index, served, served.roles.values()), *periods]
        name, timelines = f"{served.name}_over_time", _timelines(index, back)
        cubes.append(MartCube(name, served, True, dimensions, plain | back, timelines))
    return cubes


def why_left_out(index: Index, name: str, dialect: Dialect) -> LeftOut | None:
    serving = marts_serving(index, name) if metric(index, name) else []
    try:
        for served in serving:
            _reading(index, name, served, dialect)
        if not serving:
            reading_of(index, name, None)
            return LeftOut("it is made of several marts' metrics, and a cube reads one mart")
    except LeftOut as why:
        return why
    except Unserved:
        pass
    return None


def _reading(index: Index, name: str, served: Mart, dialect: Dialect) -> Reading:
    reading = reading_of(index, name, served)
    for figure in figures_of(reading):
        if figure.rule and spellings_of(dialect).gathers is None:
            raise LeftOut(
                f"`{figure.measure.metric.name}` is totalled at each point in time and then once "
                f"more, which one measure cannot do on {dialect.name}"
            )
    return reading


def _timelines(index: Index, readings: dict[str, Reading]) -> dict[Timeline, dict[str, Figure]]:
    timelines: dict[Timeline, dict[str, Figure]] = {}
    for reading in readings.values():
        for figure in figures_of(reading):
            for moving in () if figure.is_plain else ways_to_move(figure):
                timelines.setdefault(timeline_of(index, figure, moving), {})[figure.name] = figure
    return timelines
