"""How an entity, its fields and its relationships differ."""

from collections.abc import Iterator
from functools import partial

from msgspec import structs

from winze_engine.model import names
from winze_engine.model.accounting import QUALITY_MART
from winze_engine.model.agreements import Coverage, Reconciliation, Side
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.expressions.shapes import formula
from winze_engine.model.relationships import Relationship
from winze_engine.model.steps.steps import find_entity, writer_of
from winze_engine.plan.differences import (
    Class,
    Difference,
    Versions,
    any_other,
    became,
    noted,
    retyped,
    storage_differences,
)
from winze_engine.plan.history import history_differences
from winze_selectors import Relation


def rows_of(entity: str) -> tuple[str, ...]:
    return (Relation.entity(entity).selector,)


def columns_of(entity: str, *columns: str) -> tuple[str, ...]:
    return tuple(Relation.entity(entity).column(column) for column in columns)


def moved_by_rule(entity: str, *outcomes: str) -> tuple[str, ...]:
    moves = [QUALITY_MART.selector] if outcomes else []
    if not set(outcomes) <= {"flag", "fail"}:
        moves += rows_of(entity)
    elif "flag" in outcomes:
        moves += columns_of(entity, names.FLAGS, names.QUALITY_OK)
        moves.append(Relation.helper(entity, "reject").column("failed_rules"))
    return tuple(moves)


