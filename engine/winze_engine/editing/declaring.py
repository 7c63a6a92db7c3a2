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

_REST_OF_LINE = re.compile(r"[^\S\n]*(#[^\n]*)?(\n|\Z)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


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
    # The comments that a blank line sets apart from it. They stay where they are.
    preamble: str
    # The comments right above it, and its indent.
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
        """What its comments are about: one source, one property, or the part that it gives."""
        if self.keyword == "source":
            return self.words[:-2] if self.words[-2] == "as" else self.words
        return self.words[:2] if self.keyword == "property" else self.words[:1]

    def saying(self, wanted: "_Statement", line_end: str) -> str:
        """Its text with other words. The comments from among its old ones go above it."""
        if self.words == wanted.words:
            return self.lead + self.code + self.tail
        inner = [token.rstrip() for token in TOKEN.findall(_plain(self.code)) if token[0] == "#"]
        above = "".join(comment + line_end + _indent(self.lead) for comment in inner)
        return self.lead + above + wanted.code + self.tail


def _revised(written: str, wanted: str, line_end: str) -> str:
    """Says what `wanted` does. A statement that stays keeps its layout and its comments."""
    head, *old, end = _statements(written)
    new_head, *new, _ = _statements(wanted)
    origins = _origins(old, new)
    indent = _indent(old[0].lead) if old else "  "
    blank = _Statement("", indent, "", line_end if head.tail else "", ())
    body = [((position, -1), was.preamble) for position, was in enumerate(old)]
    for number, rank in _ranks(new, origins).items():
        was = old[origins[number]] if number in origins else blank
        body.append(((rank, number), was.saying(new[number], line_end)))
    text = head.saying(new_head, line_end)
    for piece in [*(piece for _, piece in sorted(body)), end.preamble + end.lead + end.code]:
        text += " " + piece if WORD.match(text[-1:]) and WORD.match(piece) else piece
    return text


def _origins(old: list[_Statement], new: list[_Statement]) -> dict[int, int]:
    """Which old statement each new one continues, by their numbers. The likest pair first."""
    origins: dict[int, int] = {}
    for likeness in map(attrgetter, ("words", "subject")):
        taken = set(origins.values())
        free = defaultdict(list)
        for number, statement in enumerate(old):
            if number not in taken:
                free[likeness(statement)].append(number)
        for number, statement in enumerate(new):
            if number not in origins and (alike := free[likeness(statement)]):
                origins[number] = alike.pop(0)
    return origins


def _ranks(new: list[_Statement], origins: dict[int, int]) -> dict[int, int]:
    """The old order, but for the sources. An added statement follows the one before it."""
    sources = [number for number, statement in enumerate(new) if statement.keyword == "source"]
    kept = [number for number in sources if number in origins]
    ranks = origins | dict(zip(kept, sorted(origins[number] for number in kept), strict=True))
    if kept:
        ranks[sources[0]] = ranks[kept[0]]
    for number in range(len(new)):
        ranks.setdefault(number, ranks.get(number - 1, -1))
    return ranks


def _statements(declaration: str) -> list[_Statement]:
    plain = _plain(declaration)
    tokens = list(TOKEN.finditer(plain))
    starts = sorted(Parser([token[0] for token in tokens]).statements)
    statements, done = [], 0
    for first, following in pairwise([*starts, len(tokens)]):
        own = [token for token in tokens[first:following] if token[0][0] not in "\n#"]
        start, end = own[0].start(), own[-1].end()
        rest = _REST_OF_LINE.match(plain, end)
        preamble, lead = _split_above(declaration[done:start])
        done = rest.end() if rest else end
        words = (json.loads(t[0], strict=False) if t[0][0] == '"' else t[0] for t in own)
        code, tail = declaration[start:end], declaration[end:done]
        statements.append(_Statement(preamble, lead, code, tail, tuple(words)))
    return statements


def _plain(text: str) -> str:
    """With the line ends that the tokens need. It is as long, so offsets hold for both."""
    return re.sub(r"\r(?!\n)", "\n", text)


def _indent(lead: str) -> str:
    return re.split(r"[\r\n]", lead)[-1]


def _split_above(before: str) -> tuple[str, str]:
    """Parts the text before a statement where its own comments and its indent start."""
    indent = _indent(before)
    if indent.strip():
        return before, ""
    lines = _LINE.findall(before.removesuffix(indent))
    while lines and lines[-1].lstrip().startswith("#"):
        lines.pop()
    apart = "".join(lines)
    return apart, before[len(apart) :]


def without_mapping(index: Index, name: str) -> dict[str, bytes]:
    text, span = _find(index, name)
    before = text.text[: text.offset(span.line, span.column)]
    after = text.text[text.offset(span.end_line, span.end_column) :]
    apart, _ = _split_above(before)
    rest = _REST_OF_LINE.match(_plain(after))
    # Unless it shares a line, its lines go with its comments, and one blank line beside them.
    if rest and not _indent(before).strip():
        before, gaps = re.subn(r"(?<=\n)\r?\n\Z", "", apart)
        after = after[rest.end() :]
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
