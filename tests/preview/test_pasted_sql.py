"""`winze sql`, by running what it prints."""

from decimal import Decimal

import pytest

from tests.handwritten.manifests import engine_with, manifest_of
from tests.support import engine_of
from tests.targets.small_models import INGESTION, entity, mapping
from winze_engine import BadRequest, Refused

ORPHANS = (
    "quarantine: {retention: 9d}, quality: [{rule: referential, via: at, on_missing: quarantine}]"
)
KEPT = "materialization: incremental_by_key, dedupe: {keep: latest_by, field: seen}"
MODEL = (
    entity("shop", "name: {type: string}, seen: {type: int}", KEPT)
    + mapping("shops", "shop", "name: {from: $.name, transform: [trim]}, seen: {from: $.seen}")
    + entity(
        "sale", "day: {type: date}, shop_id: {type: string}, paid: {type: 'decimal(6,2)'}", ORPHANS
    )
    + "relationships: [{name: at, from: sale, to: shop, via: {shop_id: id}, cardinality: many_to_one}]\n"
    + mapping(
        "sales", "sale", "day: {from: $.doc.day}, shop_id: {from: $.shop}, paid: {from: $.doc.paid}"
    )
    + entity("copy", "paid: {type: 'decimal(6,2)'}")
    + mapping("doubles", "copy", "paid: {from: $.paid}")
    + """---
sources_version: 1
sources: {doubles: {entity: doubled}}
---
manifest_version: 1
ref: double
version: 1
kind: sql_model
determinism: pure
runtime_lock: none
inputs: {sales: {requires: [id, paid]}}
outputs: {out: {key: [id], produces: {id: {type: string}, paid: {type: "decimal(6,2)"}}}}
body: "SELECT id, paid * 2 AS paid FROM :sales"
---
steps_version: 1
steps: [{use: double@1, inputs: {sales: silver.sale}, outputs: {out: silver.doubled}}]
---
metrics_version: 1
metrics: {takings: {grain: sale, agg: sum, expr: paid}}
---
marts_version: 1
marts: {sales: {base: sale, grain: sale, measures: [takings], flatten: [{via: at, prefix: shop__}, {date: day, role: sold}]}}
rollups: {by_shop: {of: sales, keep: [shop__name], measures: [takings]}}
"""
)
AS_PYTHON = MODEL.replace("sql_model", "python_model").replace(
    'body: "SELECT id, paid * 2 AS paid FROM :sales"', "entrypoint: elsewhere:double"
)
SHOPS = [("n", " Old ", "1"), ("n", " North ", "2")]
SALES = [("1", "n", '{"paid": 1.5}'), ("2", "n", '{"paid": 2}'), ("3", "gone", '{"paid": 9}')]


def load(warehouse, table, columns, rows):
    tracked = [(*row, "first", "2024-01-01T00:00:00Z", str(n)) for n, row in enumerate(rows)]
    warehouse.load(table, [*columns, *INGESTION], tracked)


@pytest.fixture(params=["duckdb", pytest.param("postgres", marks=pytest.mark.system)])
def warehouse(request):
    warehouse = request.getfixturevalue(f"{request.param}_warehouse")
    load(warehouse, "shops", ["id", "name", "seen"], SHOPS)
    load(warehouse, "sales", ["id", "shop", "doc"], SALES)
    return warehouse


def rows(warehouse, name, columns, model=MODEL):
    sql = engine_of(model).pasted_sql(name, warehouse.dialect)
    return warehouse.sorted(f"SELECT {columns} FROM (\n{sql}\n) AS pasted")


def build(warehouse, name, table):
    sql = engine_of(MODEL).pasted_sql(name, warehouse.dialect)
    warehouse.rows(f"CREATE SCHEMA IF NOT EXISTS {table.partition('.')[0]}")
    warehouse.rows(f"CREATE TABLE {table} AS\n{sql}")


def test_an_entity_needs_only_its_sources(warehouse):
    assert rows(warehouse, "shop", "id, name, seen") == [("n", "North", 2)]
    assert rows(warehouse, "sale", "id, paid") == [("1", Decimal("1.5")), ("2", 2)]
    assert rows(warehouse, "doubled", "*") == [("1", 3), ("2", 4)]
    assert rows(warehouse, "entity/copy", "*") == [("1", 3), ("2", 4)]


def test_a_mart_and_a_rollup_read_what_is_built(warehouse):
    build(warehouse, "shop", "silver.shop")
    build(warehouse, "sale", "silver.sale")
    warehouse.rows("DROP TABLE bronze.sales")
    assert rows(warehouse, "sales", "id, shop__name") == [("1", "North"), ("2", "North")]
    build(warehouse, "sales", "gold.mart_sales")
    assert rows(warehouse, "by_shop", "shop__name, takings") == [("North", Decimal("3.5"))]


def test_a_python_step_has_no_query_and_its_output_is_read_as_built(duckdb_warehouse):
    with pytest.raises(BadRequest, match="`doubled` comes from a Python step"):
        engine_of(AS_PYTHON).pasted_sql("doubled")
    duckdb_warehouse.load("doubled", ["id", "paid:DECIMAL(6,2)"], [("7", "8")], schema="silver")
    assert rows(duckdb_warehouse, "copy", "*", AS_PYTHON) == [("7", 8)]


def test_it_says_how_it_differs_from_a_run():
    notes = [line for line in engine_of(MODEL).pasted_sql("sale").split("\n") if "Note:" in line]
    assert len(notes) == 2 and "No check runs" in notes[0] and "`shop` is built from" in notes[1]


@pytest.mark.parametrize(
    ("origin", "table"),
    [("ref: staged", "dw.main.staged"), ("source: [raw, things]", "dw.raw.things")],
)
def test_a_table_of_the_team_is_found_in_its_manifest(origin, table):
    model = entity("thing", "") + mapping("things", "thing", "")
    model += f"---\nsources_version: 1\nsources: {{things: {{{origin}}}}}\n"
    manifest = manifest_of({"staged": "SELECT id FROM raw.things"}, ["things"])
    assert f"FROM {table} AS src" in engine_with(manifest, files={"m.yaml": model}).pasted_sql(
        "thing"
    )
    with pytest.raises(BadRequest, match=r"the source `things` is .* whose table is not known"):
        engine_of(model).pasted_sql("thing")


def test_refusals():
    with pytest.raises(BadRequest, match="there is no entity or mart `takings`"):
        engine_of(MODEL).pasted_sql("takings")
    with pytest.raises(BadRequest, match="there is no dialect `oracle`"):
        engine_of(MODEL).pasted_sql("sale", "oracle")
    with pytest.raises(Refused):
        engine_of(MODEL.replace("[trim]", "[trimm]")).pasted_sql("sale")
    normalized = MODEL.replace(
        "[trim]", "[trim], quality: [{rule: normalize, form: nfc, on_fail: flag}]"
    )
    assert engine_of(normalized).pasted_sql("shop")
    with pytest.raises(Refused) as refusal:
        engine_of(normalized).pasted_sql("shop", "spark")
    assert "`normalize`" in refusal.value.diagnostics[0].message
