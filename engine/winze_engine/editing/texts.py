"""Edits to the model's files, and what the model would be with them made."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from msgspec import Struct

from winze_engine.diagnostics import Span
from winze_engine.incremental.index import Index
from winze_engine.syntax.documents import is_lineage_file
from winze_engine.syntax.yaml.positions import LINE_END, text_of

_PLAIN_LINE_END = re.compile(r"\r\n?|\n")


class Edit(Struct, frozen=True, order=True):
    span: Span
    text: str


class Text:
    """One file, by line and column."""

    def __init__(self, path: str, data: object) -> None:
        self.path = path
        self.text = text_of(data) if isinstance(data, bytes) else ""
        self.line_end = "\r\n" if "\r\n" in self.text else "\n"
        ends = (_PLAIN_LINE_END if is_lineage_file(path) else LINE_END).finditer(self.text)
        self._starts = [0, *(end.end() for end in ends)]

    def offset(self, line: int, column: int) -> int:
        return self._starts[min(line, len(self._starts)) - 1] + column - 1

    def line(self, number: int) -> str:
        start, *end = self._starts[number - 1 : number + 1] or [len(self.text)]
        return self.text[start : end[0] if end else None].rstrip("\r\n")

    def lines(self) -> list[str]:
        return [self.line(number) for number in range(1, len(self._starts) + 1)]

    def within(self, span: Span) -> str:
        start, end = (
            self.offset(span.line, span.column),
            self.offset(span.end_line, span.end_column),
        )
        return self.text[start:end]

    def part_of(self, span: Span, start: int, end: int) -> Span:
        """Offsets count from the span's start, and the part lies on one line."""
        *above, before = _PLAIN_LINE_END.split(self.within(span)[:start])
        column = len(before) + (1 if above else span.column)
        line = span.line + len(above)
        return Span(self.path, line, column, line, column + end - start)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        pieces, done = [], 0
        for edit in sorted(edits):
            pieces += [self.text[done : self.offset(edit.span.line, edit.span.column)], edit.text]
            done = self.offset(edit.span.end_line, edit.span.end_column)
        return "".join([*pieces, self.text[done:]]).encode()


def at_end(span: Span) -> Span:
    return Span(span.path, span.end_line, span.end_column, span.end_line, span.end_column)


def lineage_name(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else json.dumps(name, ensure_ascii=False)


@contextmanager
def supposing(index: Index, files: Mapping[str, bytes]) -> Iterator[None]:
    """The model with these texts for a moment. It costs what they change, twice."""
    before = {path: index.texts.get(path) for path in files}
    try:
        index.update(files)
        index.load()
        yield
    finally:
        index.update(before)
    index.load()
