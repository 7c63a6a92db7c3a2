"""A mart: one wide table at one grain, and the metrics that may be read from it."""

from collections import OrderedDict

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place, listed
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity, Partition, grants_of, partitions_of
from winze_engine.model.entities.storage import DEFAULT_STORAGE, Storage, storage_of
from winze_engine.model.metrics.assertions import assertions_of
from winze_engine.model.metrics.flattening import Flattening, Join, MartColumn
from winze_engine.model.metrics.measures import Measure, measure_of
from winze_engine.model.metrics.metrics import Derived, Metric, Ratio, Simple, metric
from winze_engine.model.metrics.needs import made_of
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.steps.steps import find_entity, required_entity
from winze_engine.model.values.types import Type
from winze_engine.syntax.specs.metrics import (
    MartAssertSpec,
    MartSpec,
)
from winze_selectors import Relation


class Mart(Struct, frozen=True):
    name: str
    base: str
    columns: dict[str, MartColumn] = {}
    joins: tuple[Join, ...] = ()
    roles: dict[str, str] = {}
    measures: dict[str, Measure] = {}
    assertions: tuple[MartAssertSpec, ...] = ()
    description: str | None = None
    owner: str | None = None
    grants: tuple[str, ...] | None = None
    partition_by: tuple[Partition, ...] = ()
    storage: Storage = DEFAULT_STORAGE
    is_view: bool = False
    # Its base keeps versions, of which it has the current ones.
    reads_current: bool = False
    # The one that `metric_time` stands for.
    first_role: str | None = None
    # The derived metrics all of whose inputs it serves, each after those inputs.
    derived: dict[str, Derived] = {}
    # It is not in the model, and has the name of the one metric that it is made for.
    is_stand_in: bool = False

    def serves(self, name: str) -> bool:
        return name in self.measures or name in self.derived

    @property
    def table(self) -> Relation:
        return Relation.mart(self.name)

    @property
    def entities_read(self) -> list[str]:
        return sorted({self.base, *(join.entity for join in self.joins)})

    def type_of(self, column: str) -> Type:
        """Only for a model without errors."""
        type = self.columns[column].type
        assert type
        return type


@resolver("mart")
def mart(index: Index, name: str, spec: MartSpec, found: Findings) -> Mart:
    here = found.here
    found.attempt(here, names.check_plain_name, name)
    base = required_entity(index, spec.base, here.at("base"), found)
    if base is None or not base.fields:
        return Mart(name, spec.base)
    if spec.grain != spec.base:
        message = f"the mart has a row for each `{spec.base}`, not for each `{spec.grain}`"
        found.add("mixed-grain", message, f"write `grain: {spec.base}`", here.at("grain"))
    _check_reading(base, spec, found)
    flat = Flattening(index, base, found)
    flat.apply(spec.flatten, here.at("flatten"))
    if spec.measures and flat.is_complete and not flat.roles:
        message = "these measures have no date role, so each would show all of time as one period"
        help = "add `{date: <column>, role: <name>}` to `flatten`"
        found.add("no-date-role", message, help, here.at("measures"))
    measures = _listed_measures(index, spec, flat, found)
    for ratio in _ratios_of(index, set(measures)):
        if bound := found.attempt(
            here.at("measures"), measure_of, index, ratio, spec.base, flat, found
        ):
            measures[ratio.name] = bound
    types = {column.name: column.type for column in flat.columns.values()}
    return Mart(
        name,
        spec.base,
        # Unlike a dict, it differs from the same columns in another order.
        OrderedDict(flat.columns),
        tuple(flat.joins),
        dict(sorted(flat.roles.items())),
        dict(sorted(measures.items())),
        assertions_of(spec, flat, found) if flat.is_complete else (),
        spec.description,
        spec.owner,
        grants_of(spec.grants, found),
        partitions_of(spec.partition_by, types, found) if flat.is_complete else (),
        storage_of(spec, found),
        spec.materialization == "view",
        spec.reading == "current",
        next(iter(flat.roles), None),
        _derived_from(index, measures),
    )


