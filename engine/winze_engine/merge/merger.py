"""Merges three outlines, entry by entry."""

import re
from collections import Counter
from typing import TypeVar

from msgspec.structs import replace

from winze_engine.cancelling import checkpoint
from winze_engine.merge.outline import Block, Entry, Leaf, Names, comments_in, essence, render
from winze_engine.merge.renames import aligned
from winze_engine.merge.values import merged_value

T = TypeVar("T")

_COMMENT_LINE = re.compile(r"^[ \t]*(#.*)\n", re.MULTILINE)


def changed(base: T, ours: T, theirs: T) -> T:
    return theirs if ours == base else ours


class Merger:
    def __init__(self, texts: list[str], prefers_ours: bool) -> None:
        self.conflicts: list[Names] = []
        self._prefers_ours = prefers_ours
        base, ours, theirs = (Counter(comments_in(text)) for text in texts)
        self._lone_comments = {c for c in base if base[c] == ours[c] == theirs[c] == 1}

    def block(
        self, base: Block, ours: Block, theirs: Block, at: Names, must_agree: bool = False
    ) -> Block:
        """`must_agree` inside something that both sides added, where neither knew of the other."""
        ours, theirs, renamed = aligned(base, ours, theirs)
        entries = {}
        for name in _order(base, ours, theirs):
            old, mine, other = (block.entries.get(name) for block in (base, ours, theirs))
            here = (*at, name)
            # A renamed item may be another thing altogether, which an edit would not fit.
            is_one_value = name in renamed and base.style in ("lines", "commas")
            if mine and other and not is_one_value:
                entries[name] = self._entry(old, mine, other, here, must_agree)
                continue
            was = object() if must_agree else essence(old)
            chosen = self._choose(was, essence(mine), essence(other), here)
            if entry := mine if chosen == essence(mine) else other:
                entries[name] = entry
        head = self._spacing(base.head, ours.head, theirs.head, at)
        tail = self._spacing(base.tail, ours.tail, theirs.tail, at)
        entries = _without_repeated_leads(entries, self._lone_comments, base, ours, theirs)
        return replace(ours, head=head, entries=entries, tail=tail)

    def _entry(
        self, base: Entry | None, ours: Entry, theirs: Entry, at: Names, must_agree: bool
    ) -> Entry:
        checkpoint()
        return Entry(
            lead=self._spacing(base.lead if base else None, ours.lead, theirs.lead, at),
            part=self._part(base.part if base else None, ours.part, theirs.part, at, must_agree),
            remark=self._spacing(base.remark if base else None, ours.remark, theirs.remark, at),
        )

    def _part(
        self,
        base: Leaf | Block | None,
        ours: Leaf | Block,
        theirs: Leaf | Block,
        at: Names,
        must_agree: bool,
    ) -> Leaf | Block:
        if isinstance(ours, Leaf) and isinstance(theirs, Leaf) and not isinstance(base, Block):
            return self._leaf(base, ours, theirs, at)
        if isinstance(ours, Block) and isinstance(theirs, Block) and _alike(ours, theirs):
            if isinstance(base, Block):
                if _alike(base, ours):
                    return self.block(base, ours, theirs, at)
            elif base is None or base.meaning in ([], {}):
                must_agree |= base is None and not ours.is_container
                return self.block(_empty(base, ours, theirs), ours, theirs, at, must_agree)
        texts = base and render(base), render(ours), render(theirs)
        return ours if self._choose(*texts, at) == texts[1] else theirs

    def _leaf(self, base: Leaf | None, ours: Leaf, theirs: Leaf, at: Names) -> Leaf:
        meaning = self._choose(base and base.meaning, ours.meaning, theirs.meaning, at)
        if ours.meaning == theirs.meaning or (
            base and base.meaning in (ours.meaning, theirs.meaning)
        ):
            # A new spelling gives way to a new value, unless an edit to comments would go too.
            winner = (
                ours
                if ours.meaning == meaning and not (base and ours.text == base.text)
                else theirs
            )
            loser = theirs if winner is ours else ours
            was = base.text if base else ""
            if comments_in(loser.text) != comments_in(was):
                winner = (
                    ours if self._choose(was, ours.text, theirs.text, at) == ours.text else theirs
                )
        else:
            winner = ours if ours.meaning == meaning else theirs
        tail = self._spacing(base.tail if base else None, ours.tail, theirs.tail, at)
        loaded = merged_value(base.loaded if base else object(), ours.loaded, theirs.loaded)
        return Leaf(winner.text, tail, meaning, loaded)

    def _spacing(self, base: str | None, ours: str, theirs: str, at: Names) -> str:
        """Text between values, where only its comments are worth a conflict."""
        words = [(text or "").split() for text in (base, ours, theirs)]
        if words[1] == words[2]:
            return changed(base, ours, theirs) or ""
        return ours if self._choose(words[0], words[1], words[2], at) == words[1] else theirs

    def _choose(self, base: T, ours: T, theirs: T, at: Names) -> T:
        if base in (ours, theirs) or ours == theirs:
            return changed(base, ours, theirs)
        self.conflicts.append(at)
        return ours if self._prefers_ours else theirs


def _alike(a: Block, b: Block) -> bool:
    return (a.style, a.indent, a.is_list) == (b.style, b.indent, b.is_list)


def _empty(base: Leaf | None, ours: Block, theirs: Block) -> Block:
    """A base for two blocks that had none, or an empty `[]` or `{}`."""
    old = comments_in(render(base)) if base else []

    def unedited(*texts: str) -> str:
        return next((text for text in texts if comments_in(text) in ([], old)), "")

    head, tail = unedited(ours.head, theirs.head), unedited(ours.tail, theirs.tail)
    return replace(ours, head=head, entries={}, tail=tail)


def _without_repeated_leads(
    entries: dict[str, Entry], lone: set[str], *versions: Block
) -> dict[str, Entry]:
    """Both sides may insert an entry under one comment, which then leads each of them."""
    base, ours, theirs = (
        Counter(comment for entry in block.entries.values() for comment in comments_in(entry.lead))
        for block in versions
    )
    allowed = ours | theirs | (ours + theirs - base)
    emitted: Counter[str] = Counter()

    def once(line: re.Match[str]) -> str:
        emitted[line[1]] += 1
        # A lone comment may have been outside this block in the base.
        return line[0] if emitted[line[1]] <= (1 if line[1] in lone else allowed[line[1]]) else ""

    return {n: replace(e, lead=_COMMENT_LINE.sub(once, e.lead)) for n, e in entries.items()}


def _order(base: Block, ours: Block, theirs: Block) -> list[str]:
    """That of the side which changed it, with the other's entries after their own neighbours."""
    shared = [
        [n for n in b.entries if n in base.entries and n in ours.entries and n in theirs.entries]
        for b in (base, ours, theirs)
    ]
    first, second = (theirs, ours) if shared[1] == shared[0] != shared[2] else (ours, theirs)
    following: dict[str | None, list[str]] = {}
    neighbour = None
    for name in second.entries:
        if name in first.entries:
            neighbour = name
        else:
            following.setdefault(neighbour, []).append(name)
    order: list[str] = []
    waiting = following.get(None, [])
    for name in first.entries:
        if name in second.entries:
            order += waiting
            waiting = following.get(name, [])
        order.append(name)
    return order + waiting
