"""The keys of `winze.yaml`."""

from typing import Literal

from winze_engine.syntax.specs.shared import Spec


class Settings(Spec, frozen=True):
    libraries: dict[str, str] = {}
    exclude: tuple[str, ...] = ()
    target: Literal["sqlmesh", "dbt", "cube"] = "sqlmesh"
    dialect: Literal["duckdb", "postgres", "spark"] = "duckdb"
