"""YAML as dicts, lists and text. No scalar is interpreted: its place decides what it means."""

import io
import re
from collections.abc import Iterator
from sys import intern
from typing import Any

import yaml
from msgspec import Struct

from winze_engine.cancelling import checkpoint
from winze_engine.diagnostics import Span

MAX_DEPTH = 100
MAX_EXPANSION = 100

_NULL_WORDS = frozenset(("", "~", "null", "Null", "NULL"))
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|map|seq)")


class Null(str):
    """An unquoted `null`, `~` or nothing at all: absent where that can be, text where not."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return type(other) is Null and str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"Null({str(self)!r})"


class Flaw(Struct, frozen=True):
    """A mistake in the YAML itself."""

    code: str
    message: str
    help: str
    span: Span
    first_seen: Span | None = None


class Unparsable(Exception):
    def __init__(self, flaw: Flaw) -> None:
        self.flaw = flaw


class Document(Struct, frozen=True):
    root: Any
    flaws: list[Flaw]


def span_of(path: str, marked: Any) -> Span:
    start, end = marked.start_mark, marked.end_mark
    return Span(path, start.line + 1, start.column + 1, end.line + 1, end.column + 1)


class _Chunks(io.BytesIO):
    """The parser comes back every few kilobytes, which is when it can be cancelled."""

    def read(self, size: int | None = -1, /) -> bytes:
        checkpoint()
        return super().read(size)


def events(data: bytes) -> Iterator[Any]:
    return iter(yaml.CSafeLoader(_Chunks(data)).get_event, None)


def read_documents(path: str, data: bytes) -> Iterator[Document]:
    """Raises Unparsable at the first document that cannot be read to its end."""
    try:
        yield from _Reader(path, data).documents()
    except yaml.YAMLError as error:
        raise Unparsable(_syntax_flaw(path, data, error)) from None


class _Reader:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.events = events(data)
        self.allowance = MAX_EXPANSION * len(data)
        self.anchors: dict[str, Any] = {}
        self.weights: dict[int, tuple[Any, int]] = {}
        self.flaws: list[Flaw] = []

    def documents(self) -> Iterator[Document]:
        next(self.events)  # The start of the stream.
        event = next(self.events)
        while type(event) is yaml.DocumentStartEvent:
            self.anchors, self.flaws = {}, []
            document = Document(self.value(next(self.events), 0), self.flaws)
            next(self.events)  # Its end, which wrong indentation can bring early.
            event = next(self.events)  # If so, this raises.
            yield document

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        value: Any
        if kind is yaml.ScalarEvent:
            value = intern(event.value)  # A large model repeats most of its words.
            if value in _NULL_WORDS and (
                event.implicit[0] or event.tag == "tag:yaml.org,2002:null"
            ):
                value = Null(value)
        elif kind is yaml.AliasEvent:
            return self.alias(event)
        elif depth == MAX_DEPTH:
            raise Unparsable(_too_deep(span_of(self.path, event)))
        elif kind is yaml.MappingStartEvent:
            value = self.mapping(depth + 1)
        else:
            value = []
            for item in self.events:
                if type(item) is yaml.SequenceEndEvent:
                    break
                value.append(self.value(item, depth + 1))
        if event.anchor:
            self.anchors[event.anchor] = value
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            message = f"`{event.tag}` is read as a YAML tag, and a model has none"
            self.flaws.append(self.flaw(event, "yaml", message, "put the text in quotes"))
        return value

    def mapping(self, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        key_events: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        has_run_on = False
        for key_event in self.events:
            if type(key_event) is yaml.MappingEndEvent:
                break
            key = self.value(key_event, depth)
            value_event = next(self.events)
            value = self.value(value_event, depth)
            if has_run_on:
                continue
            if not isinstance(key, str):
                message = "a key must be text"
                help = "put text that starts with `{` or `[` in quotes"
                self.flaws.append(self.flaw(key_event, "yaml", message, help))
            elif key in key_events:
                message, help = f"the key `{key}` is repeated", "keep one of the two"
                if has_run_on := depth == 1 and len(entries) > 1 and key.endswith("_version"):
                    help = "put a line of `---` between two documents"
                first = span_of(self.path, key_events[key])
                self.flaws.append(self.flaw(key_event, "repeated-key", message, help, first))
            elif key == "<<":
                key_events[key] = key_event
                inherited = self.merged(value, value_event)
            elif type(value) is not Null or not self.rejoin_decimal(entries, key, key_events):
                key_events[key] = key_event
                entries[intern(str(key))] = value
        return inherited | entries if inherited else entries

    def merged(self, value: Any, event: Any) -> dict[str, Any]:
        parents = value if isinstance(value, list) else [value]
        if not all(isinstance(parent, dict) for parent in parents):
            message = "`<<` merges only maps"
            self.flaws.append(self.flaw(event, "yaml", message, "point it at an anchored map"))
            return {}
        return {key: item for parent in reversed(parents) for key, item in parent.items()}

    def rejoin_decimal(self, entries: dict[str, Any], key: str, key_events: dict[str, Any]) -> bool:
        owner, head = next(reversed(entries.items()), ("", ""))
        if not (key.endswith(")") and isinstance(head, str) and re.match(r"decimal *\(", head)):
            return False
        whole = entries[owner] = f"{head},{key}"
        message = f"inside braces, YAML splits `{whole}` at the comma"
        help = f'quote it: `{owner}: "{whole}"`'
        self.flaws.append(self.flaw(key_events[owner], "unquoted-decimal", message, help))
        return True

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            message = f"no anchor `&{event.anchor}` ends before this alias"
            help = "define the anchor earlier in this document, or quote text that starts with `*`"
            raise Unparsable(self.flaw(event, "yaml", message, help))
        value = self.anchors[event.anchor]
        self.allowance -= self.weight(value)
        if self.allowance < 0:
            message = f"aliases expand this file more than {MAX_EXPANSION} times"
            raise Unparsable(self.flaw(event, "alias-expansion", message, "use fewer aliases"))
        return value

    def weight(self, value: Any) -> int:
        """About the length of the value written out."""
        if isinstance(value, str):
            return len(value) + 1
        if id(value) not in self.weights:
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            # Holding the value keeps its id from being used again.
            self.weights[id(value)] = value, 1 + sum(map(self.weight, parts))
        return self.weights[id(value)][1]

    def flaw(self, at: Any, code: str, message: str, help: str, first: Span | None = None) -> Flaw:
        return Flaw(code, message, help, span_of(self.path, at), first)


def _syntax_flaw(path: str, data: bytes, error: yaml.YAMLError) -> Flaw:
    if isinstance(error, yaml.reader.ReaderError):
        *lines, last = data[: error.position].split(b"\n")
        line, column = len(lines) + 1, len(last.decode(errors="replace")) + 1
        message, help = f"this is not UTF-8 text: {error.reason}", "save the file as UTF-8"
        # A NUL is the sign of UTF-16 without a byte-order mark.
        if "control" in error.reason and error.character:
            message = f"YAML does not allow the control character U+{error.character:04X}"
            help = "delete it, or write it as an escape inside double quotes"
        return Flaw("encoding", message, help, _point(path, line, column))
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark
    mark, opened = error.problem_mark, error.context_mark
    context = error.context or ""
    if "nesting depth" in str(error.problem):
        return _too_deep(_point(path, mark.line + 1, mark.column + 1))
    if "quoted scalar" in context:
        help = "close the quote; text with a backslash goes in single quotes"
    elif "next token" in context or "tab" in str(error.problem):
        help = (
            "indent with spaces, not tabs, and quote text that starts with `%`, `@` or a backtick"
        )
    elif "flow" in context:
        help = "close the bracket, and quote text that holds `[`, `]`, `{`, `}` or `,`"
    else:
        help = "check the indentation, follow each key with `: `, and quote text that holds `: `"
    if opened and "end of stream" in str(error.problem):
        mark = opened
    return Flaw(
        "yaml",
        f"invalid YAML: {error.problem} {context}".rstrip(),
        help,
        _point(path, mark.line + 1, mark.column + 1),
        _point(path, opened.line + 1, opened.column + 1) if opened and opened is not mark else None,
    )


def _too_deep(span: Span) -> Flaw:
    return Flaw("too-deep", f"this is nested more than {MAX_DEPTH} deep", "flatten it", span)


def _point(path: str, line: int, column: int) -> Span:
    return Span(path, line, column, line, column + 1)
