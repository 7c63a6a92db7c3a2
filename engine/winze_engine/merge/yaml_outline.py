"""The outline of a file of YAML specs."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml
from msgspec import Struct
from msgspec.structs import replace

from winze_engine.cancelling import checkpoint
from winze_engine.merge.outline import Block, Entry, Kin, Leaf, Style, filled, name_of
from winze_engine.syntax.declarations import DOCUMENT_KINDS
from winze_engine.syntax.yaml.positions import LINE_END
from winze_engine.syntax.yaml.tree import Unparsable, events, read_documents

# The lists whose order means nothing or whose items have names, and the keys that name an item.
# Any other list, such as a key or a chain of transforms, is one value.
_NAMED_BY = {
    **dict.fromkeys(("relationships", "coverage", "reconcile", "assert"), ("name",)),
    "quality": ("name", "via", "rule"),
    "steps": ("id", "use"),
    "recipes": ("id",),
    "flatten": ("prefix", "role"),
    **dict.fromkeys(("measures", "metrics", "marts", "entities", "unmapped", "redact"), ()),
    **dict.fromkeys(("requires", "requires_metrics", "select", "exclude", "tags"), ()),
    **dict.fromkeys(("erase", "older_rows_lack", "determines", "keep"), ()),
}
SECTIONS = {
    "entities": "entity",
    "sources": "source",
    "relationships": "relationship",
    "coverage": "coverage",
    "reconcile": "reconcile",
    "canonical_fields": "canonical_field",
    "metric_templates": "template",
    "metrics": "metric",
    "marts": "mart",
    "rollups": "rollup",
    "exposures": "exposure",
    "steps": "step",
    "tests": "test",
}
# The maps whose keys are names that a user chose.
_CONTAINERS = {*SECTIONS, "fields", "each", "columns", "libraries", "properties", "parameters"}
_CONTAINERS |= {"given", "expect", "erase_covers"}
# The documents that declare one thing, and the keys that name it.
_DOCUMENT_NAMES = {"mapping_version": ("target", "source"), "manifest_version": ("ref", "version")}
_REMARK = re.compile(r"(,?)([ \t]*#.*)")


class _Node(Struct):
    start: int
    end: int
    column: int
    meaning: Any
    loaded: Any
    # Those of its collections, which `meaning` does not show.
    anchors: tuple[str, ...] = ()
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


def yaml_outline(text: str) -> Block | None:
    reader = _Reader(text)
    entries = []
    seen: Counter[str] = Counter()
    for root in reader.roots():
        kind = _kind(root.meaning)
        is_block = root.children and not root.is_flow
        lead = reader.take(root.start - root.column if is_block else root.start)
        part = reader.part(root, "", True)
        if keys := _DOCUMENT_NAMES.get(kind):
            traits = [f"{key}={root.meaning[key]}" for key in keys if key in root.meaning]
            kin = Kin(kind, tuple(traits))
        else:
            part = replace(part, is_container=True) if isinstance(part, Block) else part
            kin = Kin(kind, tuple(_declarations(root)))
        entries.append((name_of(kin, seen), Entry(lead, part, kin)))
    return filled(Block("", {}, reader.take(len(text)), "documents", is_list=True), entries)


def _declarations(root: _Node) -> Iterator[str]:
    for key, section in root.children:
        if key and key.meaning in SECTIONS:
            yield from (f"{SECTIONS[key.meaning]}/{name}" for name in _names(section, key.meaning))


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._anchored: dict[str | None, Any] = {}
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
        checkpoint()
        start = self._offset
        names = _names(node, key)
        block = self._block(node, key, names, ends_its_line) if names else None
        if block is None:
            self._offset = start
            meaning = (node.anchors, node.meaning) if node.anchors else node.meaning
            return Leaf(self.take(node.end), self._tail(ends_its_line), meaning, node.loaded)
        return block

    def _block(self, node: _Node, key: str, names: list[str], ends_its_line: bool) -> Block | None:
        starts = [self._start_of(node, *child) for child in node.children]
        line_start = self._text.rfind("\n", 0, starts[0]) + 1
        indent = 0 if node.is_flow else starts[0] - line_start
        if node.is_flow or line_start <= self._offset:
            is_root = self._offset == line_start and not self._text[line_start : starts[0]].strip()
            head = self.take(line_start if is_root and not node.is_flow else starts[0])
        else:
            head = self.take(self._text.index("\n", self._offset) + 1)
        is_list = isinstance(node.meaning, list)
        holds_names = is_list or key in _CONTAINERS
        entries: list[tuple[str, Entry]] = []
        for name, start, (_, child) in zip(names, starts, node.children, strict=True):
            lead = self.take(start)
            if node.is_flow:
                lead = _without_remark(lead, entries).removeprefix(",")
            else:
                lead = lead.removesuffix(" " * indent)
            kin = _item_kin(child, entries[-1][0] if entries else "") if is_list else None
            # A name that a user chose says nothing of its value, even if it is `fields` or `via`.
            part = self.part(child, "" if holds_names else name, not node.is_flow)
            entries.append((name, Entry(lead, part, kin)))
        style: Style = "commas" if node.is_flow else "lines"
        tail = _without_remark(self.take(node.end), entries) if node.is_flow else ""
        tail += self._tail(ends_its_line and node.is_flow)
        return filled(Block(head, {}, tail, style, indent, is_list, holds_names), entries)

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
        if isinstance(event, yaml.AliasEvent):
            return _Node(start, end, column, self._text[start:end], self._anchored[event.anchor])
        if isinstance(event, yaml.ScalarEvent):
            # An anchor or a null means what it does only as it is written.
            is_word = event.value.lower() in ("null", "~")
            meaning = self._text[start:end] if event.anchor or is_word else event.value
            is_null = event.implicit[0] and (is_word or not event.value)
            node = _Node(start, end, column, meaning, None if is_null else event.value)
        else:
            node = self._collection(event, stream)
        if event.anchor:
            self._anchored[event.anchor] = node.loaded
        return node

    def _collection(self, event: Any, stream: Iterator[Any]) -> _Node:
        items = []
        while not isinstance(inner := next(stream), yaml.CollectionEndEvent):
            items.append(self._node(inner, stream))
        is_flow = bool(event.flow_style)
        end = self._at(inner.end_mark) if is_flow else items[-1].end
        anchors = tuple(filter(None, [event.anchor, *(a for item in items for a in item.anchors)]))
        node = _Node(
            self._at(event.start_mark), end, event.start_mark.column, [], [], anchors, is_flow
        )
        if type(event) is yaml.SequenceStartEvent:
            node.children = [(None, item) for item in items]
            node.meaning, node.loaded = [i.meaning for i in items], [i.loaded for i in items]
        else:
            pairs = list(zip(items[::2], items[1::2], strict=True))
            node.children = list(pairs)
            node.meaning = {key.meaning: value.meaning for key, value in pairs}
            node.loaded = {key.meaning: value.loaded for key, value in pairs}
        return node

    def _at(self, mark: Any) -> int:
        return int(self._line_starts[mark.line] + mark.column)


def _without_remark(gap: str, entries: list[tuple[str, Entry]]) -> str:
    """Hands a comment at the start of the gap, before or after its comma, to the last entry."""
    if not (entries and (found := _REMARK.match(gap))):
        return gap
    name, last = entries[-1]
    entries[-1] = name, replace(last, remark=found[2])
    return found[1] + gap[found.end() :]


def _item_kin(item: _Node, follows: str) -> Kin:
    """An item is renamed if another takes its place, or keeps one of its values."""
    values = item.meaning.items() if isinstance(item.meaning, dict) else ()
    return Kin("", (f"after {follows}", *(f"{key}={value}" for key, value in values)))


def _names(node: _Node, key: str) -> list[str]:
    """Empty for a node that is one value."""
    if isinstance(node.meaning, dict):
        # The columns of a join mean something only together.
        return [] if key == "via" else list(node.meaning)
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
