"""The `bronze` schema of a preview: the samples, with whatever the model reads and they lack."""

import re

from winze_daemon.sandbox.readers import read_sample
from winze_daemon.sandbox.sample_folder import SAMPLES, find_samples, only_sample
from winze_daemon.sandbox.sandbox import Sandbox
from winze_engine import BadRequest
from winze_engine.diagnostics import counted
from winze_engine.preview import (
    STEP_OUTPUT,
    Members,
    Path,
    Sample,
    Script,
    Stored,
    as_stored,
    by_table,
    json_address,
    nearest_path,
    quote_name,
)
from winze_protocol.previews import MissingPath

_MOST_PATHS = 5000
_STEP = re.compile(r'\[(\d+)\]|\."((?:[^"\\]|\\.)*)"|\.([^.\[]*)')


def load(sandbox: Sandbox, script: Script) -> tuple[list[MissingPath], list[str]]:
    """The sandbox must be in the model's folder. The texts are notes for the user."""
    samples = find_samples(sandbox.folder)
    missing: list[MissingPath] = []
    notes = []
    sandbox.rows(f"CREATE SCHEMA {script.bronze_schema}")
    for name, source in by_table(script.sources).items():
        files = samples.get(name.casefold()) or samples.get(source.other_name or "", [])
        sample = only_sample(sandbox.folder, files)
        file, shown = sample and sample.path, name.removeprefix(STEP_OUTPUT)
        if sample:
            notes += read_sample(sandbox, sample, (path.column for path in source.paths))
            if source.step:
                notes.append(f"`{shown}` is read from {file}: the step `{source.step}` is not run")
            if _shares_no_column(sandbox, source):
                notes.append(f"{file} has none of the columns that are read: has it no header?")
            notes += _about_stand_ins(sandbox, name, source)
            absent = _absent_paths(sandbox, source)
            missing += [MissingPath(shown, str(path), near) for path, near in absent.items()]
        else:
            sandbox.rows("CREATE TABLE sample (_load_id TEXT)")
            why = f"is written by the Python step `{source.step}`, which is never run here, and "
            notes.append(
                f"`{shown}` {why if source.step else ''}has no sample, so it counts as empty: "
                f"add a file such as {SAMPLES}/{name}.csv"
            )
        rows = as_stored(source, "sample", sandbox.columns("sample"))
        store(sandbox, f'{script.bronze_schema}."{name}"', rows, file or name)
        sandbox.rows("DROP TABLE sample")
    return missing, notes


def _about_stand_ins(sandbox: Sandbox, name: str, source: Sample) -> list[str]:
    present = set(map(str.lower, sandbox.columns("sample")))
    read = {path.column.lower() for path in source.paths}
    lacking = [column for column in source.stand_ins if column.lower() not in present]
    is_optional = source.may_be_plain and read.isdisjoint(lacking)
    used = [column for column in lacking if source.tracks_rows or column.lower() in read]
    if not used:
        return []
    listed = ", ".join(f"`{column}`" for column in used)
    note = f"preview supplies {listed} for `{name}`"
    if is_optional:
        return [f"{note}; if the warehouse's table has none, rows that tie and differ stop a run"]
    return [f"{note}, which the sample lacks and the warehouse's table must have"]


def store(sandbox: Sandbox, table: str, rows: Stored, shown_as: str) -> None:
    counts = sandbox.rows(rows.misfits)[0] if rows.misfits else []
    for declared, count in zip(rows.declared, counts, strict=True):
        if count:
            where = counted(count, "row")
            raise BadRequest(f"{declared}, which it is not in {where} of {shown_as}")
    sandbox.rows(f"CREATE OR REPLACE TABLE {table} AS {rows.query}")


def json_paths(sandbox: Sandbox, table: str, column: str) -> dict[Path, list[str]]:
    """Every path that some row has within the column, with the JSON types found there.

    Only the first ten elements of a list count, or a long one would crowd out what follows it.
    """
    nodes = sandbox.rows(
        f"""SELECT node.fullkey, LIST(DISTINCT node.type)
        FROM (SELECT {as_json(column)} AS document FROM {table}), JSON_TREE(document) AS node
        WHERE NOT REGEXP_MATCHES(node.fullkey, '\\[[0-9][0-9]+\\]')
        GROUP BY 1 ORDER BY MIN(node.id), 1 LIMIT {_MOST_PATHS}"""
    )
    return {Path(column, _members(key)): types for key, types in nodes}


def as_json(column: str) -> str:
    return f"TRY_CAST({quote_name(column)} AS JSON)"


def _members(full_key: str) -> Members:
    steps = _STEP.findall(full_key[1:])
    return tuple(int(index) if index else quoted or plain for index, quoted, plain in steps)


def _absent_paths(sandbox: Sandbox, source: Sample) -> dict[Path, str | None]:
    """Each with the nearest path that the sample does have."""
    columns = sandbox.columns("sample")
    present = {*map(str.lower, columns), *map(str.lower, source.stand_ins)}
    has_rows = sandbox.value("SELECT COUNT(*) > 0 FROM sample")

    def is_there(path: Path) -> bool:
        if path.column.lower() not in present:
            return False
        exists = f"JSON_EXISTS({as_json(path.column)}, {json_address(path)})"
        if path.element:
            exists = f"LEN(JSON_EXTRACT({as_json(path.column)}, {json_address(path)})) > 0"
        return not (path.steps and has_rows) or sandbox.value(
            f"SELECT BOOL_OR({exists}) FROM sample"
        )

    absent = [path for path in sorted(source.paths, key=str) if not is_there(path)]
    if not absent:
        return {}
    # The file may lack a header, and then its "names" are a row's values.
    if source.private and _shares_no_column(sandbox, source):
        return dict.fromkeys(absent)
    known = set(map(Path, columns))
    known |= {path for column in columns for path in json_paths(sandbox, "sample", column)}
    return {path: nearest_path(path, known, source.private) for path in absent}


def _shares_no_column(sandbox: Sandbox, source: Sample) -> bool:
    read = {path.column.lower() for path in source.paths} - set(map(str.lower, source.stand_ins))
    return bool(read) and read.isdisjoint(map(str.lower, sandbox.columns("sample")))
