"""An `erase` is followed through a team's own models, to the entities that keep their rows."""

import pytest

from tests.handwritten.manifests import engine_with, manifest_of
from tests.support import engine_of
from tests.targets.small_models import entity, mapping
from winze_engine import NOTICE
from winze_engine.syntax.projects.dbt import read_manifest
from winze_engine.syntax.projects.nodes import Projects
from winze_engine.syntax.projects.sqlmesh import read_sqlmesh

KEPT = "materialization: incremental_by_key"
COVERS = "erase_covers: {first: [id='1']}"
MARTS = "---\nmarts_version: 1\nmarts: {wide: {base: first, grain: first}}\n"


def model(keys="", first_reads="source: [raw, people]", last_reads="ref: m", also=""):
    """`first` erases. `last` keeps the rows of their model `m`, and `between` those of `half`."""
    return (
        "sources_version: 1\nsources:\n"
        f"  {{src: {{{first_reads}}}, theirs: {{{last_reads}}}, halfway: {{ref: half}}, {also}}}\n"
        + entity("first", "", f"{KEPT}, quarantine: {{retention: 1d}}, erase: [id = '1']")
        + mapping("src", "first", "")
        + entity("between", "")
        + mapping("halfway", "between", "")
        + entity("other", "")
        + mapping("elsewhere", "other", "")
        + entity("last", "", f"{KEPT}, {keys}")
        + mapping("theirs", "last", "")
        + MARTS
    )


def manifest(reads):
    models = {
        "m": f"SELECT id FROM {reads}",
        "half": "SELECT id FROM main.staging",
        "staging": "SELECT id FROM raw.people",
        "loop": "SELECT id FROM main.m JOIN silver.last USING (id)",
    }
    return manifest_of(models, ["people", "places"])


def in_dbt(text, manifest):
    settings = "target: dbt\ndbt: {manifest: manifest.json}\n"
    return engine_with(manifest, files={"model.yaml": text, "winze.yaml": settings})


def refusals(engine):
    return [one.message for one in engine.diagnostics() if one.severity == "error"]


REFUSED = ["`first` erases rows, and `last` would keep what was made from them"]


@pytest.mark.parametrize(
    "reads, expected",
    [
        ("silver.first", REFUSED),
        ("silver.first__reject", REFUSED),
        ("silver.first__staged", REFUSED),
        ("gold.mart_wide", REFUSED),
        ("raw.people", REFUSED),
        ("main.half", REFUSED),
        ("silver.between", REFUSED),
        ("silver.other", []),
        ("raw.places", []),
        ("main.loop", []),
    ],
)
def test_an_entity_that_would_keep_erased_rows_is_refused_until_it_covers_them(reads, expected):
    engine = in_dbt(model(), manifest(reads))
    assert refusals(engine) == expected
    engine.update({"model.yaml": model(COVERS).encode()})
    assert refusals(engine) == []


def test_a_new_manifest_is_followed():
    engine = engine_with(
        manifest("raw.places"), files={"model.yaml": model(first_reads="ref: staging")}
    )
    for reads, expected in (("main.half", REFUSED), ("raw.places", [])):
        engine.set_projects(Projects((read_manifest(manifest(reads).encode(), None, "."),)))
        assert refusals(engine) == expected


BY_PLACE, BY_NAME = "schema: raw, table: people", "source: [raw, people]"


@pytest.mark.parametrize(
    "keys",
    [
        {"first_reads": BY_PLACE, "also": f"other: {{{BY_NAME}}}"},
        {"first_reads": "ref: staging", "also": "another: {ref: [shop, staging]}"},
        {"first_reads": "schema: main, table: staging", "also": "other: {ref: staging}"},
        {"first_reads": BY_PLACE, "last_reads": BY_NAME},
        {"first_reads": BY_NAME, "last_reads": BY_PLACE},
        {"last_reads": "schema: main, table: m"},
        {"first_reads": "ref: [winze, other]", "last_reads": "entity: other"},
        {"first_reads": "entity: other", "last_reads": "ref: other__staged"},
        {"first_reads": "ref: other__reject", "last_reads": "schema: silver, table: other__reject"},
        {"first_reads": "schema: silver, table: other__reject", "last_reads": "ref: other__reject"},
    ],
)
def test_however_the_sources_name_their_tables(keys):
    assert refusals(in_dbt(model(**keys), manifest("main.half"))) == REFUSED


