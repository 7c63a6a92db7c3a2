"""All the problems of one declaration: its resolver's, then those of each check."""

from collections.abc import Callable
from typing import Any

from winze_engine.checks import building, cleaning, merging, metrics
from winze_engine.diagnostics import Place, Problem
from winze_engine.index import Index, Key
from winze_engine.model.catalog import canonical_field
from winze_engine.model.declared import declared_mapping, declared_table
from winze_engine.model.entities import Entity, entity
from winze_engine.model.exposures import exports, exposure
from winze_engine.model.externals import settings
from winze_engine.model.manifests import manifest
from winze_engine.model.mappings import mapping
from winze_engine.model.marts import Mart, date_dimension, mart
from winze_engine.model.metrics import Metric, metric, template
from winze_engine.model.pipelines import pipeline
from winze_engine.model.relationships import (
    Coverage,
    Reconciliation,
    coverage,
    reconciliation,
    relationship,
)
from winze_engine.model.resolving import Findings, Resolver
from winze_engine.model.steps import Step, step

RESOLVERS: dict[str, Resolver[Any]] = {
    resolver.kind: resolver
    for resolver in (
        *(entity, mapping, relationship, coverage, reconciliation, canonical_field),
        *(manifest, step, template, metric, mart, date_dimension, exposure, exports),
        *(declared_table, declared_mapping, settings),
    )
}


def _check_entity(index: Index, checked: Entity, found: Findings) -> None:
    building.name_is_free(index, "relation", checked.name, found.here, found)
    building.entity_is_fed(index, checked.name, found)
    if checked.fields:
        cleaning.quarantined_rows_have_a_table(index, checked, found)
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


def _check_step(index: Index, checked: Step, found: Findings) -> None:
    if checked.manifest is None:
        return
    building.entrypoint_is_there(index, checked, found)
    building.inputs_have_what_the_step_requires(index, checked, found)
    for name, output in checked.outputs.items():
        place = found.here.at("outputs", name)
        building.name_is_free(index, "relation", output.name, place, found)
        building.entity_does_not_need_itself(index, output.name, place, found)


def _check_metric(index: Index, checked: Metric, found: Findings) -> None:
    if checked.is_sound and not checked.missing:
        metrics.a_balance_is_not_additive(index, checked, found)
        metrics.a_ratio_accounts_for_zero(index, checked, found)


def _check_mart(index: Index, checked: Mart, found: Findings) -> None:
    building.name_is_free(index, "gold", checked.table.name, found.here, found)
    building.reads_built_entities(index, checked.entities_read, found.here, found)


def _name_check(group: str) -> Callable[[Index, Any, Findings], None]:
    return lambda index, checked, found: building.name_is_free(
        index, group, checked.name, found.here, found
    )


_CHECKS: dict[str, Callable[[Index, Any, Findings], None]] = {
    "entity": _check_entity,
    "coverage": _check_coverage,
    "reconcile": _check_reconciliation,
    "step": _check_step,
    "metric": _check_metric,
    "mart": _check_mart,
    "date_dimension": _name_check("gold"),
    "exposure": _name_check("exposure"),
}


def problems_of(index: Index, key: Key) -> list[Problem] | None:
    kind, name = key
    if kind not in RESOLVERS:
        return None
    found = Findings(Place(kind, name))
    if kind in _CHECKS and (resolved := RESOLVERS[kind](index, name)):
        _CHECKS[kind](index, resolved, found)
    return [*RESOLVERS[kind].problems(index, name), *found.problems] or None
