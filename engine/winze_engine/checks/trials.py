"""Whether each calculation in a declaration can be written out in the dialect in use."""

from collections.abc import Callable
from typing import Any

from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.entities.entities import Entity
from winze_engine.model.kinds import KINDS, per_kind
from winze_engine.model.metrics.metrics import Metric, Simple
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.mappings import Mapping, Reading
from winze_engine.model.steps.steps import Step
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.trials import try_chain, try_expression, try_recipe
from winze_engine.syntax.specs.entities import EntitySpec, ExpressionRuleSpec
from winze_engine.syntax.specs.mappings import MappingDocument
from winze_engine.syntax.specs.metrics import MetricSpec
from winze_engine.syntax.specs.steps import StepSpec


def trials_of(dialect: Dialect, index: Index, key: Key) -> list[Problem] | None:
    kind, name = key
    found = Findings(Place(kind, name))
    if kind in _TRIALS and (resolved := KINDS[kind].resolver(index, name)):
        _TRIALS[kind](dialect, resolved, index.spec(kind, name), found)
    return found.problems or None


def _mapping(dialect: Dialect, tried: Mapping, spec: MappingDocument, found: Findings) -> None:
    for field, value in tried.fields.items():
        place = found.here.at("key" if field in spec.key else "fields", field)
        if isinstance(value, Reading):
            found.attempt(place, try_chain, dialect, value.chain)
        else:
            found.attempt(place, try_recipe, dialect, value.recipe)


def _entity(dialect: Dialect, tried: Entity, spec: EntitySpec | StepSpec, found: Findings) -> None:
    expressions = {rule.name: rule.expression for rule in tried.expression_rules}
    for i, rule in enumerate(spec.quality):
        if isinstance(rule, ExpressionRuleSpec) and rule.name in expressions:
            place = found.here.at("quality", i, "expr")
            found.attempt(place, try_expression, dialect, expressions[rule.name])


def _step(dialect: Dialect, tried: Step, spec: StepSpec, found: Findings) -> None:
    for output in tried.outputs.values():
        _entity(dialect, output, spec, found)


def _metric(dialect: Dialect, tried: Metric, spec: MetricSpec, found: Findings) -> None:
    if isinstance(tried, Simple) and tried.expression:
        place = found.here.at("template" if spec.expr is None else "expr")
        found.attempt(place, try_expression, dialect, tried.expression)


_TRIALS: dict[str, Callable[[Dialect, Any, Any, Findings], None]] = per_kind(
    {"mapping": _mapping, "entity": _entity, "step": _step, "metric": _metric},
    without="table declared relationship coverage reconcile canonical_field mart exposure "
    "date_dimension manifest step_file template exports settings",
)
