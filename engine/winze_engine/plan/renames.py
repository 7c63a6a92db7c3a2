"""A field's `renamed_from` that names nothing in the base."""

from collections.abc import Iterable, Iterator

from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.entities.entities import Field, entity
from winze_engine.model.steps.steps import find_entity


def stray_renames(old: Index, new: Index, differing: Iterable[Key]) -> Iterator[Problem]:
    for kind, name in sorted(differing):
        now = entity(new, name) if kind == "entity" else None
        was = find_entity(old, name) if now else None
        for field in now.fields.values() if now else ():
            place = Place(kind, name, ("fields", field.name, "renamed_from"))
            yield from _stray_rename(field, was.fields if was else {}, place)


def _stray_rename(field: Field, before: dict[str, Field], place: Place) -> Iterator[Problem]:
    twin = before.get(field.name)
    if set(field.renamed_from) <= set(twin.renamed_from if twin else ()):
        return
    found = [name for name in dict.fromkeys([*field.former_names, field.name]) if name in before]
    if before.keys().isdisjoint(field.renamed_from):
        wanted = " or ".join(f"`{name}`" for name in field.renamed_from)
        message = f"the base's `{place.name}` has no field {wanted} to rename"
        yield Problem("bad-rename", message, "name a field that it has, or remove this", place)
    elif found[1:]:
        message = f"the base's `{place.name}` has both `{found[0]}` and `{found[1]}`"
        yield Problem("bad-rename", message, f"remove `{found[1]}` in a change before", place)
