"""The keys of `winze.yaml`."""

from typing import Literal

from winze_engine.syntax.specs.shared import Spec, Weekday


class SchemasSpec(Spec, frozen=True):
    bronze: str = "bronze"
    silver: str = "silver"
    gold: str = "gold"
    archive: str = "winze_archive"


class DbtSpec(Spec, frozen=True):
    manifest: str
    catalog: str | None = None


class SqlmeshSpec(Spec, frozen=True):
    project: str


class Settings(Spec, frozen=True):
    libraries: dict[str, str] = {}
    exclude: tuple[str, ...] = ()
    target: Literal["sqlmesh", "dbt", "cube"] = "sqlmesh"
    dialect: Literal[
        "duckdb", "postgres", "spark", "snowflake", "bigquery", "databricks", "trino"
    ] = "duckdb"
    database: str | None = None
    schemas: SchemasSpec = SchemasSpec()
    # Of each date role that does not say.
    zone: str = "UTC"
    week_start: Weekday = "monday"
    # The team's own projects, whose SQL joins the graph.
    dbt: DbtSpec | None = None
    sqlmesh: SqlmeshSpec | None = None
