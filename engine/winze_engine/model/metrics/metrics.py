"""A metric: one number, with the grain at which it is true and the ways it may be added up."""

from typing import Any

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid, Place, listed
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.currencies import Currency
from winze_engine.model.entities.catalog import canonical_field
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.expressions.expressions import Expression, parse_expression
from winze_engine.model.expressions.units import unit_of
from winze_engine.model.metrics.additivity import agg_of, check_shape, implied_additivity, share_of
from winze_engine.model.metrics.currency import currency_in
from winze_engine.model.metrics.formulas import Input, read_formula, read_inputs
from winze_engine.model.metrics.needs import (
    made_of,
    missing_fields,
    suppliers,
    template,
    with_template,
    written_metric,
)
from winze_engine.model.metrics.periods import Accumulation, accumulation_of
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.steps.steps import find_entity, required_entity
from winze_engine.syntax.specs.metrics import (
    Additivity,
    DerivedSpec,
    FilterSpec,
    MetricSpec,
    SemiAdditiveSpec,
)

_MOST_DECIMALS = 30


class _Metric(Struct, frozen=True, kw_only=True):
    name: str
    description: str | None = None
    owner: str | None = None
    grain: str | None = None
    additivity: Additivity = "additive"
    filters: tuple[FilterSpec, ...] = ()
    requires: tuple[str, ...] = ()
    requires_metrics: tuple[str, ...] = ()
    # The canonical fields that it needs and nothing supplies. With any, it is unreachable.
    missing: tuple[str, ...] = ()
    is_sound: bool = False


class Simple(_Metric, frozen=True, kw_only=True):
    """An aggregate over one entity's rows."""

    agg: str | None = None
    # None when it counts rows.
    expression: Expression | None = None
    # The field behind each name in the expression.
    fields: dict[str, str] = {}
    # Of a median or a percentile: the share of the values that lie below it.
    share: str | None = None
    semi_additive: SemiAdditiveSpec | None = None
    cumulative: Accumulation | None = None
    # None unless its figure is an amount whose currency is declared.
    currency: Currency | None = None

    @property
    def counts(self) -> bool:
        return self.agg in ("count", "count_distinct")

    def columns(self) -> list[str]:
        """All that it reads itself, for its value, its filters or its time."""
        read = [*self.fields.values(), *(condition.dimension for condition in self.filters)]
        return [*read, self.semi_additive.over] if self.semi_additive else read

    def components(self) -> list[str]:
        return []


class Ratio(_Metric, frozen=True, kw_only=True):
    """One simple metric divided by another, after each is aggregated."""

    numerator: str
    denominator: str
    includes_zero_denominator: bool

    def columns(self) -> list[str]:
        return [condition.dimension for condition in self.filters]

    def components(self) -> list[str]:
        return [self.numerator, self.denominator]


class Derived(_Metric, frozen=True, kw_only=True):
    """A formula over other metrics, each of which may be read at an earlier time."""

    expression: Expression | None = None
    # By their names in the formula.
    inputs: dict[str, Input] = {}

    def columns(self) -> list[str]:
        return []

    def components(self) -> list[str]:
        return sorted({given.metric for given in self.inputs.values()})


Metric = Simple | Ratio | Derived


@resolver("metric")
def metric(index: Index, name: str, own: MetricSpec, found: Findings) -> Metric:
    here = found.here
    found.attempt(here, names.check_plain_name, name)
    if own.template and not template.required(index, own.template, here.at("template"), found):
        return Simple(name=name)
    spec = with_template(index, own)

    def at(key: str, *steps: Any) -> Place:
        inherited = getattr(own, key) is None and getattr(spec, key) is not None
        return here.at("template") if inherited else here.at(key, *steps)

    for i, required in enumerate(spec.requires or ()):
        canonical_field.required(index, required, at("requires", i), found)
    for i, required in enumerate(spec.requires_metrics or ()):
        if not written_metric(index, required):
            found.missing("metric", required, at("requires_metrics", i))
    for i, condition in enumerate(spec.filter or ()):
        found.attempt(at("filter", i), _check_filter, condition)
    resolved = _unchecked(index, name, spec)
    found.attempt(at("additivity"), check_shape, resolved.additivity, spec)
    if spec.derived and isinstance(resolved, Derived):
        return _as_derived(index, resolved, spec.derived, at("derived"), found)
    if isinstance(resolved, Simple):
        share = found.attempt(at("percentile" if spec.percentile else "agg"), share_of, spec)
        running = spec.cumulative and found.attempt(
            at("cumulative"), accumulation_of, spec.cumulative
        )
        resolved = structs.replace(resolved, share=share, cumulative=running)
    if found.problems or resolved.missing:
        return structs.replace(resolved, is_sound=not found.problems)
    if isinstance(resolved, Ratio):
        return _as_ratio(index, resolved, at("ratio"), found)
    assert isinstance(resolved, Simple)
    grain = found.attempt(at("grain"), _grain, index, resolved, at("grain"), found)
    if grain is None or not grain.fields:
        return resolved
    resolved = structs.replace(resolved, grain=grain.name)
    measured = found.attempt(at("expr"), _measured, index, resolved, spec.expr, grain)
    return structs.replace(measured, is_sound=True) if measured else resolved


