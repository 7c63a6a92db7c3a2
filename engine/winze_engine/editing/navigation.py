"""Finds symbols by position and positions by symbol."""

import re
from collections.abc import Iterator

from winze_engine.checks.locating import Reporter
from winze_engine.diagnostics import Place, Span
from winze_engine.editing.mentions import Mention, mentions_in
from winze_engine.editing.texts import Text
from winze_engine.incremental.index import Index, Key

# Of a file's declarations, where the one that starts last before the cursor has nothing there.
_MOST_TRIED = 200


class Navigator:
    def __init__(self, index: Index, reporter: Reporter) -> None:
        self.index, self.reporter = index, reporter
        self._mentioners: dict[str, set[Key]] = {}
        # Only references need the whole model's mentions, so this waits for the first of those.
        self._symbols = index.for_each_declaration(_symbols_in, self._apply)

    def mention_at(self, path: str, line: int, column: int) -> tuple[Mention, Span] | None:
        key = self.declaration_at(path, line)
        # Several declarations can share a line, and a mapping's keys come in any order.
        parsed = self.index.files.get(path)
        others = [(d.kind, d.name) for d in parsed.declarations[:_MOST_TRIED]] if parsed else []
        for candidate in dict.fromkeys([*filter(None, [key]), *others]):
            for mention, span in self._located(candidate):
                is_there = span.line == line and span.column <= column <= span.end_column
                if is_there and span.path == path:
                    return mention, span
        return None

    def declaration_at(self, path: str, line: int) -> Key | None:
        """The last one that starts on or before the line."""
        starts = [(span.line, key) for key, span in self.declarations_in(path) if span.line <= line]
        return max(starts)[1] if starts else None

    def declarations_in(self, path: str) -> Iterator[tuple[Key, Span]]:
        parsed = self.index.files.get(path)
        for declared in parsed.declarations if parsed else ():
            place = Place("file", path, declared.steps, on_key=True)
            if declared.kind not in ("settings", "step_file"):
                yield (declared.kind, declared.name), self.reporter.span(place)

    def references(self, symbol: str) -> list[tuple[Mention, Span]]:
        self._symbols.refresh()
        keys = sorted(self._mentioners.get(symbol, ()))
        found = {span: mention for key in keys for mention, span in self._located(key, symbol)}
        return [(mention, span) for span, mention in sorted(found.items())]

    def _located(self, key: Key, symbol: str | None = None) -> Iterator[tuple[Mention, Span]]:
        texts: dict[str, Text] = {}
        for mention in mentions_in(self.index, key) or ():
            if symbol not in (None, mention.symbol):
                continue
            span = self.reporter.span(mention.place)
            if mention.within:
                text = texts[span.path] = texts.get(span.path) or Text(
                    span.path, self.index.texts.get(span.path)
                )
                value = self.reporter.value(mention.place)
                end = _in_source(value, text.within(span), mention.within[1])
                span = text.part_of(span, end - (mention.within[1] - mention.within[0]), end)
            yield mention, span

    def _apply(self, key: Key, old: frozenset[str] | None, new: frozenset[str] | None) -> None:
        for symbol in old or ():
            self._mentioners[symbol].discard(key)
            if not self._mentioners[symbol]:
                del self._mentioners[symbol]
        for symbol in new or ():
            self._mentioners.setdefault(symbol, set()).add(key)


def _symbols_in(index: Index, key: Key) -> frozenset[str]:
    return frozenset(mention.symbol for mention in mentions_in(index, key) or ())


def _in_source(value: str, source: str, end: int) -> int:
    """Where the first `end` characters of a value end in its quoted or folded source."""
    header = re.match(r"([&!]\S+\s+)*([|>].*|[\"'])?", source)
    position = header.end() if header else 0
    for character in "".join(value[:end].split()):
        position = source.find(character, position) + 1
    return position
