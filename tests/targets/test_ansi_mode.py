"""dbt-spark turns ANSI mode off, and Spark then wraps an overflow and makes a failed cast NULL."""

from decimal import Decimal

import pytest

from tests.databases import ANSI_MODE
from tests.runners import Stopped, on
from tests.targets.small_models import entity, load, mapping

MOST = 2**63 - 1
THING = entity("thing", "day: {type: date}, n: {type: int}") + mapping(
    "t", "thing", "day: {from: $.day}, n: {from: $.n, transform: [to_int]}"
)
ROLLUP = """---
metrics_version: 1
metrics: {total: {grain: thing, agg: sum, expr: n}}
---
marts_version: 1
marts: {things: {base: thing, grain: thing, measures: [total], flatten: [{date: day, role: at}]}}
rollups: {by_year: {of: things, keep: [at_year], measures: [total]}}
"""
STEP = """---
manifest_version: 1
ref: halve
version: 1
kind: sql_model
determinism: pure
runtime_lock: first
inputs: {rows: {requires: [id, n]}}
outputs: {half: {key: [id], produces: {id: {type: string}, n: {type: "decimal(3,1)"}}}}
body: SELECT id, CAST(CAST(n AS INT) / 2 AS DECIMAL(3, 1)) AS n FROM :rows
---
steps_version: 1
steps: [{use: halve@1, inputs: {rows: bronze.t}, outputs: {half: silver.half}}]
"""


@on("dbt-spark")
def test_a_rollup_stops_at_a_sum_that_overflows(runner):
    load(
        runner, "t", ["id", "day", "n"], [("a", "2023-05-01", str(MOST)), ("b", "2024-05-01", None)]
    )
    runner.compile(THING + ROLLUP)
    runner.invoke("run")
    totals = runner.warehouse.rows("SELECT total FROM gold.mart_by_year ORDER BY at_year")
    assert totals == [(MOST,), (None,)]
    runner.warehouse.rows("INSERT INTO gold.mart_things SELECT * FROM gold.mart_things")
    with pytest.raises(Stopped, match="overflow"):
        runner.invoke("run", "--select", "mart_by_year")


@on("dbt-spark")
def test_a_sql_step_runs_in_ansi_mode_or_not_at_all(runner, monkeypatch):
    from dbt.adapters.spark import session

    load(runner, "t", ["id", "n"], [("a", "3")])
    runner.compile(STEP)
    with pytest.raises(Stopped, match="needs ANSI mode"):
        runner.invoke("run")

    def as_a_server_does(connection, server_side_parameters):
        """Once for a connection, where dbt's `session` method does it before each statement."""
        runner.warehouse.session.conf.set(ANSI_MODE, server_side_parameters[ANSI_MODE])
        connection.server_side_parameters = {}

    monkeypatch.setattr(session.Connection, "__init__", as_a_server_does)
    runner.invoke("run")
    assert runner.warehouse.rows("SELECT n FROM silver.half") == [(Decimal("1.5"),)]
    runner.warehouse.update("bronze.t", {"n": "'3000'"})
    with pytest.raises(Stopped, match="OUT_OF_RANGE"):
        runner.invoke("run")
