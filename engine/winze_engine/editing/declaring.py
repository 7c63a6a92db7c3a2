"""Writes and removes declared mappings, changing no other text."""

import json
import re
from codecs import BOM_UTF8

from msgspec import Struct

from winze_engine.diagnostics import BadRequest, Span
from winze_engine.editing.texts import Edit, Text, lineage_name
from winze_engine.index import Index
from winze_engine.merge.three_way import merge_file
from winze_engine.syntax.lineage_files import LineageFile
from winze_engine.syntax.lineage_parser import DeclaredMapping
from winze_engine.syntax.selectors import Ref

DEFAULT_FILE = "mappings.lineage"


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
    text, span, old = _find(index, old_name)
    base, new = (
        text.edited([Edit(span, written.replace("\n", text.line_end))])
        for written in (mapping_text(old_name, old), mapping_text(old_name, mapping))
    )
    # Merged with the text as its author wrote it, so that the comments inside it stay.
    merged = merge_file(text.path, base, text.text.encode(), new)
    content = merged.content if merged and not merged.conflicts else new
    if name != old_name:
        file = LineageFile(text.path, content)
        [number] = [
            d.steps for d in file.parsed.declarations if (d.kind, d.name) == ("declared", old_name)
        ]
        content = Text(text.path, content).edited(
            [Edit(file.span(number, False), lineage_name(name))]
        )
    return _saved(index, text.path, content)


def without_mapping(index: Index, name: str) -> dict[str, bytes]:
    text, span, _ = _find(index, name)
    before = text.text[: text.offset(span.line, span.column)]
    after = text.text[text.offset(span.end_line, span.end_column) :]
    # Its lines go, and one of the blank lines that set it apart.
    if re.search(r"(\A|\n)[ \t]*\Z", before) and (rest := re.match(r"[ \t]*(\r?\n|\Z)", after)):
        before, after = before.rstrip(" \t"), after[rest.end() :]
        before, gaps = re.subn(r"(?<=\n)\r?\n\Z", "", before)
        after = after if gaps else re.sub(r"\A\r?\n", "", after)
    return _saved(index, text.path, (before + after).encode())


def _find(index: Index, name: str) -> tuple[Text, Span, DeclaredMapping]:
    sites = index.sites.get(("declared", name), ())
    if ("mapping", name) in index.sites:
        raise BadRequest(f"`{name}` is written in YAML, so edit it in its file")
    if len(sites) != 1:
        raise BadRequest(f"the model has {'several' if sites else 'no'} `mapping/{name}`")
    text = _sound_text(index, sites[0].path)
    file = LineageFile(text.path, text.text.encode())
    number = sites[0].declaration.steps[0]
    return text, file.over(*file.parsed.extents[int(number)]), sites[0].declaration.spec


def _sound_text(index: Index, path: str) -> Text:
    if path in index.faulty_files:
        raise BadRequest(f"`{path}` has mistakes, so mend it first")
    return Text(path, index.texts.get(path))


def _saved(index: Index, path: str, content: bytes) -> dict[str, bytes]:
    old = index.texts.get(path)
    return {path: BOM_UTF8 * (isinstance(old, bytes) and old.startswith(BOM_UTF8)) + content}
