"""Partitions, clustering and grants, in each database's own terms."""

from datetime import datetime, timedelta

import pytest

from tests.runners import anywhere
from tests.support import compiled, engine_of
from tests.targets.small_models import entity, load, mapping
from winze_engine import Refused
from winze_engine.sql.dialects import DIALECTS
from winze_engine.targets.platforms import PLATFORMS

TYPES = {"seen": "timestamp", "sold": "date", "Zone": "string", "paid": "bool", "a": "int", "b": "int"}  # fmt: skip
INCREMENTAL = "materialization: incremental_by_key"


def model(*keys):
    fields = ", ".join(f"{name}: {{type: {type}}}" for name, type in TYPES.items())
    read = ", ".join(f"{name}: {{from: $.{name}}}" for name in TYPES)
    return entity("thing", fields, ", ".join(keys)) + mapping("src", "thing", read)


def header(text, target, dialect):
    return " ".join(compiled(text, target, dialect)["models/silver/thing.sql"].split())


def test_every_dialect_has_a_platform():
    assert PLATFORMS.keys() == DIALECTS.keys()


@pytest.mark.parametrize(
    "dialect, parts, in_sqlmesh, in_dbt",
    [
        ("bigquery", "a, months(seen), sold", "partitioned_by DATETIME_TRUNC(seen, MONTH), clustered_by (a, sold)", "{'field': 'seen', 'data_type': 'datetime', 'granularity': 'month'}, cluster_by=['a', 'sold']"),
        ("bigquery", "hours(sold)", "partitioned_by sold,", "'data_type': 'date', 'granularity': 'day'"),
        ("databricks", "paid, a", "partitioned_by (paid, a)", "partition_by=['paid', 'a']"),
        ("databricks", "days(seen), a", "clustered_by (seen, a)", "liquid_clustered_by=['seen', 'a']"),
        ("snowflake", "years(sold), a", "clustered_by (DATE_TRUNC('YEAR', sold), a)", """cluster_by=["DATE_TRUNC('YEAR', sold)", 'a']"""),
    ],
)  # fmt: skip
def test_partition_by_is_given_in_the_clouds_own_terms(dialect, parts, in_sqlmesh, in_dbt):
    text = model(f"partition_by: [{parts}]")
    assert in_sqlmesh in header(text, "sqlmesh", dialect)
    assert in_dbt in header(text, "dbt", dialect)


def test_a_teams_own_layout_stands():
    own = "config: {sqlmesh: {clustered_by: [b]}, dbt: {cluster_by: [b]}}"
    text = model(INCREMENTAL, own)
    assert "clustered_by (id)" in header(model(INCREMENTAL), "sqlmesh", "bigquery")
    assert "clustered_by (id)" not in header(text, "sqlmesh", "bigquery")
    assert "cluster_by=['b']" in header(text, "dbt", "bigquery")


@pytest.mark.parametrize(
    "dialect, parts, reason",
    [
        ("bigquery", "id, seen, paid, a, b", "bigquery clusters by at most 4"),
        ("databricks", "days(seen), paid", "databricks cannot cluster by `paid`"),
        ("trino", "days(seen), years(seen)", "trino cannot partition by two units of `seen`"),
    ],
)
def test_a_layout_that_a_database_lacks_is_refused(dialect, parts, reason):
    with pytest.raises(Refused) as refusal:
        compiled(model(f"partition_by: [{parts}]"), "dbt", dialect)
    [found] = refusal.value.diagnostics
    assert (found.code, reason in found.message) == ("engine-limit", True)


def test_dbt_on_spark_is_refused_a_database():
    text = model() + "---\nsources_version: 1\nsources: {src: {database: raw}}"
    assert compiled(text, "sqlmesh", "spark")
    [found] = engine_of(text).diagnostics("dbt", "spark")
    assert (found.code, "`database`" in found.message) == ("engine-limit", True)


@pytest.mark.parametrize(
    "target, dialect, role, granted",
    [
        ("dbt", "bigquery", "group:bi@x.org", "{'roles/bigquery.dataViewer': ['group:bi@x.org']}"),
        ("dbt", "databricks", "bi-readers", "{'select': ['bi-readers']}"),
        ("sqlmesh", "snowflake", "analyst", "grants ('select' = ['analyst'])"),
        ("dbt", "bigquery", "analyst", None),
        ("sqlmesh", "databricks", "bi-readers", None),
        ("dbt", "trino", "analyst", None),
    ],
)
def test_a_role_is_granted_or_warned_of(target, dialect, role, granted):
    text = model(f"grants: {{select: ['{role}']}}")
    warnings = [found.message for found in engine_of(text).diagnostics(target, dialect)]
    assert any("gets no grant" in warning for warning in warnings) == (granted is None)
    written = header(text, target, dialect)
    assert granted in written if granted else "grants" not in written


@anywhere("sqlmesh-trino", "dbt-bigquery")
def test_a_row_moves_between_partitions(runner):
    def deliver(load_id, *rows):
        load(runner, "src", [*TYPES, "id"], [(seen, None, "x", None, a, 0, id) for id, seen, a in rows], load_id)  # fmt: skip

    def stored():
        return runner.warehouse.sorted("SELECT id, a FROM silver.thing")

    # On more days than a patch lists one by one.
    changing = {f"day{n}": datetime(2024, 1, 1, 23, 59) + timedelta(days=n) for n in range(63)}
    changing |= {"undated": None, "last": "9999-12-31 12:00:00"}
    deliver("1", ("stays", "2024-01-02", 1), *((id, seen, 1) for id, seen in changing.items()))
    runner.deploy(model(INCREMENTAL, "partition_by: [months(seen), Zone]"))
    deliver("2", *((id, "2024-03-10", 2) for id in [*changing, "new"]))
    runner.run()
    assert stored() == sorted([("stays", 1), *((id, 2) for id in [*changing, "new"])])
    if runner.warehouse.dialect == "trino":
        [(schema, table)] = (t for t in runner.warehouse.tables() if is_the_entitys(runner, *t))
        [(definition,)] = runner.warehouse.rows(f"SHOW CREATE TABLE {schema}.{table}")
        assert "partitioning = ARRAY['month(seen)','zone']" in definition


def is_the_entitys(runner, schema, table):
    if runner.target == "dbt":
        return (schema, table) == ("silver", "thing")
    return table.removeprefix("silver__thing__").isdigit()
