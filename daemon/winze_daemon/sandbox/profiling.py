"""What a draft needs to know of a table in the sandbox."""

from collections.abc import Collection, Sequence
from functools import partial

from msgspec import structs

from winze_daemon.sandbox.bronze import as_json, json_paths
from winze_daemon.sandbox.files.cells import is_identifier, is_value
from winze_daemon.sandbox.sandbox import Sandbox
from winze_engine import BadRequest
from winze_engine.drafting import ELEMENT, Seen, Table, is_addressable
from winze_engine.preview import Path, exact_document, exact_member, exact_text, json_address

_MOST_FIELDS = 1000
_NUMBERS = ("DECIMAL", "DOUBLE", "FLOAT", "BIGINT", "UBIGINT")


def profile(sandbox: Sandbox, name: str, relation: str = "sample") -> Table:
    """It asks the sandbox about keys later, so `relation` must stay as it is until the draft."""
    declared = sandbox.columns(relation)
    if any(is_identifier(column) and type == "JSON" for column, type in declared.items()):
        raise BadRequest(f"the keys of `{name}` are values, and not names: write a list of objects")
    leaves = _leaves(sandbox, relation)
    if len(leaves) > _MOST_FIELDS:
        raise BadRequest(f"`{name}` has over {_MOST_FIELDS} paths, too many for a draft")
    columns = {path: _seen(sandbox, relation, path, types) for path, types in leaves.items()}
    lists = {}
    for number, (path, types) in enumerate(leaves.items()):
        if "ARRAY" in types and is_addressable(path):
            elements = f"{relation}_{number}"
            sandbox.rows(f"CREATE OR REPLACE TABLE {elements} AS {_elements(relation, path)}")
            if not sandbox.value(
                f"SELECT BOOL_OR(JSON_TYPE({ELEMENT}) = 'OBJECT') FROM {elements}"
            ):
                continue
            columns[path] = structs.replace(columns[path], has_objects=True)
            if types == {"ARRAY"} and relation == "sample":
                found = profile(sandbox, str((path.column, *path.steps)[-1]), elements)
                # Unless each is an object, they are not opened into members.
                if Path(ELEMENT) not in found.columns:
                    lists[path] = found
    differ = partial(_differ, sandbox, _live_rows(relation, declared))
    return Table(name, columns, lists, partial(differ, whole=True), partial(differ, whole=False))


def _live_rows(relation: str, columns: Collection[str]) -> str:
    """Fivetran marks a deleted or replaced row in place, and an entity leaves that out."""
    present = set(map(str.lower, columns))
    marks = [
        f"TRY_CAST({exact_text(Path(column))} AS BOOLEAN) IS NOT {value}"
        for column, value in (("_fivetran_deleted", "TRUE"), ("_fivetran_active", "FALSE"))
        if {column, "_fivetran_synced"} <= present
    ]
    return f"(FROM {relation} WHERE {' AND '.join(marks)})" if marks else relation


def _elements(relation: str, path: Path) -> str:
    """A row for each element of the lists there, with every digit of its numbers."""
    lists = f"SELECT {exact_text(path)} AS text FROM {relation}"
    each = f"SELECT UNNEST(JSON_EXTRACT({exact_document('text')}, '$[0][*]')) AS one FROM ({lists})"
    element = exact_member("JSON_ARRAY(JSON_OBJECT('one', one))", "one")
    return f"SELECT {element} AS {ELEMENT} FROM ({each})"


def _leaves(sandbox: Sandbox, relation: str) -> dict[Path, set[str]]:
    """With their types. An object is opened if each of its keys is a name, and a list is not."""
    leaves = {}
    for column, type in sandbox.columns(relation).items():
        if not (type.startswith(("JSON", "STRUCT", "MAP")) or type.endswith("]")):
            leaves[Path(column)] = {type}
            continue
        found = json_paths(sandbox, relation, column) or {Path(column): []}
        kinds = {path: set(types) - {"NULL"} for path, types in found.items()}
        parents = {Path(column, path.steps[:-1]) for path in kinds if path.steps}
        closed = {Path(column, p.steps[:-1]) for p in kinds if p.steps and not _is_a_member(p)}
        if type.startswith("MAP"):
            closed.add(Path(column))
        opened = {path for path in parents - closed if kinds.get(path) == {"OBJECT"}}
        for path, kind in kinds.items():
            around = (Path(column, path.steps[:i]) for i in range(len(path.steps)))
            if path not in opened and opened.issuperset(around):
                leaves[path] = kind
    return leaves


def _is_a_member(path: Path) -> bool:
    """A key that is an id, a day or an email address is a value, and must not name a field."""
    return is_addressable(path) and not is_value(str(path.steps[-1]))


def _seen(sandbox: Sandbox, relation: str, path: Path, types: set[str]) -> Seen:
    if types & {"OBJECT", "ARRAY"}:
        return Seen(is_nested=True)
    is_number = str(all(type.startswith(_NUMBERS) for type in types))
    if len(types) > 1:
        type = f"JSON_TYPE({as_json(path.column)}, {json_address(path)})"
        is_number = f"{type} IN {_NUMBERS}"
    texts = f"SELECT {exact_text(path)} AS text, {is_number} AS is_number FROM {relation}"
    rows = sandbox.rows(
        f"SELECT text, BOOL_AND(is_number) FROM ({texts}) WHERE text IS NOT NULL GROUP BY text"
    )
    return Seen([text for text, _ in rows], frozenset(text for text, is_one in rows if is_one))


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
