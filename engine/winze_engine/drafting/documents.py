"""The YAML of a draft."""

import json
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from winze_engine.model.values.types import Type
from winze_engine.syntax.specs.sources import SourceSpec


class Entry(Struct, frozen=True):
    """One field, as an entity declares it and as a mapping fills it."""

    field: str
    type: Type
    # The keys that map it.
    mapped: Sequence[str]
    remarks: Sequence[str] = ()

    @property
    def mapping(self) -> str:
        return f"{scalar(self.field)}: {{{', '.join(self.mapped)}}}"


def scalar(text: str) -> str:
    """As YAML, inside braces too. Bare, `null` is no name at all."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text) and text.lower() != "null":
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)


def each_line(alias: str, path: str) -> str:
    return f"each: {{{scalar(alias)}: {scalar(path)}}}"


def listed(names: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, names))}]"


def entity_lines(
    name: str, grain: str, key: Sequence[Entry], others: Sequence[Entry], about_key: Sequence[str]
) -> list[str]:
    """`about_key` are lines that follow the key."""
    lines = ["spec_version: 1", "entities:", f"  {scalar(name)}:", f"    grain: {grain}"]
    lines.append(f"    key: {listed(entry.field for entry in key)}")
    lines += [f"    {line}" for line in (*about_key, "fields:")]
    for entry in (*key, *others):
        lines += [f"      {comment(remark)}" for remark in entry.remarks]
        required = ", required: true" if entry in key else ""
        lines.append(f"      {scalar(entry.field)}: {{type: {scalar(str(entry.type))}{required}}}")
    return lines


def mapping_lines(
    source: str, target: str, key: Sequence[str], fields: Sequence[str], *selection: str
) -> list[str]:
    lines = ["mapping_version: 1", f"source: {scalar(source)}", f"target: {scalar(target)}"]
    lines += selection
    for section, entries in (("key", key), ("fields", fields)):
        if entries:
            lines += [f"{section}:", *(f"  {entry}" for entry in entries)]
    return lines


def source_lines(name: str, spec: SourceSpec) -> list[str]:
    lines = ["sources_version: 1", "sources:", f"  {scalar(name)}:"]
    if spec.source:
        lines.append(f"    source: {listed(spec.source)}")
    for key in ("database", "schema", "table", "loader", "description"):
        if value := getattr(spec, key):
            lines.append(f"    {key}: {scalar(value)}")
    if spec.columns:
        lines += ["    columns:", *(f"      {line}" for line in column_lines(spec.columns))]
    return lines


def column_lines(columns: dict[str, str]) -> list[str]:
    return [f"{scalar(name)}: {scalar(type)}" for name, type in columns.items()]


def joined(documents: Iterable[Sequence[str]]) -> bytes:
    texts = ("".join(f"{line}\n" for line in lines) for lines in documents if lines)
    return "---\n".join(texts).encode()
