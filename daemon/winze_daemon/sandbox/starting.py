"""The answer to `init`: a new model, from the user's files or from a small example."""

import os
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path as FilePath
from tempfile import TemporaryDirectory

from winze_daemon.sandbox.bronze import SAMPLES, find_samples, json_paths
from winze_daemon.sandbox.readers import READERS, read_sample
from winze_daemon.sandbox.sandbox import Sandbox
from winze_engine import SETTINGS_FILE, BadRequest
from winze_engine.preview import (
    INGESTION_COLUMNS,
    Path,
    Seen,
    draft,
    entity_name,
    exact_text,
    is_addressable,
)
from winze_protocol.previews import Initialized

_EXAMPLE = FilePath(__file__).with_name("example")
_SETTINGS = "target: sqlmesh\ndialect: duckdb\n"
_IGNORE = "# Samples may hold real people's data.\n*\n"
_MOST_FIELDS = 1000
_NUMBERS = ("DECIMAL", "DOUBLE", "FLOAT", "BIGINT", "UBIGINT")


def start(
    root: FilePath, files: Sequence[FilePath], track_samples: bool, checkpoint: Callable[[], None]
) -> Initialized:
    """Writes nothing until every file is read and every name is known to be free."""
    new: dict[str, FilePath | str] = {}
    entities = [entity_name(file.stem) for file in files] or ["order"]
    for name, file in zip(entities, files, strict=False):
        sample = f"{SAMPLES}/{name}{file.suffix.lower()}"
        if entities.count(name) > 1:
            raise BadRequest(f"two of the files would give the entity `{name}`: rename one")
        new[f"{name}.yaml"] = _draft(name, file, checkpoint)
        taken = find_samples(root).get(name, [])
        if taken and not file.samefile(root / taken[0]):
            raise BadRequest(f"{taken[0]} exists, and `init` overwrites nothing")
        new |= {} if taken else {sample: file}
    if not files:
        new = {str(f.relative_to(_EXAMPLE)): f for f in sorted(_EXAMPLE.rglob("*.*"))}
    if SETTINGS_FILE in new:
        raise BadRequest(f"{SETTINGS_FILE} is for settings: rename the file")
    if taken := [path for path in new if os.path.lexists(root / path)]:
        raise BadRequest(f"{taken[0]} exists, and `init` overwrites nothing")
    extras: dict[str, FilePath | str] = {SETTINGS_FILE: _SETTINGS}
    extras |= {} if track_samples else {f"{SAMPLES}/.gitignore": _IGNORE}
    new = {path: text for path, text in extras.items() if not os.path.lexists(root / path)} | new
    (root / SAMPLES).mkdir(parents=True, exist_ok=True)
    for path, content in new.items():
        with (root / path).open("xb") as out:
            out.write(content.encode() if isinstance(content, str) else content.read_bytes())
    return Initialized(sorted(new), entities)


def _draft(name: str, file: FilePath, checkpoint: Callable[[], None]) -> str:
    if file.suffix.lower() not in READERS:
        raise BadRequest(f"the name of a sample ends in {', '.join(READERS)}, unlike {file.name}")
    if not file.is_file():
        raise BadRequest(f"there is no file {file}")
    with TemporaryDirectory() as folder, Sandbox(FilePath(folder), checkpoint) as sandbox:
        # Under a name that DuckDB cannot take for a pattern.
        copy = shutil.copyfile(file, FilePath(folder, f"sample{file.suffix.lower()}"))
        read_sample(sandbox, copy.name, "sample", file.name)
        leaves = _leaves(sandbox)
        if len(leaves) > _MOST_FIELDS:
            raise BadRequest(f"{file.name} has over {_MOST_FIELDS} paths, too many for a draft")
        seen = {path: _seen(sandbox, path, types) for path, types in leaves.items()}
        return draft(name, seen, partial(_is_key, sandbox))


def _leaves(sandbox: Sandbox) -> dict[Path, set[str]]:
    """With their types. An object is opened if a path can reach each member, and a list is not."""
    leaves = {}
    for column, type in sandbox.columns("sample").items():
        if column in INGESTION_COLUMNS:
            continue
        if not (type.startswith(("JSON", "STRUCT", "MAP")) or type.endswith("]")):
            leaves[Path(column)] = {type}
            continue
        found = json_paths(sandbox, "sample", column) or {Path(column): []}
        kinds = {path: set(types) - {"NULL"} for path, types in found.items()}
        closed = {Path(column, p.steps[:-1]) for p in kinds if p.steps and not is_addressable(p)}
        opened = {path for path, kind in kinds.items() if kind == {"OBJECT"}} - closed
        for path, kind in kinds.items():
            parents = (Path(column, path.steps[:i]) for i in range(len(path.steps)))
            if path not in opened and opened.issuperset(parents):
                leaves[path] = kind
    return leaves


def _seen(sandbox: Sandbox, path: Path, types: set[str]) -> Seen | None:
    if types & {"OBJECT", "ARRAY"}:
        return None
    text = exact_text(path)
    rows = sandbox.rows(f"SELECT DISTINCT text FROM (SELECT {text} AS text FROM sample)")
    are_numbers = all(type.startswith(_NUMBERS) for type in types)
    return Seen([value for (value,) in rows if value is not None], are_numbers)


def _is_key(sandbox: Sandbox, paths: Sequence[Path]) -> bool:
    texts = [f"NULLIF(TRIM({exact_text(path)}), '') AS part_{i}" for i, path in enumerate(paths)]
    parts = [f"part_{i}" for i in range(len(paths))]
    whole = " AND ".join(f"{part} IS NOT NULL" for part in parts)
    return bool(
        sandbox.value(
            f"SELECT COUNT(DISTINCT ({', '.join(parts)})) FILTER ({whole}) = COUNT(*) "
            f"FROM (SELECT {', '.join(texts)} FROM sample)"
        )
    )
