"""The semantic models and metrics of one mart, or of one metric that is made of several marts'."""

from functools import partial
from typing import Any

from msgspec import Struct, structs

from winze_engine.incremental.index import Index, Key
from winze_engine.model import names
from winze_engine.model.metrics.marts import Mart, mart
from winze_engine.model.metrics.metrics import metric
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.measures import counted_value
from winze_engine.sql.text.layout import named, nested, select
from winze_engine.targets.dbt.metricflow.dimensions import Dimension, dimensions_of, time_dimension
from winze_engine.targets.dbt.metricflow.figures import Measure, figure_sql, measure_of
from winze_engine.targets.dbt.metricflow.offers import has_a_semantic_model, is_offered, offered
from winze_engine.targets.semantic.groups import group_columns
from winze_engine.targets.semantic.offsets import SHOWN, moved_sql, offset_sql
from winze_engine.targets.semantic.readings import (
    HELPER_PREFIX,
    Figure,
    Reading,
    helper_name,
    reading_sql,
)
from winze_engine.targets.semantic.timelines import (
    Layout,
    Moving,
    Timeline,
    role_day,
    timeline_of,
)
from winze_engine.targets.yaml_text import without_jinja

Entry = dict[str, Any]

_TIME = HELPER_PREFIX + "day"
# The same for rows that have the same values in all the mart's group columns.
_GROUP = names.WORKING_PREFIX + "group"


class View(Struct, frozen=True):
    name: str
    # It is stored and granted as this one is.
    mart: Mart
    sql: str


class Layer(Struct, frozen=True):
    semantic_models: list[Entry]
    metrics: list[Entry]
    views: list[View]


def layer_of(key: Key, context: Context) -> Layer | None:
    index, dialect, (kind, name) = context.index, context.dialect, key
    if kind == "metric" and (reading := offered(index, name, None, dialect)):
        return _Writer(key, None, context).layer({name: reading})
    served = mart(index, name) if kind == "mart" else None
    if not (served and has_a_semantic_model(index, served, dialect)):
        return None
    readings = {n: offered(index, n, served, dialect) for n in (*served.measures, *served.derived)}
    return _Writer(key, served, context).layer({n: of for n, of in sorted(readings.items()) if of})


class _Rows(Struct):
    """A timeline's view, as far as the metrics have asked for it."""

    name: str
    timeline: Timeline
    figures: dict[str, Figure] = {}
    measures: dict[str, Measure] = {}


