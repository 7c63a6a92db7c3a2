"""A file's text cut into named parts. Put together again, they are the file, byte for byte."""

import re
from typing import Literal

from msgspec import Struct

# How a block's entries are set apart.
Style = Literal["lines", "commas", "documents", "words"]


class Leaf(Struct, frozen=True):
    """One value, which is never merged with another."""

    text: str
    # What follows on its last line, such as a comment.
    tail: str
    # Equal for two spellings of the same value.
    meaning: object


class Entry(Struct, frozen=True):
    # The comments and blank lines before it.
    lead: str
    part: "Leaf | Block"


class Block(Struct, frozen=True):
    head: str
    entries: dict[str, Entry]
    tail: str
    style: Style
    # Of its entries, where they are lines.
    indent: int = 0


def block_of(
    head: str, entries: list[tuple[str, Entry]], tail: str, style: Style, indent: int = 0
) -> Block | None:
    """None if the entries cannot be told apart by name."""
    named = dict(entries)
    if len(named) != len(entries):
        return None
    # What a blank line sets apart from the first entry is about the block, and stays on top.
    if entries and (heading := re.match(r"(?s).*\n[ \t]*\n", entries[0][1].lead)):
        name, first = entries[0]
        head += heading[0]
        named[name] = Entry(first.lead[heading.end() :], first.part)
    return Block(head, named, tail, style, indent)


def essence(entry: Entry | None) -> object:
    """Its values and comments, without the layout that moves when its neighbours do."""
    if entry is None:
        return None
    comments = re.findall("#.*", entry.lead + render(entry.part))
    if isinstance(entry.part, Leaf):
        return comments, entry.part.meaning
    inner = {name: essence(child) for name, child in entry.part.entries.items()}
    return comments, entry.part.head.split(), inner


def render(part: Leaf | Block) -> str:
    if isinstance(part, Leaf):
        return part.text + part.tail
    pieces = [part.head]
    for position, entry in enumerate(part.entries.values()):
        pieces += [_separator(part, position, pieces[-1], entry.lead), render(entry.part)]
    return "".join(pieces) + part.tail


def _separator(block: Block, position: int, before: str, lead: str) -> str:
    match block.style:
        case "lines":
            starts_a_line = (before + lead)[-1:] in ("", "\n")
            return lead + " " * (block.indent * starts_a_line)
        case "commas" if position:
            return "," + (lead or " ")
        case "documents" if position and not re.search(r"^---", lead, re.MULTILINE):
            return "---\n" + lead
        case "words" if position and not (before[-1].isspace() or lead[:1].isspace()):
            return "\n" + lead
    return lead
