"""The outline of a `.lineage` file."""

import json
import re
from collections import Counter

from winze_engine.cancelling import checkpoint
from winze_engine.merge.outline import Block, Entry, Kin, Leaf, filled, name_of
from winze_engine.syntax.lineage.parser import TOKEN, Parser

_REST_OF_LINE = re.compile(r"[^\S\n]*(#[^\n]*)?\n")


def lineage_outline(text: str) -> Block | None:
    """None for a file with mistakes."""
    matches = list(TOKEN.finditer(text))
    parsed = Parser([match[0] for match in matches])
    if parsed.mistakes:
        return None
    statements: list[list[re.Match[str]]] = []
    for number, match in enumerate(matches):
        if number in parsed.statements:
            statements.append([])
        if match[0][0] not in "\n#":
            statements[-1].append(match)
    reader = _Reader(text, statements)
    entries = reader.entries()
    return filled(Block("", {}, text[reader.offset :], "words"), entries)


def _tables(entries: list[tuple[str, Entry]]) -> tuple[str, ...]:
    names = []
    for name, entry in entries:
        kin = entry.kin
        names += [f"{kin.family}.{table}" for table in kin.traits] if kin else [name]
    return tuple(names)


class _Reader:
    def __init__(self, text: str, statements: list[list[re.Match[str]]]) -> None:
        self.offset = 0
        self._text = text
        self._waiting = statements[::-1]

    def entries(self) -> list[tuple[str, Entry]]:
        entries = []
        blocks_seen: Counter[str] = Counter()
        while self._waiting and self._waiting[-1][0][0] != "}":
            checkpoint()
            tokens = self._waiting.pop()
            keyword = tokens[0][0]
            while keyword == "source" and self._waiting[-1][0][0] == "source":
                tokens += self._waiting.pop()
            words = [json.loads(t[0], strict=False) if t[0][0] == '"' else t[0] for t in tokens]
            start, lead = tokens[0].start(), self._take(tokens[0].start())
            text, tail = self._take(tokens[-1].end()), self._rest_of_line()
            if tokens[-1][0] != "{":
                names = {
                    "source": "inputs",
                    "column": words[1],
                    "property": f"properties.{words[1]}",
                }
                entries.append((names.get(keyword, keyword), Entry(lead, Leaf(text, tail, words))))
                continue
            inner = self.entries()
            closing = self._take(self._waiting.pop()[0].end()) + self._rest_of_line()
            whole = self._text[start : self.offset]
            # A target or a schema may be opened again, so it goes by what it holds.
            is_container = keyword in ("target", "schema")
            empty = Block(text + tail, {}, closing, "words", is_container=is_container)
            part = filled(empty, inner) or Leaf(whole, "", whole)
            name = {"mapping": "mapping/", "target": "table:"}.get(keyword, "") + words[1]
            kin = Kin(name, _tables(inner)) if is_container else None
            entries.append((name_of(kin, blocks_seen) if kin else name, Entry(lead, part, kin)))
        return entries

    def _take(self, end: int) -> str:
        taken, self.offset = self._text[self.offset : end], end
        return taken

    def _rest_of_line(self) -> str:
        rest = _REST_OF_LINE.match(self._text, self.offset)
        return self._take(rest.end()) if rest else ""
