"""Reads the regular expressions that RE2, PostgreSQL and Java share into a tree."""

import re
from typing import NoReturn

from msgspec import Struct

from winze_engine.diagnostics import Invalid

Ranges = tuple[tuple[int, int], ...]

MAX_LENGTH = 2000
MAX_DEPTH = 20
MAX_COUNT = 255  # PostgreSQL's limit on {n,m}
_LAST_CODE_POINT = 0x10FFFF

_CLASSES: dict[str, Ranges] = {
    "d": ((48, 57),),
    "w": ((48, 57), (65, 90), (95, 95), (97, 122)),
    "s": ((9, 10), (12, 13), (32, 32)),
}
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_QUANTIFIER = re.compile(r"[*+?]|\{([0-9]{1,9})(,([0-9]{0,9}))?\}")
_CODE = re.compile(r"x([0-9A-Fa-f]{2})|u([0-9A-Fa-f]{4})")
_REFUSED_ESCAPES = {
    **dict.fromkeys("123456789k", ("a backreference", "repeat the text instead")),
    **dict.fromkeys("bB", ("a word boundary", r"write `(?:^|\W)` or `(?:\W|$)`")),
    **dict.fromkeys("pP", ("a Unicode class", "list the ranges, as in `[A-Za-zÀ-ÿ]`")),
    **dict.fromkeys("AZz", ("an anchor", "write `^` or `$`")),
}


class Characters(Struct, frozen=True):
    """Any one character in the sorted, disjoint ranges, or outside them if negated."""

    ranges: Ranges
    negated: bool = False

    @property
    def matched(self) -> Ranges:
        return _complement(self.ranges) if self.negated else self.ranges


class Anchor(Struct, frozen=True):
    at_end: bool


class Group(Struct, frozen=True):
    branches: tuple[tuple["Node", ...], ...]
    number: int | None


class Repeat(Struct, frozen=True):
    node: "Node"
    least: int
    most: int | None
    lazy: bool


Node = Characters | Anchor | Group | Repeat


def refuse(what: str, help: str) -> NoReturn:
    raise Invalid("bad-pattern", f"the pattern has {what}", help)


def read_pattern(text: str) -> Group:
    """The whole pattern, as group 0."""
    if len(text) > MAX_LENGTH:
        refuse(f"more than {MAX_LENGTH} characters", "shorten it")
    reader = _Reader(text)
    whole = Group(reader.branches(depth=0), 0)
    if reader.position < len(text):
        refuse("a `)` that closes nothing", r"write `\)` for the character")
    return whole


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.groups = 0

    def sees(self, *prefixes: str) -> bool:
        return self.text.startswith(prefixes, self.position)

    def takes(self, prefix: str) -> bool:
        found = self.sees(prefix)
        if found:
            self.position += len(prefix)
        return found

    def next(self, unfinished: str) -> str:
        if self.position == len(self.text):
            refuse(unfinished, "finish it, or put a backslash before the character")
        self.position += 1
        return self.text[self.position - 1]

    def branches(self, depth: int) -> tuple[tuple[Node, ...], ...]:
        if depth > MAX_DEPTH:
            refuse(f"groups nested more than {MAX_DEPTH} deep", "flatten it")
        branches: list[list[Node]] = [[]]
        while self.position < len(self.text) and not self.sees(")"):
            if self.takes("|"):
                branches.append([])
            else:
                branches[-1].append(self.repeated(self.atom(depth)))
        return tuple(map(tuple, branches))

    def atom(self, depth: int) -> Node:
        match character := self.next("nothing"):
            case "(":
                return self.group(depth + 1)
            case "[":
                return self.bracket()
            case "^" | "$":
                return Anchor(at_end=character == "$")
            case ".":
                return Characters(((10, 10),), negated=True)
            case "\\":
                return self.escape()
            case "*" | "+" | "?" | "{":
                refuse(
                    f"a `{character}` that repeats nothing", f"write `\\{character}` to match it"
                )
        return _one(character)

    def repeated(self, node: Node) -> Node:
        quantifier = _QUANTIFIER.match(self.text, self.position)
        if quantifier is None:
            return node
        if isinstance(node, Anchor):
            refuse("a repeated anchor", f"remove the `{quantifier[0]}`")
        self.position = quantifier.end()
        most: int | None
        if quantifier[1] is None:
            least, most = int(quantifier[0] == "+"), 1 if quantifier[0] == "?" else None
        else:
            least = int(quantifier[1])
            most = None if quantifier[3] == "" else int(quantifier[3] or least)
        if max(least, most or 0) > MAX_COUNT or (most is not None and most < max(least, 1)):
            refuse(f"the count `{quantifier[0]}`", f"counts rise, to between 1 and {MAX_COUNT}")
        if self.sees("+"):
            refuse("a possessive quantifier, which only some engines read", "remove the last `+`")
        return Repeat(node, least, most, lazy=self.takes("?"))

    def group(self, depth: int) -> Group:
        number = None
        if self.sees("?=", "?!", "?<=", "?<!"):
            refuse("a lookahead or lookbehind, which only some engines read", "use a plain group")
        if not self.takes("?:"):
            if self.sees("?"):
                refuse(
                    "a flag, or a named or atomic group, which engines read differently",
                    "use `(...)` or `(?:...)`, and `[Aa]` to ignore case",
                )
            number = self.groups = self.groups + 1
        branches = self.branches(depth)
        self.next("a `(` that is never closed")
        return Group(branches, number)

    def bracket(self) -> Characters:
        negated = self.takes("^")
        ranges: list[tuple[int, int]] = []
        while not (ranges and self.takes("]")):
            if self.sees("[:", "[.", "[=", "&&"):
                refuse(
                    "a POSIX class or `&&` in brackets, which engines read differently",
                    "list the characters, as in `[A-Za-z0-9]`",
                )
            first = self.member()
            if self.sees("-") and not self.sees("-]") and _is_single(first):
                self.position += 1
                last = self.member()
                if not _is_single(last) or last[0] < first[0]:
                    refuse("a range that does not rise", r"write `\-` for a hyphen")
                first = ((first[0][0], last[0][0]),)
            ranges += first
        return Characters(_merged(ranges), negated)

    def member(self) -> Ranges:
        character = self.next("a `[` that is never closed")
        return (self.escape() if character == "\\" else _one(character)).matched

    def escape(self) -> Characters:
        if code := _CODE.match(self.text, self.position):
            self.position = code.end()
            return _one(chr(int(code[1] or code[2], 16)))
        letter = self.next("a backslash at its end")
        if letter in "dwsDWS":
            return Characters(_CLASSES[letter.lower()], negated=letter.isupper())
        if letter.isascii() and letter.isalnum() and letter not in _CONTROLS:
            what, help = _REFUSED_ESCAPES.get(letter, ("an escape", "write the character itself"))
            refuse(f"{what}, `\\{letter}`, which engines read differently", help)
        return _one(_CONTROLS.get(letter, letter))


def _one(character: str) -> Characters:
    if character == "\0" or "\ud800" <= character <= "\udfff":
        refuse("NUL or half a surrogate pair, which not every engine can hold", "remove it")
    return Characters(((ord(character), ord(character)),))


def _is_single(ranges: Ranges) -> bool:
    return len(ranges) == 1 and ranges[0][0] == ranges[0][1]


def _merged(ranges: list[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def _complement(ranges: Ranges) -> Ranges:
    lows = [1, *(high + 1 for _, high in ranges)]
    highs = [*(low - 1 for low, _ in ranges), _LAST_CODE_POINT]
    return tuple((low, high) for low, high in zip(lows, highs, strict=True) if low <= high)
