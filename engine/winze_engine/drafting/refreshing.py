"""Brings a source's `columns` up to date in its file, and changes no other character."""

import yaml
from yaml import MappingNode, Node

from winze_engine.diagnostics import Invalid, Steps
from winze_engine.drafting.documents import column_lines
from winze_engine.drafting.names import scalar
from winze_engine.model.values.column_types import ColumnType


class Shared(Exception):
    """The text is not the source's alone, as under an anchor."""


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


def refreshed(text: str, source: Steps, changes: dict[str, str | None]) -> str:
    """`source` leads to the declaration, from the number of its document."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    declared = _node_at(text, source)
    if "columns" not in _entries(declared):
        types = {name: type for name, type in changes.items() if type}
        lines = column_lines(types)
        block = ["columns:", *(f"  {line}" for line in lines)]
        return _appended(
            text,
            declared,
            [f"columns: {{{', '.join(lines)}}}"] if declared.flow_style else block,
            line_end,
        )
    columns = _node_at(text, (*source, "columns"))
    added = {n: type for n, type in changes.items() if type and n not in _entries(columns)}
    if added:
        text = _appended(text, columns, column_lines(added), line_end)
    edits = []
    columns = _node_at(text, (*source, "columns"))
    entries = list(_entries(columns).values())
    for position, (key, value) in enumerate(entries):
        if key.value not in changes or key.value in added:
            continue
        if type := changes[key.value]:
            edits.append((_start(value), _end(value), scalar(type)))
        elif not columns.flow_style:
            edits.append((text.rfind("\n", 0, _start(key)) + 1, _line_after(text, _end(value)), ""))
        elif any(changes.get(later.value, "") is not None for later, _ in entries[position:]):
            edits.append((_start(key), _start(entries[position + 1][0]), ""))
        else:
            edits.append((_end(entries[position - 1][1]), _end(value), ""))
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
    return text


def _node_at(text: str, steps: Steps) -> MappingNode:
    # The C parser would count bytes, or skip a byte-order mark.
    node = list(yaml.compose_all(text, yaml.BaseLoader))[int(steps[0])]
    for step in steps[1:]:
        if str(step) not in _entries(node):
            raise Shared
        key, inner = _entries(node)[str(step)]
        is_own = _start(inner) > _start(key) and text[_start(inner)] != "&"
        if not (is_own and isinstance(inner, MappingNode)) or "<<" in _entries(inner):
            raise Shared
        node = inner
    assert isinstance(node, MappingNode)
    return node


def _entries(node: Node) -> dict[str, tuple[Node, Node]]:
    return {key.value: (key, value) for key, value in node.value}


def _appended(text: str, to: MappingNode, lines: list[str], line_end: str) -> str:
    if not to.value:
        return f"{text[: _start(to) + 1]}{', '.join(lines)}{text[_start(to) + 1 :]}"
    key, value = to.value[-1]
    if to.flow_style:
        return f"{text[: _end(value)]}, {', '.join(lines)}{text[_end(value) :]}"
    at = _line_after(text, _last_scalar_end(value))
    lead = "" if text[:at].endswith("\n") else line_end
    added = "".join(f"{' ' * key.start_mark.column}{line}{line_end}" for line in lines)
    return text[:at] + lead + added + text[at:]


def _last_scalar_end(node: Node) -> int:
    """A block's own end lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return _end(node)


def _line_after(text: str, offset: int) -> int:
    return text.find("\n", offset - 1) + 1 or len(text)


def _start(node: Node) -> int:
    return int(node.start_mark.index)


def _end(node: Node) -> int:
    return int(node.end_mark.index)
