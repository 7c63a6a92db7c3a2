"""What is read from a project's files, and when its manifest is out of date."""

import json
import os

import pytest

from tests.handwritten.manifests import SETTINGS, engine_with, manifest_of, objects
from tests.handwritten.test_projects import DBT, ORDER, RENAMED
from winze_daemon.disk.dbt_ignore import Ignored
from winze_engine import NOTICE
from winze_engine.lineage.datasets import Input
from winze_engine.syntax.projects.dbt import read_manifest
from winze_engine.syntax.projects.nodes import Unusable

MESH = {
    "winze.yaml": "sqlmesh: {project: mesh}\n",
    "order.yaml": ORDER,
    "mesh/config.yaml": "model_defaults: {dialect: duckdb}\n",
}


def test_a_coarse_sqlmesh_model_depends_on_every_table_that_it_names(client, write):
    queries = {
        "unioned": """@UNION('all', silver."order", silver."order")""",
        "defined": "@DEF(t, silver.order); SELECT total FROM @t",
        "jinja": "JINJA_QUERY_BEGIN; SELECT total FROM {{ 'silver.order' }}; JINJA_END;",
        "first": 'FROM dw.silver."order" SELECT total + @IF(true, 1, 2) AS y',
        "bracketed": 'SELECT o.id + @x AS y FROM (silver."order" AS o JOIN raw.s AS s ON true)',
    }
    files = MESH | {f"mesh/models/{n}.sql": f"MODEL (name an.{n}); {q}" for n, q in queries.items()}
    files["mesh/models/py.py"] = (
        "@model('an.py')\ndef f(c): c.fetchdf('SELECT * FROM silver.order')"
    )
    base, model = write(files, "base"), client.open(write(files | {"order.yaml": RENAMED}))
    assert model.check() == []
    broken = {change.subject for change in model.plan(path=base).changes}
    assert {f"table:sqlmesh.an.{name}" for name in (*queries, "py")} <= broken


def test_a_coarse_model_without_a_known_parent_is_warned_of(client, write):
    text = "MODEL (name an.m{}); SELECT t.x FROM @made() AS t -- not silver.order"
    model = client.open(write(MESH | {"mesh/models/m.sql": text.format("")}))
    [warning] = model.check()
    assert "no parent of `an.m`" in warning.message and "depends_on" in warning.help
    write({"mesh/models/m.sql": text.format(", depends_on ()")})
    assert model.check() == []


def test_an_audit_and_a_models_own_dialect_leave_it_exact(client, write):
    files = {
        "mesh/models/a.sql": """MODEL (name an.a); SELECT total FROM silver."order";
            AUDIT (name x); SELECT * FROM @this_model JOIN raw.other USING (total);""",
        "mesh/models/b.sql": """MODEL (name an.b, dialect bigquery);
            SELECT `total`, "it's" AS h FROM `an.a`""",
    }
    model = client.open(write(MESH | files))
    lineage = model.lineage("column:sqlmesh.an.b.total", direction="upstream")
    assert "column:warehouse.silver.order.total" in [row.object for row in lineage.rows]
    assert not lineage.coarse


def packaged(write):
    lib = {"compiled_code": "SELECT 1 AS x", "package_name": "lib"}
    disabled = {
        "model.shop.off": [{"package_name": "shop", "original_file_path": "models/off.sql"}]
    }
    manifest = manifest_of({"m": "SELECT x FROM raw.a", "l": lib}, ["a"], disabled=disabled)
    files = {
        ".git/HEAD": "",
        ".dbtignore": "drafts/\n",
        "packages.yml": "packages: [{local: lib}]\n",
        "lib/dbt_project.yml": "name: lib\n",
        "lib/models/l.sql": "select 1 as x",
        "models/off.sql": "{{ config(enabled=false) }} select 1",
    }
    folder = write(DBT | files | {"target/manifest.json": manifest})
    for file in folder.rglob("*"):
        os.utime(file, (2000, 2000))
    return folder


@pytest.mark.parametrize(
    ("path", "text", "time", "is_stale"),
    [
        ("dbt_project.yml", "name: shop\nvars: {a: 1}\n", 3000, True),
        ("lib/models/l.sql", "select 2 as x", 3000, True),
        ("models/sources.yml", None, None, True),
        ("lib/models/l.sql", None, None, True),
        ("models/moved.sql", "select 1", 1000, True),
        ("seeds/moved.csv", "a\n1\n", 1000, True),
        ("models/more.yml", "sources: [{name: s, tables: [{name: t}]}]", 1000, True),
        ("models/drafts/idea.sql", "select 1", 3000, False),
        ("models/silver/order.sql", f"-- {NOTICE}\nselect 1", 3000, False),
        ("macros/old.sql", "{% macro old() %}{% endmacro %}", 1000, False),
    ],
)
def test_what_makes_a_manifest_stale(client, write, path, text, time, is_stale):
    folder = packaged(write)
    model = client.open(folder)
    assert model.check() == []
    if text is None:
        (folder / path).unlink()
    else:
        write({path: text})
        os.utime(folder / path, (time, time))
    assert [f"`{path}`" in warning.message for warning in model.check()] == [True] * is_stale


