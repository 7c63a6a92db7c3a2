"""A dbt manifest of 5,000 models: opening it, a warm query, and a change to one model."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import winze
from benchmarks.measure import Ratio, timed

MODELS, LAYERS, COLUMNS = 5_000, 10, 20
QUERIES = 101
_MOST_SECONDS = 0.01
_WIDTH = MODELS // LAYERS
_ROOT = "column:dbt.shop.m0.c1"


def _node(number: int, factor: int = 2) -> dict[str, Any]:
    """With the keys, and about the size, that dbt gives a model with no tests and a few docs."""
    name, layer = f"m{number}", number // _WIDTH
    parents = [number - _WIDTH, (layer - 1) * _WIDTH + (number + 1) % _WIDTH] if layer else []
    columns = ",\n  ".join(f"a.c{n} * {factor} AS c{n}" for n in range(1, COLUMNS))
    sql = f"SELECT 1 AS c0, {', '.join(f'{number} AS c{n}' for n in range(1, COLUMNS))}"
    if parents:
        first, second = (f'"dw"."main"."m{parent}"' for parent in parents)
        sql = f"WITH a AS (SELECT * FROM {first})\nSELECT a.c0,\n  {columns}\n"
        sql += f"FROM a JOIN {second} AS b ON b.c0 = a.c0"
    config = dict.fromkeys(("alias", "schema", "database", "group", "unique_key", "full_refresh"))
    config |= {"materialized": "table", "tags": [], "meta": {}, "pre-hook": [], "post-hook": []}
    config |= {"docs": {"show": True}, "contract": {"enforced": False}, "access": "protected"}
    documented = {"description": "What it holds.", "meta": {}, "constraints": [], "tags": []}
    return {
        "name": name,
        "alias": name,
        "unique_id": f"model.shop.{name}",
        "fqn": ["shop", name],
        "package_name": "shop",
        "resource_type": "model",
        "database": "dw",
        "schema": "main",
        "original_file_path": f"models/{name}.sql",
        "checksum": {"name": "sha256", "checksum": f"{number:064x}"},
        "config": config,
        "columns": {f"c{n}": {"name": f"c{n}", **documented} for n in range(5)},
        "refs": [{"name": f"m{parent}", "package": None, "version": None} for parent in parents],
        "depends_on": {"macros": [], "nodes": [f"model.shop.m{parent}" for parent in parents]},
        "language": "sql",
        "raw_code": sql,
        "compiled_code": sql,
    }


def _write(file: Path, nodes: list[dict[str, Any]]) -> None:
    schema = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    metadata = {"dbt_schema_version": schema, "project_name": "shop", "adapter_type": "duckdb"}
    file.write_text(json.dumps({"metadata": metadata, "nodes": {n["unique_id"]: n for n in nodes}}))


def run(scratch: Path) -> Iterator[Ratio]:
    nodes, manifest = list(map(_node, range(MODELS))), scratch / "target/manifest.json"
    for folder in ("models", "target"):
        (scratch / folder).mkdir()
    for node in nodes:
        (scratch / node["original_file_path"]).write_text(node["raw_code"])
    (scratch / "dbt_project.yml").write_text("name: shop\n")
    (scratch / "winze.yaml").write_text("dbt: {manifest: target/manifest.json}\n")
    _write(manifest, nodes)

    def opened() -> float:
        with winze.connect(shared=False) as client:
            client.status()
            return timed(lambda: client.open(scratch).check())

    turns = [(opened(), timed(lambda: json.loads(manifest.read_bytes()))) for _ in range(5)]
    what = f"a manifest of {MODELS:,} models"
    yield Ratio(f"open {what} / json.load", *map(median, zip(*turns, strict=True)), limit=3)
    with winze.connect(shared=False) as client:
        model = client.open(scratch)
        assert model.check() == [] and len(model.lineage(_ROOT).rows) == LAYERS - 1
        warm = median(timed(model.lineage, _ROOT) for _ in range(QUERIES))
        yield Ratio(f"warm lineage in {what} / 10 ms", warm, _MOST_SECONDS, limit=1)
        every_table = timed(model.list, "tables")
        _write(manifest, [*nodes[:_WIDTH], _node(_WIDTH, factor=3), *nodes[_WIDTH + 1 :]])
        again = timed(model.list, "tables")
        yield Ratio(
            "every table, after one model changed / at first", again, every_table, limit=0.25
        )
