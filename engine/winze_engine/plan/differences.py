"""One difference between two versions of an object, and what every comparison shares."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Literal

from msgspec import Struct

from winze_engine.diagnostics import Steps
from winze_engine.incremental.index import Index
from winze_engine.model.entities.storage import Storage
from winze_engine.model.locations import location_of
from winze_engine.model.sources.sources import source_named
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.types import Type
from winze_selectors import Relation

Class = Literal["additive", "widening", "rename", "restating", "breaking"]
# From the mildest.
CLASSES: tuple[Class, ...] = ("additive", "widening", "rename", "restating", "breaking")

_LONGEST, _CONTEXT = 120, 30


class Difference(Struct, frozen=True):
    severity: Class
    detail: str
    # From the declaration to the part that differs.
    at: Steps = ()
    # The objects whose own values it moves.
    moves: tuple[str, ...] = ()
    # An entity whose rejects may pass because of it.
    replays: str | None = None
    # Nothing else says why a change this mild moves numbers, so its detail lists the metrics.
    names_metrics: bool = False
    # Objects that keep their values, and whose readers must still be told.
    concerns: tuple[str, ...] = ()


class Versions:
    """The two models. `old` is empty for a first deployment."""

    def __init__(self, old: Index, new: Index) -> None:
        self.old, self.new = old, new
        self._renames: dict[str, dict[str, str]] = {}

    def renames(self, entity: str) -> dict[str, str]:
        """From old names to new ones. A `renamed_from` that has done its work is left out."""
        if entity not in self._renames:
            old, new = find_entity(self.old, entity), find_entity(self.new, entity)
            self._renames[entity] = {
                former[0]: field.name
                for field in (new.fields.values() if new else ())
                if old and field.name not in old.fields
                if (former := [name for name in field.former_names if name in old.fields])
            }
        return self._renames[entity]

    def name_now(self, entity: str, field: str) -> str:
        return self.renames(entity).get(field, field)

    def source_before(self, name: str) -> str:
        """What the old model calls a source of the new one."""
        former = source_named(self.new, name).renamed_from
        is_renamed = former and _has_source(self.old, former) and not _has_source(self.old, name)
        return former if former and is_renamed else name

    def source_now(self, name: str) -> str:
        heirs = (heir for _, heir in self.new.linked("former_source", name.casefold()))
        return next((heir for heir in heirs if self.source_before(heir) == name), name)

    def relation_now(self, relation: Relation) -> Relation:
        return Relation.source(self.source_now(relation.owner)) if relation.is_source else relation


def _has_source(index: Index, name: str) -> bool:
    return bool(index.specs("source", name) or index.linked("readers", name.casefold()))


def noted(old: object, new: object, *keys: str) -> Iterator[Difference]:
    """The attributes that are for readers or for layout, and move no value."""
    for key in keys:
        before, after = getattr(old, key), getattr(new, key)
        if before != after:
            yield Difference("additive", became(key, before, after), (key,))


def any_other(
    old: Struct, new: Struct, moves: tuple[str, ...], *handled: str
) -> Iterator[Difference]:
    """Every comparer ends with this, so a key that it does not know is taken to move values."""
    for key in new.__struct_fields__:
        before, after = getattr(old, key), getattr(new, key)
        if key not in handled and before != after:
            yield Difference("restating", became(key, before, after), (key,), moves)


def became(key: str, before: object, after: object) -> str:
    noun = key.replace("_", " ")
    if key == "grants" and () in (before, after):
        before, after = (("nobody",) if roles == () else roles for roles in (before, after))
    if after in (None, (), {}):
        return f"no longer has {'its' if ' ' not in noun else 'the'} {noun}"
    if before in (None, (), {}):
        return f"now has the {noun} {shown(after)}"
    was, now = (_one_line(value) for value in (before, after))
    # Two long texts are shown from just before they part.
    pairs = enumerate(zip_longest(was, now))
    same = next((i for i, (ours, theirs) in pairs if ours != theirs), 0) - _CONTEXT
    if same > 0 and max(len(was), len(now)) > _LONGEST:
        was, now = "..." + was[same:], "..." + now[same:]
    return f"its {noun} changed from {shown(was)} to {shown(now)}"


def shown(value: object) -> str:
    text = _one_line(value)
    return f"`{text[: _LONGEST - 3] + '...' if len(text) > _LONGEST else text}`"


def _one_line(value: object) -> str:
    if isinstance(value, dict):
        value = tuple(f"{key}: {item}" for key, item in value.items())
    text = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return " ".join(text.split())


def retyped(noun: str, old: Type | None, new: Type | None, moves: Iterable[str]) -> Difference:
    if old and new and new.holds(old):
        return Difference("widening", f"{noun} widens from {old} to {new}", ("type",))
    detail = f"{noun} changes from {old} to {new}, which does not hold every old value"
    return Difference("breaking", detail, ("type",), tuple(moves))


def storage_differences(
    versions: Versions, relation: Relation, old: Storage, new: Storage
) -> Iterator[Difference]:
    before, after = location_of(versions.old, relation), location_of(versions.new, relation)
    moves = (relation.selector,)
    if (old.schema, old.table) != (new.schema, new.table) and before != after:
        detail = f"is stored as `{after}`, not `{before}`"
        yield Difference("breaking", detail, ("table" if new.table else "schema",), moves)
    yield from noted(old, new, "tags")
    if old.config != new.config:
        # winze cannot tell what a tool's setting does, and a hook can change rows.
        yield Difference("restating", "its `config` changed", ("config",), moves)
    yield from any_other(old, new, moves, "schema", "table", "tags", "config")
