"""The names in a team's SQLMesh project, and which of them winze's output would take."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from winze_engine.incremental.index import Index
from winze_engine.model.accounting import QUALITY_MART
from winze_engine.model.locations import Location, location_of, stored_at
from winze_engine.model.sources.sources import TheirModel, source_named
from winze_engine.sql.scalars.macros import PREFIX
from winze_engine.syntax.yaml.positions import text_of
from winze_engine.targets.artifacts import Artifact
from winze_engine.targets.host import Clash, Host, Name

_CONFIG_FILES = ("config.py", "config.yml")
_COMMENT_OR_TEXT = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:''|[^'])*'", re.DOTALL)
_NAME = r"""(?:"[^"]+"|`[^`]+`|\w+)"""
# Up to its `name`, past other properties and whatever brackets those have.
_HEADER = re.compile(
    rf"""\b(MODEL|AUDIT)\s*\((?:[^;]*?,)??\s*name\s+({_NAME}(?:\.{_NAME})*)\s*[,)]""", re.I
)
_SCHEDULE = re.compile(r"""^[^#\n]*\b(cron|interval_unit)["']? *[:=]""", re.MULTILINE)
_PYTHON_MODEL = re.compile(r"""@model\(\s*(?:name\s*=\s*)?["']([\w.]+)["']""")
_PYTHON_MACRO = re.compile(rf"^def ({PREFIX}\w+)", re.MULTILINE)


def names_in(path: str, data: bytes) -> Iterator[Name]:
    file = PurePosixPath(path)
    if path in (*_CONFIG_FILES, "config.yaml") and _SCHEDULE.search(text_of(data)):
        yield "sqlmesh_schedule", path
    if path in _CONFIG_FILES:
        yield "sqlmesh_config", path
    elif file.parts[0] == "macros" and file.suffix == ".py":
        yield from (("sqlmesh_macro", name) for name in _PYTHON_MACRO.findall(text_of(data)))
    elif file.parts[0] == "models" and file.suffix == ".py":
        yield from (("sqlmesh_model", name) for name in _PYTHON_MODEL.findall(text_of(data)))
    elif file.parts[0] in ("models", "audits") and file.suffix == ".sql":
        sql = _COMMENT_OR_TEXT.sub(_without_comments, text_of(data))
        named = [(f"sqlmesh_{kind.lower()}", name) for kind, name in _HEADER.findall(sql)]
        if re.match(r"\s*MODEL\s*\(", sql, re.I) and "sqlmesh_model" not in dict(named):
            # As SQLMesh infers it, where a project has it do so.
            named.append(("sqlmesh_model", f"{file.parent.name}.{file.stem}"))
        yield from named


def _without_comments(match: re.Match[str]) -> str:
    """A name may be written as text, and no other text is of use here."""
    return match[0][1:-1] if re.fullmatch(r"'[\w.]+'", match[0]) else " "


def _parts(name: str) -> list[str]:
    """SQLMesh reads a name without quotes in lower case."""
    return [part[1:-1] if part[0] in '"`' else part.lower() for part in re.findall(_NAME, name)]


def has_a_config(host: Host) -> bool:
    return any(host.own.of_kind("sqlmesh_config"))


def sets_a_schedule(host: Host) -> bool:
    return any(host.own.of_kind("sqlmesh_schedule"))


def models_named(host: Host, name: str) -> list[list[str]]:
    """The whole names of the team's models that `ref: <name>` could mean."""
    models = (_parts(model) for model, _ in host.own.of_kind("sqlmesh_model"))
    return [parts for parts in models if parts[-1].casefold() == name.casefold()]


def clashes(index: Index, host: Host, files: Mapping[str, Artifact]) -> Iterator[Clash]:
    for name, path in host.own.of_kind("sqlmesh_model"):
        *before, table = _parts(name)
        location = Location(before[-2] if before[1:] else None, before[-1] if before else "", table)
        is_ours = location.may_be(location_of(index, QUALITY_MART)) and index.linked("rules", "")
        if is_ours or any(not relation.is_source for relation in stored_at(index, location)):
            help = "rename this model, or give winze's another `table` or `schema`"
            yield Clash(path, f"winze builds `{location}` too; {help}")
    for name, path in host.own.of_kind("sqlmesh_audit"):
        if f"audits/{_parts(name)[-1]}.sql" in files:
            yield Clash(path, f"winze writes an audit named `{name}` too; rename this one")
    for name, path in host.own.of_kind("sqlmesh_macro"):
        yield Clash(path, f"the name `{name}` is kept for a macro of winze's; rename this one")
    for _, name in index.linked("refs", ""):
        origin = source_named(index, name).origin
        if isinstance(origin, TheirModel) and len(origin.parts) == 1:
            [wanted] = origin.parts
            if len(found := models_named(host, wanted)) != 1:
                many = "more than one model" if found else "no model"
                message = f"the source `{name}` reads `{wanted}`, and there is {many} of that name"
                yield Clash("models", f"{message}; write `ref: <schema>.{wanted}`")
