"""What became of a mapping while someone had it open, and their input on top of that."""

from typing import NamedTuple

from msgspec import structs

from winze.connection import Json
from winze.web.draft import Draft
from winze.web.model import ServedModel


class Merge(NamedTuple):
    draft: Draft
    # The fields that only someone else changed. The draft has their values.
    taken: set[str]
    # Those that both changed, differently. The draft has this person's.
    contested: set[str]


def merge(original: Draft, ours: Draft, theirs: Draft) -> Merge:
    moved = theirs.differences(original) & theirs.differences(ours)
    contested = moved & ours.differences(original)
    taken = moved - contested
    draft = structs.replace(ours, **{field: getattr(theirs, field) for field in taken})
    return Merge(draft, taken, contested)


def declared(model: ServedModel, name: str) -> Json | None:
    found = model.get_if_any(f"mapping/{name}") if name else None
    return found if found and "declared" in found else None


def successor(model: ServedModel, original: Draft, changes: list[Json] | None) -> Json | None:
    """The mapping now: the likest with its target or its sources, or else the one of its name."""

    def differences(mapping: Json) -> set[str]:
        return Draft.of_mapping(mapping).differences(original)

    def is_like(mapping: Json) -> bool:
        return not {"target", "inputs"} <= differences(mapping)

    # After a rename, its name may have gone to another mapping.
    namesake = declared(model, original.name)
    if namesake and is_like(namesake):
        return namesake
    added = [one["subject"] for one in changes or () if one["change"] == "added"]
    names = [s.removeprefix("mapping/") for s in added if s.startswith("mapping/")]
    candidates = filter(is_like, filter(None, (declared(model, name) for name in names)))
    return min(candidates, key=lambda mapping: len(differences(mapping)), default=namesake)