class _Writer:
    def __init__(self, key: Key, home: Mart | None, context: Context) -> None:
        self._key, self._home, self._context = key, home, context
        self._index: Index = context.index
        # No macro can be called from YAML.
        self._dialect = context.dialect.plain
        self._rows: dict[str, _Rows] = {}
        # The simple metric of each measure, and those among them that are only there as inputs.
        self._metric_of: dict[str, str] = {}
        self._helpers: list[Entry] = []

    def layer(self, readings: dict[str, Reading]) -> Layer:
        for name, reading in readings.items():
            if isinstance(reading, Figure) and reading.is_plain:
                self._metric_of[reading.name] = name
        metrics = [self._metric(name, reading) for name, reading in readings.items()]
        layer = Layer([], metrics + self._helpers, [])
        groups: dict[str, Dimension] = {}
        if served := self._home:
            dimensions = dimensions_of(self._index, served, self._dialect)[0]
            self._add_mart(layer, served, dimensions)
            able = group_columns(self._index, served, served.roles.values()) if self._rows else []
            groups = {column: dimensions[column] for column in able if column in dimensions}
            if groups:
                self._add_groups(layer, served, groups)
        for rows in self._rows.values():
            self._add_timeline(layer, rows, list(groups))
        return layer

    def _metric(self, name: str, reading: Reading) -> Entry:
        measured = metric(self._index, name)
        assert measured
        if isinstance(reading, Figure) and reading.is_plain:
            zero = 0 if reading.measure.metric.counts else None
            computed = _simple(name, {"name": reading.name, "fill_nulls_with": zero})
        else:
            inputs: dict[str, None] = {}
            expr = reading_sql(reading, self._dialect, partial(self._figure, inputs))
            given = {"expr": expr, "metrics": [{"name": other} for other in inputs]}
            computed = {"name": name, "label": name, "type": "derived", "type_params": given}
        return computed | _about(measured.description, measured.owner)

    def _figure(self, inputs: dict[str, None], figure: Figure) -> str:
        """Adds the metrics that its SQL names to `inputs`."""

        def as_input(measure: str) -> str:
            if measure not in self._metric_of:
                stem = measure.removeprefix(HELPER_PREFIX).rpartition("_")[0]
                name = self._metric_of[measure] = helper_name(stem, measure, self._key)
                self._helpers.append(_simple(name, {"name": measure}))
            inputs[self._metric_of[measure]] = None
            return self._metric_of[measure]

        own = (part for of in figure.mart.measures.values() for part in of.aggregates())
        if figure.is_plain and figure.measure in own:
            name = as_input(figure.name)
            return f"COALESCE({name}, 0)" if figure.measure.metric.counts else name

        def measured(moving: Moving, measure: Measure, *, at_one_point: bool = False) -> str:
            rows = self._rows_for(figure, moving)
            if at_one_point:
                choice = "max" if rows.timeline.pick == "last" else "min"
                point = {"name": _TIME, "window_choice": choice}
                measure = measure | {"non_additive_dimension": point}
            # What reads no figure's value is shared by all of them.
            stem = figure.measure.metric.name if figure.name in measure["expr"] else "days"
            name = helper_name(stem, rows.name, measure)
            rows.measures[name] = {"name": name} | measure
            return as_input(name)

        return offset_sql(
            figure,
            self._dialect,
            SHOWN,
            lambda moving: figure_sql(figure, partial(measured, moving), self._dialect),
            lambda moving, agg, value: measured(moving, {"agg": agg, "expr": value}),
        )

    def _rows_for(self, figure: Figure, moving: Moving) -> _Rows:
        timeline = timeline_of(self._index, figure, moving)
        if figure.rule in ("first", "last"):
            # MetricFlow tells points apart only by their day.
            timeline = structs.replace(timeline, pick=figure.rule)
        name = helper_name(figure.mart.name, self._key, timeline)
        rows = self._rows.setdefault(name, _Rows(name, timeline))
        rows.figures[figure.name] = figure
        return rows

    def _add_mart(self, layer: Layer, served: Mart, dimensions: dict[str, Dimension]) -> None:
        id, day = self._dialect.identifier, role_day(served)
        dimensions = {day: time_dimension(_TIME, id(day))} | dimensions
        measures = []
        for name, figure in _plain_figures(served, self._dialect).items():
            value = counted_value(served, figure.measure, self._dialect, id)
            measures.append(
                {"name": name} | measure_of(figure.measure.metric, value, self._dialect)
            )
        model = _semantic_model(served.table.name, [*dimensions.values()], measures)
        layer.semantic_models.append(model | _about(served.description, served.owner))

    def _add_groups(self, layer: Layer, served: Mart, groups: dict[str, Dimension]) -> None:
        """Only one model can own `<mart>__<column>`, so the timelines reach those by a join."""
        name = helper_name(f"{served.name}_groups", self._key)
        columns = ", ".join([_GROUP, *map(self._dialect.identifier, groups)])
        sql = f"SELECT DISTINCT {columns}\nFROM {self._keyed(served, list(groups))} AS mart"
        layer.views.append(View(name, served, sql))
        entity = {"name": served.table.name, "type": "unique", "expr": _GROUP}
        layer.semantic_models.append(_semantic_model(name, [*groups.values()], [], entity))

    def _add_timeline(self, layer: Layer, rows: _Rows, groups: list[str]) -> None:
        figures, kept = [*rows.figures.values()], [_GROUP] if groups else []
        served = figures[0].mart
        layout = Layout(self._keyed(served, groups), [role_day(served)], kept, kept)
        sql = moved_sql(rows.timeline, figures, layout, self._dialect)
        layer.views.append(View(rows.name, served, sql))
        entity = {"name": served.table.name, "type": "foreign", "expr": _GROUP} if groups else None
        time = time_dimension(_TIME, SHOWN)
        measures = [*rows.measures.values()]
        layer.semantic_models.append(_semantic_model(rows.name, [time], measures, entity))

    def _keyed(self, served: Mart, groups: list[str]) -> str:
        table = self._context.before_alias(served.table)
        dialect = self._dialect
        texts = (dialect.text(dialect.identifier(name), served.type_of(name)) for name in groups)
        # With its length, a text cannot pass for two others.
        parts = [
            f"COALESCE({dialect.cast(f'LENGTH({text})', STRING)} || ':' || {text}, '')"
            for text in texts
        ]
        key = named(dialect.basics.md5.format(dialect.joined(",", parts)), _GROUP)
        return nested(select(["*", key], f"FROM {table} AS mart")) if groups else table


def _plain_figures(served: Mart, dialect: Dialect) -> dict[str, Figure]:
    """Those that are measures of the mart's own semantic model."""
    figures = (Figure(served, part) for of in served.measures.values() for part in of.aggregates())
    return {f.name: f for f in figures if f.is_plain and is_offered(f, dialect)}


def _semantic_model(
    name: str, dimensions: list[Dimension], measures: list[Measure], entity: Entry | None = None
) -> Entry:
    """Of the dbt model of that name. Its first dimension is the time of its measures."""
    return {
        "name": name,
        "model": f"ref({name!r})",
        "primary_entity": name,
        "defaults": {"agg_time_dimension": dimensions[0]["name"]} if measures else None,
        "entities": entity and [entity],
        "dimensions": dimensions,
        "measures": measures or None,
    }


def _simple(name: str, measure: Entry) -> Entry:
    return {"name": name, "label": name, "type": "simple", "type_params": {"measure": measure}}


def _about(description: str | None, owner: str | None) -> Entry:
    return {
        "description": description and without_jinja(description),
        "config": owner and {"meta": {"owner": without_jinja(owner)}},
    }
