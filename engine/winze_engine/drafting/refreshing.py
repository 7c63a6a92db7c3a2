"""Brings a source's `columns` up to date in its file, and changes no other character."""

import codecs
import re
from collections.abc import Iterator
from typing import Any

import yaml
from msgspec import Struct

from winze_engine.diagnostics import Invalid, Steps
from winze_engine.drafting.documents import column_lines, scalar
from winze_engine.model.values.column_types import ColumnType
from winze_engine.syntax.yaml.positions import LINE_END
from winze_engine.syntax.yaml.tree import Unparsable, events, read_documents

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_COMMA = re.compile(r"(?:\s|#[^\r\n]*+)*+(,[ \t]*)")
_REST_OF_LINE = re.compile(r"[ \t]*(#[^\r\n]*)?(\r\n|[\r\n]|\Z)")


class Shared(Exception):
    """The columns cannot be changed alone, as under an anchor that an alias repeats."""


class _Node(Struct):
    """Where it is in the text. An alias is where it stands, and a block ends with a value."""

    start: int
    end: int
    text: str = ""
    # Of a map: each key, with its value.
    entries: dict[str, tuple["_Node", "_Node"]] | None = None
    is_flow: bool = False


def changes_to(old: dict[str, str], new: dict[str, str]) -> dict[str, str | None]:
    """Each column's new type, or None if it is gone. `any` is a choice, and so stays."""
    changes: dict[str, str | None] = {name: None for name in old if name not in new}
    for name, type in new.items():
        if name not in old or not (old[name].lower() == "any" or _is_same(old[name], type)):
            changes[name] = type
    return changes


def _is_same(one: str, other: str) -> bool:
    """As far as winze tells types apart: `text` is `varchar(20)`."""
    from winze_engine.model.values.column_type_syntax import read_column_type

    def shape(type: ColumnType) -> object:
        members = [(name, shape(member)) for name, member in type.members]
        own = type.text.lower() if type.family == "other" else type.digits
        family = "timestamp" if type.family == "local_time" else type.family
        return family, own, members, type.element and shape(type.element)

    try:
        return shape(read_column_type(one)) == shape(read_column_type(other))
    except Invalid:
        return False


def refreshed(data: bytes, source: Steps, changes: dict[str, str | None]) -> bytes:
    """`source` leads to the declaration, from the number of its document."""
    mark = next(filter(data.startswith, _MARKS), b"")
    encoding = _MARKS.get(mark, "utf-8")
    try:
        edited = mark + _edited(data[len(mark) :].decode(encoding), source, changes).encode(
            encoding
        )
        # Whatever the layout, the file must now say what it did, but for these columns.
        if _meaning(edited) != _with_changes(_meaning(data), (*source, "columns"), changes):
            raise Shared
    except (Unparsable, yaml.YAMLError):
        raise Shared from None
    return edited


def _meaning(data: bytes) -> dict[int, Any]:
    return dict(enumerate(document.root for document in read_documents("", data)))


def _with_changes(value: Any, steps: Steps, changes: dict[str, str | None]) -> dict[Any, Any]:
    """A copy, since an alias may share a part of it."""
    entries = value if isinstance(value, dict) else {}
    if not steps:
        return {name: type for name, type in (entries | changes).items() if type is not None}
    return entries | {steps[0]: _with_changes(entries.get(steps[0]), steps[1:], changes)}


def _edited(text: str, source: Steps, changes: dict[str, str | None]) -> str:
    declared = _map_at(text, source)
    key, columns = (declared.entries or {}).get("columns", (None, None))
    present = (columns and columns.entries) or {}
    added = column_lines({n: type for n, type in changes.items() if type and n not in present})
    if key is None or columns is None:
        block = ["columns:", *(f"  {line}" for line in added)]
        return _appended(
            text, declared, [f"columns: {_flow(added)}"] if declared.is_flow else block
        )
    if columns.entries is None:
        # Nothing, `null` or an alias.
        return f"{text[: key.end]}: {_flow(added)}{text[max(columns.end, key.end) :]}"
    # First, so that the map is never empty.
    text = _appended(text, columns, added) if added else text
    columns = _map_at(text, (*source, "columns"))
    for key, value in reversed((columns.entries or {}).values()):
        if type := changes.get(key.text):
            text = text[: value.start] + scalar(type) + text[value.end :]
        elif key.text in changes:
            text = _without(text, key.start, value.end, columns.is_flow)
    return text


def _flow(lines: list[str]) -> str:
    return f"{{{', '.join(lines)}}}"


def _appended(text: str, to: _Node, lines: list[str]) -> str:
    if not to.entries:
        return f"{text[: to.end - 1]}{', '.join(lines)}{text[to.end - 1 :]}"
    *_, (key, value) = to.entries.values()
    if to.is_flow:
        return f"{text[: value.end]}, {', '.join(lines)}{text[value.end :]}"
    start, following = _line_start(text, key.start), LINE_END.search(text, value.end)
    line_end = following or LINE_END.search(text)
    lead = (line_end[0] if line_end else "\n") + " " * (key.start - start)
    at = following.start() if following else len(text)
    return text[:at] + "".join(lead + line for line in lines) + text[at:]


def _without(text: str, start: int, end: int, is_flow: bool) -> str:
    """An entry that has a line to itself takes that along, with the comment at its end."""
    comma = _COMMA.match(text, end) if is_flow else None
    if comma:
        text = text[: comma.start(1)] + text[comma.end(1) :]
    line_start, rest = _line_start(text, start), _REST_OF_LINE.match(text, end)
    if rest and not text[line_start:start].strip():
        return text[:line_start] + text[rest.end() :]
    return (text[:start] if comma else text[:start].rstrip(" ").removesuffix(",")) + text[end:]


def _line_start(text: str, offset: int) -> int:
    return max(text.rfind(end, 0, offset) for end in "\r\n") + 1


def _map_at(text: str, steps: Steps) -> _Node:
    node = list(_documents(text))[int(steps[0])]
    for step in steps[1:]:
        if str(step) not in (node.entries or {}):
            raise Shared
        node = (node.entries or {})[str(step)][1]
    if node.entries is None:
        raise Shared
    return node


def _documents(text: str) -> Iterator[_Node]:
    starts, stream = [0, *(end.end() for end in LINE_END.finditer(text))], events(text.encode())

    def offset(mark: Any) -> int:
        return starts[mark.line] + int(mark.column) if mark.line < len(starts) else len(text)

    def node(event: Any) -> _Node:
        start = offset(event.start_mark)
        if not isinstance(event, yaml.CollectionStartEvent):
            # A scalar under `|` or `>` would include the line ends after it.
            written = text[start : offset(event.end_mark)].rstrip()
            return _Node(start, start + len(written), getattr(event, "value", ""))
        parts = []
        while not isinstance(inner := next(stream), yaml.CollectionEndEvent):
            parts.append(node(inner))
        found = _Node(start, offset(inner.end_mark) if event.flow_style else parts[-1].end)
        if isinstance(event, yaml.MappingStartEvent):
            pairs = zip(parts[::2], parts[1::2], strict=True)
            found.entries = {key.text: (key, value) for key, value in pairs}
            found.is_flow = bool(event.flow_style)
        return found

    for event in stream:
        if isinstance(event, yaml.DocumentStartEvent):
            yield node(next(stream))
