"""What a metric needs as it is written: its template, other metrics, and canonical fields."""

from collections.abc import Callable

from msgspec import structs

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.entities.entities import Entity
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.steps.steps import find_entity, step
from winze_engine.syntax.specs.metrics import (
    MetricSpec,
    TemplateSpec,
)


@resolver("template")
def template(index: Index, name: str, spec: TemplateSpec, found: Findings) -> TemplateSpec:
    """A template is checked through the metrics that use it."""
    return spec


def with_template(index: Index, spec: MetricSpec) -> MetricSpec:
    base = template(index, spec.template) if spec.template else None
    if base is None:
        return spec
    left_out = [key for key in TemplateSpec.__struct_fields__ if getattr(spec, key) is None]
    return structs.replace(spec, **{key: getattr(base, key) for key in left_out})


@query
def written_metric(index: Index, name: str) -> MetricSpec | None:
    """Metrics look at each other through this, because they may do so in a circle."""
    spec = index.spec("metric", name)
    return spec and with_template(index, spec)


@query
def suppliers(index: Index, canonical: str) -> dict[str, str]:
    """For each entity whose rows hold the canonical field, the field that does."""
    supplied: dict[str, str] = {}
    for kind, name in index.linked("canonical", canonical):
        if kind == "step":
            wired = step(index, name)
            fields = [(o, f) for o in (wired.outputs.values() if wired else ()) for f in o.fields]
        else:
            declared = find_entity(index, name)
            fields = [(declared, field) for field in _mapped(index, declared)] if declared else []
        for owner, field in fields:
            if owner.fields[field].canonical == canonical:
                supplied.setdefault(owner.name, field)
    return dict(sorted(supplied.items()))


def _mapped(index: Index, target: Entity) -> list[str]:
    """As they are written, since a mistake in a mapping has a diagnostic of its own."""
    specs = (spec for key in index.linked("mappings", target.name) for spec in index.specs(*key))
    written = {field for spec in specs for field in (*spec.key, *spec.fields)}
    # One that the entity lacks may be any of them, misspelt.
    return sorted(written if written <= target.fields.keys() else target.fields)


def _components(spec: MetricSpec) -> list[str]:
    if spec.derived:
        return [given.metric for given in spec.derived.inputs.values()]
    return [spec.ratio.numerator, spec.ratio.denominator] if spec.ratio else []


def _needs(spec: MetricSpec) -> list[str]:
    return [*(spec.requires_metrics or ()), *_components(spec)]


def _reached(
    index: Index, start: MetricSpec, step: Callable[[MetricSpec], list[str]]
) -> dict[str, MetricSpec]:
    reached: dict[str, MetricSpec] = {}
    waiting = step(start)
    while waiting:
        name = waiting.pop()
        if name not in reached and (spec := written_metric(index, name)):
            reached[name] = spec
            waiting += step(spec)
    return reached


def made_of(index: Index, name: str) -> list[str]:
    """The metric, and every one that it is computed from, at any depth."""
    spec = written_metric(index, name)
    return sorted({name, *(_reached(index, spec, _components) if spec else ())})


def missing_fields(index: Index, spec: MetricSpec) -> tuple[str, ...]:
    specs = [spec, *_reached(index, spec, _needs).values()]
    required = {name for needs in specs for name in needs.requires or ()}
    return tuple(name for name in sorted(required) if not suppliers(index, name))
