"""winze's output in a project that a team already has."""

import runpy
import shutil
from decimal import Decimal

import pytest

from tests.runners import on
from tests.support import EXAMPLES, encoded
from tests.targets.small_models import entity, mapping
from winze import RpcError

SHOP = EXAMPLES / "dbt_shop"
TOTALS = [
    ("app_orders", 2, Decimal("27.49"), Decimal("15.00")),
    ("eu_orders", 3, Decimal("129.50"), Decimal("80.00")),
    ("shop_orders", 3, Decimal("168.75"), Decimal("150.50")),
]


def write(folder, files):
    for path, data in encoded(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def load(runner, day):
    import dlt

    warehouse = runner.warehouse
    warehouse.rows((SHOP / f"loads/day{day}.sql").read_text())
    if warehouse.dialect == "duckdb":
        destination = dlt.destinations.duckdb(warehouse.connection)
    else:
        host, port, user = warehouse.address.values()
        address = f"postgresql://{user}:none@localhost:{port}/{warehouse.database}?host={host}"
        destination = dlt.destinations.postgres(address)
    runpy.run_path(SHOP / "loads/app.py")["load"](day, destination, runner.folder / "dlt")


def as_sqlmesh(project, dialect):
    """The example's own models, as a SQLMesh project would have them."""
    tables = {
        "{{ ref('stg_payments') }}": "staging.stg_payments",
        "{{ ref('order') }}": 'silver."order"',
        "{{ ref('payment') }}": "silver.payment",
        "{{ source('shopify', 'order') }}": 'shopify."order"',
        **{f"{{{{ source('{s}', 'orders') }}}}": f"{s}.orders" for s in ("app", "airbyte_eu")},
        "{{ source('billing', 'payments') }}": "billing.payments",
    }
    shutil.rmtree(project / "tests")
    (project / "dbt_project.yml").unlink()
    for file in project.glob("models/*/*.sql"):
        sql = file.read_text()
        for call, table in tables.items():
            sql = sql.replace(call, table)
        file.write_text(f"MODEL (kind FULL, name {file.parent.name}.{file.stem});\n{sql}")
    config = f"model_defaults: {{dialect: {dialect}}}\nlinter: {{enabled: true, rules: [ambiguousorinvalidcolumn]}}"
    declared = (project / "model/sources.yaml").read_text()
    write(
        project,
        {
            "config.yml": config,
            "model/sources.yaml": declared.replace(
                "source: [app, orders]", "schema: app, table: orders"
            ),
        },
    )


@on("sqlmesh-duckdb", "sqlmesh-postgres", "dbt-postgres")
def test_the_examples_totals_are_those_of_sql_written_by_hand(runner, client, monkeypatch):
    """On dbt and DuckDB, the demo's test runs it."""
    monkeypatch.setenv("RUNTIME__DLTHUB_TELEMETRY", "false")
    project, dialect = shutil.copytree(SHOP, runner.project), runner.warehouse.dialect
    model = client.open(project / "model")
    load(runner, "1")
    if runner.target == "dbt":
        model.compile(project / "winze", dialect=dialect)
        runner.profile, schema = "shop", "ann_reports"
        runner.invoke("deps")
        runner.invoke("build")
    else:
        as_sqlmesh(project, dialect)
        model.compile(project, target="sqlmesh", dialect=dialect)
        runner.format()
        assert model.compile(project, target="sqlmesh", dialect=dialect).written == []
        runner.plan()
        schema = "reports"
    load(runner, "2")
    runner.run()
    for table in ("channel_totals", "channel_totals_by_hand"):
        assert runner.warehouse.sorted(f"SELECT * FROM {schema}.{table}") == TOTALS


MODEL = (
    "sources_version: 1\nsources: {theirs: {ref: stg, columns: {id: text}}}\n"
    + entity("item", "", "materialization: incremental_by_key, quarantine: {retention: 9d}")
    + mapping("theirs", "item", "")
)
DBT_PROJECT = {
    "dbt_project.yml": "name: team\nprofile: winze\nmodels: {team: {own: {+schema: staging}}}",
    "models/own/stg.sql": "{{ config(materialized='ephemeral') }}\nselect id from bronze.t",
    "models/own/after.sql": "select * from {{ ref('item') }}",
}
NAMING = {
    "macros/naming.sql": """
        {% macro generate_schema_name(custom, node) %}my_{{ custom }}{% endmacro %}
        {% macro generate_alias_name(custom, node) %}t_{{ custom or node.name }}{% endmacro %}
    """
}


@pytest.mark.parametrize(
    "out, naming, after, item",
    [
        pytest.param("winze", {}, "ann_staging.after", "silver.item", marks=pytest.mark.slow),
        (".", {}, "ann_staging.after", "silver.item"),
        ("winze", NAMING, "my_staging.t_after", "my_silver.t_item"),
        pytest.param(".", NAMING, "my_staging.t_after", "my_silver.t_item", marks=pytest.mark.slow),
        pytest.param(
            "../apart", NAMING, "my_staging.t_after", "my_silver.t_item", marks=pytest.mark.slow
        ),
    ],
)
@on("dbt-duckdb")
def test_the_teams_models_stay_and_their_naming_holds(runner, client, out, naming, after, item):
    write(runner.project, DBT_PROJECT | naming)
    write(runner.folder, {"model/model.yaml": MODEL})
    client.open(runner.folder / "model").compile(runner.project / out, target="dbt")
    if out != ".":
        write(runner.project, {"packages.yml": f"packages: [{{local: {out}}}]"})
        runner.invoke("deps")
    for id in "ab":
        runner.warehouse.load("t", ["id"], [(id,)])
        runner.invoke("build", "--select", "+after")
    for table in (after, item):
        assert runner.warehouse.sorted(f"SELECT id FROM {table}") == [("a",), ("b",)]


@on("sqlmesh-duckdb")
def test_an_embedded_model_is_a_source_too(runner, client):
    embedded = "MODEL (name own.stg, kind EMBEDDED);\nSELECT id FROM bronze.t"
    write(runner.project, {"models/stg.sql": embedded, "m/model.yaml": MODEL})
    client.open(runner.project / "m").compile(runner.project)
    runner.warehouse.load("t", ["id"], [("a",)])
    runner.plan()
    assert runner.warehouse.rows("SELECT id FROM silver.item") == [("a",)]


@on("sqlmesh-postgres")
def test_grants_hold_where_production_has_no_views(runner):
    config = "model_defaults: {dialect: postgres}\nvirtual_environment_mode: dev_only"
    runner.warehouse.rows('CREATE ROLE "Plain-Reader"')
    runner.warehouse.load("t", ["id"], [("a",)])
    for roles in ("Plain-Reader", ""):
        runner.compile(
            entity("item", "", f"grants: {{select: [{roles}]}}") + mapping("t", "item", "")
        )
        write(runner.project, {"config.yaml": config})
        runner.plan()
        runner.run()
        may_read = "SELECT has_table_privilege('Plain-Reader', 'silver.item', 'SELECT')"
        assert runner.warehouse.rows(may_read) == [(bool(roles),)]


@pytest.mark.parametrize(
    "target, out, path, text",
    [
        ("dbt", "winze", "models/deep/item.sql", "select 1"),
        ("dbt", ".", "models/item__staged.py", ""),
        ("dbt", "winze", "seeds/item.csv", "id"),
        ("dbt", "winze", "snapshots/s.sql", "{% snapshot item %}{% endsnapshot %}"),
        ("dbt", "winze", "models/v.yml", "models: [{name: item, versions: [{v: 1}]}]"),
        ("dbt", "winze", "models/s.yml", "sources: [{name: bronze, tables: [{name: t}]}]"),
        ("dbt", "winze", "models/s.yml", "sources: [{name: app, schema: silver, tables: [{name: x, identifier: item}]}]"),
        ("dbt", ".", "macros/m.sql", "{% macro winze_guard() %}{% endmacro %}"),
        ("dbt", ".", "tests/mine/item_key_unique.sql", "select 1"),
        ("dbt", ".", "dbt_project.yml", "name: team\nmodel-paths: [transform]"),
        ("sqlmesh", ".", "models/m.sql", "MODEL (\n  cron '@daily', -- name a.b,\n  name Silver.ITEM\n);"),
        ("sqlmesh", ".", "models/m.py", "@model(\n    'silver.item__staged',\n)"),
        ("sqlmesh", ".", "audits/a.sql", "AUDIT (name item_key_unique);"),
    ],
)  # fmt: skip
def test_a_clash_of_names_is_refused_until_it_is_gone(client, tmp_path, target, out, path, text):
    files = {"dbt_project.yml": "name: team", "analyses/item.sql": "", "target/item.sql": ""}
    write(tmp_path, files | {"m/model.yaml": entity("item", "") + mapping("t", "item", "")})
    model = client.open(tmp_path / "m")
    assert model.compile(tmp_path / out, target=target).written
    write(tmp_path, {path: text})
    with pytest.raises(RpcError) as refusal:
        model.compile(tmp_path / out, target=target)
    [conflict] = refusal.value.data["conflicts"]
    assert conflict["path"] == (path if out == "." else f"../{path}")
    (tmp_path / path).unlink()
    write(tmp_path, files)
    assert model.compile(tmp_path / out, target=target).written == []


def test_a_ref_that_sqlmesh_would_not_find_is_refused(client, tmp_path):
    write(tmp_path, {"m/model.yaml": MODEL})
    with pytest.raises(RpcError) as refusal:
        client.open(tmp_path / "m").compile(tmp_path)
    assert "write `ref: <schema>.stg`" in refusal.value.data["conflicts"][0]["message"]
