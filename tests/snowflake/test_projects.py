"""Whole projects for Snowflake, in the real SQLMesh and dbt-snowflake, on fakesnow."""

import json
from unittest.mock import patch

import duckdb
import pytest
from sqlmesh.core.engine_adapter import SnowflakeEngineAdapter

from examples.demo import READERS
from tests.databases import Database
from tests.history.things import thing
from tests.metrics import drawn
from tests.metrics.oracle import Oracle
from tests.metrics.test_against_the_oracle import build
from tests.runners import SQLMesh, on
from tests.snowflake.warehouse import SnowflakeWarehouse
from tests.support import EXAMPLES, engine_of, files_in
from tests.targets import test_version_marts
from winze_engine import Asked
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.scalars.raw_rows import HASH_PREFIX
from winze_engine.sql.selfcheck.statement import selfcheck

pytestmark = pytest.mark.system


def test_sqlmesh_publishes_once_the_selfcheck_has_passed(fake_snowflake, tmp_path):
    runner = SQLMesh(SnowflakeWarehouse(fake_snowflake), tmp_path)
    deploy_and_compare(runner, "shops")
    cases = str(selfcheck(DIALECTS["snowflake"]).cases)
    assert runner.warehouse.rows("SELECT expected, got FROM silver.winze__selfcheck") == [
        (cases, cases)
    ]


@pytest.mark.parametrize(
    ("runner", "example"),
    [("dbt-snowflake", "cleaning"), ("dbt-snowflake", "ads"), ("sqlmesh-snowflake", "metrics")],
    indirect=["runner"],
)
def test_an_example_has_the_rows_that_it_has_on_duckdb(runner, example):
    deploy_and_compare(runner, example)


@on("dbt-snowflake")
def test_history_and_its_marts(runner):
    test_version_marts.test_marts_read_the_versions_that_the_tools_build(runner)


def test_metric_queries_give_the_oracles_figures(snowflake_warehouse):
    database, rows = Database("snowflake", snowflake_warehouse.rows), drawn.rows_from(0)
    engine, oracle = build(database, rows), Oracle(rows)
    for question in drawn.questions_from("snowflake", together=1):
        asked = Asked(question.metrics, tuple(question.by), question.where)
        oracle.check(question, database.query(engine.query_sql(asked, "snowflake")))


def load_samples(example, reference, warehouse):
    """Into both, as text but for lists and objects."""
    reference.execute("CREATE SCHEMA bronze")
    for sample in (file for file in example.glob("samples/*") if file.suffix in READERS):
        table = f"bronze.{sample.stem}"
        reference.execute(f"CREATE TABLE {table} AS FROM {READERS[sample.suffix]}", [str(sample)])
        rows = reference.execute(f"SELECT COLUMNS(*)::TEXT FROM {table}").fetchall()
        columns = [name for name, *_ in reference.description]
        warehouse.load(sample.stem, columns, rows)


def comparable(rows):
    """The connector gives a list as JSON, and each database hashes a row in its own way."""

    def value(given):
        text = given if isinstance(given, str) else ""
        return (
            json.loads(text)
            if text.startswith("[")
            else None
            if text.startswith(HASH_PREFIX)
            else given
        )

    return sorted(([*map(value, row)] for row in rows), key=repr)


def deploy_and_compare(runner, example):
    files, reference = files_in(EXAMPLES / example), duckdb.connect()
    load_samples(EXAMPLES / example, reference, runner.warehouse)
    runner.deploy(files)
    engine = engine_of(files)
    for entity in (item["name"] for item in engine.list_objects("entities")):
        rows = reference.execute(engine.pasted_sql(entity, "duckdb")).fetchall()
        built = runner.warehouse.rows(f"SELECT * FROM {runner.warehouse.name('silver', entity)}")
        assert rows and comparable(built) == comparable(rows)


@on("sqlmesh-snowflake")
def test_a_python_steps_rows_are_uploaded_and_are_in_no_statement(runner):
    manifest = """---
manifest_version: 1
ref: shout
version: 1
kind: python_model
determinism: pure
runtime_lock: pandas
entrypoint: steps.shout:run
inputs: {rows: {requires: [id]}}
outputs:
  loud: {grain: g, key: [id], produces: {id: {type: string, required: true}, n: {type: int}}}
---
steps_version: 1
steps: [{use: shout@1, inputs: {rows: silver.thing}, outputs: {loud: silver.loud}}]
"""
    code = "def run(rows):\n    return {'loud': rows.assign(id=rows.id.str.upper())[['id', 'n']]}"
    runner.warehouse.load("src", ["id", "n"], [("hush", "7"), ("b", None)])
    execute = SnowflakeEngineAdapter._execute
    with patch.object(
        SnowflakeEngineAdapter, "_execute", autospec=True, side_effect=execute
    ) as sent:
        runner.deploy({"model.yaml": thing() + manifest, "steps/shout.py": code})
    assert runner.warehouse.sorted("SELECT id, n FROM silver.loud") == [("B", None), ("HUSH", 7)]
    assert sent.called and "HUSH" not in str(sent.call_args_list)
