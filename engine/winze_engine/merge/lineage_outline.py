"""The outline of a `.lineage` file."""

import json
import re
from collections import Counter

from winze_engine.merge.outline import Block, Entry, Leaf, block_of
from winze_engine.syntax.lineage_parser import TOKEN, Parser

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
    return block_of("", entries, text[reader.offset :], "words")


class _Reader:
    def __init__(self, text: str, statements: list[list[re.Match[str]]]) -> None:
        self.offset = 0
        self._text = text
        self._waiting = statements[::-1]

    def entries(self) -> list[tuple[str, Entry]]:
        entries = []
        blocks_seen: Counter[str] = Counter()
        while self._waiting and self._waiting[-1][0][0] != "}":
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
            part = block_of(text + tail, inner, closing, "words") or Leaf(whole, "", whole)
            name = {"mapping": "mapping/", "target": "table:"}.get(keyword, "") + words[1]
            # A target or a schema may be opened again.
            blocks_seen[name] += keyword in ("target", "schema")
            entries.append((name + "\0" * max(blocks_seen[name] - 1, 0), Entry(lead, part)))
        return entries

    def _take(self, end: int) -> str:
        taken, self.offset = self._text[self.offset : end], end
        return taken

    def _rest_of_line(self) -> str:
        rest = _REST_OF_LINE.match(self._text, self.offset)
        return self._take(rest.end()) if rest else ""