def test_a_ref_to_one_of_winzes_own_models_is_followed():
    generated = {"raw_code": f"-- {NOTICE}", "original_file_path": "models/gold/mart_wide.sql"}
    text = model(last_reads="ref: [shop, mart_wide]")
    assert refusals(in_dbt(text, manifest_of({"mart_wide": generated}))) == REFUSED


@pytest.mark.parametrize("reads, expected", [("silver.first", REFUSED), ("silver.other", [])])
def test_a_sqlmesh_project_is_followed(reads, expected):
    engine = engine_of(
        {"model.yaml": model(first_reads=BY_PLACE), "winze.yaml": "sqlmesh: {project: .}"}
    )
    files = {
        "config.yaml": b"model_defaults: {dialect: duckdb}",
        "models/m.sql": b"MODEL (name main.m); SELECT id FROM main.n",
        "models/n.sql": f"MODEL (name main.n); SELECT id FROM {reads}".encode(),
    }
    engine.set_projects(Projects((read_sqlmesh(files, ".")[0],)))
    assert refusals(engine) == expected


def test_the_change_that_covers_an_erasure_can_be_planned():
    old, new = (in_dbt(model(keys), manifest("silver.first")) for keys in ("", COVERS))
    assert refusals(old) == REFUSED
    assert [change["subject"] for change in new.plan(old)["changes"]] == ["entity/last"]


def test_a_new_field_does_not_have_the_project_walked_again():
    engine, ran = in_dbt(model(COVERS), manifest("silver.between")), set()
    assert refusals(engine) == []
    engine.index.trace = lambda name, _: ran.add(name)
    text = model(COVERS).replace(entity("between", ""), entity("between", "n: {type: int}"))
    engine.update({"model.yaml": text.encode()})
    assert refusals(engine) == []
    text = text.replace(mapping("halfway", "between", ""), mapping("halfway", "between", "n: {from: $.n}"))  # fmt: skip
    engine.update({"model.yaml": text.encode()})
    assert refusals(engine) == []
    assert "entity" in ran and not ran & {"ancestors_of", "_of_ancestors", "_names", "joined"}


def test_so_is_one_that_the_erasing_entity_reads_with_ref():
    text = model(first_reads="ref: [winze, other]")
    assert refusals(in_dbt(text, manifest("silver.other"))) == REFUSED


def test_a_staged_table_has_no_rows_of_a_parent_that_a_rule_names():
    def generated(name, *parents):
        needs = {"nodes": [f"model.shop.{parent}" for parent in parents]}
        path = f"models/silver/{name}.sql"
        return {"raw_code": f"-- {NOTICE}", "original_file_path": path, "depends_on": needs}

    models = {
        "first__staged": generated("first__staged"),
        "other__staged": generated("other__staged", "first__staged"),
    }
    for entity_name, expected in (("first", REFUSED), ("other", [])):
        reader = {"m": f"SELECT id FROM main.{entity_name}__staged"}
        assert refusals(in_dbt(model(), manifest_of(models | reader))) == expected


@pytest.mark.parametrize("last_reads", [f"database: dw, {BY_PLACE}", "ref: m"])
@pytest.mark.parametrize("database, is_refused", [("dw", True), ("eu", False)])
def test_a_table_of_that_name_in_another_database_is_another(last_reads, database, is_refused):
    text = model(first_reads=f"database: {database}, {BY_PLACE}", last_reads=last_reads, also=f"either: {{{BY_PLACE}}}")  # fmt: skip
    assert refusals(in_dbt(text, manifest("raw.people"))) == (REFUSED if is_refused else [])
