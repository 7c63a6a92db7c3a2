"""Drafts from a dbt project, a SQLMesh project and a DuckDB file."""

import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from tests.support import engine_of
from winze import RpcError
from winze_engine import BadRequest
from winze_engine.drafting import dbt_catalog, sqlmesh_catalog

TABLES = """
    CREATE SCHEMA app;
    CREATE TABLE app.orders (
      id BIGINT, total DECIMAL(12, 2), placed TIMESTAMPTZ, seen TIMESTAMP_NS, big HUGEINT,
      mood ENUM('a', 'b'), "Ship To" STRUCT("City" TEXT), lines STRUCT(sku TEXT)[],
      _fivetran_synced TIMESTAMPTZ, _fivetran_deleted BOOLEAN
    );
    INSERT INTO app.orders VALUES
      (1, 1.5, '2024-01-01 10:00:00+02', '2024-01-01 10:00:00', 12345678901234567890123, 'a',
       {City: 'Rome'}, [{sku: 'x'}], '2024-01-01', false),
      (2, 2.5, NULL, NULL, NULL, NULL, NULL, NULL, '2024-01-01', true);
"""
ORDER = {
    "id": "1",
    "big": "12345678901234567890123",
    "mood": "a",
    "placed": "2024-01-01 08:00:00",
    "seen": "2024-01-01 10:00:00",
    "ship_to_city": "Rome",
    "total": "1.50",
}


@pytest.fixture
def warehouse(tmp_path):
    """Runs SQL in a DuckDB file, and leaves that closed."""

    def run(sql):
        with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
            return connection.execute(sql).fetchall()

    return run


def drafted(catalog, model=None):
    """The YAML and the notes of every table's draft, which must pass `check`."""
    files = model or {"winze.yaml": f"target: {catalog.target}"}
    drafter = engine_of(files).drafter()
    drafts = [drafter.of_table(table, catalog, False) for table in drafter.chosen(catalog, [])]
    new = {path: data for draft in drafts for path, data in draft.files.items()}
    assert not new or engine_of(files | new).diagnostics() == []
    notes = "\n".join(note for draft in drafts for note in draft.notes)
    return {path: data.decode() for path, data in new.items()}, notes


def of_dbt(columns, *tests, models=()):
    """With one source, `app.people`. A test is its name, its arguments and its `where`."""
    id = "source.shop.app.people"
    source = {"source_name": "app", "name": "people", "schema": "raw", "identifier": "PEOPLE"}
    nodes = {name: {"name": name, "resource_type": "model"} for name in models}
    for number, (name, kwargs, where) in enumerate(tests):
        nodes[f"test.{number}"] = {
            "name": name,
            "resource_type": "test",
            "depends_on": {"nodes": [id]},
            "test_metadata": {"name": name, "kwargs": kwargs},
            "config": {"where": where},
        }
    manifest = {"metadata": {"adapter_type": "postgres"}, "sources": {id: source}, "nodes": nodes}
    stored = {name: {"type": type} for name, type in columns.items()}
    catalog = {"sources": {id: {"columns": stored}} if columns else {}}
    return dbt_catalog(json.dumps(manifest).encode(), json.dumps(catalog).encode())


def unique(column, where=None):
    return "unique", {"column_name": column}, where


@pytest.mark.parametrize(
    "columns, tests, key",
    [
        ("id email", [unique("email")], "id"),
        ("name email", [unique("EMAIL")], "email"),
        ("name email", [unique("email", where="is_active")], "row_key"),
        ("id user_id", [unique("id"), unique("user_id")], "id"),
        ("id _dlt_id", [unique("_dlt_id")], "id"),
        ("name amount", [unique("amount")], "row_key"),
        ("id shop", [("unique_combination_of_columns", {"combination_of_columns": ["shop", "id"]}, None)], "shop, id"),
    ],
)  # fmt: skip
def test_a_unique_test_gives_the_key_unless_there_is_a_better_one(columns, tests, key):
    files, _ = drafted(of_dbt(dict.fromkeys(columns.split(), "text"), *tests))
    assert f"key: [{key}]" in files["people.yaml"]


