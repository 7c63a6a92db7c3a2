"""Where a cursor is in a YAML document, read from indentation and brackets alone.

The line being typed seldom parses, so no parser is asked.
"""

import re

from msgspec import Struct

from winze_engine.syntax.declarations import DOCUMENT_KINDS

ITEM = "-"

_TOKEN = re.compile(
    r"""\#.*|"(?:[^"\\]|\\.)*"?|'[^']*'?|[\[\]{},]|:(?=\s|$)|-(?=\s|$)"""
    r"""|(?:[^\s\[\]{},:]|:(?!\s|$))+"""
)


class Cursor(Struct, frozen=True):
    # The version key of its document, if that has one yet.
    kind: str | None
    # The keys that lead here, with ITEM for an item of a list.
    steps: tuple[str, ...]
    # A key may be typed here. In a list's item, a value may be too.
    wants_key: bool
    wants_value: bool
    # What has been typed of it.
    prefix: str
    # The entries of the maps around it, outermost first, as far as they are plain text.
    maps: tuple[dict[str, str], ...]


def cursor_at(lines: list[str], line: int, column: int) -> Cursor | None:
    """None inside a comment or on a `---`. The line and the column count from 0."""
    first = next((n + 1 for n in range(line, -1, -1) if lines[n].startswith("---")), 0)
    last = next((n for n in range(line + 1, len(lines)) if lines[n].startswith("---")), len(lines))
    typed = lines[line][:column]
    if any(token[0] == "#" for token in _TOKEN.findall(typed)):
        return None
    prefix = re.split(r"[^\w@.$]", typed)[-1]
    document, scanner = lines[first:last], _Scanner()
    if first > line:
        return None
    for number in [*_lines_above(lines, first, line, typed), line]:
        text = typed.removesuffix(prefix) if number == line else lines[number]
        scanner.read(text, _siblings(document, number - first, _key_column(text)))
    top = _siblings(document, 0, 0)
    kind = next((key for key in DOCUMENT_KINDS if key in top), None)
    return scanner.cursor(kind, prefix)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _key_column(line: str) -> int:
    return len(line) - len(re.sub(r"^[ ]*(- +)*", "", line))


def _is_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _lines_above(lines: list[str], first: int, line: int, typed: str) -> list[int]:
    """Those that open the blocks which hold the line."""
    found: list[int] = []
    indent, is_item = _indent(typed), typed.lstrip().startswith(ITEM)
    for number in range(line - 1, first - 1, -1):
        text = lines[number]
        # A list may stand at the indent of its own key.
        holds_a_list = is_item and _indent(text) == indent and not text.lstrip().startswith(ITEM)
        if not _is_blank(text) and (_indent(text) < indent or holds_a_list):
            found.append(number)
            indent, is_item = _indent(text), text.lstrip().startswith(ITEM)
    return found[::-1]


def _siblings(lines: list[str], line: int, indent: int) -> dict[str, str]:
    """The other entries of the block whose keys are at `indent`."""
    entries = {}
    for step in (-1, 1):
        starts_here = step == -1 and _indent(lines[line]) < indent and lines[line].strip()
        for number in () if starts_here else range(line, len(lines) if step == 1 else -1, step):
            text = lines[number]
            ends = number != line and not _is_blank(text) and _indent(text) < indent
            if (entry := re.match(r"""["']?(\w+)["']?: *["']?([^#"']*)""", text[indent:])) and (
                _key_column(text) == indent and not (ends and step == 1)
            ):
                entries[entry[1]] = entry[2].strip()
            if ends:
                break
    return entries


class _Level(Struct):
    is_list: bool
    # Where its entries start, or None inside brackets.
    indent: int | None
    entries: dict[str, str] = {}
    key: str | None = None


class _Scanner:
    def __init__(self) -> None:
        self._levels: list[_Level] = []

    def read(self, text: str, siblings: dict[str, str]) -> None:
        levels, word, start = self._levels, "", _key_column(text)
        if not levels or levels[-1].indent is not None:
            for dash in re.finditer(ITEM, text[:start]):
                self._close(dash.start() + 1)
                levels.append(_Level(True, dash.start()))
            self._close(start)
            levels.append(_Level(False, start, siblings))
        else:
            start = 0
        for token in _TOKEN.findall(text[start:]):
            level = levels[-1]
            if token in "[{":
                levels.append(_Level(token == "[", None))
            elif token in "]}" and level.indent is None:
                levels.pop()
            elif token == "," and level.indent is None:
                level.key = None
            elif token == ":" and level.key is None and not level.is_list:
                level.key = word
                level.entries.setdefault(word, "")
            elif token[0] != "#":
                word = token.strip("\"'")
                if level.key is not None and level.indent is None:
                    level.entries[level.key] = word

    def cursor(self, kind: str | None, prefix: str) -> Cursor:
        levels = self._levels
        steps = tuple(ITEM if level.is_list else level.key for level in levels)
        last = levels[-1]
        wants_key = not last.is_list and last.key is None
        is_item = len(levels) > 1 and levels[-2].is_list and last.indent is not None
        maps = tuple(level.entries for level in levels if not level.is_list)
        known = tuple(step for step in steps if step is not None)
        return Cursor(kind, known, wants_key, is_item or not wants_key, prefix, maps)

    def _close(self, indent: int) -> None:
        while self._levels and (self._levels[-1].indent or 0) >= indent:
            self._levels.pop()
