"""Who reads the model from outside: dashboards and the like, and the names that it exports."""

from msgspec import Struct

from winze_engine.diagnostics import Place
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.metrics import metric
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.steps.steps import required_entity
from winze_engine.syntax.specs.metrics import DependsOnSpec, ExportsSpec, ExposureSpec


class Exposure(Struct, frozen=True):
    name: str
    kind: str
    owner: str
    url: str | None
    metrics: tuple[str, ...]
    marts: tuple[str, ...]


@resolver("exposure")
def exposure(index: Index, name: str, spec: ExposureSpec, found: Findings) -> Exposure:
    found.attempt(found.here, names.check_plain_name, name)
    needs, place = spec.depends_on, found.here.at("depends_on")
    _check_names(index, needs, place, found)
    if not (needs.metrics or needs.marts):
        found.add("bad-value", "this depends on nothing", "list its `metrics` or `marts`", place)
    metrics, marts = (tuple(sorted(set(listed))) for listed in (needs.metrics, needs.marts))
    return Exposure(name, spec.kind, spec.owner, spec.url, metrics, marts)


@resolver("exports")
def exports(index: Index, name: str, spec: ExportsSpec, found: Findings) -> None:
    _check_names(index, spec, found.here, found)
    for i, exported in enumerate(spec.entities):
        required_entity(index, exported, found.here.at("entities", i), found)


def _check_names(index: Index, spec: DependsOnSpec, place: Place, found: Findings) -> None:
    for i, name in enumerate(spec.metrics):
        metric.required(index, name, place.at("metrics", i), found)
    for i, name in enumerate(spec.marts):
        mart.required(index, name, place.at("marts", i), found)
