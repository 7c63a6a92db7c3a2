"""A mart: one wide table at one grain, and the metrics that may be read from it."""

from collections import OrderedDict
from decimal import Decimal

from msgspec import Struct

from winze_engine.diagnostics import Invalid, listed
from winze_engine.index import Index
from winze_engine.model import names
from winze_engine.model.entities import Partition, grants_of, partitions_of
from winze_engine.model.flattening import Flattening, Join, MartColumn
from winze_engine.model.literals import parse_literal, plain_number
from winze_engine.model.metrics import Metric, metric
from winze_engine.model.names import TableName
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.steps import required_entity
from winze_engine.model.types import BOOL, DATE, INT, Type
from winze_engine.syntax.metric_specs import DateDimensionSpec, FilterSpec, MartAssertSpec, MartSpec

QUALITY_MART = TableName("gold", "mart_data_quality")


class Condition(Struct, frozen=True):
    column: str
    # A filter's operator, or `is_not_null`.
    op: str
    values: tuple[str, ...]


class Measure(Struct, frozen=True):
    """A metric, in the columns of one mart."""

    metric: Metric
    conditions: tuple[Condition, ...]
    # The time column of a semi-additive metric.
    over: str | None = None
    # A ratio's numerator and denominator, which also meet the ratio's own conditions.
    parts: tuple["Measure", ...] = ()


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

    @property
    def table(self) -> TableName:
        return TableName("gold", f"mart_{self.name}")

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
    flat = Flattening(index, base, found)
    flat.apply(spec.flatten, here.at("flatten"))
    if spec.measures and flat.is_complete and not flat.roles:
        message = "these measures have no date role, so each would show all of time as one period"
        help = "add `{date: <column>, role: <name>}` to `flatten`"
        found.add("no-date-role", message, help, here.at("measures"))
    measures: dict[str, Measure] = {}
    for i, measured in enumerate(spec.measures):
        place = here.at("measures", i)
        wanted = metric.required(index, measured, place, found)
        if wanted and (bound := found.attempt(place, _measure, index, wanted, spec.base, flat)):
            measures[measured] = bound
    for ratio in _ratios_of(index, set(measures)):
        if bound := found.attempt(here.at("measures"), _measure, index, ratio, spec.base, flat):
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
        _assertions(spec, flat, found) if flat.is_complete else (),
        spec.description,
        spec.owner,
        grants_of(spec.grants, found),
        partitions_of(spec.partition_by, types, found) if flat.is_complete else (),
    )


def _ratios_of(index: Index, measured: set[str]) -> list[Metric]:
    """A mart that measures both parts of a ratio serves the ratio too."""
    candidates = {key for name in measured for key in index.linked("numerator", name)}
    for kind, name in list(candidates):
        candidates.update(index.linked("template", name) if kind == "template" else ())
    ratios = (metric(index, name) for kind, name in sorted(candidates) if kind == "metric")
    return [
        found
        for found in ratios
        if found and found.ratio and found.name not in measured and not found.missing
        if {found.ratio.numerator, found.ratio.denominator} <= measured
    ]


def _measure(
    index: Index, wanted: Metric, base: str, flat: Flattening, outer: tuple[Condition, ...] = ()
) -> Measure | None:
    if not wanted.is_sound:
        return None
    if wanted.missing:
        message = f"`{wanted.name}` is unreachable: nothing supplies {listed(wanted.missing)}"
        help = "map a field that has that `canonical`, or link a step's output to it"
        raise Invalid("unreachable-metric", message, help)
    if wanted.grain != base and not wanted.ratio:
        message = (
            f"`{wanted.name}` has a value for each `{wanted.grain}`, which a mart of `{base}` "
            "would count once for each of its own rows"
        )
        raise Invalid("mixed-grain", message, f"measure it in a mart based on `{wanted.grain}`")
    if not flat.is_complete:
        return None
    conditions = (*outer, *(_condition(spec, flat) for spec in wanted.filters))
    if wanted.ratio:
        parts = [metric(index, name) for name in (wanted.ratio.numerator, wanted.ratio.denominator)]
        below = parts[1]
        if below and not wanted.ratio.includes_zero_denominator and not below.counts:
            # A NULL adds as little to the denominator as a zero does.
            read = [f for f in below.fields.values() if f not in (c.column for c in conditions)]
            conditions += tuple(Condition(field, "is_not_null", ()) for field in read)
        bound = (_measure(index, part, base, flat, conditions) for part in parts if part)
        return Measure(wanted, conditions, parts=tuple(filter(None, bound)))
    balance = wanted.semi_additive
    return Measure(wanted, conditions, _time(balance.over, flat) if balance else None)


