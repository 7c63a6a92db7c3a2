"""Objects by what a person types: several words, in any order and spelling, or with a typo."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from heapq import nsmallest

from msgspec import Struct

from winze_engine.diagnostics import Place
from winze_engine.incremental.index import Index
from winze_engine.model.externals import owner_of
from winze_engine.model.tables import known_table
from winze_engine.views.names import (
    NAMED,
    Group,
    external_groups,
    local_groups,
    vocabulary,
    words_of,
)
from winze_engine.views.plain import Plain, present
from winze_selectors import Named, Ref

# In the order that they take among equally good matches.
SEARCHABLE = (*NAMED, "field", "table", "column")

_MOST_WORDS = 16
_EXACT = -1

# How many words its own name lacks, its length, its kind's turn, its group's number and its own.
_Rank = tuple[int, int, int, int, int]


class _Term:
    """One typed word, in any of these spellings."""

    def __init__(self, *spellings: str) -> None:
        either = "|".join(map(re.escape, spellings))
        self.in_name = re.compile(either).search
        self.in_place = re.compile(f" (?:{either})").search


class Match(Struct, frozen=True):
    subject: Named | Ref
    kind: str
    name: str
    # A field's entity, a column's table, or a table's schema.
    container: str | None
    # What was typed is its whole name, with or without its place before it.
    is_exact: bool

    def described(self) -> Plain:
        return present(
            selector=str(self.subject),
            kind=self.kind,
            name=self.name,
            container=self.container,
            exact=self.is_exact,
        )


def search(
    index: Index, text: str, kinds: Collection[str], external: bool, offset: int, limit: int
) -> tuple[list[Match], int]:
    """Some of the matches, the best first, and how many there are in all."""
    words = words_of(text[:1000])[:_MOST_WORDS]
    if text.strip() and not words:
        return [], 0
    groups = [*local_groups(index), *(external_groups(index) if external else ())]
    groups = [group for group in groups if group.kind in kinds]
    ranks = [*_ranks(groups, [_Term(word) for word in words], "".join(words))]
    if not ranks:
        known = vocabulary(index)
        terms = [_Term(word, *get_close_matches(word, known, n=3, cutoff=0.75)) for word in words]
        ranks = [*_ranks(groups, terms, "")]
    best = nsmallest(offset + limit, ranks)[offset:]
    return [_match(groups[group], own, fit == _EXACT) for fit, _, _, group, own in best], len(ranks)


def place_of(index: Index, subject: Named | Ref) -> Place:
    """Where a match is declared, in the model that has it."""
    if isinstance(subject, Ref):
        owner = owner_of(index, subject)
        table = owner and known_table(owner, subject.local.with_column(None))
        assert table
        return table.place if subject.column is None else table.columns[subject.column].place
    if index.specs(subject.kind, subject.name):
        return Place(subject.kind, subject.name)
    if subject.kind == "mapping":
        return Place("declared", subject.name)
    return Place(*index.linked("output", subject.name)[0])


def _ranks(groups: list[Group], terms: list[_Term], typed: str) -> Iterator[_Rank]:
    """Each term must be within a name, or start a word of its place."""
    hopeful = list(enumerate(groups))
    for term in terms:
        hopeful = [(n, g) for n, g in hopeful if term.in_name(g.text) or term.in_place(g.context)]
    for number, group in hopeful:
        turn = SEARCHABLE.index(group.kind)
        members = list(enumerate(group.keys))
        for term in terms:
            if not term.in_place(group.context):
                members = [(own, key) for own, key in members if term.in_name(key)]
        for own, key in members:
            is_exact = key and typed.endswith(key) and group.is_place(typed.removesuffix(key))
            misses = _EXACT if is_exact else len([t for t in terms if not t.in_name(key)])
            yield misses, len(key), turn, number, own


def _match(group: Group, own: int, is_exact: bool) -> Match:
    name, within = group.names[own], group.within
    container = None
    if within:
        parts = [within.target, within.schema, within.table]
        container = within.table if group.kind == "field" else ".".join(filter(None, parts))
    return Match(group.subject(name), group.kind, name, container, is_exact)
