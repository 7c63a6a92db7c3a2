"""A rollup: a mart grouped by a few of its columns, with figures that can be added up again."""

from collections import OrderedDict

from msgspec import Struct

from winze_engine.diagnostics import Invalid, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import Partition, grants_of, partitions_of
from winze_engine.model.metrics.amounts import open_currency_columns
from winze_engine.model.metrics.marts import Mart, mart
from winze_engine.model.metrics.measures import RatioMeasure, SimpleMeasure, part_names
from winze_engine.model.metrics.metrics import metric
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.values.types import INT, MAX_PRECISION, Type, decimal
from winze_engine.syntax.specs.metrics import RollupSpec
from winze_selectors import Relation


class Rollup(Struct, frozen=True):
    name: str
    of: str
    keep: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()
    # By the column that holds it. A ratio has one for each of its parts.
    figures: dict[str, SimpleMeasure] = {}
    columns: dict[str, Type | None] = {}
    description: str | None = None
    grants: tuple[str, ...] | None = None
    partition_by: tuple[Partition, ...] = ()

    @property
    def table(self) -> Relation:
        return Relation.mart(self.name)

    def measure_in(self, column: str) -> str:
        """The one of its `measures` that a figure's column is, or is a part of."""
        return column if column in self.measures else column.rpartition("__")[0]


@resolver("rollup")
def rollup(index: Index, name: str, spec: RollupSpec, found: Findings) -> Rollup:
    here = found.here
    found.attempt(here, names.check_plain_name, name)
    whole = mart.required(index, spec.of, here.at("of"), found)
    for key in ("keep", "measures"):
        if not getattr(spec, key):
            found.add("bad-value", f"`{key}` is empty", "list at least one", here.at(key))
    if whole is None or mart.problems(index, spec.of):
        return Rollup(name, spec.of)
    columns: dict[str, Type | None] = OrderedDict()
    for i, column in enumerate(spec.keep):
        columns[column] = found.attempt(here.at("keep", i), _kept_type, whole, column)
    keep = tuple(columns)
    figures: dict[str, SimpleMeasure] = {}
    for i, measured in enumerate(spec.measures):
        place = here.at("measures", i)
        if (wanted := metric.required(index, measured, place, found)) and wanted.is_sound:
            figures |= found.attempt(place, _figures, whole, measured, keep) or {}
    columns |= {column: _type_of(figure) for column, figure in figures.items()}
    return Rollup(
        name,
        spec.of,
        keep,
        tuple(dict.fromkeys(spec.measures)),
        figures,
        columns,
        spec.description,
        whole.grants if spec.grants is None else grants_of(spec.grants, found),
        partitions_of(spec.partition_by, columns, found),
    )


def _kept_type(whole: Mart, name: str) -> Type | None:
    if name not in whole.columns:
        message = f"the mart `{whole.name}` has no column `{name}`"
        raise Invalid("unknown-field", message, suggest(name, whole.columns))
    type = whole.columns[name].type
    if type and type.kind == "variant":
        raise Invalid("type-mismatch", "variants cannot be grouped", "keep a part of it")
    return type


def _figures(whole: Mart, name: str, keep: tuple[str, ...]) -> dict[str, SimpleMeasure]:
    if name in whole.derived:
        message = f"`{name}` is derived, so its figures cannot be added up again"
        help = f"list {listed(whole.derived[name].components())}, from which a query computes it"
        raise Invalid("wrong-additivity", message, help)
    if name not in whole.measures:
        message = f"the mart `{whole.name}` does not measure `{name}`"
        raise Invalid("unknown-name", message, "add it to that mart's `measures`")
    measure = whole.measures[name]
    columns = part_names(name) if isinstance(measure, RatioMeasure) else (name,)
    for part in measure.aggregates():
        _check_adds_up(part, keep)
    if twin := next((kept for kept in keep if kept.casefold() == name.casefold()), None):
        message = f"two columns would be named `{twin}`, and one would hide the other"
        raise Invalid("name-clash", message, "rename the metric, or do not keep the column")
    return dict(zip(columns, measure.aggregates(), strict=True))


def _check_adds_up(part: SimpleMeasure, keep: tuple[str, ...]) -> None:
    name = part.metric.name
    if not part.adds_up_again:
        message = f"`{name}` cannot be added up again from the figures of its groups"
        help = "leave it out, and a query reads it from the mart"
        if (part.metric.agg, part.metric.additivity) == ("sum", "non_additive"):
            help += "; if each row is a new amount, declare it `additivity: flow`"
        raise Invalid("wrong-additivity", message, help)
    if lost := [column for column in open_currency_columns(part) if column not in keep]:
        message = f"`{name}` would add up amounts in several currencies"
        raise Invalid("mixed-units", message, f"keep {listed(lost)}, or convert the amounts")


def _type_of(figure: SimpleMeasure) -> Type:
    metric = figure.metric
    given = metric.expression.type if metric.expression else None
    if metric.counts or given is None:
        return INT
    return decimal(MAX_PRECISION, given.scale) if metric.agg == "sum" else given
