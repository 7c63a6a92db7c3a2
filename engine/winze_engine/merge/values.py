"""What merged YAML must load as.

Text that is right piece by piece can be wrong as a whole: a block scalar swallows the comment
that the other side put after it, or an alias finds another anchor.
"""

from collections.abc import Iterator

from winze_engine.merge.outline import Block, Leaf, Names

_ABSENT, _CLASH = object(), object()


def value_of(part: Leaf | Block) -> object:
    if isinstance(part, Leaf):
        return part.loaded
    values = {name: value_of(entry.part) for name, entry in part.entries.items()}
    return list(values.values()) if part.is_list else values


def merged_value(base: object, ours: object, theirs: object) -> object:
    """Where the sides clash, it holds something that no text loads as."""
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    if not (isinstance(base, dict) and isinstance(ours, dict) and isinstance(theirs, dict)):
        return _CLASH
    versions = base, ours, theirs
    merged = {k: merged_value(*(v.get(k, _ABSENT) for v in versions)) for k in ours | theirs}
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def misread(meant: Leaf | Block, loaded: object, at: Names = ()) -> Iterator[Names]:
    """The fields at which the text of `meant` loads as something else."""
    if isinstance(meant, Block):
        if meant.is_list and isinstance(loaded, list) and len(loaded) == len(meant.entries):
            loaded = dict(zip(meant.entries, loaded, strict=True))
        if isinstance(loaded, dict) and loaded.keys() == meant.entries.keys():
            for name, entry in meant.entries.items():
                yield from misread(entry.part, loaded[name], (*at, name))
            return
    if value_of(meant) != loaded:
        yield at
