"""A merged entity in the real tools."""

import json
import re
from datetime import datetime
from decimal import Decimal

import pytest

from tests.runners import Stopped, anywhere, both_tools, on, on_both_tools
from winze_engine.sql.dialects import DIALECTS

MODEL = """
spec_version: 1
entities:
  order_line:
    grain: one row per line
    key: [order_id, line_no]
    fields:
      order_id: {type: string, required: true}
      line_no: {type: int, required: true}
      quantity: {type: int, assert: {min: 1}}
      gift_note: {type: string}
---
mapping_version: 1
source: web
target: order_line
key:
  order_id: {from: "$.order.id", transform: [to_string]}
  line_no: {from: "$.position", transform: [to_int]}
fields:
  quantity: {from: "$.quantity", transform: [to_int]}
  gift_note: {from: "$.order.note"}
---
mapping_version: 1
source: till
target: order_line
key:
  order_id: {from: "$.Receipt"}
  line_no: {from: "$.item", transform: [to_int]}
fields:
  quantity: {from: "$.qty", transform: [to_int]}
"""
LINES = "SELECT order_id, line_no, quantity, gift_note, _source FROM silver.order_line"
GOOD_TILL = [("A", 2, "5"), ("B", 1, "7")]
GOOD = [("A", 1, 3, "hi", "web"), ("A", 2, 5, None, "till"), ("B", 1, 7, None, "till")]


def load(warehouse, till):
    web = [(json.dumps({"id": "A", "note": "hi"}), 1, 3)]
    warehouse.load("web", ["order", "position:INT", "quantity:INT"], web)
    warehouse.load("till", ["Receipt", "item:INT", "qty"], till)


BLOCKERS = [
    (("A", 1, "1"), "order_line_source_collision"),
    (("B", 1, "1"), "order_line_key_unique"),
    (("C", None, "1"), "order_line_key_unique"),
    (("C", 1, "0"), "order_line__quantity__min"),
    (("C", 1, "1.5"), r"cannot read quantity in till, key \(C, 1\)"),
]


@anywhere("sqlmesh-duckdb", "dbt-duckdb", "dbt-trino", "dbt-bigquery")
def test_a_failed_check_keeps_the_last_good_rows_on_a_later_run(runner):
    load(runner.warehouse, GOOD_TILL[:1])
    runner.deploy(MODEL)
    load(runner.warehouse, GOOD_TILL)
    runner.run()
    assert runner.warehouse.sorted(LINES) == GOOD

    for row, reason in BLOCKERS:
        load(runner.warehouse, [*GOOD_TILL, ("D", 1, "1"), row])
        with pytest.raises(Stopped, match=reason):
            runner.run()
        assert runner.warehouse.sorted(LINES) == GOOD

    load(runner.warehouse, [*GOOD_TILL, ("D", 1, "1")])
    runner.run(days_later=0)
    assert runner.warehouse.sorted(LINES) == [*GOOD, ("D", 1, 1, None, "till")]


@on_both_tools
def test_a_failed_check_keeps_the_last_good_rows_on_a_deployment(runner):
    load(runner.warehouse, GOOD_TILL)
    runner.deploy(MODEL)
    colliding = MODEL.replace(
        '"$.item", transform: [', '"$.item", transform: [{enum_map: [2, 1]}, '
    )
    with pytest.raises(Stopped, match="order_line_source_collision"):
        runner.deploy(colliding)
    assert runner.warehouse.sorted(LINES) == GOOD


@on_both_tools
def test_building_the_entity_alone_does_not_get_past_its_checks(runner):
    load(runner.warehouse, GOOD_TILL)
    runner.deploy(MODEL)
    load(runner.warehouse, [*GOOD_TILL, ("A", 1, "1")])
    with pytest.raises(Stopped):
        runner.run()
    with pytest.raises(Stopped, match=r"key \(A, 1\) is in more than one source"):
        if runner.target == "dbt":
            runner.invoke("run", "--select", "order_line")
        else:
            runner.run(select_models=["silver.order_line"], no_auto_upstream=True)
    assert runner.warehouse.sorted(LINES) == GOOD


