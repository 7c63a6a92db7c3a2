"""Marts, the calendar and exposures in the real tools."""

import json
from datetime import date

import pytest

from tests.runners import Stopped, anywhere, on
from tests.support import engine_of

MODEL = """
spec_version: 1
entities:
  line:
    grain: g
    key: [id]
    fields: {id: {type: int}, order_id: {type: int}, amount: {type: int}}
    quality: [{rule: expression, name: small, expr: amount < 100, on_fail: flag}]
  order: {grain: g, key: [id], fields: {id: {type: int}, at: {type: timestamp}, code: {type: string}}}
  coupon: {grain: g, key: [id], fields: {id: {type: int}, code: {type: string}}}
relationships:
  - {name: of, from: line, to: order, via: {order_id: id}, cardinality: many_to_one}
  - {name: with, from: order, to: coupon, via: {code: code}, cardinality: one_to_one}
---
mapping_version: 1
source: lines
target: line
key: {id: {from: $.id}}
fields: {order_id: {from: $.order_id}, amount: {from: $.amount}}
---
mapping_version: 1
source: orders
target: order
key: {id: {from: $.id}}
fields: {at: {from: $.at, transform: [{parse_ts: ISO8601}], zone_in: UTC}, code: {from: $.code}}
---
mapping_version: 1
source: coupons
target: coupon
key: {id: {from: $.id}}
fields: {code: {from: $.code}}
---
catalog_version: 1
vertical: retail
canonical_fields: {cost: {entity: line, type: int}}
date_dimension: {start_year: 2023, end_year: 2024}
---
metrics_version: 1
metrics:
  revenue: {grain: line, agg: sum, expr: amount}
  cost: {requires: [cost], agg: sum}
  cost_share: {ratio: {numerator: cost, denominator: revenue}}
---
marts_version: 1
marts:
  sales:
    base: line
    grain: line
    measures: [revenue]
    flatten: [{via: of, prefix: o_}, {via: with, prefix: coupon_}, {date: o_at, role: sold}]
    assert: [{name: sane, measure: amount, agg: sum, by: [sold_month], min: 0, on_fail: fail}]
---
exposures_version: 1
exposures:
  board: {kind: dashboard, owner: "sales {{ team }}", depends_on: {metrics: [revenue, cost]}}
"""
LINES = [(1, 1, 5), (2, 1, 500), (3, 9, 1)]


def load(warehouse, lines=LINES, coupons=((7, "x"),)):
    warehouse.load("lines", ["id", "order_id", "amount"], lines)
    # A Sunday night in UTC, and already Monday and April in the session's zone or that written.
    warehouse.load("orders", ["id", "at", "code"], [(1, "2024-04-01T01:30:00+02:00", "x")])
    warehouse.load("coupons", ["id", "code"], coupons)


@anywhere("sqlmesh-duckdb", "dbt-postgres", "dbt-trino")
def test_a_mart_has_a_row_for_each_of_its_base_and_keeps_them_when_a_check_fails(runner):
    warehouse = runner.warehouse
    load(warehouse)
    runner.deploy(MODEL)
    roles = ", ".join(f"sold_{unit}" for unit in ("day", "week", "month", "quarter", "year"))
    query = f"SELECT id, coupon_id, has_quality_flags, {roles} FROM gold.mart_sales ORDER BY id"
    periods = date(2024, 3, 31), date(2024, 3, 25), date(2024, 3, 1), *[date(2024, 1, 1)] * 2
    expected = [(1, 7, False, *periods), (2, 7, True, *periods), (3, None, False, *[None] * 5)]
    assert warehouse.rows(query) == expected
    calendar = "SELECT COUNT(DISTINCT date_day), MAX(date_day), MIN(date_week) FROM gold.dim_date"
    assert warehouse.rows(calendar) == [(731, date(2024, 12, 31), date(2022, 12, 26))]

    load(warehouse, lines=[*LINES, (4, 1, -506)])
    with pytest.raises(Stopped, match=r"mart_sales__sane__assert: out of bounds at \(2024-03-01\)"):
        runner.run()
    if warehouse.dialect not in ("spark", "databricks"):
        load(warehouse, coupons=[(7, "x"), (8, "x")])
        with pytest.raises(Stopped, match=r"\(x\) is in several rows of coupon"):
            runner.run()
    assert warehouse.rows(query) == expected


@on("dbt-duckdb")
def test_an_exposure_reaches_dbt(runner):
    runner.compile(MODEL)
    runner.invoke("parse")
    [board] = json.loads((runner.project / "target/manifest.json").read_text())[
        "exposures"
    ].values()
    assert board["depends_on"]["nodes"] == ["model.winze.mart_sales"]
    assert board["owner"]["name"] == "sales {{ team }}"


def test_an_unreachable_metric_is_listed_with_what_is_missing():
    engine = engine_of(MODEL)
    assert engine.diagnostics() == []
    metrics = {
        m["name"]: (m["reachable"], m.get("missing")) for m in engine.list_objects("metrics")
    }
    assert metrics == {
        "cost": (False, ["cost"]),
        "cost_share": (False, ["cost"]),
        "revenue": (True, None),
    }


def test_selecting_a_mart_brings_what_it_reads():
    paths = engine_of(MODEL).build("dbt").selection(["sales"])
    assert {"models/silver/coupon__staged.sql", "models/bronze/orders.yml"} <= paths
    assert "models/gold/dim_date.sql" not in paths
