"""All the problems of one declaration: its resolver's, then those of each check."""

from collections.abc import Callable
from typing import Any, assert_never

from winze_engine.checks import amounts, building, cleaning, currencies, erasures, metrics, unions
from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.agreements import Coverage, Reconciliation
from winze_engine.model.dependencies import published_before
from winze_engine.model.entities.entities import Entity
from winze_engine.model.handwritten.shortcomings import shortcomings
from winze_engine.model.kinds import KINDS, per_kind
from winze_engine.model.metrics.exposures import Exposure
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.metrics import Derived, Metric, Ratio, Simple
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.model.pipelines import Pipeline, pipeline
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.sources import InTable, Source
from winze_engine.model.steps.steps import Step
from winze_engine.syntax.declarations import RATE_TABLE
from winze_engine.syntax.specs.metrics import DateDimensionSpec
from winze_engine.syntax.specs.settings import Settings
from winze_selectors import Relation


def _check_entity(index: Index, checked: Entity, found: Findings) -> None:
    building.name_is_free(index, "relation", checked.name, found.here, found)
    building.table_is_free(index, Relation.entity(checked.name), found.here, found)
    building.schema_is_not_the_archive(index, checked.storage.schema, found)
    building.entity_is_fed(index, checked.name, found)
    if checked.fields:
        cleaning.quarantined_rows_have_a_table(index, checked, found)
        cleaning.entity_rules_can_be_applied(index, checked, found)
    if built := pipeline(index, checked.name):
        unions.sources_differ_by_more_than_case(built, found)
        unions.direct_paths_are_all_or_none(built, found)
        unions.rules_are_one_set(built, found)
        unions.parents_are_named_alike(built, found)
        currencies.currencies_agree(index, built, found)
        currencies.rates_are_chosen_by_zoned_times(index, built, found)
        cleaning.redaction_spares_what_is_read(index, built, found)
        erasures.erasures_reach_its_archives(index, built, found)
        if built.parents:
            rules = found.here.at("quality")
            building.reads_built_entities(index, built.parents, rules, found)
        if built.parents or published_before(index, checked.name):
            building.entity_does_not_need_itself(index, checked.name, _link(built, found), found)


def _link(built: Pipeline, found: Findings) -> Place:
    """Where an entity comes to read another."""
    through = [reader.source.name for reader in built.mappings if reader.source.entity]
    if through:
        return Place("source", through[0], ("entity",))
    return found.here.at("quality") if built.parents else Place(*RATE_TABLE, ("relation",))


def _check_source(index: Index, checked: Source, found: Findings) -> None:
    building.name_is_free(index, "source", checked.name, found.here, found)
    building.source_is_not_built_here(index, checked, found)
    building.former_name_is_free(index, checked, found)
    if isinstance(checked.origin, InTable):
        building.schema_is_not_the_archive(index, checked.origin.schema, found)
    if checked.entity:
        building.reads_built_entities(index, [checked.entity], found.here.at("entity"), found)


def _check_coverage(index: Index, checked: Coverage, found: Findings) -> None:
    building.reads_built_entities(index, checked.parties, found.here.at("relationship"), found)
    building.comparison_has_a_turn(index, checked, found)


def _check_reconciliation(index: Index, checked: Reconciliation, found: Findings) -> None:
    for key, side in zip(("left", "right"), checked.sides, strict=False):
        building.reads_built_entities(index, [side.entity], found.here.at(key), found)
    amounts.sides_are_in_one_currency(index, checked, found)
    building.comparison_has_a_turn(index, checked, found)


def _check_step(index: Index, checked: Step, found: Findings) -> None:
    if checked.manifest is None:
        return
    building.entrypoint_is_there(index, checked, found)
    building.inputs_have_what_the_step_requires(index, checked, found)
    for name, output in checked.outputs.items():
        place = found.here.at("outputs", name)
        building.name_is_free(index, "relation", output.name, place, found)
        building.table_is_free(index, Relation.entity(output.name), place, found)
        building.entity_does_not_need_itself(index, output.name, place, found)


def _check_metric(index: Index, checked: Metric, found: Findings) -> None:
    if not checked.is_sound or checked.missing:
        return
    metrics.filters_fit_their_fields(index, checked, found)
    match checked:
        case Simple():
            metrics.a_sum_over_time_says_what_it_is(index, checked, found)
            amounts.an_amount_has_a_currency(index, checked, found)
        case Derived():
            amounts.a_formula_keeps_to_one_currency(index, checked, found)
        case Ratio():
            metrics.a_ratio_accounts_for_zero(index, checked, found)
        case _:
            assert_never(checked)


def _check_mart(index: Index, checked: Mart, found: Findings) -> None:
    building.name_is_free(index, "gold", checked.table.name, found.here, found)
    building.table_is_free(index, checked.table, found.here, found)
    building.schema_is_not_the_archive(index, checked.storage.schema, found)
    building.reads_built_entities(index, checked.entities_read, found.here, found)
    amounts.assertions_keep_to_one_currency(index, checked, found)


def _check_rollup(index: Index, checked: Rollup, found: Findings) -> None:
    building.name_is_free(index, "gold", checked.table.name, found.here, found)
    building.table_is_free(index, checked.table, found.here, found)


def _check_calendar(index: Index, checked: DateDimensionSpec, found: Findings) -> None:
    building.name_is_free(index, "gold", checked.name, found.here, found)
    building.table_is_free(index, Relation.calendar(checked.name), found.here, found)


def _check_settings(index: Index, checked: Settings, found: Findings) -> None:
    """Only a warning, since dbt cannot write a manifest before winze has compiled."""
    for lacking in shortcomings(index):
        place = found.here.at(*lacking.setting)
        found.add("stale-project", lacking.message, lacking.help, place, severity="warning")


def _check_exposure(index: Index, checked: Exposure, found: Findings) -> None:
    building.name_is_free(index, "exposure", checked.name, found.here, found)


_CHECKS: dict[str, Callable[[Index, Any, Findings], None]] = per_kind(
    {
        "entity": _check_entity,
        "source": _check_source,
        "rate_table": currencies.rates_can_be_read,
        "coverage": _check_coverage,
        "reconcile": _check_reconciliation,
        "step": _check_step,
        "metric": _check_metric,
        "mart": _check_mart,
        "rollup": _check_rollup,
        "date_dimension": _check_calendar,
        "exposure": _check_exposure,
        "settings": _check_settings,
    },
    without="mapping table declared relationship canonical_field manifest step_file template "
    "exports test",
)


def problems_of(index: Index, key: Key) -> list[Problem] | None:
    kind, name = key
    found, resolver = Findings(Place(kind, name)), KINDS[kind].resolver
    if kind in _CHECKS and (resolved := resolver(index, name)):
        _CHECKS[kind](index, resolved, found)
    return [*resolver.problems(index, name), *found.problems] or None
