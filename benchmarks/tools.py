"""What dbt and SQLMesh take to read a generated project, against as many plain models."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

import winze
from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, timed

ENTITIES = 300
TURNS = 3
_TYPES = {"string": "TEXT", "int": "BIGINT", "bool": "BOOLEAN"}
_PROFILE = {"winze": {"target": "prod", "outputs": {"prod": {"type": "duckdb"}}}}
_ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
    "SQLMESH__GATEWAYS__LOCAL__CONNECTION__TYPE": "duckdb",
}


def run(scratch: Path) -> Iterator[Ratio]:
    model = scratch / "model"
    write_model(model, ENTITIES)
    with winze.connect(shared=False) as client:
        for target in ("dbt", "sqlmesh"):
            client.open(model).compile(scratch / target, target=target)
    selects = dict(_plain_selects(model))
    _write_plain_dbt(scratch / "plain_dbt", selects, like=scratch / "dbt")
    _write_plain_sqlmesh(scratch / "plain_sqlmesh", selects, like=scratch / "sqlmesh")

    def ratio(what: str, read: Callable[[Path], float], target: str, limit: float) -> Ratio:
        turns = [(read(scratch / target), read(scratch / f"plain_{target}")) for _ in range(TURNS)]
        what = f"{what} of {ENTITIES} entities / of {ENTITIES} plain models"
        return Ratio(what, *map(min, zip(*turns, strict=True)), limit=limit)

    yield ratio("cold dbt parse", _parse_in_dbt, "dbt", limit=2)
    yield ratio("cold SQLMesh load", _load_in_sqlmesh, "sqlmesh", limit=4)


def _parse_in_dbt(project: Path) -> float:
    shutil.rmtree(project / "target", ignore_errors=True)
    (project / "profiles.yml").write_text(json.dumps(_PROFILE))
    return timed(_command, project, Path(sys.executable).with_name("dbt"), "parse")


def _load_in_sqlmesh(project: Path) -> float:
    shutil.rmtree(project / ".cache", ignore_errors=True)
    return timed(_command, project, sys.executable, "-c", "import sqlmesh; sqlmesh.Context()")


def _command(project: Path, *words: str | Path) -> None:
    environment = os.environ | _ENVIRONMENT
    subprocess.run(words, cwd=project, env=environment, check=True, capture_output=True)


def _plain_selects(model: Path) -> Iterator[tuple[str, str]]:
    """For each entity, a cast of each of its fields, without the FROM."""
    for path in model.rglob("entity_model.yaml"):
        for name, entity in yaml.load(path.read_text(), yaml.CSafeLoader)["entities"].items():
            casts = (
                f"  CAST(erp_{field} AS {_TYPES.get(spec['type'], spec['type'])}) AS {field}"
                for field, spec in entity["fields"].items()
            )
            yield name, "SELECT\n" + ",\n".join(casts)


def _write_plain_dbt(project: Path, selects: dict[str, str], like: Path) -> None:
    (project / "models").mkdir(parents=True)
    shutil.copy(like / "dbt_project.yml", project)
    for name, select in selects.items():
        source = f"{{{{ source('bronze', 'erp__{name}') }}}}"
        sql = f"{{{{ config(materialized='table') }}}}\n{select}\nFROM {source}\n"
        (project / f"models/{name}.sql").write_text(sql)
    key = {"name": "id", "data_tests": ["unique", "not_null"]}
    schema = {
        "sources": [{"name": "bronze", "tables": [{"name": f"erp__{name}"} for name in selects]}],
        "models": [{"name": name, "columns": [key]} for name in selects],
    }
    (project / "models/schema.yml").write_text(json.dumps(schema))


def _write_plain_sqlmesh(project: Path, selects: dict[str, str], like: Path) -> None:
    (project / "models").mkdir(parents=True)
    shutil.copy(like / "config.yaml", project)
    audits = "audits (unique_values(columns := (id)), not_null(columns := (id)))"
    for name, select in selects.items():
        header = f"MODEL (name silver.{name}, kind FULL, {audits});"
        sql = f"{header}\n{select}\nFROM bronze.erp__{name}\n"
        (project / f"models/{name}.sql").write_text(sql)
