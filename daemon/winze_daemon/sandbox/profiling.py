"""What a draft needs to know of a table in the sandbox."""

from collections.abc import Sequence
from functools import partial

from winze_daemon.sandbox.bronze import json_paths
from winze_daemon.sandbox.sandbox import Sandbox
from winze_engine import BadRequest
from winze_engine.drafting import ELEMENT, Seen, Table, is_addressable
from winze_engine.preview import Path, exact_elements, exact_text

_MOST_FIELDS = 1000
_NUMBERS = ("DECIMAL", "DOUBLE", "FLOAT", "BIGINT", "UBIGINT")


def profile(sandbox: Sandbox, name: str, relation: str = "sample") -> Table:
    """It asks the sandbox about keys later, so `relation` must stay as it is until the draft."""
    leaves = _leaves(sandbox, relation)
    if len(leaves) > _MOST_FIELDS:
        raise BadRequest(f"`{name}` has over {_MOST_FIELDS} paths, too many for a draft")
    columns = {path: _seen(sandbox, relation, path, types) for path, types in leaves.items()}
    lists = {}
    for number, (path, types) in enumerate(leaves.items()):
        if types == {"ARRAY"} and relation == "sample" and is_addressable(path):
            elements = f"elements_{number}"
            rows = f"SELECT {exact_elements(path)} AS {ELEMENT} FROM {relation}"
            sandbox.rows(f"CREATE OR REPLACE TABLE {elements} AS {rows}")
            found = profile(sandbox, str((path.column, *path.steps)[-1]), elements)
            # Only an object is opened into its members.
            if found.columns and Path(ELEMENT) not in found.columns:
                lists[path] = found
    differ = partial(_differ, sandbox, relation)
    return Table(name, columns, lists, partial(differ, whole=True), partial(differ, whole=False))


def _leaves(sandbox: Sandbox, relation: str) -> dict[Path, set[str]]:
    """With their types. An object is opened if a path can reach each member, and a list is not."""
    leaves = {}
    for column, type in sandbox.columns(relation).items():
        if not (type.startswith(("JSON", "STRUCT", "MAP")) or type.endswith("]")):
            leaves[Path(column)] = {type}
            continue
        found = json_paths(sandbox, relation, column) or {Path(column): []}
        kinds = {path: set(types) - {"NULL"} for path, types in found.items()}
        parents = {Path(column, path.steps[:-1]) for path in kinds if path.steps}
        closed = {Path(column, p.steps[:-1]) for p in kinds if p.steps and not is_addressable(p)}
        opened = {path for path in parents - closed if kinds.get(path) == {"OBJECT"}}
        for path, kind in kinds.items():
            around = (Path(column, path.steps[:i]) for i in range(len(path.steps)))
            if path not in opened and opened.issuperset(around):
                leaves[path] = kind
    return leaves


def _seen(sandbox: Sandbox, relation: str, path: Path, types: set[str]) -> Seen:
    if types & {"OBJECT", "ARRAY"}:
        return Seen(is_nested=True)
    rows = sandbox.rows(
        f"SELECT DISTINCT text FROM (SELECT {exact_text(path)} AS text FROM {relation})"
    )
    are_numbers = all(type.startswith(_NUMBERS) for type in types)
    return Seen([value for (value,) in rows if value is not None], are_numbers)


def _differ(sandbox: Sandbox, relation: str, paths: Sequence[Path], whole: bool) -> bool:
    """With `whole`, every row must also have each of them."""
    texts = [f"NULLIF(TRIM({exact_text(path)}), '') AS part_{i}" for i, path in enumerate(paths)]
    parts = [f"part_{i}" for i in range(len(paths))]
    counts = " AND ".join(f"{part} IS NOT NULL" for part in parts) if whole else "TRUE"
    return bool(
        sandbox.value(
            f"SELECT COUNT(DISTINCT ROW({', '.join(parts)})) FILTER ({counts}) = COUNT(*) "
            f"FROM (SELECT {', '.join(texts)} FROM {relation})"
        )
    )
