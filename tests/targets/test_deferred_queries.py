"""The tools read a long query only when they run it, and so take its dependencies on trust."""

import re

import pytest

from tests.runners import on, tables_in
from tests.support import ROOT, compiled
from tests.targets.small_models import entity, load, mapping
from winze_engine.sql.dialects import DIALECTS

EVERY_KEY = (ROOT / "tests/engine/every_key.yaml").read_text()
MODEL = entity("thing", "n: {type: int}") + mapping("t", "thing", "n: {from: $.n, transform: [to_int]}")  # fmt: skip
_REFERENCE = re.compile(r"\b(?:ref|source)\('[^)]*\)")


@pytest.mark.parametrize("dialect", ["duckdb", "trino", "bigquery"])
def test_dbt_is_told_of_every_table_that_a_deferred_query_names(dialect):
    texts = compiled(EVERY_KEY, "dbt", dialect).values()
    halves = [text.split("{% call winze_deferred() %}") for text in texts]
    deferred = [half for half in halves if len(half) == 2]
    assert len(deferred) > 10
    for head, query in deferred:
        assert set(_REFERENCE.findall(query)) <= set(_REFERENCE.findall(head))


@pytest.mark.slow
def test_so_is_sqlmesh(runner):
    from sqlmesh.core.macros import RuntimeStage

    runner.compile(EVERY_KEY)
    deferred = [m for m in runner.context().models.values() if m.render_query() is None]
    assert len(deferred) > 10
    for model in deferred:
        query = model.render_query_or_raise(runtime_stage=RuntimeStage.EVALUATING)
        assert tables_in(query, model) <= model.depends_on


def test_sqlmesh_renders_one_on_request_and_takes_its_edit_to_the_entity(runner):
    load(runner, "t", ["id", "n"], [("a", "2")])
    runner.deploy(MODEL)
    assert "TRY_CAST" in runner.context().render("silver.thing__staged").sql("duckdb")
    runner.deploy(MODEL.replace("[to_int]", "[to_int, {multiply: 3}, to_int]"))
    assert runner.warehouse.rows("SELECT n FROM silver.thing") == [(6,)]


def test_a_model_of_the_teams_can_still_call_a_value_macro(runner):
    load(runner, "t", ["id", "n"], [("a", "2")])
    runner.compile(MODEL)
    own = "MODEL (name mine.n); SELECT @WINZE_TO_INT(' 7 ') AS n"
    (runner.project / "models/mine.sql").write_text(own)
    runner.plan()
    assert runner.warehouse.rows("SELECT n FROM mine.n") == [(7,)]


@on("dbt-duckdb")
def test_dbt_sees_a_change_to_a_value_macro_as_one_to_the_model(runner):
    runner.compile(MODEL)
    manifest = runner.invoke("parse")
    [macro] = manifest.nodes["model.winze.thing__staged"].depends_on.macros
    others = [compiled(MODEL, "dbt", name)["macros/winze_values.sql"] for name in DIALECTS]
    having_it = [text for text in others if manifest.macros[macro].macro_sql in text]
    assert len(having_it) == 1
