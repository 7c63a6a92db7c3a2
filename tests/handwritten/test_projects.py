"""Projects on disk: what is reported of them, what a plan makes of them, and SQLMesh's."""

import os
import time

import pytest

from tests.handwritten.manifests import SETTINGS, engine_with, manifest_of, objects
from tests.support import engine_of
from winze_engine import BadRequest

ORDER = """
spec_version: 1
entities:
  order:
    grain: one row per order
    key: [id]
    fields: {id: {type: int}, total: {type: "decimal(10,2)"}, email: {type: string, classification: pii}}
---
mapping_version: 1
source: orders
target: order
key: {id: {from: $.id}}
fields: {total: {from: $.total}, email: {from: $.email}}
"""
RENAMED = ORDER.replace(
    'total: {type: "decimal(10,2)"', 'net: {renamed_from: total, type: "decimal(10,2)"'
).replace("total: {from", "net: {from")
DBT = {
    "winze.yaml": SETTINGS,
    "dbt_project.yml": "name: shop\n",
    "models/sources.yml": "version: 2\nsources: [{name: raw, tables: [{name: a}]}]\n",
    "models/m.sql": "select x from {{ source('raw', 'a') }}",
    "target/manifest.json": manifest_of({"m": "SELECT x FROM raw.a"}, ["a"]),
}


def test_a_model_may_be_nothing_but_its_dbt_project(client, write):
    folder = write(DBT)
    model = client.open(folder)
    assert model.check() == []
    assert [row.object for row in model.lineage("column:dbt.shop.m.x").rows] == [
        "column:dbt.shop.a.x"
    ]
    assert model.lineage("table:dbt.shop.raw%2Ea").root == "table:dbt.shop.a"
    assert "column:dbt.shop.m.x" in [match.selector for match in model.search("m x").matches]
    write({"target/manifest.json": manifest_of({"m": "SELECT y AS x FROM raw.a"}, ["a"])})
    assert [row.object for row in model.lineage("column:dbt.shop.m.x").rows] == [
        "column:dbt.shop.a.y"
    ]
    later = time.time() + 60
    os.utime(folder / "models/m.sql", (later, later))
    [warning] = model.check()
    assert (warning.message, warning.help) == (
        "`target/manifest.json` is older than `models/m.sql`",
        "run `dbt compile`",
    )


@pytest.mark.parametrize(
    ("manifest", "why"),
    [
        (None, "does not exist"),
        (DBT["target/manifest.json"][:90], "is not a whole dbt manifest"),
        (DBT["target/manifest.json"].replace("v12", "v11"), "older than 1.8"),
        (DBT["target/manifest.json"].replace("/manifest/", "/catalog/"), "another of dbt's files"),
    ],
)
def test_without_a_manifest_no_answer_hides_that_and_no_rename_passes(client, write, manifest, why):
    files = {"winze.yaml": SETTINGS, "order.yaml": ORDER} | (
        {"target/manifest.json": manifest} if manifest else {}
    )
    base, model = write(files, "base"), client.open(write(files | {"order.yaml": RENAMED}))
    [warning] = model.lineage("column:warehouse.silver.order.net").errors
    assert why in warning.message and warning.help == "run `dbt compile`"
    plan = model.plan(path=base, fail_on="breaking")
    assert plan.failed and why in plan.warnings[0]


def test_a_manifest_outside_the_repository_is_not_read(client, write):
    write({"manifest.json": DBT["target/manifest.json"]}, "elsewhere")
    model = client.open(
        write({".git/HEAD": "", "winze.yaml": "dbt: {manifest: ../elsewhere/manifest.json}"})
    )
    assert "leaves the Git repository" in model.check()[0].message


def breaking(models, changed, base=ORDER, **sections):
    manifest = manifest_of(models, **sections)
    plan = engine_with(manifest, files={"order.yaml": changed}).plan(
        engine_of({"order.yaml": base})
    )
    return {
        c["subject"].rpartition(".")[2]: c["detail"]
        for c in plan["changes"]
        if c["subject"].startswith("table:dbt")
    }


