"""Regular expressions, spelled so that every database reads them alike."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.pattern_syntax import (
    Anchor,
    Characters,
    Group,
    Node,
    Ranges,
    Repeat,
    read_pattern,
    refuse,
)

_MAX_NESTED_COUNT = 1000  # RE2's limit on the product of nested counts
_END = "\0"
_CONTROLS = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\f": r"\f"}
_QUANTIFIERS = {(0, None): "*", (1, None): "+", (0, 1): "?"}
GROUP_REFERENCE = re.compile(r"\\([1-9])")


class Pattern(Struct, frozen=True):
    """The portable spelling, cut at each `$`, the one thing that databases spell differently."""

    pieces: tuple[str, ...]

    def __str__(self) -> str:
        return self.spell("$")

    def spell(self, end_of_text: str) -> str:
        return end_of_text.join(self.pieces)


@lru_cache(maxsize=4096)
def parse_pattern(text: str) -> Pattern:
    whole = read_pattern(text)
    if _nested_count(whole) > _MAX_NESTED_COUNT:
        refuse(f"nested counts that multiply to over {_MAX_NESTED_COUNT}", "use `+` or `*`")
    return Pattern(tuple(_spell_branches(whole).split(_END)))


@lru_cache(maxsize=4096)
def check_capture(text: str, number: int) -> None:
    """Refuses a pattern from which databases could extract different text.

    PostgreSQL takes the longest match; RE2 and Java take the first that they try. The two agree
    when the pattern only repeats single characters, or when the next character settles each
    choice. With `$` at the end, the match is fixed and each part need only be one or the other.
    """
    whole = read_pattern(text)
    if _group(whole, number) is None:
        count = sum(isinstance(node, Group) and bool(node.number) for node in _walk(whole))
        raise Invalid(
            "bad-argument",
            f"the pattern has no group {number}",
            f"use a group from 0, the whole match, to {count}",
        )
    for repeat in (node for node in _walk(whole) if isinstance(node, Repeat)):
        if repeat.lazy:
            refuse(
                "a lazy quantifier, with which engines extract different text",
                "say where to stop: `[^,]*,` in place of `.*?,`",
            )
        if repeat.most != 1 and _group(repeat, number):
            refuse(f"group {number} inside a repeat", "put the repeat inside the group")
    only, *others = whole.branches
    parts = only if not others and only[-1:] == (Anchor(at_end=True),) else (whole,)
    if not all(_is_flat(part) or _is_decided(part, ()) for part in parts):
        refuse(
            "a choice that can match in two ways, of which engines prefer different ones",
            "let each alternative or optional group start with a character that nothing else "
            "there can match",
        )


def check_replacement(text: str, replacement: str, flags: str | None = None) -> None:
    """Refuses a replacement that databases would make differently."""
    if flags not in (None, "g"):
        message = f"`{flags}` is not a flag that every engine has"
        raise Invalid("bad-sql", message, "write 'g' to replace every match, or leave it out")
    if "\\" in GROUP_REFERENCE.sub("", replacement):
        message = "engines read this backslash in a replacement differently"
        raise Invalid("bad-sql", message, r"use one only for a group, from `\1` to `\9`")
    for group in (0, *map(int, GROUP_REFERENCE.findall(replacement))):
        check_capture(text, group)
    if flags and replacement and captures_empty_text(text, 0):
        message = "engines differ on how often a pattern matches empty text"
        raise Invalid("bad-pattern", message, "use `+` in place of `*` or `?`")


def captures_empty_text(text: str, number: int) -> bool:
    group = _group(read_pattern(text), number)
    return group is not None and _can_be_empty(group)


def escape(text: str) -> str:
    return "".join(_spell_character(character, r"\.^$|?*+()[]{}") for character in text)


def _spell_character(character: str, special: str) -> str:
    return "\\" + character if character in special else _CONTROLS.get(character, character)


def _spell_branches(group: Group) -> str:
    return "|".join("".join(map(_spell, branch)) for branch in group.branches)


def _spell(node: Node) -> str:
    match node:
        case Anchor(at_end):
            return _END if at_end else "^"
        case Group(_, number):
            return f"({'' if number else '?:'}{_spell_branches(node)})"
        case Repeat(inner, least, most):
            # Laziness cannot change whether a pattern matches, and extraction refuses it.
            count = f"{{{least}}}" if least == most else f"{{{least},{most or ''}}}"
            return _spell(inner) + _QUANTIFIERS.get((least, most), count)
        case Characters(((low, high),), False) if low == high:
            return escape(chr(low))
    return f"[{'^' * node.negated}{''.join(_spell_range(*pair) for pair in node.ranges)}]"


def _spell_range(low: int, high: int) -> str:
    first, last = (_spell_character(chr(code), r"\^-[]&") for code in (low, high))
    if low == high:
        return first
    return f"{first}-{last}" if high > low + 1 else first + last


def _children(node: Node) -> list[Node]:
    if isinstance(node, Group):
        return [child for branch in node.branches for child in branch]
    return [node.node] if isinstance(node, Repeat) else []


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in _children(node):
        yield from _walk(child)


def _group(within: Node, number: int) -> Group | None:
    groups = (node for node in _walk(within) if isinstance(node, Group))
    return next((group for group in groups if group.number == number), None)


def _nested_count(node: Node) -> int:
    own = max(node.most or node.least, 1) if isinstance(node, Repeat) else 1
    return own * max(map(_nested_count, _children(node)), default=1)


def _can_be_empty(node: Node) -> bool:
    match node:
        case Group(branches):
            return any(all(map(_can_be_empty, branch)) for branch in branches)
        case Repeat(inner, least):
            return least == 0 or _can_be_empty(inner)
    return isinstance(node, Anchor)


def _first(nodes: tuple[Node, ...], then: Ranges) -> Ranges:
    """The characters that can come first in `nodes` followed by one of `then`."""
    first: Ranges = ()
    for node in nodes:
        match node:
            case Characters():
                first += node.matched
            case Repeat(inner):
                first += _first((inner,), ())
            case Group(branches):
                first += tuple(pair for branch in branches for pair in _first(branch, ()))
        if not _can_be_empty(node):
            return first
    return first + then


def _overlap(left: Ranges, right: Ranges) -> bool:
    return any(a <= d and c <= b for a, b in left for c, d in right)


def _is_flat(node: Node) -> bool:
    if isinstance(node, Group):
        return len(node.branches) == 1 and all(map(_is_flat, node.branches[0]))
    return not isinstance(node, Repeat) or isinstance(node.node, Characters)


def _is_decided(node: Node, then: Ranges) -> bool:
    """Whether the text alone settles every choice in `node`, when one of `then` follows it."""
    match node:
        case Repeat(inner, least, most):
            first = _first((inner,), ())
            if _can_be_empty(inner) or (least != most and _overlap(first, then)):
                return False
            return _is_decided(inner, then if most == 1 else first + then)
        case Group(branches):
            return all(_exclude(a, b, then) for a, b in combinations(branches, 2)) and all(
                _is_decided(child, _first(branch[index + 1 :], then))
                for branch in branches
                for index, child in enumerate(branch)
            )
    return True


def _exclude(earlier: tuple[Node, ...], later: tuple[Node, ...], then: Ranges) -> bool:
    """Whether two alternatives cannot both match, unless the earlier match is the longer."""
    shared = 0
    for left, right in zip(earlier, later, strict=False):
        if not (isinstance(left, Characters) and isinstance(right, Characters)):
            break
        if not _overlap(left.matched, right.matched):
            return True
        shared += 1
    earlier, later = earlier[shared:], later[shared:]
    if all(map(_can_be_empty, earlier)):
        # An anchor takes no character, so at most one side of `(?:^|,)` leads on to a match.
        anchored = len(earlier) == 1 and isinstance(earlier[0], Anchor)
        if not anchored:
            return False
    return not _overlap(_first(earlier, then), _first(later, then))
