"""dbt's own unit tests, on every model that winze writes."""

import json

import pytest

from tests.lists.orders import Model
from tests.runners import on

OTHERS = """---
spec_version: 1
entities:
  shop:
    grain: one shop
    key: [id]
    quarantine: {retention: 30d}
    fields: {id: {type: string}, opened: {type: date}}
---
mapping_version: 1
source: shops
target: shop
key: {id: {from: $.id}}
fields: {opened: {from: $.opened}}
---
marts_version: 1
marts: {shops: {base: shop, grain: shop}}
"""
ORDERS = [("a", "2024-01-01", "ok", '[{"id": 1, "n": 2}, {"id": 2, "n": "x"}]', "U")]
NULLS = dict.fromkeys(["lines", "op", "seen", "status"])


def unit_tests(runner):
    """Each model is given the rows that its inputs have, and must give those that it has."""
    manifest = json.loads((runner.project / "target/manifest.json").read_text())
    nodes = manifest["nodes"] | manifest["sources"]

    def given(node):
        is_source = node["resource_type"] == "source"
        name = f"source('{node['source_name']}', '{node['name']}')" if is_source else f"ref('{node['name']}')"  # fmt: skip
        return {"input": name, "format": "sql", "rows": f"SELECT * FROM {node['relation_name']}"}

    for model in (node for node in nodes.values() if node["resource_type"] == "model"):
        yield model, [given(nodes[id]) for id in model["depends_on"]["nodes"]]


@pytest.mark.slow
@on("dbt-duckdb", "dbt-postgres")
def test_a_unit_test_runs_on_every_model(runner):
    warehouse = runner.warehouse
    warehouse.load("orders", ["id", "seen", "status", "lines", "op"], ORDERS)
    warehouse.load("shops", ["id", "opened"], [("north", "2024-01-01"), ("south", "soon")])
    runner.deploy(str(Model("versions")) + OTHERS)
    # What differs from run to run, and what dbt cannot compare.
    unsteady = [
        "notes",
        "archived_at",
        "digest",
        "first_seen",
        "last_seen",
        "valid_from",
        "valid_to",
    ]
    plain = "data_type NOT IN ('JSON', 'jsonb', 'ARRAY', 'VARCHAR[]')"
    tests = []
    for model, given in unit_tests(runner):
        listed = f"SELECT column_name FROM information_schema.columns WHERE {plain} AND table_name"
        names = [name for (name,) in warehouse.rows(f"{listed} = '{model['alias']}'")]
        names = [name for name in names if name not in unsteady and not name.startswith("_winze")]
        rows = warehouse.rows(f"SELECT {', '.join(names)} FROM {model['relation_name']}")
        expect = {"rows": [dict(zip(names, row, strict=True)) for row in rows]}
        tests.append({"name": f"on_{model['name']}", "model": model["name"], "given": given, "expect": expect})  # fmt: skip
    delivered = {"input": "source('bronze', 'orders')", "rows": [{"id": "a"}, {"id": "b"}]}
    raws = [{"kind": "row", "raw": json.dumps({"id": id} | NULLS, separators=",:")} for id in "ab"]
    expect = {"rows": [*raws, {"kind": "run", "raw": None}]}
    tests.append({"name": "by_hand", "model": "orders__arrivals", "given": [delivered], "expect": expect})  # fmt: skip
    (runner.project / "models/unit.yml").write_text(json.dumps({"unit_tests": tests}, default=str))
    results = runner.invoke("test", "--select", "test_type:unit")
    assert [result.status for result in results] == ["pass"] * len(tests) and len(tests) > 12