def test_a_column_that_is_removed_renamed_or_narrowed_breaks_just_those_that_read_it():
    models = {
        "named": 'SELECT id FROM silver."order" WHERE total > 1',
        "unused": 'WITH o AS (SELECT id, total FROM dw.silver."order") SELECT id FROM o',
        "spared": 'WITH o AS (SELECT * FROM silver."order") SELECT id FROM o',
        "starred": 'SELECT * FROM silver."order"',
        "beyond": "SELECT SUM(total) AS total FROM main.starred",
        "beside": "SELECT id FROM main.starred",
        "unclear": 'SELECT COLUMNS(*) FROM silver."order"',
        "unnamed": 'SELECT MAX(total) FROM silver."order"',
        "counted": 'SELECT id, COUNT(*) FROM silver."order" GROUP BY 1',
        "shown": "SELECT * FROM main.starred",
        "kept": {
            "compiled_code": "SELECT * FROM main.starred",
            "config": {"materialized": "incremental"},
        },
    }
    board = {"name": "board", "package_name": "shop", "original_file_path": "models/board.yml"}
    exposures = {"exposure.shop.board": board | {"depends_on": {"nodes": ["model.shop.shown"]}}}
    removed = ORDER.replace(' total: {type: "decimal(10,2)"},', "").replace(
        "total: {from: $.total}, ", ""
    )
    for changed, fate in (
        (RENAMED, "is now `net`"),
        (removed, "is gone"),
        (ORDER.replace("10,2", "8,2"), "to decimal(8,2)"),
    ):
        found = breaking(models, changed, exposures=exposures)
        assert found.keys() == {"named", "unused", "beyond", "unclear", "unnamed", "shown", "kept"}
        assert all(
            f"models/{name}.sql" in detail and fate in detail for name, detail in found.items()
        )
    assert breaking(models, ORDER.replace("10,2", "12,2")) == {}


def test_a_rename_is_breaking_until_all_of_the_sql_has_followed_it():
    models = {
        "first": 'SELECT id, net FROM silver."order"',
        "starred": "SELECT * FROM main.first",
        "built_in": "SELECT rowid AS n FROM main.first",
    }
    found = breaking(models | {"last": "SELECT total FROM main.starred"}, RENAMED)
    assert found == {"last": "`models/last.sql` reads `total`, which none of its tables has"}
    assert breaking(models | {"last": "SELECT net FROM main.starred"}, RENAMED) == {}


def test_a_column_that_is_dropped_further_above_a_source_is_breaking():
    model = f"sources_version: 1\nsources: {{orders: {{ref: staged}}}}\n---{ORDER}"
    staged = {"staged": "SELECT id, cents / 100 AS total, email FROM main.base"}
    for columns, broken in (("id, email", {"staged"}), ("id, email, cents", set())):
        models = staged | {"base": f"SELECT {columns} FROM raw.a"}
        assert breaking(models, model, model, sources=["a"]).keys() == broken


def test_a_declared_mapping_may_read_a_dbt_table_and_not_write_it():
    def codes(target, source):
        text = f"target bi {{ schema s {{ table t {{ column c int }} }} }}\nmapping m {{\n target {target}\n source {source}\n}}\n"
        engine = engine_with(DBT["target/manifest.json"], files={"bi.lineage": text})
        return [diagnostic.code for diagnostic in engine.diagnostics()], engine

    ours, theirs = "target bi schema s table t column c", "target dbt schema shop table m column x"
    found, engine = codes(ours, theirs)
    assert found == [] and objects(engine.lineage("column:dbt.shop.a.x")) == {"m.x", "t.c"}
    assert codes(theirs, ours)[0] == ["external-target"]
    assert codes(ours, theirs + "y")[0] == ["unknown-object"]


def test_a_preview_masks_what_the_teams_sql_made_from_a_private_field(open_model):
    again = """
        sources_version: 1
        sources: {contacts: {ref: m}}
        ---
        spec_version: 1
        entities: {contact: {grain: g, key: [id], fields: {id: {type: int}, address: {type: string}}}}
        ---
        mapping_version: 1
        source: contacts
        target: contact
        key: {id: {from: $.id}}
        fields: {address: {from: $.address}}
        """
    manifest = manifest_of({"m": 'SELECT id, LOWER(email) AS address FROM silver."order"'})
    files = {
        "order.yaml": ORDER,
        "contact.yaml": again,
        "samples/contacts.csv": "id,address\n1,a@example.com\n",
    }
    model = open_model(DBT | files | {"target/manifest.json": manifest})
    assert model.preview("contact").rows == [["1", "•••"]]