def entity_differences(versions: Versions, old: Entity, new: Entity) -> Iterator[Difference]:
    name, rows = new.name, rows_of(new.name)

    def now(columns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(versions.name_now(name, column) for column in columns)

    if old.grain != new.grain:
        yield Difference("breaking", became("grain", old.grain, new.grain), ("grain",), rows)
    if now(old.key) != new.key:
        yield Difference("breaking", became("key", old.key, new.key), ("key",), rows)
    if now(old.dedupe) != new.dedupe:
        detail = became("dedupe order", old.dedupe, new.dedupe)
        yield Difference("restating", detail, ("dedupe",), rows)
    yield from history_differences(versions, old, new)
    if old.quarantine and new.quarantine:
        both, keys = (old.quarantine, new.quarantine), ("retention_hours", "redact")
        rejects = Relation.helper(name, "reject").selector
        for noticed in (*noted(*both, *keys), *any_other(*both, rows, *keys)):
            yield structs.replace(noticed, at=("quarantine",), moves=(*noticed.moves, rejects))
    elif old.quarantine or new.quarantine:
        detail = "now quarantines bad rows" if new.quarantine else "no longer quarantines bad rows"
        yield Difference("restating", detail, ("quarantine",), rows)
    layout = tuple(structs.replace(p, column=now((p.column,))[0]) for p in old.partition_by)
    renamed = structs.replace(old, partition_by=layout)
    notes = ("description", "owner", "grants", "partition_by", "erase_covers", "opening_keys_match")
    yield from noted(renamed, new, *notes)
    yield from _rule_differences(versions, old, new)
    yield from storage_differences(versions, Relation.entity(name), old.storage, new.storage)
    handled = ("storage", "grain", "key", "fields", "dedupe", "quarantine", *notes)
    of_history = ("materialization", "scd", "erase")
    of_rules = ("expression_rules", "referential_rules")
    yield from any_other(old, new, rows, *handled, *of_history, *of_rules)


def _rule_differences(versions: Versions, old: Entity, new: Entity) -> Iterator[Difference]:
    def rules(entity: Entity, renames: dict[str, str]) -> dict[str, tuple[str, object]]:
        found: dict[str, tuple[str, object]] = {
            rule.name: (rule.on_fail, formula(rule.expression, lambda n: renames.get(n, n)))
            for rule in entity.expression_rules
        }
        return found | {
            f"{r.via}_referential": (r.on_missing, None) for r in entity.referential_rules
        }

    before, after = rules(old, versions.renames(new.name)), rules(new, {})
    for rule in sorted(before.keys() | after.keys()):
        if before.get(rule) == after.get(rule):
            continue
        verb = "loses" if rule not in after else "gains" if rule not in before else "changes"
        detail = f"{verb} the rule `{rule}`"
        if writer_of(versions.new, new.name):
            yield Difference("additive", detail, ("quality",))
            continue
        outcomes = [version[rule][0] for version in (before, after) if rule in version]
        replays = new.name if rule in before and outcomes[0] == "quarantine" else None
        moves = moved_by_rule(new.name, *outcomes)
        yield Difference("restating", detail, ("quality",), moves, replays)


def fields_as_named_now(versions: Versions, old: Entity) -> dict[str, Field]:
    now = partial(versions.name_now, old.name)
    return {
        now(name): structs.replace(field, determines=tuple(sorted(map(now, field.determines))))
        for name, field in old.fields.items()
    }


def field_differences(entity: str, old: Field | None, new: Field | None) -> Iterator[Difference]:
    if new is None:
        assert old
        yield Difference("breaking", "is removed", (), columns_of(entity, old.name), entity)
        return
    column = columns_of(entity, new.name)
    if old is None:
        detail = f"is a new {'required' if new.required else 'optional'} {new.type} field"
        yield Difference("breaking" if new.required else "additive", detail)
        return
    if old.name != new.name:
        yield Difference("rename", f"is renamed from `{old.name}`", concerns=column)
    else:
        yield from noted(old, new, "renamed_from")
    if old.type != new.type:
        yield structs.replace(retyped("its type", old.type, new.type, column), replays=entity)
    if old.required != new.required:
        detail = "is now required" if new.required else "is no longer required"
        yield Difference("breaking" if new.required else "additive", detail, ("required",))
    if old.assertions != new.assertions:
        yield Difference("additive", "its assertions changed", ("assert",))
    notes = ("description", "canonical", "classification", "determines")
    yield from noted(old, new, *notes)
    handled = ("name", "renamed_from", "type", "required", "assertions", *notes)
    yield from any_other(old, new, column, *handled)


def relationship_differences(
    versions: Versions, old: Relationship, new: Relationship
) -> Iterator[Difference]:
    child = find_entity(versions.new, new.child)
    outcomes = [
        rule.on_missing
        for rule in (child.referential_rules if child else ())
        if rule.via == new.name
    ]
    moves = moved_by_rule(new.child, *outcomes)
    replays = new.child if "quarantine" in outcomes else None
    for key, before, after in (
        ("from", old.from_entity, new.from_entity),
        ("to", old.to_entity, new.to_entity),
        ("via", _via_now(versions, old), new.via),
        ("cardinality", old.cardinality, new.cardinality),
    ):
        if before == after:
            continue
        detail = became(f"`{key}`", before, after)
        if key == "cardinality" and old.child == new.child:
            yield Difference("additive", detail, (key,))
        else:
            severity: Class = "breaking" if key in ("from", "to") else "restating"
            yield Difference(severity, detail, (key,), moves, replays)
    handled = ("from_entity", "to_entity", "via", "cardinality")
    yield from any_other(old, new, rows_of(new.child), *handled)


def audit_differences(
    versions: Versions, old: Coverage | Reconciliation, new: Coverage | Reconciliation
) -> Iterator[Difference]:
    keys = ("relationship", "min", "sides", "tolerance", "on_fail")
    if isinstance(old, Reconciliation):
        old = structs.replace(old, sides=tuple(_side_now(versions, side) for side in old.sides))
    elif old.relationship:
        over = structs.replace(old.relationship, via=_via_now(versions, old.relationship))
        old = structs.replace(old, relationship=over)
    if any(getattr(old, key, None) != getattr(new, key, None) for key in keys):
        yield Difference("additive", "checks something else, or in another way")
    rows = tuple(table for party in new.parties for table in rows_of(party))
    yield from any_other(old, new, rows, *keys)


def _via_now(versions: Versions, old: Relationship) -> dict[str, str]:
    return {
        versions.name_now(old.from_entity, ours): versions.name_now(old.to_entity, theirs)
        for ours, theirs in old.via.items()
    }


def _side_now(versions: Versions, old: Side) -> Side:
    column, *by = (versions.name_now(old.entity, name) for name in (old.column, *old.by))
    return structs.replace(old, column=column, by=tuple(by))
