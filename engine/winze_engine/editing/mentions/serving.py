"""What metrics, marts and their readers name."""

from collections.abc import Iterator
from typing import Any

from winze_engine.diagnostics import Place
from winze_engine.editing.mentions.symbols import (
    Mention,
    each_named,
    field_symbol,
    in_sql,
    partition_columns,
)
from winze_engine.incremental.index import Index
from winze_engine.model.metrics.marts import Mart, mart, marts_serving
from winze_engine.model.metrics.metrics import metric
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.steps.steps import find_entity
from winze_engine.syntax.specs.metrics import (
    ExportsSpec,
    ExposureSpec,
    MartSpec,
    MetricSpec,
    RollupSpec,
    TemplateSpec,
)


def in_template(index: Index, spec: TemplateSpec, here: Place) -> Iterator[Mention]:
    yield from each_named("canonical_field", spec.requires, here.at("requires"))
    yield from each_named("metric", spec.requires_metrics, here.at("requires_metrics"))
    if spec.grain:
        yield Mention(f"entity/{spec.grain}", here.at("grain"))
    for key in ("numerator", "denominator") if spec.ratio else ():
        yield Mention(f"metric/{getattr(spec.ratio, key)}", here.at("ratio", key))
    for alias, given in spec.derived.inputs.items() if spec.derived else ():
        yield Mention(f"metric/{given.metric}", here.at("derived", "inputs", alias, "metric"))


def in_metric(index: Index, spec: MetricSpec, here: Place) -> Iterator[Mention]:
    yield from in_template(index, spec, here)
    template = index.spec("template", spec.template) if spec.template else None
    if spec.template:
        yield Mention(f"template/{spec.template}", here.at("template"))
    resolved = metric(index, here.name)
    grain = find_entity(index, resolved.grain or "") if resolved else None
    if not (resolved and grain):
        return

    def written(key: str) -> tuple[Any, Place]:
        is_own = template is None or getattr(spec, key) is not None
        owner = here if is_own else Place("template", spec.template or "")
        return getattr(spec if is_own else template, key), owner.at(key)

    def column(name: str, place: Place) -> Iterator[Mention]:
        if name in grain.fields:
            yield Mention(field_symbol(grain.name, name), place)
        for served in marts_serving(index, here.name) if name not in grain.fields else ():
            yield from mart_column(served, name, place)

    expr, place = written("expr")
    # A name that is required stands for the canonical field, whatever the entity calls that.
    own = {name: name for name in grain.fields if name not in resolved.requires}
    yield from in_sql(expr or "", own, grain.name, place)
    conditions, place = written("filter")
    for i, condition in enumerate(conditions or ()):
        yield from column(condition.dimension, place.at(i, "dimension"))
    balance, place = written("semi_additive")
    yield from column(balance.over, place.at("over")) if balance else ()


def mart_column(of: Mart | None, name: str, place: Place, start: int = 0) -> Iterator[Mention]:
    column = of.columns.get(name) if of else None
    if column and not column.unit and name.endswith(column.field):
        within = start + len(name) - len(column.field), start + len(name)
        yield Mention(field_symbol(column.entity, column.field), place, within)


def in_mart(index: Index, spec: MartSpec, here: Place) -> Iterator[Mention]:
    resolved = mart(index, here.name)
    yield Mention(f"entity/{spec.base}", here.at("base"))
    yield Mention(f"entity/{spec.grain}", here.at("grain"))
    yield from each_named("metric", spec.measures, here.at("measures"))
    for i, step in enumerate(spec.flatten):
        if step.via:
            yield Mention(f"relationship/{step.via}", here.at("flatten", i, "via"))
        yield from mart_column(resolved, step.date or "", here.at("flatten", i, "date"))
        yield from mart_column(resolved, step.as_of or "", here.at("flatten", i, "as_of"))
    for i, assertion in enumerate(spec.assertions):
        yield from mart_column(resolved, assertion.measure, here.at("assert", i, "measure"))
        for position, name in enumerate(assertion.by):
            yield from mart_column(resolved, name, here.at("assert", i, "by", position))
    for i, match in partition_columns(spec.partition_by):
        yield from mart_column(resolved, match[0], here.at("partition_by", i), match.start())


def in_rollup(index: Index, spec: RollupSpec, here: Place) -> Iterator[Mention]:
    whole = mart(index, spec.of)
    yield Mention(f"mart/{spec.of}", here.at("of"))
    yield from each_named("metric", spec.measures, here.at("measures"))
    for i, name in enumerate(spec.keep):
        yield from mart_column(whole, name, here.at("keep", i))
    for i, match in partition_columns(spec.partition_by):
        yield from mart_column(whole, match[0], here.at("partition_by", i), match.start())


def rollup_column(index: Index, name: str, column: str, place: Place) -> Iterator[Mention]:
    grouped = rollup(index, name)
    if grouped and column in grouped.keep:
        yield from mart_column(mart(index, grouped.of), column, place)
    elif grouped and column in grouped.figures:
        measured = grouped.measure_in(column)
        yield Mention(f"metric/{measured}", place, (0, len(measured)))


def in_exposure(index: Index, spec: ExposureSpec, here: Place) -> Iterator[Mention]:
    yield from each_named("metric", spec.depends_on.metrics, here.at("depends_on", "metrics"))
    yield from each_named("mart", spec.depends_on.marts, here.at("depends_on", "marts"))


def in_exports(index: Index, spec: ExportsSpec, here: Place) -> Iterator[Mention]:
    for kind, key in (("entity", "entities"), ("metric", "metrics"), ("mart", "marts")):
        yield from each_named(kind, getattr(spec, key), here.at(key))
