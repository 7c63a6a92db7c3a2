"""Reads the files of a project that winze is compiled into, whichever tool it is for."""

from collections.abc import Callable

from winze_engine.targets.artifacts import ownership
from winze_engine.targets.dbt import host as dbt
from winze_engine.targets.host import Name
from winze_engine.targets.sqlmesh import host as sqlmesh

DBT_PROJECT_FILE = dbt.PROJECT_FILE


def is_project_file(path: str) -> bool:
    return path.endswith((".sql", ".py", ".yml", ".yaml", ".csv"))


def names_in(path: str, read: Callable[[], bytes]) -> list[Name]:
    """Nothing for a file that winze generated. A seed is known by its name, and is not read."""
    data = b"" if path.endswith(".csv") else read()
    if ownership(path, data) != "foreign":
        return []
    return [*dbt.names_in(path, data), *sqlmesh.names_in(path, data)]
