"""Every kind of declaration. Other tables by kind are made with `per_kind`, so none has a gap."""

from typing import Any, TypeVar

from msgspec import Struct

from winze_engine.model.agreements import coverage, reconciliation
from winze_engine.model.declared import declared_mapping, declared_table
from winze_engine.model.entities.catalog import canonical_field
from winze_engine.model.entities.entities import entity
from winze_engine.model.externals import settings
from winze_engine.model.metrics.calendars import date_dimension
from winze_engine.model.metrics.exposures import exports, exposure
from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.metrics import metric
from winze_engine.model.metrics.needs import template
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.relationships import relationship
from winze_engine.model.resolving import Resolver
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.sources.rates import rate_table
from winze_engine.model.sources.sources import source
from winze_engine.model.steps.manifests import manifest
from winze_engine.model.steps.steps import step, step_file
from winze_engine.model.testing.tests import model_test

V = TypeVar("V")


class Kind(Struct, frozen=True):
    resolver: Resolver[Any]
    # What `list` and `export` call them. None for a kind that is not listed by itself.
    plural: str | None = None


KINDS = {
    kind.resolver.kind: kind
    for kind in (
        Kind(entity, "entities"),
        Kind(source, "sources"),
        Kind(mapping, "mappings"),
        Kind(declared_table, "tables"),
        Kind(relationship, "relationships"),
        Kind(coverage, "coverage"),
        Kind(reconciliation, "reconcile"),
        Kind(canonical_field, "canonical_fields"),
        Kind(step, "steps"),
        Kind(metric, "metrics"),
        Kind(mart, "marts"),
        Kind(rollup, "rollups"),
        Kind(exposure, "exposures"),
        Kind(date_dimension, "date_dimensions"),
        Kind(model_test, "tests"),
        Kind(declared_mapping),
        Kind(manifest),
        Kind(rate_table),
        Kind(step_file),
        Kind(template),
        Kind(exports),
        Kind(settings),
    )
}


def per_kind(handled: dict[str, V], without: str) -> dict[str, V]:
    """`handled`, once it is seen to cover every kind but those that `without` lists."""
    named = sorted([*handled, *without.split()])
    if named != sorted(KINDS):
        amiss = sorted(kind for kind in {*named, *KINDS} if named.count(kind) != (kind in KINDS))
        raise TypeError(f"a table by kind must name each kind once, and no other: {amiss}")
    return handled
