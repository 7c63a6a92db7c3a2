"""A file's text cut into named parts. Put together again, they are the file, byte for byte."""

import re
from collections import Counter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

# How a block's entries are set apart.
Style = Literal["lines", "commas", "documents", "words"]
Names = tuple[str, ...]


class Leaf(Struct, frozen=True):
    """One value, which is never merged with another."""

    text: str
    # What follows on its last line, such as a comment.
    tail: str
    # Equal for two spellings of the same value.
    meaning: object
    # What YAML loads it as, with aliases resolved.
    loaded: object = None


class Kin(Struct, frozen=True):
    """Two entries of one family that share a trait may be one entry under two names."""

    family: str
    traits: tuple[str, ...]


class Entry(Struct, frozen=True):
    # The comments and blank lines before it.
    lead: str
    part: "Leaf | Block"
    kin: Kin | None = None
    # Between commas, the comment that ends its line.
    remark: str = ""


class Block(Struct, frozen=True):
    head: str
    entries: dict[str, Entry]
    tail: str
    style: Style
    # Of its entries, where they are lines.
    indent: int = 0
    is_list: bool = False
    # It only gathers its entries, so both sides may add it with different ones.
    is_container: bool = False


def filled(block: Block, entries: list[tuple[str, Entry]]) -> Block | None:
    """None if the entries cannot be told apart by name."""
    named, head = dict(entries), block.head
    if len(named) != len(entries):
        return None
    # What a blank line sets apart from the first entry is about the block, and stays on top.
    if entries and (heading := re.match(r"(?s).*\n[ \t]*\n", entries[0][1].lead)):
        name, first = entries[0]
        head += heading[0]
        named[name] = replace(first, lead=first.lead[heading.end() :])
    return replace(block, head=head, entries=named)


def name_of(kin: Kin, seen: Counter[str]) -> str:
    """For an entry that has no name of its own. Only the family is shown to people."""
    name = "\0".join([kin.family, *sorted(kin.traits)])
    seen[name] += 1
    return name + "\0" * seen[name]


def comments_in(text: str) -> list[str]:
    return re.findall("#.*", text)


def essence(entry: Entry | None) -> object:
    """Its values and comments, without the layout that moves when its neighbours do."""
    if entry is None:
        return None
    comments = comments_in(entry.lead + render(entry.part) + entry.remark)
    if isinstance(entry.part, Leaf):
        return comments, entry.part.meaning
    inner = {name: essence(child) for name, child in entry.part.entries.items()}
    return comments, entry.part.head.split(), inner


def render(part: Leaf | Block) -> str:
    if isinstance(part, Leaf):
        return part.text + part.tail
    if part.style == "commas":
        return _render_commas(part)
    pieces = [part.head]
    for position, entry in enumerate(part.entries.values()):
        pieces += [_separator(part, position, pieces[-1], entry.lead), render(entry.part)]
    return "".join(pieces) + part.tail


def _render_commas(block: Block) -> str:
    new_line = "\n" + " " * len(block.head.rpartition("\n")[2])

    def after(remark: str, text: str) -> str:
        return remark + (new_line + text.lstrip(" ") if remark and text[:1] != "\n" else text)

    pieces, remark = [block.head], ""
    for position, entry in enumerate(block.entries.values()):
        pieces += ["," + after(remark, entry.lead or " ") if position else entry.lead]
        pieces += [render(entry.part)]
        remark = entry.remark
    comma = "," if block.entries and block.tail.startswith(",") else ""
    return "".join(pieces) + comma + after(remark, block.tail.removeprefix(","))


def _separator(block: Block, position: int, before: str, lead: str) -> str:
    match block.style:
        case "lines":
            starts_a_line = (before + lead)[-1:] in ("", "\n")
            return lead + " " * block.indent if starts_a_line else lead
        case "documents" if position and not re.search(r"^---", lead, re.MULTILINE):
            return "---\n" + lead
        case "words" if position and not (before[-1].isspace() or lead[:1].isspace()):
            return "\n" + lead
    return lead
