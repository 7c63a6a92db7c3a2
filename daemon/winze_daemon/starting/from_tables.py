"""The tables of a dbt project, a SQLMesh project or a DuckDB file."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from winze_daemon.sandbox.profiling import profile
from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_engine import DBT_PROJECT_FILE, BadRequest, Settings
from winze_engine.drafting import Catalog, Table, database_table, dbt_catalog, sqlmesh_catalog
from winze_engine.preview import quote_name, quote_text

ROWS_SEEN, ROWS_SAMPLED = 20_000, 1000

_INEXACT_IN_PARQUET = ("HUGEINT", "UHUGEINT", "INTERVAL", "TIME WITH TIME ZONE")

S = TypeVar("S")


class _DbtProject(Struct):
    target_path: str = msgspec.field(default="target", name="target-path")


class _ModelDefaults(Struct):
    dialect: str | None = None


class _SqlmeshConfig(Struct):
    model_defaults: _ModelDefaults = msgspec.field(default_factory=_ModelDefaults)


def of_dbt(project: Path) -> Catalog:
    """`project` may be the folder that has dbt's two files, or one of those."""
    folder = project.parent if project.is_file() else project
    if not (folder / "manifest.json").is_file():
        folder /= _settings(folder / DBT_PROJECT_FILE, _DbtProject).target_path
    files = [folder / "manifest.json", folder / "catalog.json"]
    for file in files:
        if not file.is_file():
            raise BadRequest(f"there is no {file}: run `dbt docs generate` in the project")
    return dbt_catalog(*(file.read_bytes() for file in files))


def of_sqlmesh(project: Path) -> Catalog:
    """`project` may be the file of external models itself."""
    folder, files = project.parent, [project]
    if not project.is_file():
        folder = project
        files = [
            *project.glob("external_models.y*ml"),
            *sorted(project.glob("external_models/*.y*ml")),
        ]
    if not files:
        remedy = "run `sqlmesh create_external_models` in the project"
        raise BadRequest(f"there is no {project / 'external_models.yaml'}: {remedy}")
    dialect = _settings(folder / "config.yaml", _SqlmeshConfig).model_defaults.dialect
    return sqlmesh_catalog({str(file): file.read_bytes() for file in files}, dialect)


def _settings(file: Path, shape: type[S]) -> S:
    """The defaults, unless it is plain YAML that says otherwise: both tools allow Jinja there."""
    try:
        return msgspec.yaml.decode(file.read_bytes(), type=shape)
    except (OSError, msgspec.DecodeError):
        return shape()


def of_duckdb(sandbox: Sandbox, file: Path, is_named: bool, notes: list[str]) -> Catalog:
    """Unless the user names tables, those that winze, SQLMesh and dlt build are left out."""
    if not file.is_file():
        raise BadRequest(f"there is no file {file}")
    try:
        sandbox.rows(f"ATTACH {quote_text(str(file))} AS theirs (TYPE duckdb, READ_ONLY)")
    except QueryError as error:
        raise BadRequest(f"cannot read {file.name}: {error}") from None
    found = sandbox.rows(
        """SELECT schema_name, table_name,
          LIST(column_name ORDER BY column_index), LIST(data_type ORDER BY column_index),
          ANY_VALUE(constraint_column_names)
        FROM DUCKDB_COLUMNS() LEFT JOIN (
          SELECT table_oid, constraint_column_names FROM DUCKDB_CONSTRAINTS()
          WHERE constraint_type = 'PRIMARY KEY' AND database_name = 'theirs'
        ) USING (table_oid)
        WHERE database_name = 'theirs' GROUP BY 1, 2 ORDER BY 1, 2"""
    )
    schemas = Settings().schemas
    built = (schemas.silver, schemas.gold, schemas.archive)
    tables, left_out = [], []
    for schema, name, columns, types, key in found:
        if not is_named and (schema in built or schema.startswith("sqlmesh")):
            left_out.append(schema)
        elif not is_named and name.startswith("_dlt_"):
            left_out.append(f"{schema}.{name}")
        else:
            typed = dict(zip(columns, types, strict=True))
            tables.append(database_table(schema, name, typed, key or ()))
    if left_out:
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(left_out))
        notes.append(f"left out as what a tool has built: {names}; name any that you want")
    return Catalog(tables, "sqlmesh", "duckdb")


def with_values(sandbox: Sandbox, table: Table, notes: list[str]) -> Table | None:
    """A table of the DuckDB file, once some of its rows have been read into `sample`."""
    rows = f"theirs.{quote_name(table.group)}.{quote_name(table.name)}"
    try:
        sandbox.rows(f"CREATE OR REPLACE TABLE sample AS FROM {rows} LIMIT {ROWS_SEEN}")
    except QueryError as error:
        # DuckDB's own message could quote a value.
        name = f"{table.group}.{table.name}"
        notes.append(f"`{name}` has no sample: DuckDB cannot read its rows ({error.kind})")
        return None
    if not sandbox.value("SELECT COUNT(*) FROM sample"):
        return table
    return table.with_values(profile(sandbox, table.name))


def sample_of(sandbox: Sandbox) -> bytes:
    """The first of those rows, as Parquet."""
    columns = (
        f"CAST({quote_name(name)} AS TEXT) AS {quote_name(name)}"
        if type in _INEXACT_IN_PARQUET
        else quote_name(name)
        for name, type in sandbox.columns("sample").items()
    )
    rows = f"SELECT {', '.join(columns)} FROM sample LIMIT {ROWS_SAMPLED}"
    sandbox.rows(f"COPY ({rows}) TO 'sample.parquet'")
    return (sandbox.folder / "sample.parquet").read_bytes()
