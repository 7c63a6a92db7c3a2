"""Between the daemon's positions, in code points from 1, and an editor's, in its units from 0."""

import os
import re
from bisect import bisect_right
from collections.abc import Mapping
from pathlib import Path

from lsprotocol import types as lsp
from pygls.workspace import PositionCodec

from winze_protocol.messages import Span

_LINE_END = re.compile(r"\r\n?|\n")
# YAML ends a line at three more characters than an editor does.
_YAML_LINE_END = re.compile("\r\n?|[\n\x85\u2028\u2029]")


def saved_text(file: Path) -> str | None:
    try:
        return file.read_bytes().decode("utf-8-sig", "replace") if file.is_file() else None
    except OSError:
        return None


class Lines:
    """One text, as each side counts it."""

    def __init__(self, file: Path, text: str, codec: PositionCodec) -> None:
        self._text, self._units = text, codec.client_num_units
        self._editor_starts = _line_starts(_LINE_END, text)
        is_lineage = file.suffix.lower() == ".lineage"
        self._daemon_starts = _line_starts(_LINE_END if is_lineage else _YAML_LINE_END, text)

    def to_editor(self, line: int, column: int) -> lsp.Position:
        start = self._daemon_starts[line - 1] if line <= len(self._daemon_starts) else self._end
        return self._position(min(start + column - 1, self._end))

    def to_daemon(self, position: lsp.Position) -> tuple[int, int]:
        starts = self._editor_starts
        offset = starts[position.line] if position.line < len(starts) else self._end
        units = position.character
        while units > 0 and offset < self._end and self._text[offset] not in "\r\n":
            units -= self._units(self._text[offset])
            offset += 1
        line = bisect_right(self._daemon_starts, offset)
        return line, offset - self._daemon_starts[line - 1] + 1

    def whole(self) -> lsp.Range:
        return lsp.Range(self._position(0), self._position(self._end))

    @property
    def _end(self) -> int:
        return len(self._text)

    def _position(self, offset: int) -> lsp.Position:
        line = bisect_right(self._editor_starts, offset) - 1
        return lsp.Position(line, self._units(self._text[self._editor_starts[line] : offset]))


class Snapshot:
    """A model's texts as one answer saw them. It reads the disk, so is not for the event loop."""

    def __init__(self, root: Path, overlays: Mapping[Path, str], codec: PositionCodec) -> None:
        self._root, self._overlays, self._codec = root, overlays, codec
        self._lines: dict[str, Lines] = {}

    def file(self, path: str) -> Path:
        return Path(os.path.normpath(self._root / path))

    def text(self, path: str) -> str:
        file = self.file(path)
        return self._overlays[file] if file in self._overlays else saved_text(file) or ""

    def range(self, span: Span) -> lsp.Range:
        if span.path not in self._lines:
            self._lines[span.path] = Lines(Path(span.path), self.text(span.path), self._codec)
        convert = self._lines[span.path].to_editor
        return lsp.Range(convert(span.line, span.column), convert(span.end_line, span.end_column))

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self.file(span.path).as_uri(), self.range(span))


def _line_starts(line_end: re.Pattern[str], text: str) -> list[int]:
    return [0, *(end.end() for end in line_end.finditer(text))]
