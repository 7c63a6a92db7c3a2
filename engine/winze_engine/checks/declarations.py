"""All the problems of one declaration: its resolver's, then those of each check."""

from collections.abc import Callable
from typing import Any

from winze_engine.checks import building, cleaning, merging
from winze_engine.diagnostics import Place, Problem
from winze_engine.index import Index, Key
from winze_engine.model.catalog import canonical_field
from winze_engine.model.entities import Entity, entity
from winze_engine.model.mappings import mapping
from winze_engine.model.pipelines import pipeline
from winze_engine.model.relationships import (
    Coverage,
    Reconciliation,
    coverage,
    reconciliation,
    relationship,
)
from winze_engine.model.resolving import Findings, Resolver

RESOLVERS: dict[str, Resolver[Any]] = {
    resolver.kind: resolver
    for resolver in (canonical_field, coverage, entity, mapping, reconciliation, relationship)
}


def _check_entity(index: Index, checked: Entity, found: Findings) -> None:
    building.table_name_is_free(index, checked.name, found)
    building.entity_is_fed(index, checked.name, found)
    if checked.fields:
        cleaning.entity_rules_can_be_applied(index, checked, found)
    if built := pipeline(index, checked.name):
        merging.sources_differ_by_more_than_case(built, found)
        merging.direct_paths_are_all_or_none(built, found)
        merging.rules_are_one_set(built, found)
        cleaning.redaction_spares_what_is_read(index, built, found)
        if built.parents:
            rules = found.here.at("quality")
            building.reads_built_entities(index, built.parents, rules, found)
            building.entity_does_not_need_itself(index, checked.name, rules, found)


def _check_coverage(index: Index, checked: Coverage, found: Findings) -> None:
    building.reads_built_entities(index, checked.parties, found.here.at("relationship"), found)


def _check_reconciliation(index: Index, checked: Reconciliation, found: Findings) -> None:
    for key, side in zip(("left", "right"), checked.sides, strict=False):
        building.reads_built_entities(index, [side.entity], found.here.at(key), found)


_CHECKS: dict[str, Callable[[Index, Any, Findings], None]] = {
    "entity": _check_entity,
    "coverage": _check_coverage,
    "reconcile": _check_reconciliation,
}


def problems_of(index: Index, key: Key) -> list[Problem] | None:
    kind, name = key
    if kind not in RESOLVERS:
        return None
    found = Findings(Place(kind, name))
    if kind in _CHECKS and (resolved := RESOLVERS[kind](index, name)):
        _CHECKS[kind](index, resolved, found)
    return [*RESOLVERS[kind].problems(index, name), *found.problems] or None