def test_the_types_of_postgresql_give_fields():
    types = {
        "id": ("integer", "int"),
        "name": ("character varying(20)", "string"),
        "fee": ("numeric(8,2)", '"decimal(8,2)"'),
        "any_number": ("numeric", '"decimal(28,9)"'),
        "rate": ("double precision", '"decimal(28,9)"'),
        "seen": ("timestamp without time zone", "timestamp"),
        "sent": ("timestamp with time zone", "timestamp"),
        "extra": ("jsonb", "variant"),
        "tags": ("text[]", "variant"),
        "mood": ("USER-DEFINED", "string"),
    }
    files, _ = drafted(of_dbt({name: theirs for name, (theirs, _) in types.items()}))
    for name, (_, ours) in types.items():
        assert f"      {name}: {{type: {ours}" in files["people.yaml"]


def test_a_snowflake_catalog_does_not_say_which_digits_a_number_has():
    files, _ = drafted(of_dbt({"ID": "TEXT", "FEE": "NUMBER", "EXTRA": "OBJECT"}))
    assert "FEE: any" in files["people.yaml"] and "extra: {type: variant" in files["people.yaml"]


def test_a_dbt_source_is_its_table_in_a_model_for_sqlmesh():
    files, _ = drafted(of_dbt({"id": "int"}), {"winze.yaml": "target: sqlmesh"})
    assert "    schema: raw\n    table: PEOPLE\n" in files["people.yaml"]


def test_the_name_of_their_model_or_of_a_file_is_not_taken():
    assert list(drafted(of_dbt({"id": "int"}, models=["people"]))[0]) == ["app_people.yaml"]
    assert list(drafted(of_dbt({"id": "int"}), {"people.yaml": ""})[0]) == ["app_people.yaml"]


def test_a_table_that_is_unknown_or_not_loaded_is_named():
    assert "`app.people` is left out" in drafted(of_dbt({}))[1]
    with pytest.raises(BadRequest, match=r"did you mean `app\.people`"):
        engine_of("").drafter().chosen(of_dbt({}), ["app.peple"])


def test_lines_are_keyed_by_their_parent_and_number_without_any_rows():
    models = [{"name": "app.order_lines", "columns": {"order_id": "INT", "line_no": "INT"}}]
    files, _ = drafted(sqlmesh_catalog({"a.yaml": json.dumps(models).encode()}, "duckdb"))
    assert "key: [order_id, line_no]" in files["order_lines.yaml"]


@pytest.mark.parametrize(
    "tool, remedy", [("dbt", "dbt docs generate"), ("sqlmesh", "sqlmesh create_external_models")]
)
def test_a_project_without_its_catalog_gets_the_command(client, tmp_path, tool, remedy):
    with pytest.raises(RpcError, match=remedy):
        client.init(tmp_path / "model", **{tool: tmp_path})


def test_only_its_owner_can_read_a_sample(client, warehouse, tmp_path):
    warehouse(TABLES)
    database, file = tmp_path / "warehouse.duckdb", tmp_path / "people.csv"
    file.write_text("id,name\n1,Ann\n")
    client.init(tmp_path / "model", duckdb=database)
    client.init(tmp_path / "model", [file])
    for sample in ("app__orders.parquet", "people.csv"):
        assert (tmp_path / "model/samples" / sample).stat().st_mode & 0o777 == 0o600


