"""A project for a database that is not proven checks it first. DuckDB stands in for one."""

import pytest
from msgspec import structs

from tests.runners import Stopped, on, on_both_tools
from tests.support import ROOT, compiled, engine_of
from tests.targets.small_models import entity, load, mapping
from winze_engine.sql.dialects import DIALECTS, DUCKDB

MODEL = (
    entity("whole", "name: {type: string}")
    + mapping("things", "whole", "name: {from: $.name, transform: [upper]}")
    + entity(
        "kept", "", "materialization: incremental_by_key, dedupe: {keep: latest_by, field: id}"
    )
    + mapping("things", "kept", "")
)
RESULTS = "models/silver/winze__selfcheck.sql"
BROKEN = {"upper": "UPPER({0})"}
ITS_CASE = 'string by upper of "straße" gave "STRAẞE", not "STRASSE"'


@pytest.fixture
def unproven(monkeypatch):
    def use(**spellings):
        dialect = structs.replace(DUCKDB, is_proven=False, **spellings)
        monkeypatch.setitem(DIALECTS, "duckdb", dialect)

    use()
    return use


def tables_with_rows(warehouse):
    """Other than the sources and the check's own."""
    listed = warehouse.rows(
        "SELECT schema_name, table_name FROM duckdb_tables() WHERE schema_name <> 'bronze'"
    )
    return [
        table
        for schema, table in listed
        if "selfcheck" not in table and warehouse.rows(f'FROM {schema}."{table}"')
    ]


@pytest.mark.slow
@on_both_tools
def test_nothing_is_published_or_archived_until_the_check_passes(runner, unproven):
    load(runner, "things", ["id", "name"], [("a", "straße")])
    unproven(**BROKEN)
    with pytest.raises(Stopped) as stop:
        runner.deploy(MODEL)
    assert ITS_CASE in str(stop.value)
    assert tables_with_rows(runner.warehouse) == []

    unproven()
    runner.deploy(MODEL)
    assert runner.warehouse.rows("SELECT name FROM silver.whole") == [("STRASSE",)]
    assert runner.warehouse.rows("SELECT id FROM silver.kept") == [("a",)]

    load(runner, "things", ["id", "name"], [("b", "later")])
    runner.run(days_later=0)
    assert runner.warehouse.rows("SELECT name FROM silver.whole") == [("LATER",)]


@pytest.mark.slow
@on("dbt-duckdb")
def test_it_holds_for_a_run_without_tests_and_for_one_table_alone(runner, unproven):
    load(runner, "things", ["id", "name"], [("a", "straße")])
    runner.compile(MODEL)
    runner.invoke("run", "--empty", "--select", "+whole")
    runner.invoke("run", "--select", "whole__staged", "whole")

    unproven(**BROKEN)
    runner.compile(MODEL)
    with pytest.raises(Stopped, match="build winze__selfcheck first"):
        runner.invoke("run", "--select", "whole__staged", "whole")
    with pytest.raises(Stopped) as stop:
        runner.invoke("run")
    assert ITS_CASE in str(stop.value)
    assert runner.warehouse.rows("SELECT name FROM silver.whole") == [("STRASSE",)]
    assert sorted(tables_with_rows(runner.warehouse)) == ["whole", "whole__staged"]


@pytest.mark.parametrize("target", ["sqlmesh", "dbt"])
def test_every_model_waits_for_it_and_a_selection_brings_it_along(target, unproven):
    every_key = (ROOT / "tests/engine/every_key.yaml").read_text()
    files = compiled(every_key, target)
    models = [p for p in files if p.startswith("models/") and p.endswith(".sql")]
    ungated = [path for path in models if "winze__selfcheck" not in files[path]]
    # What is left are MetricFlow's views, which hold no rows.
    assert [path for path in ungated if "materialized='view'" not in files[path]] in ([], [RESULTS])
    assert RESULTS in engine_of(MODEL).build(target).selection(["whole"])


def test_a_proven_database_has_no_gate():
    assert not any("selfcheck" in path + text for path, text in compiled(MODEL).items())
