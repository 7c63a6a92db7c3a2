"""Every object that differs between two versions of a model."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from msgspec import Struct

from winze_engine.diagnostics import Place
from winze_engine.incremental.index import Key
from winze_engine.model.built_tables import built_table
from winze_engine.model.dependencies import declaration_of
from winze_engine.model.kinds import KINDS, per_kind
from winze_engine.model.sources.sources import source_named
from winze_engine.model.steps.steps import find_entity, step
from winze_engine.plan import declared, entities, mappings, marts, serving, sources, steps
from winze_engine.plan.differences import (
    CLASSES,
    Class,
    Difference,
    Versions,
)
from winze_engine.plan.settings import settings_differences
from winze_engine.syntax.documents import SETTINGS_FILE
from winze_selectors import Relation


class Change(Struct, frozen=True):
    kind: str
    name: str
    # The gravest first.
    differences: tuple[Difference, ...]
    place: Place
    # The object is gone, so its place is in the old model.
    is_removal: bool

    @property
    def severity(self) -> Class:
        return self.differences[0].severity


class _Kind(Struct, frozen=True):
    # What a plan calls it.
    noun: str
    compare: Callable[[Versions, Any, Any], Iterable[Difference]]
    # What moves when one is removed.
    objects: Callable[[Any], Iterable[str]] = lambda removed: ()


COMPARED = per_kind(
    {
        "source": _Kind("source", sources.source_differences),
        "entity": _Kind("entity", entities.entity_differences, lambda e: entities.rows_of(e.name)),
        "table": _Kind("table", declared.table_differences, lambda t: [str(t.table)]),
        "relationship": _Kind("relationship", entities.relationship_differences),
        "mapping": _Kind("mapping", mappings.mapping_differences),
        "declared": _Kind("mapping", declared.declared_differences, lambda m: [str(m.target)]),
        "step": _Kind("step", steps.step_differences),
        "metric": _Kind("metric", serving.metric_differences, lambda m: [f"metric:{m.name}"]),
        "mart": _Kind("mart", marts.mart_differences, lambda m: [m.table.selector]),
        "rollup": _Kind("rollup", marts.rollup_differences, lambda r: [r.table.selector]),
        "exposure": _Kind(
            "exposure", serving.exposure_differences, lambda e: [f"exposure:{e.name}"]
        ),
        "coverage": _Kind("coverage", entities.audit_differences),
        "reconcile": _Kind("reconcile", entities.audit_differences),
        "canonical_field": _Kind("canonical_field", serving.catalog_differences),
        "date_dimension": _Kind(
            "date_dimension",
            serving.calendar_differences,
            lambda d: [Relation.calendar(d.name).selector],
        ),
    },
    # Settings are compared apart. The others count through what uses them, or have no effect.
    without="settings manifest step_file rate_table template exports test",
)
_ORDER = list(
    dict.fromkeys(
        ["source", "entity", "field", *(kind.noun for kind in COMPARED.values()), "settings"]
    )
)


def changes_between(versions: Versions, differing: Collection[Key]) -> list[Change]:
    """`differing` has each declaration whose meaning may differ. Manifests and templates count
    through the steps, mappings and metrics that use them."""
    keys = {key for key in differing if key[0] in COMPARED}
    if any(kind == "step_file" for kind, _ in differing):
        keys.update(versions.new.linked("kind", "step"))
    for index in (versions.old, versions.new):
        wirings = [wired for kind, name in keys if kind == "step" and (wired := step(index, name))]
        keys.update(("entity", out.name) for wired in wirings for out in wired.outputs.values())
    found = [
        *(change for key in keys for change in _changes_of(versions, key)),
        _settings(versions),
    ]
    changes = [change for change in found if change.differences]
    return sorted(
        changes, key=lambda change: (_ORDER.index(change.kind), change.name, change.is_removal)
    )


def _changes_of(versions: Versions, key: Key) -> Iterator[Change]:
    kind, name = key
    find = find_entity if kind == "entity" else KINDS[kind].resolver
    if (heir := _renamed(key, versions.source_now)) != name and find(versions.new, heir):
        # It is reported under its new name.
        return
    old, new = find(versions.old, _renamed(key, versions.source_before)), find(versions.new, name)
    if old is None and new is None:
        return
    index = versions.old if new is None else versions.new
    place = Place(*declaration_of(index, name)) if kind == "entity" else Place(kind, name)
    if kind == "source":
        differences = _source_differences(versions, name, new is None)
    else:
        differences = _differences(versions, kind, old, new)
    yield _change(COMPARED[kind].noun, name, differences, place, new is None)
    if kind == "entity" and old and new:
        before = entities.fields_as_named_now(versions, old)
        for field in before.keys() | new.fields.keys():
            is_removal = field not in new.fields
            owner = Place(*declaration_of(versions.old, name)) if is_removal else place
            found = entities.field_differences(name, before.get(field), new.fields.get(field))
            yield _change("field", f"{name}.{field}", found, owner.key("fields", field), is_removal)


def _renamed(key: Key, name_of_source: Callable[[str], str]) -> str:
    """A declaration's name in the other model, where its source may have another."""
    kind, name = key
    if kind == "mapping":
        target, _, source = name.partition(".")
        return f"{target}.{name_of_source(source)}"
    return name_of_source(name) if kind == "source" else name


def _source_differences(versions: Versions, name: str, is_removal: bool) -> Iterable[Difference]:
    """A source that was read before, and still is, has changed although its declaration is new."""
    both = versions.old, versions.new
    old = source_named(versions.old, versions.source_before(name))
    new = source_named(versions.new, name)
    if old.name == name and not (old.is_declared and new.is_declared):
        note = Difference("additive", "is no longer declared" if is_removal else "is new")
        if not all(index.linked("readers", name.casefold()) for index in both):
            return [note]
        return list(sources.source_differences(versions, old, new)) or [note]
    return sources.source_differences(versions, old, new)


def _settings(versions: Versions) -> Change:
    is_removal = versions.new.spec("settings", SETTINGS_FILE) is None
    # A first deployment moves from nowhere.
    found = settings_differences(versions) if versions.old.texts else ()
    return _change("settings", SETTINGS_FILE, found, Place("settings", SETTINGS_FILE), is_removal)


def _differences(versions: Versions, kind: str, old: Any, new: Any) -> Iterable[Difference]:
    if old is not None and new is not None:
        return COMPARED[kind].compare(versions, old, new)
    if kind == "mapping":
        return (
            mappings.source_added(versions, new) if new else mappings.source_removed(versions, old)
        )
    if new is not None:
        # A new mapping into something that was there is one more source of its values.
        moves = (str(new.target),) if kind == "declared" else ()
        return [Difference("additive", "is new", (), moves)]
    if kind == "table" and built_table(versions.new, old.table):
        return [Difference("additive", "is no longer declared, and still known from the specs")]
    if kind in ("coverage", "reconcile"):
        return [Difference("additive", "is no longer checked")]
    return [Difference("breaking", "is removed", (), tuple(COMPARED[kind].objects(old)))]


def _change(
    noun: str, name: str, found: Iterable[Difference], place: Place, is_removal: bool
) -> Change:
    differences = tuple(sorted(found, key=lambda one: -CLASSES.index(one.severity)))
    if differences and differences[0].at and noun != "field":
        place = place.key(*differences[0].at)
    return Change(noun, name, differences, place, is_removal)