def _unchecked(index: Index, name: str, spec: MetricSpec) -> Metric:
    shared = _Metric(
        name=name,
        description=spec.description,
        owner=spec.owner,
        grain=spec.grain,
        additivity=spec.additivity or implied_additivity(spec),
        filters=tuple(sorted(set(spec.filter or ()), key=repr)),
        requires=tuple(sorted(set(spec.requires or ()))),
        requires_metrics=tuple(sorted(set(spec.requires_metrics or ()))),
        missing=missing_fields(index, spec),
    )
    if spec.derived:
        return Derived(**structs.asdict(shared) | {"grain": None})
    if spec.ratio:
        return Ratio(**structs.asdict(shared), **structs.asdict(spec.ratio))
    return Simple(**structs.asdict(shared), agg=agg_of(spec), semi_additive=spec.semi_additive)


def _check_filter(condition: FilterSpec) -> None:
    count = len(condition.values)
    if condition.op == "is_null":
        fits, wanted = count <= 1, "no value, or `true` or `false`"
    elif condition.op in ("in", "not_in"):
        fits, wanted = count > 0, "at least one value"
    else:
        fits, wanted = count == 1, "one value"
    if not fits:
        raise Invalid("bad-value", f"`{condition.op}` takes {wanted}", "change `values`")


def _as_ratio(index: Index, ratio: Ratio, at: Place, found: Findings) -> Ratio:
    parts = []
    for key, name in zip(("numerator", "denominator"), ratio.components(), strict=True):
        place = at.at(key) if at.steps == ("ratio",) else at
        written = written_metric(index, name)
        if written and (written.ratio or written.derived):
            message = f"`{name}` is itself {'a ratio' if written.ratio else 'derived'}"
            help = "use the metrics that it is made of, or divide the two under `derived`"
            found.add("wrong-additivity", message, help, place)
        else:
            parts.append(metric.required(index, name, place, found))
    grains = {part.grain for part in parts if part} | ({ratio.grain} - {None})
    is_sound = not found.problems and all(part and part.is_sound for part in parts)
    # With several grains it is still a number, but no one mart can measure it.
    grain = grains.pop() if len(grains) == 1 else None
    return structs.replace(ratio, grain=grain, additivity="ratio", is_sound=is_sound)


def _as_derived(
    index: Index, derived: Derived, spec: DerivedSpec, at: Place, found: Findings
) -> Derived:
    def place(*steps: str) -> Place:
        return at.at(*steps) if at.steps == ("derived",) else at

    for alias, given in spec.inputs.items():
        named_at = place("inputs", alias, "metric")
        if not index.specs("metric", given.metric):
            found.missing("metric", given.metric, named_at)
        elif derived.name in made_of(index, given.metric):
            message = f"`{derived.name}` would be computed from itself"
            found.add("cycle", message, "take it out of the inputs that lead back here", named_at)
    inputs = read_inputs(spec, place, found)
    expression = found.attempt(place("expr"), read_formula, spec.expr, tuple(spec.inputs))
    return structs.replace(
        derived, expression=expression, inputs=inputs, is_sound=not found.problems
    )


def _grain(index: Index, metric: Metric, place: Place, found: Findings) -> Entity | None:
    if metric.grain is not None:
        return required_entity(index, metric.grain, place, found)
    holders = [set(suppliers(index, name)) for name in metric.requires]
    common = set.intersection(*holders) if holders else set()
    if len(common) != 1:
        message = "nothing says which entity's rows this is computed from"
        raise Invalid("missing-key", message, "add `grain: <entity>`")
    return find_entity(index, common.pop())


def _measured(index: Index, metric: Simple, expr: str | None, grain: Entity) -> Simple:
    linked = {f.canonical: f for f in reversed(grain.fields.values()) if f.canonical}
    readable: dict[str, Field] = linked | grain.fields
    for name in metric.requires:
        holders = suppliers(index, name)
        if grain.name not in holders:
            message = (
                f"`{name}` is a value of {listed(holders)}, and would be repeated on each row of "
                f"`{grain.name}`"
            )
            raise Invalid("mixed-grain", message, "measure it at its own grain")
        readable[name] = grain.fields[holders[grain.name]]
    if expr is None and len(metric.requires) == 1:
        expr = f'"{metric.requires[0]}"'
    if expr is None:
        if metric.agg != "count":
            raise Invalid("missing-key", f"`{metric.agg}` of what?", "add `expr`")
        return metric
    if expr.strip() == "*" and metric.agg == "count":
        return metric
    expression = parse_expression(expr, {name: field.type for name, field in readable.items()})
    type = expression.type
    if type and not (type.is_number or metric.counts):
        message = f"a metric is a number, and the `{metric.agg}` of {type} is not"
        raise Invalid("type-mismatch", message, "give `expr` a number, or count it")
    if type and type.kind == "variant" and metric.agg == "count_distinct":
        raise Invalid("type-mismatch", "variants cannot be compared", "count a part of it")
    read = {name: readable[name] for name in expression.columns}
    units = {
        name: canonical.measured_in
        for name, field in read.items()
        if field.canonical and (canonical := canonical_field(index, field.canonical))
    }
    unit_of(expression.tree, units)
    fields = {name: field.name for name, field in read.items()}
    if metric.share and type and type.scale + len(metric.share.partition(".")[2]) > _MOST_DECIMALS:
        message = f"the {metric.agg} of {type} would have more than {_MOST_DECIMALS} decimals"
        raise Invalid("type-mismatch", message, "`ROUND` the values in `expr`")
    currency = None if metric.counts else currency_in(index, expression, grain.name, fields)
    return structs.replace(metric, expression=expression, fields=fields, currency=currency)
