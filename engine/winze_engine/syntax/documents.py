"""A file's bytes as the declarations that it makes."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from winze_engine.diagnostics import Problem, Span, Steps, nearest
from winze_engine.syntax import specs
from winze_engine.syntax.decode import Report, decode
from winze_engine.syntax.positions import text_of
from winze_engine.syntax.yaml_tree import Flaw, Unparsable, read_documents

SETTINGS_FILE = "winze.yaml"
MAX_FILE_BYTES = 64 * 1024 * 1024

Link = tuple[str, str]


class Unreadable(Struct, frozen=True):
    """Stands for the bytes of a file that could not be read."""

    reason: str
    code: str = "unreadable"
    help: str = f"make it readable, or list it under `exclude` in {SETTINGS_FILE}"

    @staticmethod
    def too_large() -> "Unreadable":
        help = f"split it, or list it under `exclude` in {SETTINGS_FILE}"
        return Unreadable(f"it is larger than {MAX_FILE_BYTES >> 20} MB", "too-large", help)


class Declaration(Struct, frozen=True):
    kind: str
    name: str
    spec: Any
    # From the file to the declaration, starting with the document's number.
    steps: Steps
    # Lists that it joins, by which other declarations find it, such as an entity its mappings.
    links: tuple[Link, ...] = ()


class ParsedFile(Struct, frozen=True):
    declarations: tuple[Declaration, ...] = ()
    problems: tuple[Problem, ...] = ()
    flaws: tuple[Flaw, ...] = ()
    damaged: frozenset[Steps] = frozenset()
    # Part of the file was not read, so a name that seems unknown may be declared there.
    is_incomplete: bool = False


def is_model_file(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def _entity_declarations(document: specs.EntityDocument, at: Steps) -> Iterator[Declaration]:
    for name, entity in document.entities.items():
        links = [("relation", name.casefold())]
        if entity.quarantine or entity.quality:
            links.append(("rules", ""))
        yield Declaration("entity", name, entity, (*at, "entities", name), tuple(links))
    for i, relationship in enumerate(document.relationships):
        ends = (
            ("relationships", relationship.from_entity),
            ("relationships", relationship.to_entity),
        )
        steps = (*at, "relationships", i)
        yield Declaration("relationship", relationship.name, relationship, steps, ends)
    for i, coverage in enumerate(document.coverage):
        link = ("coverage", coverage.relationship)
        yield Declaration("coverage", coverage.name, coverage, (*at, "coverage", i), (link,))
    for i, reconcile in enumerate(document.reconcile):
        entities = re.findall(r"(\w+)\s*\.", f"{reconcile.left} {reconcile.right}")
        sides = tuple(("reconcile", entity) for entity in entities)
        yield Declaration("reconcile", reconcile.name, reconcile, (*at, "reconcile", i), sides)


def _mapping_declarations(mapping: specs.MappingDocument, at: Steps) -> Iterator[Declaration]:
    if mapping.target and mapping.source:
        links = [("mappings", mapping.target), ("source", mapping.source.casefold())]
        if any(field.quality for field in mapping.fields.values()):
            links.append(("rules", ""))
        yield Declaration(
            "mapping", f"{mapping.target}.{mapping.source}", mapping, at, tuple(links)
        )


def _catalog_declarations(catalog: specs.CatalogDocument, at: Steps) -> Iterator[Declaration]:
    for name, field in catalog.canonical_fields.items():
        yield Declaration("canonical_field", name, field, (*at, "canonical_fields", name))


class _Kind(Struct, frozen=True):
    spec: type
    declarations: Callable[[Any, Steps], Iterator[Declaration]]
    # Top-level keys that together give away one of our documents that lacks its version key.
    telltales: tuple[dict[str, type], ...]


_KINDS = {
    "spec_version": _Kind(
        specs.EntityDocument, _entity_declarations, ({"entities": object}, {"reconcile": list})
    ),
    "mapping_version": _Kind(
        specs.MappingDocument,
        _mapping_declarations,
        ({"target": str, "key": dict}, {"source": str, "target": str, "fields": dict}),
    ),
    "catalog_version": _Kind(
        specs.CatalogDocument, _catalog_declarations, ({"canonical_fields": dict},)
    ),
}
_NOT_BUILT = ("imports_version",)
_MENTIONS_MODEL = re.compile(rf"\b({'|'.join(_KINDS)})\b|^entities:", re.MULTILINE)


def parse_file(path: str, data: bytes | Unreadable) -> ParsedFile:
    if isinstance(data, bytes) and len(data) > MAX_FILE_BYTES:
        data = Unreadable.too_large()
    if isinstance(data, Unreadable):
        flaw = Flaw(data.code, f"this file was not read: {data.reason}", data.help, Span(path))
        return ParsedFile(flaws=(flaw,), is_incomplete=True)
    report = Report(path)
    declarations: list[Declaration] = []
    flaws: list[Flaw] = []
    is_incomplete = False
    try:
        for number, document in enumerate(read_documents(path, data)):
            if path == SETTINGS_FILE:
                settings = decode(specs.Settings, document.root, (number,), report)
                declarations.append(Declaration("settings", path, settings, (number,)))
                flaws += document.flaws
            elif kind := _kind_of(document.root, (number,), report):
                spec: Any = decode(kind.spec, document.root, (number,), report)
                declarations += kind.declarations(spec, (number,))
                flaws += document.flaws
    except Unparsable as error:
        if path == SETTINGS_FILE or _may_be_ours(data, error.flaw):
            flaws.append(error.flaw)
            is_incomplete = True
    # A mistake at the top of a document can hide declarations just as broken YAML does.
    is_incomplete |= any(len(steps) <= 2 for steps in report.damaged)
    is_incomplete |= any(flaw.code == "repeated-key" and flaw.span.column == 1 for flaw in flaws)
    return ParsedFile(
        tuple(declaration for declaration in declarations if declaration.name),
        tuple(report.problems),
        tuple(flaws),
        frozenset(report.damaged),
        is_incomplete,
    )


def _may_be_ours(data: bytes, flaw: Flaw) -> bool:
    """Another tool's template need not be valid YAML, but a limit holds for every file."""
    return flaw.code != "yaml" or _MENTIONS_MODEL.search(text_of(data)) is not None


