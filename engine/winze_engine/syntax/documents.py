"""A file's bytes as the declarations that it makes."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from winze_engine.diagnostics import Problem, Span, Steps, nearest
from winze_engine.syntax.declarations import DOCUMENT_KINDS, Declaration, DocumentKind
from winze_engine.syntax.limits import MAX_FILE_BYTES
from winze_engine.syntax.lineage.files import LineageFile
from winze_engine.syntax.specs.settings import Settings
from winze_engine.syntax.yaml.decode import Report, decode
from winze_engine.syntax.yaml.positions import text_of
from winze_engine.syntax.yaml.tree import Flaw, Unparsable, read_documents

SETTINGS_FILE = "winze.yaml"
# One for all files, since even an empty set is large.
_UNDAMAGED: frozenset[Steps] = frozenset()


class Unreadable(Struct, frozen=True):
    """Stands for the bytes of a file that could not be read."""

    reason: str
    code: str = "unreadable"
    help: str = f"make it readable, or list it under `exclude` in {SETTINGS_FILE}"

    @staticmethod
    def too_large() -> "Unreadable":
        help = f"split it, or list it under `exclude` in {SETTINGS_FILE}"
        return Unreadable(f"it is larger than {MAX_FILE_BYTES >> 20} MB", "too-large", help)


class ParsedFile(Struct, frozen=True):
    declarations: tuple[Declaration, ...] = ()
    problems: tuple[Problem, ...] = ()
    flaws: tuple[Flaw, ...] = ()
    damaged: frozenset[Steps] = frozenset()
    # Part of the file was not read, so a name that seems unknown may be declared there.
    is_incomplete: bool = False
    # The same, where it is known which words were passed over.
    skipped: frozenset[str] = frozenset()


def is_model_file(path: str) -> bool:
    return is_yaml_file(path) or is_lineage_file(path) or _is_step_file(path)


def is_yaml_file(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def is_lineage_file(path: str) -> bool:
    return path.lower().endswith(".lineage")


def _is_step_file(path: str) -> bool:
    return path.startswith("steps/") and path.endswith(".py")


_NOT_BUILT = ("imports_version",)
_MENTIONS_MODEL = re.compile(rf"\b({'|'.join(DOCUMENT_KINDS)})\b|^entities:", re.MULTILINE)


def parse_file(path: str, data: bytes | Unreadable) -> ParsedFile:
    if isinstance(data, bytes) and len(data) > MAX_FILE_BYTES:
        data = Unreadable.too_large()
    if isinstance(data, Unreadable):
        flaw = Flaw(data.code, f"this file was not read: {data.reason}", data.help, Span(path))
        return ParsedFile(flaws=(flaw,), is_incomplete=True)
    if path == "winze.yml":
        flaw = Flaw(
            "bad-name", "this file is not read", f"rename it to {SETTINGS_FILE}", Span(path)
        )
        return ParsedFile(flaws=(flaw,))
    if is_lineage_file(path):
        file = LineageFile(path, data)
        declarations, skipped = tuple(file.parsed.declarations), frozenset(file.parsed.skipped)
        return ParsedFile(declarations, flaws=tuple(file.flaws()), skipped=skipped)
    return _parse_step_file(path, data) if _is_step_file(path) else _parse_yaml(path, data)


def is_spec(name: str, data: bytes) -> bool:
    """Whether a YAML file is a model's, even a broken one, and not another tool's."""
    if name == SETTINGS_FILE:
        return True
    try:
        roots = [document.root for document in read_documents(name, data)]
    except Unparsable as error:
        return error.flaw.code == "yaml" and _may_be_ours(data, error.flaw)
    return any(isinstance(root, dict) and root.keys() & DOCUMENT_KINDS for root in roots)


def _parse_step_file(path: str, data: bytes) -> ParsedFile:
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        flaw = Flaw("encoding", "this is not UTF-8 text", "save the file as UTF-8", Span(path))
        return ParsedFile(flaws=(flaw,), is_incomplete=True)
    return ParsedFile((Declaration("step_file", path, text, ()),))


def _parse_yaml(path: str, data: bytes) -> ParsedFile:
    report = Report(path)
    declarations: list[Declaration] = []
    flaws: list[Flaw] = []
    is_incomplete = False
    try:
        for number, document in enumerate(read_documents(path, data)):
            if path == SETTINGS_FILE:
                settings = decode(Settings, document.root, (number,), report)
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
    harmless = {p.place.steps for p in report.problems if p.code in ("bad-value", "unsupported")}
    is_incomplete |= any(len(steps) <= 2 for steps in report.damaged - harmless)
    is_incomplete |= any(flaw.code == "repeated-key" and flaw.span.column == 1 for flaw in flaws)
    return ParsedFile(
        tuple(declaration for declaration in declarations if declaration.name),
        tuple(report.problems),
        tuple(flaws),
        frozenset(report.damaged) or _UNDAMAGED,
        is_incomplete,
    )


def _may_be_ours(data: bytes, flaw: Flaw) -> bool:
    """Another tool's template need not be valid YAML, but a limit holds for every file."""
    return flaw.code != "yaml" or _MENTIONS_MODEL.search(text_of(data)) is not None


def _kind_of(root: Any, at: Steps, report: Report) -> DocumentKind | None:
    for i, item in enumerate(root if isinstance(root, list) else ()):
        if isinstance(item, dict) and item.keys() & DOCUMENT_KINDS:
            help = "remove the `-`, and put a line of `---` between documents"
            report.add("wrong-shape", "a document cannot be a list item", help, (*at, i))
            report.damaged.add(at)
            break
    if not isinstance(root, dict):
        return None
    for version_key, kind in DOCUMENT_KINDS.items():
        if version_key in root:
            return kind
    for key in root:
        if key in _NOT_BUILT:
            report.unsupported(key, (*at, key), on_key=True)
            return None
    # The decoder reports the misspelt or missing version key.
    for key in root:
        if "ver" in key.lower() and (meant := nearest(key, DOCUMENT_KINDS, cutoff=0.88)):
            return DOCUMENT_KINDS[meant]
    for kind in DOCUMENT_KINDS.values():
        for telltale in kind.telltales if len(root) == 1 or not kind.is_alone else ():
            if all(key in root and isinstance(root[key], shape) for key, shape in telltale.items()):
                return kind
    return None


def read_settings(data: bytes) -> Settings:
    """As much of winze.yaml as can be read. The engine reports its mistakes."""
    declared = parse_file(SETTINGS_FILE, data).declarations
    settings: Settings = declared[0].spec if declared else Settings()
    return settings


def format_lineage(data: bytes) -> bytes | None:
    """None for a file with mistakes. It keeps its kind of line end, and becomes plain UTF-8."""
    file = LineageFile("", data)
    if file.flaws():
        return None
    return file.formatted().replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()


def json_schema() -> dict[str, Any]:
    documents = [kind.spec for kind in DOCUMENT_KINDS.values()]
    choices, definitions = msgspec.json.schema_components([*documents, Settings])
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
