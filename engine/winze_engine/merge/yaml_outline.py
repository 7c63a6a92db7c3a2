"""The outline of a file of YAML specs."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml
from msgspec import Struct

from winze_engine.merge.outline import Block, Entry, Leaf, Style, block_of
from winze_engine.syntax.declarations import DOCUMENT_KINDS
from winze_engine.syntax.positions import LINE_END
from winze_engine.syntax.yaml_tree import Unparsable, events, read_documents

# The lists whose order means nothing or whose items have names, and the keys that name an item.
# Any other list, such as a key or a chain of transforms, is one value.
_NAMED_BY = {
    **dict.fromkeys(("relationships", "coverage", "reconcile", "assert"), ("name",)),
    "quality": ("name", "via", "rule"),
    "steps": ("id", "use"),
    "recipes": ("id",),
    "flatten": ("prefix", "role"),
    **dict.fromkeys(("measures", "metrics", "marts", "entities", "unmapped", "redact"), ()),
    **dict.fromkeys(("requires", "requires_metrics", "select", "exclude"), ()),
}


class _Node(Struct):
    start: int
    end: int
    column: int
    meaning: Any
    is_flow: bool = False
    # Each with its key, which in a list is None.
    children: list[tuple["_Node | None", "_Node"]] = []


def kinds_of(text: str) -> Counter[str] | None:
    """How many documents of each kind it holds. None for a file that is not sound YAML."""
    try:
        documents = list(read_documents("", text.encode()))
    except Unparsable:
        return None
    if any(flaw.code != "unquoted-decimal" for document in documents for flaw in document.flaws):
        return None
    return Counter(_kind(document.root) for document in documents)


def _kind(root: object) -> str:
    return next((key for key in DOCUMENT_KINDS if isinstance(root, dict) and key in root), "")


def yaml_outline(text: str, several: set[str]) -> Block | None:
    """A document goes by its kind alone unless that is one of `several`, so it may be renamed."""
    reader = _Reader(text)
    entries = []
    seen: Counter[str] = Counter()
    for root in reader.roots():
        kind = _kind(root.meaning)
        keys = {"mapping_version": ("target", "source"), "manifest_version": ("ref", "version")}
        own = [str(root.meaning.get(key)) for key in keys.get(kind, ()) if kind in several]
        name = "\0".join([kind, *own])
        seen[name] += 1
        lead = reader.take(root.start - root.column * bool(root.children and not root.is_flow))
        entries.append((name + "\0" * seen[name], Entry(lead, reader.part(root, "", True))))
    return block_of("", entries, reader.take(len(text)), "documents")


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._line_starts = [0, *(match.end() for match in LINE_END.finditer(text)), len(text)]

    def roots(self) -> Iterator[_Node]:
        stream = events(self._text.encode())
        for event in stream:
            if type(event) is yaml.DocumentStartEvent:
                root = self._node(next(stream), stream)
                if root.start < root.end:
                    yield root

    def take(self, end: int) -> str:
        taken, self._offset = self._text[self._offset : end], max(end, self._offset)
        return taken

    def part(self, node: _Node, key: str, ends_its_line: bool) -> Leaf | Block:
        """From where reading has got to, which is the start of the node's key or dash."""
        start = self._offset
        names = _names(node, key)
        block = self._block(node, names, ends_its_line) if names else None
        if block is None:
            self._offset = start
            return Leaf(self.take(node.end), self._tail(ends_its_line), node.meaning)
        return block

    def _block(self, node: _Node, names: list[str], ends_its_line: bool) -> Block | None:
        starts = [self._start_of(node, *child) for child in node.children]
        line_start = self._text.rfind("\n", 0, starts[0]) + 1
        indent = 0 if node.is_flow else starts[0] - line_start
        if node.is_flow or line_start <= self._offset:
            is_root = self._offset == line_start and not self._text[line_start : starts[0]].strip()
            head = self.take(line_start if is_root and not node.is_flow else starts[0])
        else:
            head = self.take(self._text.index("\n", self._offset) + 1)
        entries = []
        for name, start, (_, child) in zip(names, starts, node.children, strict=True):
            lead = self.take(start)
            lead = re.sub("^,", "", lead) if node.is_flow else lead.removesuffix(" " * indent)
            entries.append((name, Entry(lead, self.part(child, name, not node.is_flow))))
        style: Style = "commas" if node.is_flow else "lines"
        tail = self.take(node.end) + self._tail(ends_its_line) if node.is_flow else ""
        return block_of(head, entries, tail, style, indent)

    def _start_of(self, parent: _Node, key: _Node | None, child: _Node) -> int:
        if key or parent.is_flow:
            return (key or child).start
        return self._text.rfind("-", 0, child.start)

    def _tail(self, ends_its_line: bool) -> str:
        # A block scalar takes its last line end itself.
        is_there = not ends_its_line or self._text[self._offset - 1 : self._offset] == "\n"
        return "" if is_there else self.take(self._text.index("\n", self._offset) + 1)

    def _node(self, event: Any, stream: Iterator[Any]) -> _Node:
        start, end = self._at(event.start_mark), self._at(event.end_mark)
        column = event.start_mark.column
        if not isinstance(event, yaml.CollectionStartEvent):
            # An alias, an anchor or a null means what it does only as it is written.
            is_bare = not (event.anchor or event.value.lower() in ("null", "~"))
            return _Node(start, end, column, event.value if is_bare else self._text[start:end])
        items = []
        while not isinstance(inner := next(stream), yaml.CollectionEndEvent):
            items.append(self._node(inner, stream))
        is_flow = bool(event.flow_style)
        end = self._at(inner.end_mark) if is_flow else items[-1].end
        if type(event) is yaml.SequenceStartEvent:
            meaning: Any = [item.meaning for item in items]
            return _Node(start, end, column, meaning, is_flow, [(None, item) for item in items])
        pairs = list(zip(items[::2], items[1::2], strict=True))
        meaning = {key.meaning: value.meaning for key, value in pairs}
        return _Node(start, end, column, meaning, is_flow, list(pairs))

    def _at(self, mark: Any) -> int:
        return int(self._line_starts[mark.line] + mark.column)


def _names(node: _Node, key: str) -> list[str]:
    """None for a node that is one value."""
    if isinstance(node.meaning, dict):
        return list(node.meaning)
    if not (node.children and key in _NAMED_BY):
        return []
    names = []
    for item in node.meaning:
        if isinstance(item, dict):
            item = next((item[part] for part in _NAMED_BY[key] if part in item), None)
        if not isinstance(item, str):
            return []
        # A step keeps its name from one version to the next.
        names.append(item.partition("@")[0] if key == "steps" else item)
    return names
