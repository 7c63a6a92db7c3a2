"""An `erase` is followed through a team's own models, to the entities that keep their rows."""

import pytest

from tests.handwritten.manifests import engine_with, manifest_of
from tests.targets.small_models import entity, mapping
from winze_engine.syntax.projects.dbt import read_manifest
from winze_engine.syntax.projects.nodes import Projects

KEPT = "materialization: incremental_by_key"
COVERS = "erase_covers: {first: [id='1']}"
MARTS = "---\nmarts_version: 1\nmarts: {wide: {base: first, grain: first}}\n"


def model(keys="", first_reads="source: [raw, people]"):
    """`first` erases. `last` keeps the rows of their model `m`, and `between` those of `half`."""
    return (
        "sources_version: 1\nsources:\n"
        f"  {{src: {{{first_reads}}}, theirs: {{ref: m}}, halfway: {{ref: half}}}}\n"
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


def refusals(engine):
    return [one.message for one in engine.diagnostics() if one.severity == "error"]


REFUSED = ["`first` erases rows, and `last` would keep what was made from them"]


@pytest.mark.parametrize(
    "reads, expected",
    [
        ("silver.first", REFUSED),
        ("silver.first__reject", REFUSED),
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
    files = {"model.yaml": model(), "winze.yaml": "target: dbt\ndbt: {manifest: manifest.json}\n"}
    engine = engine_with(manifest(reads), files=files)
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
