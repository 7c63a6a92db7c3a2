"""The tables that a dbt or SQLMesh project says it reads, with their columns' types."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec
from msgspec import Struct, structs

from winze_engine.diagnostics import BadRequest, Invalid
from winze_engine.drafting.tables import ELEMENT, Seen, Table, is_addressable
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import Path
from winze_engine.syntax.specs.sources import SourceSpec


class Catalog(Struct, frozen=True):
    tables: list[Table]
    # The tool and the database that they are from, as far as that is known.
    target: str
    dialect: str | None = None
    # Its own models' names, which no entity may have. In lower case.
    taken: frozenset[str] = frozenset()
    # By `<group>.<name>`, where a dbt source is stored.
    stored: dict[str, SourceSpec] = {}


class _External(Struct):
    name: str
    columns: dict[str, str] | None = None
    description: str | None = None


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
                tables[name.sql()] = typed_table(name.db, name.name, spec, model.columns or {})
        except (msgspec.DecodeError, sqlglot.errors.SqlglotError, ValueError) as error:
            remedy = "Run `sqlmesh create_external_models`"
            raise BadRequest(f"cannot read {path}: {error}. {remedy}") from None
    return Catalog(list(tables.values()), "sqlmesh", dialect)


def database_table(schema: str, name: str, types: Mapping[str, str], key: Iterable[str]) -> Table:
    table = typed_table(schema, name, SourceSpec(schema=schema, table=name), types)
    return structs.replace(table, known_key=tuple(key))


def typed_table(group: str, name: str, spec: SourceSpec, types: Mapping[str, str]) -> Table:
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
