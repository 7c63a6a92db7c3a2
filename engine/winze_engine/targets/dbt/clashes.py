"""The names in a team's dbt project that winze's output would take or hide."""

from collections.abc import Iterator, Mapping
from typing import get_args

from winze_engine.incremental.index import Index
from winze_engine.model.locations import Location, stored_at
from winze_engine.sql.scalars.macros import PREFIX
from winze_engine.targets.artifacts import Artifact
from winze_engine.targets.dbt.host import PROJECT_FILE, folders_of, names_within
from winze_engine.targets.dbt.sources import SOURCE_NAME
from winze_engine.targets.host import Clash, Host, Project
from winze_selectors import Layer

# Where winze writes, and the setting by which dbt reads that.
_WRITTEN = {"models": "model-paths", "macros": "macro-paths", "tests": "test-paths"}
_HOLD_SOURCES = ("model-paths", "seed-paths", "snapshot-paths")


def clashes(index: Index, host: Host, files: Mapping[str, Artifact]) -> Iterator[Clash]:
    yield from _unread_folders(host.own)
    yield from _own_clashes(host.own, files)
    for project in filter(None, (host.own, host.outer)):
        for path, message in (*_shared_clashes(project, files), *_overwritten(index, project)):
            yield Clash(project.located(path), message)


def _shared_clashes(project: Project, files: Mapping[str, Artifact]) -> Iterator[tuple[str, str]]:
    """Even in a package, `ref` and `source` would find the team's in place of winze's."""
    models = [
        *names_within(project, "file", "model-paths", "seed-paths"),
        *names_within(project, "versioned", "model-paths"),
        *names_within(project, "snapshot", "snapshot-paths", "model-paths"),
    ]
    for name, path in models:
        if any(f"models/{layer}/{name}.sql" in files for layer in get_args(Layer)):
            yield path, f"winze builds a model named `{name}` too; rename one of the two"
    for name, path in names_within(project, "source", *_HOLD_SOURCES):
        source, _, table = name.partition(".")
        if source == SOURCE_NAME and f"models/{source}/{table.casefold()}.yml" in files:
            help = f"to read this one, declare `{table}: {{source: [{source}, {table}]}}`"
            yield path, f"winze declares the source `{name}` too; {help}"


def _overwritten(index: Index, project: Project) -> Iterator[tuple[str, str]]:
    for name, path in names_within(project, "source_table", *_HOLD_SOURCES):
        schema, _, table = name.rpartition(".")
        if any(not found.is_source for found in stored_at(index, Location(None, schema, table))):
            help = "give winze's another `table` or `schema`, or read it with `ref`"
            yield path, f"winze would replace `{name}`, which is a source's table here; {help}"


def _own_clashes(project: Project, files: Mapping[str, Artifact]) -> Iterator[Clash]:
    """Within one project, dbt wants these names to be unique too."""
    for name, path in names_within(project, "macro", "macro-paths"):
        if name.startswith(PREFIX):
            yield Clash(path, f"the name `{name}` is kept for a macro of winze's; rename this one")
    for name, path in names_within(project, "file", "test-paths"):
        if f"tests/{name}.sql" in files and path != f"tests/{name}.sql":
            yield Clash(path, f"winze writes a test named `{name}` too; rename this one")
    for name, path in names_within(project, "exposure", "model-paths"):
        if f"models/exposures/{name}.yml" in files:
            yield Clash(path, f"winze writes an exposure named `{name}` too; keep one of the two")


def _unread_folders(project: Project) -> Iterator[Clash]:
    for folder, setting in _WRITTEN.items():
        if folder not in folders_of(project, setting):
            help = f"add it to `{setting}`, or compile into a package: `--out winze`"
            yield Clash(PROJECT_FILE, f"dbt would not read winze's `{folder}`; {help}")