def test_a_duckdb_file_gives_drafts_with_samples_and_then_new_columns(
    client, warehouse, rows, tmp_path
):
    warehouse(f"""{TABLES}
        CREATE TABLE app.readings (id DOUBLE, tiny DOUBLE, huge DOUBLE, by_name MAP(TEXT, INT));
        INSERT INTO app.readings VALUES (1, 1e-12, 1e25, MAP {{'secret': 1}}), (2, 'nan', 0, NULL);
        CREATE VIEW app.broken AS SELECT CAST(word AS INT) AS id FROM (VALUES ('secret')) t(word);
        CREATE SCHEMA silver; CREATE TABLE silver.built (id INT)""")
    made = client.init(tmp_path / "model", duckdb=tmp_path / "warehouse.duckdb")
    notes = "\n".join(made.notes)
    assert made.entities == ["broken", "orders", "orders_lines", "readings"]
    assert "`app.broken` has no sample" in notes
    assert "what a tool has built: `silver`" in notes
    assert "secret" not in notes + (tmp_path / "model/readings.yaml").read_text()
    assert rows("orders") == [ORDER]
    assert [(row["id"], row["tiny"], row["huge"]) for row in rows("readings")] == [
        ("1", "0.000000000001", f"1{'0' * 25}.000000000"),
        ("2", None, "0.000000000"),
    ]
    before = (tmp_path / "model/orders.yaml").read_text()
    warehouse("ALTER TABLE app.orders ADD COLUMN note TEXT")
    again = client.init(tmp_path / "model", duckdb=tmp_path / "warehouse.duckdb", tables=["app"])
    assert (again.written, again.updated) == ([], ["orders.yaml"])
    last = "      _fivetran_deleted: boolean\n"
    after = before.replace(last, f"{last}      note: varchar\n")
    assert (tmp_path / "model/orders.yaml").read_text() == after


PROJECTS = {
    "dbt": {
        "dbt_project.yml": "{name: shop, profile: shop, version: '1.0.0'}",
        "profiles.yml": "shop: {target: prod, outputs: {prod: {type: duckdb, path: warehouse.duckdb}}}",
        "models/sources.yml": "{version: 2, sources: [{name: app, tables: [{name: orders}]}]}",
    },
    "sqlmesh": {
        "config.yaml": "gateways: {local: {connection: {type: duckdb, database: warehouse.duckdb}}}\n"
        "default_gateway: local\nmodel_defaults: {dialect: duckdb}",
        "models/theirs.sql": "MODEL (name analytics.theirs, kind view); SELECT id FROM app.orders",
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("tool", PROJECTS)
def test_the_draft_of_a_real_project_builds_there(client, warehouse, tmp_path, tool):
    def run(command):
        program, *arguments = command.split()
        line = [Path(sys.executable).with_name(program), *arguments]
        done = subprocess.run(line, cwd=tmp_path, env=os.environ | {"CI": "1"}, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def draft():
        run("dbt docs generate" if tool == "dbt" else "sqlmesh create_external_models")
        return client.init(tmp_path / "model", **{tool: tmp_path})

    (tmp_path / "models").mkdir()
    for path, text in PROJECTS[tool].items():
        (tmp_path / path).write_text(text)
    warehouse(TABLES)
    assert draft().entities == ["orders", "orders_lines"]
    warehouse("ALTER TABLE app.orders ALTER total TYPE DECIMAL(10, 2)")
    again = draft()
    assert (again.written, again.notes) == ([], ["`app__orders`: another type in `total`"])
    if tool == "dbt":
        (tmp_path / "packages.yml").write_text("packages: [{local: winze}]")
        commands = ["winze compile model --out winze", "dbt deps", "dbt build"]
    else:
        commands = ["winze compile model --out .", "sqlmesh plan --auto-apply --no-prompts"]
    for command in commands:
        run(command)
    columns = ", ".join(f"CAST({name} AS TEXT)" for name in ORDER)
    assert warehouse(f"SELECT {columns} FROM silver.orders") == [tuple(ORDER.values())]
    assert warehouse("SELECT order_id, line_no, sku FROM silver.orders_lines") == [(1, 1, "x")]
