"""Writes and removes declared mappings, changing no other text."""

import json
import re
from codecs import BOM_UTF8
from collections import defaultdict
from itertools import pairwise
from operator import attrgetter

from msgspec import Struct

from winze_engine.diagnostics import BadRequest, Span
from winze_engine.editing.texts import Edit, Text, lineage_name
from winze_engine.incremental.index import Index
from winze_engine.syntax.lineage.files import LineageFile
from winze_engine.syntax.lineage.parser import TOKEN, WORD, DeclaredMapping, Parser
from winze_selectors import Ref

DEFAULT_FILE = "mappings.lineage"

_REST_OF_LINE = re.compile(r"[^\S\n]*(#[^\n]*)?\n")


class FieldError(Struct, frozen=True):
    # `name`, `target`, `inputs`, `inputs.<position>`, `expression` or `properties`.
    field: str
    message: str
    help: str


class Rejected(Exception):
    """A mapping that would not be valid."""

    def __init__(self, errors: list[FieldError]) -> None:
        super().__init__("; ".join(f"{error.field}: {error.message}" for error in errors))
        self.errors = errors


def mapping_text(name: str, mapping: DeclaredMapping) -> str:
    lines = [f"target {_reference(mapping.target)}"] if mapping.target else []
    for given in mapping.inputs:
        alias = f" as {lineage_name(given.alias)}" if given.alias else ""
        lines.append(f"source {_reference(given.source)}{alias}")
    texts = {"expression": mapping.expression, "filter": mapping.filter, "notes": mapping.notes}
    texts |= {f"property {lineage_name(key)}": value for key, value in mapping.properties.items()}
    lines += [f"{key} {_string(text)}" for key, text in texts.items() if text is not None]
    return "\n".join([f"mapping {lineage_name(name)} {{", *("  " + line for line in lines), "}"])


def _reference(reference: Ref) -> str:
    words = [f"model {_string(reference.model)}"] if reference.model is not None else []
    for key in ("library", "target", "schema", "table", "column"):
        if (name := getattr(reference, key)) is not None:
            words.append(f"{key} {lineage_name(name)}")
    return " ".join(words)


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def with_mapping(
    index: Index, name: str, mapping: DeclaredMapping, old_name: str
) -> dict[str, bytes]:
    """The file in which `old_name` is replaced, or to which the mapping is added."""
    if ("declared", old_name) not in index.sites:
        text = _sound_text(index, DEFAULT_FILE)
        added = mapping_text(name, mapping).replace("\n", text.line_end) + text.line_end
        gap = text.line_end * (2 - text.text.endswith("\n")) if text.text else ""
        return _saved(index, DEFAULT_FILE, (text.text + gap + added).encode())
    text, span = _find(index, old_name)
    revised = _revised(text.within(span), mapping_text(name, mapping), text.line_end)
    return _saved(index, text.path, text.edited([Edit(span, revised)]))


class _Statement(Struct, frozen=True):
    # The comments above it, and its indent.
    lead: str
    code: str
    # The rest of its line, unless another statement is on it.
    tail: str
    words: tuple[str, ...]

    @property
    def keyword(self) -> str:
        return self.words[0]

    @property
    def subject(self) -> tuple[str, ...]:
        """Without a property's value or a source's alias."""
        if self.keyword == "property":
            return self.words[:2]
        return self.words[:-2] if self.words[-2] == "as" else self.words


def _revised(written: str, wanted: str, line_end: str) -> str:
    """Says what `wanted` does. A statement that stays keeps its layout and its comments."""
    head, *old, end = _statements(written)
    new_head, *new, _ = _statements(wanted)
    origins = _origins(old, new)
    indent = re.split(r"[\r\n]", old[0].lead)[-1] if old else "  "
    blank = _Statement(indent, "", line_end if head.tail else "", ())
    body = [(old[origins[n]] if n in origins else blank, new[n]) for n in _order(new, origins)]
    text = ""
    for was, now in [(head, new_head), *body, (end, end)]:
        piece = was.lead + (was if was.words == now.words else now).code + was.tail
        if WORD.match(text[-1:]) and WORD.match(piece):
            text += " "
        text += piece
    return text


