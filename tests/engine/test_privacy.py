"""Which columns and paths are private, and what it costs to know."""

from tests.support import encoded, engine_of
from tests.targets.small_models import entity, mapping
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
