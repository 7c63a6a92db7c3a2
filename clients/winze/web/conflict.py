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
    """The mapping now. If its name is gone, the likest new one with its target or its sources."""
    if same := declared(model, original.name):
        return same
    added = [one["subject"] for one in changes or () if one["change"] == "added"]
    names = [s.removeprefix("mapping/") for s in added if s.startswith("mapping/")]
    candidates = []
    for mapping in filter(None, (declared(model, name) for name in names)):
        differences = Draft.of_mapping(mapping).differences(original)
        if not {"target", "inputs"} <= differences:
            candidates.append((len(differences), mapping))
    return min(candidates, key=lambda pair: pair[0])[1] if candidates else None
