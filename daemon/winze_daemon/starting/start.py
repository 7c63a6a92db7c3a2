"""The answer to `init`."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from winze_daemon.disk.files import scratch_folder
from winze_daemon.sandbox.files.options import Options
from winze_daemon.sandbox.sample_folder import SAMPLES, find_samples
from winze_daemon.sandbox.sandbox import Sandbox
from winze_daemon.starting import from_tables
from winze_daemon.starting.changes import Changes
from winze_daemon.starting.from_files import add_file
from winze_daemon.workspace.workspace import Workspace
from winze_engine import BadRequest, Engine
from winze_engine.drafting import Catalog, Drafter
from winze_protocol.previews import Initialized, InitParams

_EXAMPLE = Path(__file__).with_name("example")


def start(asked: InitParams, checkpoint: Callable[[], None]) -> Initialized:
    _check(asked)
    changes = Changes(Path(asked.path).absolute())
    if not (asked.files or asked.dbt or asked.sqlmesh or asked.duckdb):
        for file in sorted(_EXAMPLE.rglob("*.*")):
            changes.add(str(file.relative_to(_EXAMPLE)), file)
        changes.entities.append("order")
        return changes.write(asked.track_samples)
    drafter = _drafter(changes.root)
    with (
        TemporaryDirectory(dir=scratch_folder()) as folder,
        Sandbox(Path(folder), checkpoint) as sandbox,
    ):
        if asked.files:
            draft = partial(drafter.onto, target=asked.into) if asked.into else drafter.of_file
            for name in asked.files:
                sandbox.renew()
                add_file(changes, sandbox, Path(name).absolute(), _options(asked), draft)
        else:
            _add_tables(changes, sandbox, drafter, asked)
    return changes.write(asked.track_samples)


def _check(asked: InitParams) -> None:
    projects = [path for path in (asked.dbt, asked.sqlmesh, asked.duckdb) if path is not None]
    if not all(path and "\0" not in path for path in (asked.path, *asked.files, *projects)):
        raise BadRequest("a path is empty, or holds a NUL")
    if len(projects) + bool(asked.files) > 1:
        raise BadRequest("draft from files or from one project, and run `init` again for the other")
    if not asked.files and (asked.into is not None or _options(asked) != Options()):
        raise BadRequest(
            "`--into`, and the options that say how to read a file, need `--from FILE`"
        )
    if asked.tables and not projects:
        raise BadRequest("`tables` are those of a dbt or SQLMesh project, or of a DuckDB file")


def _options(asked: InitParams) -> Options:
    try:
        return msgspec.convert(asked, Options, from_attributes=True)
    except msgspec.ValidationError:
        help = "`--delimiter` is one character and no quote, and `--header-line` counts from 1"
        raise BadRequest(help) from None


def _drafter(root: Path) -> Drafter:
    """Of its own, since an open model's engine is another thread's."""
    if not root.is_dir():
        return Engine().drafter()
    with closing(Workspace(root)) as workspace:
        return workspace.engine({}).drafter()


def _add_tables(changes: Changes, sandbox: Sandbox, drafter: Drafter, asked: InitParams) -> None:
    catalog = _catalog(sandbox, asked, changes.notes)
    if changes.is_new_model:
        _settle(changes, catalog)
    for table in drafter.chosen(catalog, asked.tables):
        sandbox.renew()
        seen = None
        if asked.duckdb and not drafter.declared_as(table, catalog):
            seen = from_tables.with_values(sandbox, table, changes.notes)
        draft = drafter.of_table(seen or table, catalog, changes.is_new_model)
        changes.take(draft)
        if seen and draft.entities and draft.source not in find_samples(changes.root):
            sample = f"{SAMPLES}/{draft.source}.parquet"
            changes.add_sample(sample, from_tables.sample_of(sandbox))


def _catalog(sandbox: Sandbox, asked: InitParams, notes: list[str]) -> Catalog:
    if asked.dbt:
        return from_tables.of_dbt(Path(asked.dbt).absolute())
    if asked.sqlmesh:
        return from_tables.of_sqlmesh(Path(asked.sqlmesh).absolute())
    file = Path(asked.duckdb or "").absolute()
    return from_tables.of_duckdb(sandbox, file, bool(asked.tables), notes)


def _settle(changes: Changes, catalog: Catalog) -> None:
    changes.settings["target"] = catalog.target
    if catalog.dialect and Engine.supports(catalog.target, catalog.dialect):
        changes.settings["dialect"] = catalog.dialect
    elif catalog.dialect:
        default = changes.settings["dialect"]
        changes.notes.append(
            f"winze cannot compile for {catalog.target} on {catalog.dialect}, so winze.yaml says "
            f"`dialect: {default}`"
        )