SQLMESH = {
    "winze.yaml": "sqlmesh: {project: mesh}\n",
    "order.yaml": ORDER,
    "mesh/config.yaml": "model_defaults: {dialect: duckdb}\n",
    "mesh/external_models.yaml": '- name: \'"dw"."raw"."rates"\'\n  columns: {day: DATE, rate: DOUBLE}\n',
    "mesh/models/daily.sql": """
        /* Takings; by day. */
        MODEL (name reports.daily, kind INCREMENTAL_BY_TIME_RANGE (time_column day), owner finance);
        SELECT r.day, SUM(o.total * r.rate) AS takings, '@home' AS mark
        FROM silver."order" AS o, raw.rates AS r JOIN raw.days AS d ON EXTRACT(DAY FROM r.day) = d.n
        WHERE r.day BETWEEN @start_date AND @end_date
        GROUP BY 1;
        CREATE INDEX i ON reports.daily (day);
        """,
    "mesh/models/reports/unnamed.sql": "MODEL (kind VIEW);\nSELECT * FROM reports.daily",
    "mesh/models/macro.sql": "MODEL (name reports.spread);\nSELECT @EACH([1, 2], n -> takings * n) FROM reports.daily",
    "mesh/models/jinja.sql": "MODEL (name reports.rendered);\nJINJA_QUERY_BEGIN;\nSELECT {{ one() }} FROM reports.daily;\nJINJA_END;",
    "mesh/models/score.py": "raise SystemExit\n@model('reports.scored')\ndef execute(context): return context.resolve_table('reports.daily')",
}


def test_a_sqlmesh_projects_models_join_the_graph_without_its_code_being_run(client, write):
    model = client.open(write(SQLMESH))
    assert model.check() == []
    lineage = model.lineage("column:warehouse.silver.order.total", direction="downstream")
    direct = [row.object for row in lineage.rows if not row.indirect]
    assert direct == [
        "column:sqlmesh.reports.daily.takings",
        "column:sqlmesh.reports.unnamed.takings",
    ]
    assert lineage.coarse.keys() == {
        f"table:sqlmesh.reports.{name}" for name in ("spread", "rendered", "scored")
    }
    assert model.get("table:sqlmesh.reports.daily")["owner"] == "finance"
    assert {t["selector"] for t in model.list("tables") if t.get("kind") == "source"} == {
        "table:sqlmesh.raw.days",
        "table:sqlmesh.raw.rates",
    }
    base = write(SQLMESH, "base")
    write(
        {
            "order.yaml": RENAMED,
            "mesh/models/made.sql": "MODEL (name @{schema}.made);\nSELECT 1 AS one",
        }
    )
    plan = model.plan(path=base, fail_on="breaking")
    assert plan.failed and "mesh/models/daily.sql" in plan.changes[-1].detail
    assert "`mesh/models/made.sql`" in plan.warnings[0]


def test_an_editor_shows_a_dbt_table_and_leads_to_its_file():
    text = "mapping m {\n target target warehouse schema bronze table orders column total\n source target dbt schema shop table m column x\n}\n"
    manifest = manifest_of(
        {"m": "SELECT x FROM raw.a", "report": 'SELECT total FROM silver."order"'}, ["a"]
    )
    editor = engine_with(manifest, files={"order.yaml": ORDER, "in.lineage": text}).editor()
    at_x = "in.lineage", 3, text.splitlines()[2].index("column x") + 8
    assert editor.definition(*at_x).path == "models/m.sql"
    shown = editor.hover(*at_x)[0]
    assert all(part in shown for part in ("models/m.sql", "dbt.shop.a.x", "dbt.shop.report.total"))
    with pytest.raises(BadRequest, match="read-only"):
        editor.rename("column:dbt.shop.m.x", "y")