def _origins(old: list[_Statement], new: list[_Statement]) -> dict[int, int]:
    """Which old statement each new one continues, by their numbers. The likest pair first."""
    origins: dict[int, int] = {}
    for likeness in map(attrgetter, ("words", "subject", "keyword")):
        taken = set(origins.values())
        free = defaultdict(list)
        for number, statement in enumerate(old):
            if number not in taken:
                free[likeness(statement)].append(number)
        for number, statement in enumerate(new):
            if number not in origins and (alike := free[likeness(statement)]):
                origins[number] = alike.pop(0)
    return origins


def _order(new: list[_Statement], origins: dict[int, int]) -> list[int]:
    """The old order, but for the sources. An added statement follows the one before it."""
    sources = [number for number, statement in enumerate(new) if statement.keyword == "source"]
    kept = [number for number in sources if number in origins]
    ranks = origins | dict(zip(kept, sorted(origins[number] for number in kept), strict=True))
    if kept:
        ranks[sources[0]] = ranks[kept[0]]
    for number in range(len(new)):
        ranks.setdefault(number, ranks.get(number - 1, -1))
    return sorted(ranks, key=lambda number: (ranks[number], number))


def _statements(declaration: str) -> list[_Statement]:
    plain = re.sub(r"\r(?!\n)", "\n", declaration)  # Of the same length, so offsets hold for both.
    tokens = list(TOKEN.finditer(plain))
    starts = sorted(Parser([token[0] for token in tokens]).statements)
    statements, done = [], 0
    for first, following in pairwise([*starts, len(tokens)]):
        own = [token for token in tokens[first:following] if token[0][0] not in "\n#"]
        start, end = own[0].start(), own[-1].end()
        rest = _REST_OF_LINE.match(plain, end)
        lead, done = declaration[done:start], rest.end() if rest else end
        words = (json.loads(t[0], strict=False) if t[0][0] == '"' else t[0] for t in own)
        statements.append(
            _Statement(lead, declaration[start:end], declaration[end:done], tuple(words))
        )
    return statements


def without_mapping(index: Index, name: str) -> dict[str, bytes]:
    text, span = _find(index, name)
    before = text.text[: text.offset(span.line, span.column)]
    after = text.text[text.offset(span.end_line, span.end_column) :]
    # Its lines go, and one of the blank lines that set it apart.
    if re.search(r"(\A|\n)[ \t]*\Z", before) and (rest := re.match(r"[ \t]*(\r?\n|\Z)", after)):
        before, after = before.rstrip(" \t"), after[rest.end() :]
        before, gaps = re.subn(r"(?<=\n)\r?\n\Z", "", before)
        after = after if gaps else re.sub(r"\A\r?\n", "", after)
    return _saved(index, text.path, (before + after).encode())


def _find(index: Index, name: str) -> tuple[Text, Span]:
    sites = index.sites.get(("declared", name), ())
    if ("mapping", name) in index.sites:
        raise BadRequest(f"`{name}` is written in YAML, so edit it in its file")
    if len(sites) != 1:
        raise BadRequest(f"the model has {'several' if sites else 'no'} `mapping/{name}`")
    text = _sound_text(index, sites[0].path)
    file = LineageFile(text.path, text.text.encode())
    number = sites[0].declaration.steps[0]
    return text, file.over(*file.parsed.extents[int(number)])


def _sound_text(index: Index, path: str) -> Text:
    if path in index.faulty_files:
        raise BadRequest(f"`{path}` has mistakes, so mend it first")
    return Text(path, index.texts.get(path))


def _saved(index: Index, path: str, content: bytes) -> dict[str, bytes]:
    old = index.texts.get(path)
    has_mark = isinstance(old, bytes) and old.startswith(BOM_UTF8)
    return {path: BOM_UTF8 + content if has_mark else content}