def test_dbtignore_is_read_as_gitignore_is():
    ignored = Ignored(b"# notes\n*.py\n!keep.py\n/models/old\nmodels/**/tmp_*\nwip/\n")
    hidden = ["models/a/b.py", "models/old/a.sql", "models/tmp_a.sql", "models/wip/a.sql"]
    assert all(path in ignored for path in hidden)
    assert not any(path in ignored for path in ("models/keep.py", "seeds/models/old", "models/wip"))


@pytest.mark.parametrize(
    ("setting", "installed"), [("", "dbt_packages"), ("packages-install-path: deps/\n", "deps")]
)
def test_installed_packages_are_no_part_of_the_model(client, write, setting, installed):
    shared = write({"dbt_project.yml": "name: shared\n"}, "shared")
    folder = write({"order.yaml": ORDER, "dbt_project.yml": f"name: shop\n{setting}"})
    (folder / installed).mkdir()
    (folder / installed / "shared").symlink_to(shared)
    assert client.open(folder).check() == []


def test_the_freshness_source_is_the_source_that_it_checks():
    manifest = json.loads(manifest_of({}, ["a"]))
    manifest["sources"]["source.shop.winze_freshness.orders"] = manifest["sources"][
        "source.shop.raw.a"
    ] | {"name": "orders", "source_name": "winze_freshness", "schema": "winze_freshness"}
    sources = "sources_version: 1\nsources: {orders: {source: [raw, a]}}\n"
    engine = engine_with(json.dumps(manifest), files={"order.yaml": ORDER, "s.yaml": sources})
    assert engine.lineage("table:dbt.shop.orders")["root"] == "table:warehouse.bronze.orders"
    assert {dataset.name for dataset in engine.datasets()} == {"dw.raw.a", "silver.order"}


def test_a_manifest_may_hold_numbers_that_json_lacks():
    sql = """SELECT 'NaN "Infinity' AS x, -1 AS y"""
    meta = {"a": [float("inf"), -float("inf"), -1], "b": float("nan")}
    manifest = manifest_of({"m": {"compiled_code": sql, "meta": meta}}).encode()
    assert read_manifest(manifest, None, ".").nodes["model.shop.m"].sql == sql
    with pytest.raises(Unusable, match="not a whole"):
        read_manifest(manifest[:-30], None, ".")


def test_a_snapshot_that_records_deletions_has_a_column_for_them():
    snapshot = {"resource_type": "snapshot", "config": {"hard_deletes": "new_record"}}
    engine = engine_with(manifest_of({"s": snapshot | {"compiled_code": "SELECT 1 AS x"}}))
    assert objects(engine.lineage("column:dbt.shop.s.dbt_is_deleted")) == set()


def test_the_export_goes_through_what_is_not_in_the_warehouse():
    inner = "SELECT x AS y FROM raw.a WHERE kept"
    models = {
        "e": {"compiled_code": inner, "config": {"materialized": "ephemeral"}},
        "m": {
            "compiled_code": f"WITH __dbt__cte__e AS ({inner}) SELECT y FROM __dbt__cte__e",
            "depends_on": {"nodes": ["model.shop.e"]},
        },
    }
    about = {"name": "n", "package_name": "shop", "depends_on": {"nodes": ["model.shop.m"]}}
    sections = {
        "semantic_models": {"semantic_model.shop.n": about | {"measures": [{"name": "y"}]}},
        "metrics": {"metric.shop.n": about},
    }
    found = {d.name: d for d in engine_with(manifest_of(models, ["a"], **sections)).datasets()}
    assert found.keys() == {"dw.raw.a", "dw.main.m"}
    assert found["dw.main.m"].fields[0].inputs == (Input("dw.raw.a", "x", None),)
    assert found["dw.main.m"].inputs == (Input("dw.raw.a", "kept", "filter"),)


def test_a_name_that_is_not_found_is_blamed_on_the_missing_manifest(client, write):
    model = client.open(write({"winze.yaml": SETTINGS}))
    with pytest.raises(Exception, match="does not exist: run `dbt compile`") as refusal:
        model.lineage("table:dbt.shop.m")
    assert "has errors" not in str(refusal.value)


def test_a_damaged_manifest_is_refused_in_words():
    metric = {"name": "n", "package_name": "shop", "type_params": {"input_measures": ["a"]}}
    for manifest, place in (
        (manifest_of({"m": {"name": ""}}), "name"),
        (manifest_of({}, metrics={"metric.shop.n": metric}), "input_measures"),
    ):
        with pytest.raises(Unusable, match=place):
            read_manifest(manifest.encode(), None, ".")