def _time(name: str, flat: Flattening) -> str:
    column = flat.column(name if name in flat.columns else flat.roles.get(name, name))
    if not _is_time(column):
        message = f"a balance is taken over time, and `{name}` is {column.type}"
        raise Invalid("type-mismatch", message, "name a date or a timestamp in `over`")
    exact = flat.columns[flat.roles[column.name.rpartition("_")[0]]] if column.unit else column
    in_key = [part for part in flat.key if part in flat.columns and _is_time(flat.columns[part])]
    is_coarser = column.unit and (column.unit, exact.type) != ("day", DATE)
    if is_coarser or (in_key and exact.name not in in_key):
        message = f"all the snapshots that share a `{name}` would be added up"
        raise Invalid("wrong-additivity", message, f"write `over: {[*in_key, exact.name][0]}`")
    return exact.name


def _is_time(column: MartColumn) -> bool:
    return column.type is None or column.type.kind in ("date", "timestamp")


def _condition(spec: FilterSpec, flat: Flattening) -> Condition:
    type = flat.column(spec.dimension).type
    if spec.op == "is_null":
        is_null = all(parse_literal(str(value), BOOL) == "true" for value in spec.values)
        return Condition(spec.dimension, "is_null" if is_null else "is_not_null", ())
    if type and type.kind == "variant":
        raise Invalid("type-mismatch", "variants cannot be compared", "filter on a part of it")
    values = {parse_literal(str(value), type) for value in spec.values} if type else set()
    return Condition(spec.dimension, spec.op, tuple(sorted(values)))


def _assertions(spec: MartSpec, flat: Flattening, found: Findings) -> tuple[MartAssertSpec, ...]:
    checked: dict[str, MartAssertSpec] = {}
    for i, written in enumerate(spec.assertions):
        place = found.here.at("assert", i)
        if written.name in checked:
            message = f"two assertions are named `{written.name}`"
            found.add("duplicate-name", message, "rename one", place.at("name"))
        elif assertion := found.attempt(place, _assertion, written, flat):
            checked[written.name] = assertion
    return tuple(assertion for _, assertion in sorted(checked.items()))


def _assertion(spec: MartAssertSpec, flat: Flattening) -> MartAssertSpec | None:
    names.check_plain_name(spec.name)
    if any((type := flat.column(name).type) and type.kind == "variant" for name in spec.by):
        raise Invalid("type-mismatch", "variants cannot be grouped", "group by a part of it")
    measured = flat.column(spec.measure).type
    result = INT if spec.agg == "count" else measured
    if result is None:
        return None
    if not (
        result.is_number or (spec.agg in ("min", "max") and result.kind in ("date", "timestamp"))
    ):
        message = f"`{spec.agg}` cannot be bounded on {result}"
        raise Invalid("type-mismatch", message, "name a number, or use `count`")
    if spec.min is None and spec.max is None:
        raise Invalid("bad-rule", "this assertion has no bound", "add `min`, `max` or both")
    low, high = (text and _bound(text, result) for text in (spec.min, spec.max))
    if low and high and (Decimal(low) > Decimal(high) if result.is_number else low > high):
        raise Invalid("bad-rule", f"no value lies between {low} and {high}", "swap the two bounds")
    by = tuple(sorted(set(spec.by)))
    return MartAssertSpec(spec.name, spec.measure, spec.agg, spec.on_fail, by, low, high)


def _bound(text: str, type: Type) -> str:
    """A sum or an average may need digits that the column's own type lacks."""
    return (type.is_number and plain_number(text)) or parse_literal(text, type)


def marts_serving(index: Index, name: str) -> list[Mart]:
    served = metric(index, name)
    listed_as = [name, *([served.ratio.numerator] if served and served.ratio else [])]
    marts = {m.name: m for measure in listed_as for m in mart.linked(index, "measure", measure)}
    return [found for _, found in sorted(marts.items()) if name in found.measures]


@resolver("date_dimension")
def date_dimension(
    index: Index, name: str, spec: DateDimensionSpec, found: Findings
) -> DateDimensionSpec:
    found.attempt(found.here.at("name"), names.check_plain_name, name)
    if spec.start_year > spec.end_year:
        message = "the calendar ends before it starts"
        found.add("bad-value", message, "swap the two years", found.here.at("end_year"))
    return spec