def _listed_measures(
    index: Index, spec: MartSpec, flat: Flattening, found: Findings
) -> dict[str, Measure]:
    """To list a derived metric is to list all that it is made of."""
    measures: dict[str, Measure] = {}
    for i, name in enumerate(spec.measures):
        place = found.here.at("measures", i)
        is_derived = isinstance(metric.required(index, name, place, found), Derived)
        for part in made_of(index, name) if is_derived else [name]:
            wanted = metric(index, part)
            if isinstance(wanted, Simple | Ratio) and (
                bound := found.attempt(place, measure_of, index, wanted, spec.base, flat, found)
            ):
                measures[part] = bound
    return measures


def _check_reading(base: Entity, spec: MartSpec, found: Findings) -> None:
    if base.keeps_versions and not spec.reading:
        message = f"`{base.name}` keeps versions, so each would be counted as a row of its own"
        found.add("fan-out", message, "add `reading: current`", found.here.at("base"))
    elif spec.reading and not base.keeps_versions:
        message = f"`{base.name}` has no versions for `reading` to choose from"
        help = "remove it, or give the entity `scd: type2`"
        found.add("misplaced-key", message, help, found.here.at("reading"))


def _made_with(index: Index, component: str) -> list[Metric]:
    candidates = set(index.linked("component", component))
    for kind, name in list(candidates):
        candidates.update(index.linked("template", name) if kind == "template" else ())
    found = (metric(index, name) for kind, name in sorted(candidates) if kind == "metric")
    return [made for made in found if made and not made.missing]


def _ratios_of(index: Index, measured: set[str]) -> list[Ratio]:
    """A mart that measures both parts of a ratio serves the ratio too."""
    return [
        found
        for name in sorted(measured)
        for found in _made_with(index, name)
        if isinstance(found, Ratio) and found.name not in measured and found.numerator == name
        if found.denominator in measured
    ]


def _derived_from(index: Index, measures: dict[str, Measure]) -> dict[str, Derived]:
    derived: dict[str, Derived] = {}
    served, waiting = set(measures), sorted(measures)
    while waiting:
        for found in _made_with(index, waiting.pop()):
            is_ready = found.name not in served and served.issuperset(found.components())
            if is_ready and isinstance(found, Derived) and found.is_sound:
                derived[found.name] = found
                served.add(found.name)
                waiting.append(found.name)
    return derived


def marts_serving(index: Index, name: str) -> list[Mart]:
    return [found for found in marts_read_by(index, name) if found.serves(name)]


def marts_read_by(index: Index, name: str) -> list[Mart]:
    """Those that serve the metric, or one that it is made of."""
    parts = made_of(index, name)
    # A mart may list a part only by listing a derived metric that needs it.
    listed_as, waiting = set(parts), list(parts)
    while waiting:
        users = (made for made in _made_with(index, waiting.pop()) if isinstance(made, Derived))
        new = {made.name for made in users} - listed_as
        waiting += new
        listed_as |= new
    marts = {m.name: m for listed in listed_as for m in mart.linked(index, "measure", listed)}
    return [found for _, found in sorted(marts.items()) if any(map(found.serves, parts))]


def stand_in_mart(index: Index, wanted: Simple | Ratio) -> Mart:
    """One with only the metric's own entity. Raises Invalid if the metric needs more than that."""
    if wanted.missing:
        raise Invalid("unreachable-metric", f"nothing supplies {listed(wanted.missing)}", "map it")
    base, found = find_entity(index, wanted.grain or ""), Findings(Place("metric", wanted.name))
    assert base
    flat = Flattening(index, base, found)
    measure = measure_of(index, wanted, base.name, flat, found)
    if measure is None:
        raise Invalid("bad-value", found.problems[0].message, found.problems[0].help)
    measures = {wanted.name: measure}
    return Mart(
        wanted.name,
        base.name,
        flat.columns,
        measures=measures,
        reads_current=base.keeps_versions,
        is_stand_in=True,
    )
