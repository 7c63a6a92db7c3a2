"""What decides which rows an entity has, and what its rejects and counts are made from."""

from collections.abc import Iterator
from typing import assert_never

from winze_engine.incremental.index import Index
from winze_engine.lineage.edge import Flow
from winze_engine.model import names
from winze_engine.model.accounting import QUALITY_MART
from winze_engine.model.entities.entities import Entity, ExpressionRule
from winze_engine.model.pipelines import (
    NullKey,
    OnField,
    Pipeline,
    Reference,
    Rule,
    Unreadable,
    pipeline,
)
from winze_engine.model.tables import known_table
from winze_selectors import Relation


def entity_tables(index: Index, name: str) -> tuple[set[str], set[str]]:
    """Every table that its flows can lead to, and every one that they can start from."""
    built = pipeline(index, name)
    if built is None:
        return set(), set()
    silver = Relation.entity(name)
    targets, sources = [silver], [silver, *map(Relation.entity, built.parents)]
    if built.has_rules or built.has_filters:
        targets.append(QUALITY_MART)
    if built.entity.quarantine:
        targets.append(Relation.helper(name, "reject"))
        sources += built.sources
    return {table.selector for table in targets}, {table.selector for table in sources}


def entity_flows(index: Index, name: str) -> Iterator[Flow]:
    built = pipeline(index, name)
    if built is None:
        return
    entity, silver = built.entity, Relation.entity(name)
    yield Flow(silver.selector, map(silver.column, entity.key), "key")
    yield Flow(silver.selector, map(silver.column, (*entity.dedupe, *built.per)), "dedupe")
    if entity.keeps_versions:
        yield from _versions(entity)
    if built.has_rules:
        yield from _rules(built)
    if built.has_rules or built.has_filters:
        yield Flow(QUALITY_MART.selector, map(silver.column, entity.key), "key")
    if entity.quarantine:
        yield from _rejects(index, built)


def _versions(entity: Entity) -> Iterator[Flow]:
    silver = Relation.entity(entity.name)
    # A change in any field is one more version.
    yield Flow(silver.selector, map(silver.column, entity.fields), "version")
    # Versions that are dated by their arrival have that edge from each mapping.
    if entity.versions_dated_by != names.INGESTED_AT:
        dated_by = [silver.column(entity.versions_dated_by)]
        yield from (Flow(silver.column(column), dated_by) for column in names.VERSION_COLUMNS)


def _rules(built: Pipeline) -> Iterator[Flow]:
    silver = Relation.entity(built.entity.name)
    for rule in built.rules:
        if isinstance(rule.subject, Reference) and rule.subject.unknown_member:
            via = rule.subject.relationship
            theirs = [Relation.entity(via.parent).column(column) for _, column in via.references]
            yield from (Flow(silver.column(ours), theirs, "rule") for ours, _ in via.references)
    yield Flow(silver.selector, _judged(built, "quarantine"), "rule")
    for column in (names.FLAGS, names.QUALITY_OK):
        yield Flow(silver.column(column), _judged(built, "flag"), "rule")
    yield Flow(QUALITY_MART.selector, _judged(built, "flag", "quarantine", "fail"), "rule")


def _rejects(index: Index, built: Pipeline) -> Iterator[Flow]:
    entity = built.entity
    assert entity.quarantine
    silver, rejects = Relation.entity(entity.name), Relation.helper(entity.name, "reject")
    key = [silver.column(part) for part in built.key_and_parent]
    redacted = {path.column.casefold() for path in entity.quarantine.redact if not path.steps}
    for bronze in built.sources:
        table = known_table(index, bronze.ref)
        kept = (c for c in (table.columns if table else ()) if c.casefold() not in redacted)
        yield Flow(rejects.column("raw"), map(bronze.column, kept))
    yield Flow(rejects.column("key_values"), key)
    yield from (Flow(rejects.column(c), [silver.column(c)]) for c in names.INGESTION_COLUMNS)
    yield Flow(rejects.selector, _judged(built, "quarantine"), "rule")
    yield Flow(rejects.column("failed_rules"), _judged(built, "flag"), "rule")


def _judged(built: Pipeline, *outcomes: str) -> list[str]:
    """The columns that the rules with one of these outcomes read."""
    rules = (rule for rule in built.rules if rule.on_fail in outcomes)
    return [column for rule in rules for column in _read_by(rule, built.entity)]


def _read_by(rule: Rule, entity: Entity) -> list[str]:
    silver = Relation.entity(entity.name)
    match rule.subject:
        case OnField(column=column):
            return [silver.column(column)]
        case ExpressionRule(expression=expression):
            return [silver.column(column) for column in expression.columns]
        case Reference(relationship=via):
            parent = Relation.entity(via.parent)
            pairs = (
                (silver.column(ours), parent.column(theirs)) for ours, theirs in via.references
            )
            return [column for pair in pairs for column in pair]
        case NullKey():
            return [silver.column(part) for part in entity.key]
        case Unreadable():
            # It reads the source, and each mapping has that edge.
            return []
    assert_never(rule.subject)
