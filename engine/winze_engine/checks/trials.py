"""The rules that need a declaration's calculations written out, in the dialect in use."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from winze_engine.diagnostics import Invalid, Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.entities.entities import Entity
from winze_engine.model.kinds import KINDS, per_kind
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.metrics import Metric, Simple
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.fields import Computation, Reading
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.sources import Source
from winze_engine.model.steps.steps import Step
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.templates import converting_template
from winze_engine.sql.scalars.trials import may_be_refused, try_chain, try_expression, try_recipe
from winze_engine.sql.serving.measures import row_value
from winze_engine.syntax.specs.entities import EntitySpec, ExpressionRuleSpec
from winze_engine.syntax.specs.mappings import MappingDocument
from winze_engine.syntax.specs.metrics import MartSpec, MetricSpec
from winze_engine.syntax.specs.sources import SourceSpec
from winze_engine.syntax.specs.steps import StepSpec


def trials_of(dialect: Dialect, index: Index, key: Key) -> list[Problem] | None:
    kind, name = key
    found = Findings(Place(kind, name))
    if kind in _TRIALS and (resolved := KINDS[kind].resolver(index, name)):
        _TRIALS[kind](dialect, resolved, index.spec(kind, name), found)
    return found.problems or None


def _mapping(dialect: Dialect, tried: Mapping, spec: MappingDocument, found: Findings) -> None:
    for field, value in tried.fields.items():
        if isinstance(value, Reading) and not (may_be_refused(value.chain) or value.chain.converts):
            continue
        place = found.here.at("key" if field in spec.key else "fields", field)
        if value.chain:
            found.attempt(place, try_chain, dialect, value.chain)
        if value.chain and value.chain.converts and tried.rates:
            found.attempt(place, converting_template, dialect, value.chain, tried.rates.rate_type)
        if isinstance(value, Computation):
            found.attempt(place, try_recipe, dialect, value.recipe)
    if tried.where:
        found.attempt(found.here.at("where"), try_recipe, dialect, tried.where.recipe)


def _source(dialect: Dialect, tried: Source, spec: SourceSpec, found: Findings) -> None:
    if tried.deleted_when:
        # The search for new rows has it in a filter, where its parts cannot be named.
        condition = tried.deleted_when.recipe.expression
        found.attempt(found.here.at("deleted_when"), try_expression, dialect, condition)


def _mart(dialect: Dialect, tried: Mart, spec: MartSpec, found: Findings) -> None:
    """A view shows its entities' new rows at once, so no check could hold those back."""
    if not tried.is_view:
        return
    guarded = [f"`{a.name}`" for a in tried.assertions if a.on_fail == "fail"]
    guarded += [f"the join `{join.relationship}`" for join in tried.joins if not join.is_on_key]
    for measure in tried.measures.values():
        for part in measure.aggregates():
            if part.may_have_gaps:
                guarded.append(f"the balance `{part.metric.name}`, which has no `missing`,")
            # A calculation that cannot be written out is reported at its metric.
            with suppress(Invalid):
                if part.metric.expression:
                    try_expression(dialect, part.metric.expression)
                if (value := row_value(part, dialect, str)) and value.failed:
                    guarded.append(f"the metric `{part.metric.name}`")
    if guarded:
        message = f"{guarded[0]} needs a blocking check, and a view cannot keep its last good rows"
        found.add("unguarded-view", message, "remove `view`", found.here.at("materialization"))


def _entity(dialect: Dialect, tried: Entity, spec: EntitySpec | StepSpec, found: Findings) -> None:
    expressions = {rule.name: rule.expression for rule in tried.expression_rules}
    for i, rule in enumerate(spec.quality):
        if isinstance(rule, ExpressionRuleSpec) and rule.name in expressions:
            place = found.here.at("quality", i, "expr")
            found.attempt(place, try_expression, dialect, expressions[rule.name])
    for condition in tried.erase:
        found.attempt(found.here.at("erase"), try_expression, dialect, condition)


def _step(dialect: Dialect, tried: Step, spec: StepSpec, found: Findings) -> None:
    for output in tried.outputs.values():
        _entity(dialect, output, spec, found)


def _metric(dialect: Dialect, tried: Metric, spec: MetricSpec, found: Findings) -> None:
    if isinstance(tried, Simple) and tried.expression:
        place = found.here.at("template" if spec.expr is None else "expr")
        found.attempt(place, try_expression, dialect, tried.expression)


_TRIALS: dict[str, Callable[[Dialect, Any, Any, Findings], None]] = per_kind(
    {
        "source": _source,
        "mart": _mart,
        "mapping": _mapping,
        "entity": _entity,
        "step": _step,
        "metric": _metric,
    },
    without="rollup table declared relationship coverage reconcile canonical_field exposure "
    "date_dimension manifest step_file rate_table template exports settings test",
)