@pytest.mark.parametrize("narrow, wide", [("a", "b"), ("b", "a")])
def test_the_entity_has_its_declared_type_whichever_source_sorts_first(runner, narrow, wide):
    runner.warehouse.load(narrow, ["id", "amount:DECIMAL(1,0)"], [("n", 7)])
    runner.warehouse.load(wide, ["id", "amount:DECIMAL(18,0)"], [("w", 10**18 - 1)])
    mappings = "".join(
        f"---\nmapping_version: 1\nsource: {source}\ntarget: pay\nkey: {{id: {{from: $.id}}}}\n"
        f"fields: {{amount: {{from: $.amount, transform: [{{to_decimal: [{digits}, 0]}}]}}}}\n"
        for source, digits in ((narrow, 1), (wide, 18))
    )
    fields = '{id: {type: string}, amount: {type: "decimal(20,2)"}}'
    runner.deploy(
        f"spec_version: 1\nentities: {{pay: {{grain: g, key: [id], fields: {fields}}}}}\n{mappings}"
    )
    assert runner.warehouse.sorted("SELECT id, amount, TYPEOF(amount) FROM silver.pay") == [
        ("n", Decimal(7), "DECIMAL(20,2)"),
        ("w", Decimal(10**18 - 1), "DECIMAL(20,2)"),
    ]


LITERALS = ['{"a":1}', "{{a,b},{c,d}}", "{% if %}", "{# c #}", "@x", "@{y}", "it's", "a\\b\n;--"]
DESCRIPTION = 'revenue: usd # net {{ x }} {% y @start_ds @{z} it\'s \\ "é"'
AWKWARD = f"""
spec_version: 1
entities:
  Order:
    grain: {json.dumps(DESCRIPTION)}
    owner: {json.dumps(DESCRIPTION)}
    key: [select]
    fields:
      select: {{type: int}}
      off: {{type: string, description: {json.dumps(DESCRIPTION)}}}
      Größe: {{type: string, description: "", assert: {{enum: {json.dumps(LITERALS)}}}}}
      from: {{type: timestamp}}
---
mapping_version: 1
source: group
target: Order
key:
  select: {{from: $.table, transform: [to_int]}}
fields:
  off: {{from: "$['Order No']", transform: [{{enum_map: [NO, Norway, 010, 1.10]}}]}}
  from: {{from: "$['@timestamp']", transform: [{{parse_ts: ISO8601}}]}}
  Größe:
    from: $.table
    transform: [{{enum_map: {json.dumps([x for pair in enumerate(LITERALS) for x in pair])}}}]
"""


@anywhere(*both_tools("duckdb", "postgres", "spark", "trino", "bigquery"))
def test_a_models_text_stays_text(runner):
    warehouse, name = runner.warehouse, DIALECTS[runner.warehouse.dialect].identifier
    rows = [(i, ["NO", "010"][i % 2], "2024-03-01T10:00:00+02:00") for i in range(len(LITERALS))]
    off = "OFF" if warehouse.dialect == "snowflake" else "off"
    # BigQuery has no column with an `@` in its name.
    stamp = "#timestamp" if warehouse.dialect == "bigquery" else "@timestamp"
    warehouse.load(name("group"), ["table:INT", "Order No", stamp], rows)
    runner.deploy(AWKWARD.replace("@timestamp", stamp))
    query = 'SELECT "Größe", "off", CAST("from" AS DATE) FROM silver."Order" ORDER BY "select"'
    assert warehouse.rows(re.sub('"(.*?)"', lambda quoted: name(quoted[1]), query)) == [
        (literal, ["Norway", "1.10"][i % 2], datetime(2024, 3, 1).date())
        for i, literal in enumerate(LITERALS)
    ]
    if runner.target == "dbt":
        manifest = json.loads((runner.project / "target/manifest.json").read_text())
        model = manifest["nodes"]["model.winze.Order"]
        held = model["description"], model["config"]["meta"]["owner"], model["columns"]["off"]
        assert (*held[:2], held[2]["description"]) == (DESCRIPTION,) * 3
        assert model["columns"]["Größe"]["description"] == ""
    else:
        model = runner.context().get_model('silver."Order"')
        assert (model.description, model.owner, model.column_descriptions[off]) == (
            DESCRIPTION,
        ) * 3


@on("dbt-duckdb")
def test_a_development_target_never_writes_production_schemas(runner):
    load(runner.warehouse, GOOD_TILL)
    runner.compile(MODEL)
    runner.invoke("build", target="dev")
    schemas = runner.warehouse.sorted("SELECT DISTINCT table_schema FROM information_schema.tables")
    assert schemas == [("ann_silver",), ("bronze",)]
