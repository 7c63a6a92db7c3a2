"""Which columns and paths are private, and what it costs to know."""

import pytest

from tests.support import encoded, engine_of
from tests.targets.small_models import entity, mapping
from winze_engine.model.metrics.marts import mart
from winze_engine.model.privacy import MASK, private_columns, private_paths
from winze_protocol import previews

FILES = {
    "sources.yaml": "sources_version: 1\nsources: {crm: {ref: crm}, again: {ref: crm}, people: {entity: person}}",
    "person.yaml": entity("person", "mail: {type: string, classification: pii}, n: {type: int}")
    + mapping("crm", "person", "mail: {from: [$.mail, $.email]}, n: {from: $.n}"),
    "lead.yaml": entity("lead", "address: {type: string}")
    + mapping("again", "lead", "address: {from: $.email}"),
    "copy.yaml": entity("copy", "a: {type: string}, b: {type: int}")
    + mapping("people", "copy", "a: {from: $.mail}, b: {from: $.n}"),
}


def index_of(files):
    engine = engine_of(files)
    engine.load()
    return engine.index


def fields(index, name):
    return {column for column in private_columns(index, name) if not column.startswith("_") and "__" not in column}  # fmt: skip


def test_what_is_made_from_a_private_value_is_private():
    index = index_of(FILES)
    assert list(map(str, private_paths(index, "again"))) == ["$.email", "$.mail"]
    assert [fields(index, name) for name in ("person", "lead", "copy")] == [
        {"mail"},
        {"address"},
        {"a"},
    ]


def test_versions_that_a_private_time_dates_have_private_bounds():
    keys = "scd: type2, dedupe: {keep: latest_by, field: at}"
    model = entity("stay", "at: {type: date, classification: pii}", keys)
    index = index_of(model + mapping("ward", "stay", "at: {from: $.at}"))
    assert fields(index, "stay") == {"at", "valid_from", "valid_to"}


def test_a_cycle_has_an_answer():
    index = index_of(FILES | {"back.yaml": mapping("people", "person", "")})
    assert fields(index, "person") == {"mail"}


def test_an_edit_elsewhere_reruns_nothing_and_one_nearby_is_seen():
    engine, rerun = engine_of(FILES), []
    engine.load()
    assert fields(engine.index, "copy") == {"a"}
    engine.index.trace = lambda name, args: rerun.append(name)
    other = "sources_version: 1\nsources: {till: {ref: till}}\n" + entity("sale", "n: {type: int}")
    engine.update(encoded({"other.yaml": other + mapping("till", "sale", "")}))
    engine.load()
    assert (fields(engine.index, "copy"), rerun) == ({"a"}, [])
    engine.update(encoded({"person.yaml": FILES["person.yaml"].replace("pii", "public")}))
    engine.load()
    assert fields(engine.index, "copy") == set()


def test_clients_know_the_mask():
    assert previews.MASK == MASK


STEP = """---
manifest_version: 1
ref: tidy
version: 1
determinism: pure
runtime_lock: none
inputs: {given: {requires: [id, mail, n]}}
outputs:
  out:
    key: [id]
    produces: {id: {type: string}, contact: {type: string}, n: {type: int}, initial: {type: string, classification: public}}
%s
---
steps_version: 1
steps: [{use: tidy@1, inputs: {given: %s}, outputs: {out: silver.tidied}}]
"""
SQL = "kind: sql_model\nbody: SELECT id, lower(mail) AS contact, n, left(mail, 1) AS initial FROM :given"
PYTHON = "kind: python_model\nentrypoint: tidying:tidy"


def private_in_a_mart(files, base):
    marts = f"marts_version: 1\nmarts: {{wide: {{base: {base}, grain: {base}}}}}"
    columns = mart(index_of(files | {"marts.yaml": marts}), "wide").columns.values()
    return {column.name for column in columns if column.classification == "pii"}


@pytest.mark.parametrize("code", [SQL, PYTHON])
@pytest.mark.parametrize("table", ["silver.person", "bronze.people", "bronze.crm"])
def test_a_semantic_layer_hides_what_a_step_makes_of_a_private_column(code, table):
    assert private_in_a_mart(FILES | {"step.yaml": STEP % (code, table)}, "tidied") == {"contact"}


@pytest.mark.parametrize("source", ["crm", "again"])
def test_a_semantic_layer_hides_a_field_that_reads_a_private_path(source):
    lead = entity("lead", "address: {type: string}, n: {type: int}")
    lead += mapping(source, "lead", "address: {from: $.email, transform: [lower]}, n: {from: $.n}")
    assert private_in_a_mart(FILES | {"lead.yaml": lead}, "lead") == {"address"}
