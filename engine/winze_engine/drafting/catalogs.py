"""The tables that a dbt or SQLMesh project says it reads, with their columns' types."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct, structs

from winze_engine.diagnostics import BadRequest, Invalid
from winze_engine.drafting import names
from winze_engine.drafting.tables import ELEMENT, Seen, Table, is_addressable
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import Path
from winze_engine.syntax.projects.dbt_files import decode
from winze_engine.syntax.projects.dbt_paths import FRESHNESS_SOURCE
from winze_engine.syntax.specs.sources import SourceSpec

_UNIQUE = ("unique", "unique_combination_of_columns")


class Catalog(Struct, frozen=True):
    tables: list[Table]
    # The tool and the database that they are from, as far as that is known.
    target: str
    dialect: str | None = None
    # Its own models' names, which no entity may have. In lower case.
    taken: frozenset[str] = frozenset()
    # By `<group>.<name>`, where a dbt source is stored.
    stored: dict[str, SourceSpec] = {}


class _Described(Struct):
    data_type: str | None = None


class _Source(Struct):
    source_name: str
    name: str
    schema: str
    database: str | None = None
    identifier: str | None = None
    description: str = ""
    columns: dict[str, _Described] = {}


class _Test(Struct):
    name: str
    kwargs: dict[str, Any] = {}


class _Parents(Struct):
    nodes: list[str] = []


class _Config(Struct):
    where: Any = None


class _Node(Struct):
    name: str
    resource_type: str
    depends_on: _Parents = msgspec.field(default_factory=_Parents)
    test_metadata: _Test | None = None
    config: _Config = msgspec.field(default_factory=_Config)


class _Metadata(Struct):
    adapter_type: str | None = None


class _Manifest(Struct):
    metadata: _Metadata
    sources: dict[str, _Source]
    nodes: dict[str, _Node]


class _Stored(Struct):
    type: str
    index: int = 0


class _Relation(Struct):
    columns: dict[str, _Stored]


class _DbtCatalog(Struct):
    sources: dict[str, _Relation]


class _External(Struct):
    name: str
    columns: dict[str, str] | None = None
    description: str | None = None


def dbt_catalog(manifest_json: bytes, catalog_json: bytes) -> Catalog:
    try:
        manifest = decode(manifest_json, _Manifest)
        catalog = decode(catalog_json, _DbtCatalog)
    except msgspec.DecodeError as error:
        raise BadRequest(f"cannot read dbt's files: {error}. Run `dbt docs generate`") from None
    keys = dict(_tested_keys(manifest))
    tables, stored = [], {}
    for id, source in sorted(manifest.sources.items()):
        if source.source_name == FRESHNESS_SOURCE:
            continue
        found = catalog.sources[id].columns if id in catalog.sources else {}
        types = {name: found[name].type for name in sorted(found, key=lambda n: found[n].index)}
        spec = SourceSpec(
            source=(source.source_name, source.name), description=source.description or None
        )
        table = _typed_table(source.source_name, source.name, spec, types)
        key = [name for part in keys.get(id, ()) for name in types if name.lower() == part.lower()]
        is_whole = len(key) == len(keys.get(id, ()))
        tables.append(structs.replace(table, known_key=tuple(key) if is_whole else ()))
        stored[f"{source.source_name}.{source.name}"] = SourceSpec(
            source.database, source.schema, source.identifier or source.name
        )
    models = (node for node in manifest.nodes.values() if node.resource_type != "test")
    taken = frozenset(node.name.lower() for node in models)
    return Catalog(tables, "dbt", manifest.metadata.adapter_type, taken, stored)


def _tested_keys(manifest: _Manifest) -> Iterator[tuple[str, list[str]]]:
    """The best for each source comes last."""
    found = []
    for _, node in sorted(manifest.nodes.items()):
        test, parents = node.test_metadata, node.depends_on.nodes
        # With `where`, it says nothing of the other rows.
        if test and len(parents) == 1 and test.name in _UNIQUE and not node.config.where:
            parts = test.kwargs.get("combination_of_columns") or [test.kwargs.get("column_name")]
            found.append((parents[0], [str(part).strip('"') for part in parts]))
    return iter(sorted(found, key=lambda pair: _rank(pair[1])))


def _rank(key: list[str]) -> tuple[bool, bool]:
    first = names.tidy_name(key[0], "field")
    return first == "id", names.is_id(first) and not key[0].startswith("_")


def sqlmesh_catalog(files: Mapping[str, bytes], dialect: str | None) -> Catalog:
    import sqlglot

    tables: dict[str, Table] = {}
    for path, data in files.items():
        try:
            for model in msgspec.yaml.decode(data, type=list[_External] | None) or ():
                name = sqlglot.to_table(model.name, "spark" if "`" in model.name else None)
                spec = SourceSpec(
                    name.catalog or None, name.db or None, name.name, description=model.description
                )
                tables[name.sql()] = _typed_table(name.db, name.name, spec, model.columns or {})
        except (msgspec.DecodeError, sqlglot.errors.SqlglotError, ValueError) as error:
            remedy = "Run `sqlmesh create_external_models`"
            raise BadRequest(f"cannot read {path}: {error}. {remedy}") from None
    return Catalog(list(tables.values()), "sqlmesh", dialect)


def database_table(schema: str, name: str, types: Mapping[str, str], key: Iterable[str]) -> Table:
    table = _typed_table(schema, name, SourceSpec(schema=schema, table=name), types)
    return structs.replace(table, known_key=tuple(key))


def _typed_table(group: str, name: str, spec: SourceSpec, types: Mapping[str, str]) -> Table:
    """A type that winze cannot read is `any`, which admits whatever it is."""
    read = {column: _column_type(text) for column, text in types.items()}
    columns = {column: str(type) for column, type in read.items() if is_addressable(Path(column))}
    table = _of_types(name, {Path(column): type for column, type in read.items()})
    return structs.replace(table, source=structs.replace(spec, columns=columns), group=group)


def _of_types(name: str, types: Mapping[Path, ColumnType]) -> Table:
    columns, lists = {}, {}
    for path, type in (leaf for pair in types.items() for leaf in _leaves(*pair)):
        columns[path] = Seen(type=type)
        if type.family == "list" and type.element and type.element.members:
            lists[path] = _of_types(
                str((path.column, *path.steps)[-1]), {Path(ELEMENT): type.element}
            )
    return Table(name, columns, lists)


def _leaves(path: Path, type: ColumnType) -> Iterator[tuple[Path, ColumnType]]:
    if type.members and all(is_addressable(path.then(name)) for name, _ in type.members):
        for name, member in type.members:
            yield from _leaves(path.then(name), member)
    else:
        yield path, type


def _column_type(text: str) -> ColumnType:
    from winze_engine.model.values.column_type_syntax import read_column_type

    if text.lower() == "number":
        # dbt's catalog calls every number of Snowflake's so, whatever its digits are.
        return ANY
    try:
        # A member's name keeps its case.
        return read_column_type(text if "struct" in text.lower() else text.lower())
    except Invalid:
        return ANY
