"""MetricFlow's and Cube's own SQL for each warehouse, on marts that were built without a tool."""

import json
import os
import re
from datetime import date
from types import SimpleNamespace

import pytest

from tests.metrics import drawn
from tests.metrics.oracle import Oracle
from tests.metrics.test_against_the_oracle import build
from tests.metrics.test_in_the_tools import LEFT_OUT, check_cube, check_metricflow
from tests.metrics.tools import MetricFlowWithoutAdapter, ask_cube
from tests.runners import Dbt
from tests.support import compiled, engine_of
from tests.warehouses import take_on_trust
from winze_engine.sql.asking.warehouse import Warehouse
from winze_engine.sql.dialects import DIALECTS
from winze_engine.targets.dbt.metricflow.layer import layer_of
from winze_engine.targets.semantic.spellings import SPELLINGS

# A question takes seconds there. With WINZE_METRIC_SEEDS set, all are asked, of all the rows.
IS_SOAK = "WINZE_METRIC_SEEDS" in os.environ
EVERY = 1 if IS_SOAK else 7
PERCENTILES = {"median_sale", "p90_units", "median_2w"}

on_warehouses = pytest.mark.parametrize(
    "database", ["bigquery", "trino", "databricks"], indirect=True
)


def rows_for(database):
    """BigQuery's evaluator compares every row of a join with every other."""
    rows = drawn.rows_from(0)
    if IS_SOAK and database.name != "bigquery":
        return rows
    return {source: [*filter(is_in_spring, given)] for source, given in rows.items()}


def is_in_spring(row):
    days = (value.isoformat() for value in row.values() if isinstance(value, date))
    return all("2024-01-25" < day < "2024-04-02" for day in days)


@pytest.fixture(scope="module")
def engine(database):
    return build(database, rows_for(database))


def in_drawn_schemas(text):
    return re.sub(
        r"""(?:\\"warehouse\\"\.\\"|\b)gold(?:\\")?\.(?:\\")?(\w+)(?:\\")?""",
        r"drawn_gold.\1",
        text,
    )


@pytest.mark.system
@on_warehouses
@pytest.mark.seldom_on("databricks")
def test_cube_gives_the_oracles_figures(database, engine):
    def rows(sql):
        """BigQuery's evaluator gives a zoned time as a message."""
        found = database.query(in_drawn_schemas(sql))
        return [[v.ToDatetime() if hasattr(v, "ToDatetime") else v for v in row] for row in found]

    warehouse = SimpleNamespace(dialect=database.name, literal=database.dialect.string, rows=rows)
    check_cube(warehouse, Oracle(rows_for(database)), database.name, EVERY)


@pytest.mark.system
@on_warehouses
@pytest.mark.seldom_on("trino", "databricks")
def test_metricflow_gives_the_oracles_figures(
    database, engine, duckdb_warehouse, tmp_path, monkeypatch
):
    context = Warehouse(engine.index, database.dialect)
    for mart in engine.index.names("mart"):
        for view in layer_of(("mart", mart), context).views:
            kind = "TABLE" if database.name == "bigquery" else "VIEW"
            database.query(f"CREATE {kind} drawn_gold.{view.name} AS {view.sql}")
    # To parse, any adapter will do.
    take_on_trust(database.name, monkeypatch)
    duckdb_warehouse.dialect = database.name
    dbt = Dbt(duckdb_warehouse, tmp_path)
    dbt.compile(drawn.MODEL)
    dbt.invoke("parse")
    manifest = json.dumps(json.loads((dbt.project / "target/semantic_manifest.json").read_text()))
    tool = MetricFlowWithoutAdapter(in_drawn_schemas(manifest), database)
    lacking = () if database.name == "databricks" else PERCENTILES
    check_metricflow(tool, Oracle(rows_for(database)), database.name, lacking, EVERY)


@pytest.mark.system
def test_on_snowflake_cube_names_what_it_leaves_out_and_loads_the_rest():
    found = engine_of(drawn.MODEL).diagnostics("cube", "snowflake")
    named = {m[1] for d in found if (m := re.search("does not get `(.*?)`", d.message))}
    assert named >= {*LEFT_OUT["cube"], *drawn.BALANCES, *drawn.CUMULATIVE}
    day = {"dimension": "sales_view.sold_day", "granularity": "month"}
    query = {"measures": ["sales_view.revenue"], "timeDimensions": [day], "timezone": "Asia/Tokyo"}
    answer = ask_cube(compiled(drawn.MODEL, "cube", "snowflake"), [query], "snowflake")
    views = [cube for cube in answer["cubes"] if cube["name"].endswith("_view")]
    offered = {m["name"].partition(".")[2] for view in views for m in view["measures"]}
    assert offered == set(drawn.METRICS) - named
    assert answer["sql"][0][0].count("'Asia/Tokyo'") == 2


def test_every_dialect_has_its_spellings():
    assert SPELLINGS.keys() == DIALECTS.keys()
