"""Tells which entries of three versions are the same one, where a name alone cannot."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product

from msgspec.structs import replace

from winze_engine.cancelling import checkpoint
from winze_engine.merge.outline import Block, Entry, render


def aligned(base: Block, ours: Block, theirs: Block) -> tuple[Block, Block, set[str]]:
    """Both sides with each renamed entry under its name in the base, and those names."""
    our_names, their_names = _renames(base, ours, theirs), _renames(base, theirs, ours)
    ours, theirs = _renamed(ours, our_names), _renamed(theirs, their_names)
    added = [_containers(_only_in(a, base, b)) for a, b in ((ours, theirs), (theirs, ours))]
    twins = dict(_pairs(added[0], added[1]))
    return ours, _renamed(theirs, twins), {*our_names.values(), *their_names.values()}


def declared(block: Block) -> Counter[tuple[str, str]]:
    """How often each name is declared, across the containers that may hold it."""
    kins = (entry.kin for entry in _containers(block.entries).values())
    return Counter((kin.family, trait) for kin in kins if kin for trait in kin.traits)


def _renames(base: Block, side: Block, other: Block) -> dict[str, str]:
    # A name that the other side gave to a further entry must meet that entry.
    pairs = _pairs(_only_in(base, side), _only_in(side, base))
    return {new: old for new, old in pairs if not {new, old} <= other.entries.keys()}


def _pairs(old: dict[str, Entry], new: dict[str, Entry]) -> Iterator[tuple[str, str]]:
    """New names with old ones, the most alike first."""
    candidates = sorted(
        _related(old, new), key=lambda pair: _unlikeness(new[pair[0]], old[pair[1]])
    )
    taken: set[str] = set()
    for pair in candidates:
        if taken.isdisjoint(pair):
            taken.update(pair)
            yield pair
    # A container that is the last of its family on each side is one, whatever it now holds.
    left = [_by_family(_containers(entries), taken) for entries in (new, old)]
    for family, names in left[0].items():
        if len(names) == len(left[1].get(family, [])) == 1:
            yield names[0], left[1][family][0]


def _related(old: dict[str, Entry], new: dict[str, Entry]) -> Iterable[tuple[str, str]]:
    holders: dict[tuple[str, str], tuple[list[str], list[str]]] = {}
    for side, entries in enumerate((new, old)):
        for name, entry in entries.items():
            if kin := entry.kin:
                for trait in kin.traits:
                    holders.setdefault((kin.family, trait), ([], []))[side].append(name)
    return dict.fromkeys(pair for names in holders.values() for pair in product(*names))


def _unlikeness(a: Entry, b: Entry) -> tuple[int, int]:
    checkpoint()
    assert a.kin and b.kin
    words = set(render(a.part).split()) ^ set(render(b.part).split())
    return -len(set(a.kin.traits) & set(b.kin.traits)), len(words)


def _by_family(entries: dict[str, Entry], taken: set[str]) -> dict[str, list[str]]:
    families: dict[str, list[str]] = {}
    for name, entry in entries.items():
        if entry.kin and name not in taken:
            families.setdefault(entry.kin.family, []).append(name)
    return families


def _only_in(block: Block, *others: Block) -> dict[str, Entry]:
    return {n: e for n, e in block.entries.items() if not any(n in o.entries for o in others)}


def _containers(entries: dict[str, Entry]) -> dict[str, Entry]:
    return {n: e for n, e in entries.items() if isinstance(e.part, Block) and e.part.is_container}


def _renamed(block: Block, names: dict[str, str]) -> Block:
    return replace(block, entries={names.get(n, n): entry for n, entry in block.entries.items()})
