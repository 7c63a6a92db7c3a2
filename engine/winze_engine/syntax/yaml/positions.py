"""Where in a YAML file a value was written. Worked out only when a reply needs it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import yaml
from msgspec import Struct

from winze_engine.diagnostics import Span, Steps
from winze_engine.syntax.yaml.tree import MAX_DEPTH, events, span_of

# The line ends that YAML counts.
LINE_END = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


class _Node(Struct):
    span: Span
    # For a map, the key's span and the value; for a list, the item's span and the item.
    children: dict[str | int, tuple[Span, "_Node"]] | None = None
    text: str = ""


def text_of(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), errors="replace")


class Positions:
    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self.data = data

    def line(self, number: int) -> str:
        return self._lines[number - 1] if number <= len(self._lines) else ""

    def span(self, steps: Steps, on_key: bool) -> Span:
        """The first step is the document's number. A missing step gives its parent's key."""
        node = self._root
        key_span = node.span
        for step in steps:
            if not node.children or step not in node.children:
                return key_span
            key_span, node = node.children[step]
        is_written_scalar = node.children is None and node.text
        return node.span if is_written_scalar and not on_key else key_span

    def value(self, steps: Steps) -> str:
        """The text of a scalar, without its quotes. Empty if there is none."""
        node = self._root
        for step in steps:
            if not node.children or step not in node.children:
                return ""
            node = node.children[step][1]
        return node.text

    @cached_property
    def _lines(self) -> list[str]:
        return LINE_END.split(text_of(self.data))

    @cached_property
    def _root(self) -> _Node:
        documents: dict[str | int, tuple[Span, _Node]] = {}
        stream = events(self.data)
        # The documents before a broken one still declare things.
        with suppress(yaml.YAMLError, OverflowError):
            for event in stream:
                if type(event) is yaml.DocumentStartEvent:
                    node = self._node(next(stream), stream, {}, 0)
                    documents[len(documents)] = _opening(node), node
        return _Node(Span(self._path), documents)

    def _node(
        self, event: Any, stream: Iterator[Any], anchors: dict[str, _Node], depth: int
    ) -> _Node:
        node = _Node(span_of(self._path, event))
        if type(event) is yaml.AliasEvent:
            return anchors.get(event.anchor or "", node)
        if depth > MAX_DEPTH:
            raise OverflowError
        if type(event) is yaml.ScalarEvent:
            node.text = event.value
        else:
            items = []
            while not isinstance(inner := next(stream), yaml.CollectionEndEvent):
                items.append(self._node(inner, stream, anchors, depth + 1))
            if type(event) is yaml.MappingStartEvent:
                node.children = _entries(items)
            else:
                node.children = {i: (_opening(item), item) for i, item in enumerate(items)}
        if event.anchor:
            anchors[event.anchor] = node
        return node


def _entries(items: list[_Node]) -> dict[str | int, tuple[Span, _Node]]:
    entries: dict[str | int, tuple[Span, _Node]] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        entries.setdefault(key.text, (key.span, value))
    if "<<" in entries:
        merged = entries.pop("<<")[1]
        listed = merged.children and 0 in merged.children
        for _, parent in (merged.children or {}).values() if listed else [(None, merged)]:
            entries = (parent.children or {}) | entries
    return entries


def _opening(node: _Node) -> Span:
    """What to underline for a value that has no key: itself, or the first thing in it."""
    return next(iter(node.children.values()))[0] if node.children else node.span
