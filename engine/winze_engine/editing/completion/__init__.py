"""What may be typed at a cursor."""

import re

from winze_engine.diagnostics import Span
from winze_engine.editing.completion.choices import Choice
from winze_engine.editing.completion.cursor import cursor_at
from winze_engine.editing.completion.lineage import lineage_choices
from winze_engine.editing.completion.shapes import yaml_choices
from winze_engine.editing.texts import Edit, Text, supposing
from winze_engine.incremental.index import Index
from winze_engine.syntax.documents import SETTINGS_FILE, is_lineage_file

__all__ = ["Choice", "choices_at"]


def choices_at(index: Index, text: Text, line: int, column: int) -> tuple[str, list[Choice]]:
    """With what has been typed of one. They are not yet narrowed down by that."""
    if text.path not in index.texts:
        return "", []
    finder = _in_lineage if is_lineage_file(text.path) else _in_yaml
    return finder(index, text, line, column)


def _in_lineage(index: Index, text: Text, line: int, column: int) -> tuple[str, list[Choice]]:
    typed = text.line(line)[: column - 1]
    is_in_a_string = typed.count('"') % 2
    prefix = typed[typed.rfind('"') :] if is_in_a_string else re.split(r"\W", typed)[-1]
    if "#" in re.sub('"[^"]*"?', "", typed):
        return prefix, []
    before = text.text[: text.offset(line, column) - len(prefix)]
    return prefix, lineage_choices(index, before.replace("\r", ""))


def _in_yaml(index: Index, text: Text, line: int, column: int) -> tuple[str, list[Choice]]:
    path, lines = text.path, text.lines()
    cursor = cursor_at(lines, line - 1, column - 1) if line <= len(lines) else None
    if cursor is None:
        return "", []
    # Without the unfinished line, the rest of its file declares things again.
    is_broken = path in index.faulty_files and index.files[path].is_incomplete
    whole_line = Span(path, line, 1, line, len(text.line(line)) + 1)
    with supposing(index, {path: text.edited([Edit(whole_line, "")])} if is_broken else {}):
        return cursor.prefix, yaml_choices(index, cursor, path == SETTINGS_FILE)