def _kind_of(root: Any, at: Steps, report: Report) -> _Kind | None:
    if not isinstance(root, dict):
        return None
    for version_key, kind in _KINDS.items():
        if version_key in root:
            return kind
    for key in root:
        if key in _NOT_BUILT:
            report.unsupported(key, (*at, key), on_key=True)
            return None
    # The decoder reports the misspelt or missing version key.
    for key in root:
        if "ver" in key.lower() and (meant := nearest(key, _KINDS, cutoff=0.88)):
            return _KINDS[meant]
    for kind in _KINDS.values():
        for telltale in kind.telltales:
            if all(key in root and isinstance(root[key], shape) for key, shape in telltale.items()):
                return kind
    return None


def read_settings(data: bytes) -> specs.Settings:
    """As much of winze.yaml as can be read. The engine reports its mistakes."""
    declared = parse_file(SETTINGS_FILE, data).declarations
    settings: specs.Settings = declared[0].spec if declared else specs.Settings()
    return settings


def json_schema() -> dict[str, Any]:
    documents = [kind.spec for kind in _KINDS.values()]
    choices, definitions = msgspec.json.schema_components([*documents, specs.Settings])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A winze model document",
        "anyOf": list(choices),
        "$defs": _with_lenient_text(definitions),
    }


def _with_lenient_text(schema: Any) -> Any:
    """An editor reads `010` as a number, where winze reads whatever its place expects."""
    if isinstance(schema, dict):
        if schema.get("type") == "string":
            return schema | {"type": ["string", "number", "boolean"]}
        return {key: _with_lenient_text(value) for key, value in schema.items()}
    return list(map(_with_lenient_text, schema)) if isinstance(schema, list | tuple) else schema
