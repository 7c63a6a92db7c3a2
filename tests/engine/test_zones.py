"""A date role refuses a time of unknown zone, however it was made, and each remedy works."""

import pytest

from tests.support import engine_of

MODEL = """
sources_version: 1
sources:
  log: {columns: {id: text, text: text, day: date, naive: timestamp, aware: timestamptz, nest: "struct<at timestamptz>"}}
  raws: {entity: raw}
---
spec_version: 1
entities:
  raw: {grain: g, key: [id], fields: {id: {type: string}, known: {type: timestamp}, unknown: {type: timestamp}}}
---
mapping_version: 1
source: log
target: raw
key: {id: {from: $.id}}
fields: {known: {from: $.aware}, unknown: {from: $.naive}}
---
catalog_version: 1
vertical: any
canonical_fields:
  at: {entity: event, type: timestamp, recipes: [{id: later, requires: [t], types: {t: timestamp}, expr: t + INTERVAL '1' HOUR}]}
---
manifest_version: 1
ref: clock
version: 1
kind: sql_macro
determinism: pure
runtime_lock: none
accepts: {t: string}
body: CAST(TRIM(:t) AS TIMESTAMP)
---
"""
MART = "\n---\nmarts_version: 1\nmarts: {events: {base: event, grain: event, flatten: [{date: at, role: seen}]}}"


def mapped(way, source="log"):
    return f"""{MODEL}spec_version: 1
entities:
  event: {{grain: g, key: [id], fields: {{id: {{type: string}}, at: {{type: timestamp, canonical: at}}}}}}
---
mapping_version: 1
source: {source}
target: event
key: {{id: {{from: $.id}}}}
fields:
  at: {{{way}}}"""


def stepped(code, table="silver.raw", promise=""):
    kind = "sql_model\nbody" if "SELECT" in code else "python_model\nentrypoint"
    return f"""{MODEL}manifest_version: 1
ref: events
version: 1
kind: {kind}: "{code}"
determinism: pure
runtime_lock: none
inputs: {{given: {{requires: [id]}}}}
outputs: {{event: {{key: [id], produces: {{id: {{type: string}}, at: {{type: timestamp{promise}}}}}}}}}
---
steps_version: 1
steps: [{{use: events@1, inputs: {{given: {table}}}, outputs: {{event: silver.event}}}}]"""


def problems(model):
    return engine_of(model + MART).diagnostics()


@pytest.mark.parametrize(
    "way",
    [
        "from: $.text",
        "from: $.naive",
        "from: [$.aware, $.former]",
        "from: $.text, transform: [{step: clock@1}]",
        "step: clock@1, from: {t: $.text}",
        "recipe: later, from: {t: $.naive}",
        "expr: '$.text || $.id', transform: [{parse_ts: ISO8601}]",
        "expr: 'COALESCE($.aware, $.naive)'",
        "expr: CAST($.day AS TIMESTAMP)",
        "expr: $.day",
    ],
)
def test_a_mapped_time_needs_a_zone(way):
    [found] = problems(mapped(way))
    assert found.code == "unzoned-time" and "`zone_in`" in found.help
    for zone in ("UTC", "America/Los_Angeles"):
        assert problems(mapped(f"{way}, zone_in: {zone}")) == []


@pytest.mark.parametrize(
    "way, source",
    [
        ("from: $.aware", "log"),
        ("from: $.nest.at", "log"),
        ("from: $.text, transform: [{parse_ts: epoch_seconds}]", "log"),
        ("value: 2024-03-01 10:00:00", "log"),
        ("recipe: later, from: {t: $.aware}", "log"),
        ("expr: CASE WHEN $.naive IS NULL THEN $.aware END", "log"),
        ("from: $.known", "raws"),
        ("from: $.known, transform: [{parse_ts: ISO8601}]", "raws"),
        ("from: $.unknown, zone_in: Asia/Tokyo", "raws"),
    ],
)
def test_a_time_whose_zone_is_known_is_not_refused(way, source):
    assert problems(mapped(way, source)) == []


@pytest.mark.parametrize(
    "model",
    [
        mapped("from: $.unknown", "raws"),
        stepped("SELECT id, MAX(unknown) AS at FROM :given GROUP BY id"),
        stepped("WITH a AS (SELECT * FROM :given) SELECT id, known AS at FROM a UNION ALL SELECT id, unknown FROM a"),
        stepped("events:run"),
    ],
    ids=["copy", "sql", "union", "python"],
)  # fmt: skip
def test_a_time_made_from_an_unzoned_field_names_that_field(model):
    [found] = problems(model)
    assert "`raw.log` does not say in which zone `unknown`" in found.message
    assert problems(model.replace("{from: $.naive}", "{from: $.naive, zone_in: UTC}")) == []


@pytest.mark.parametrize(
    "code, table",
    [
        ("SELECT id, naive AS at FROM :given", "bronze.log"),
        ("SELECT id, CAST(id AS TIMESTAMP) AS at FROM :given", "silver.raw"),
        ("SELECT id, anything AS at FROM :given", "bronze.undeclared"),
        ("SELECT * FROM :given", "bronze.undeclared"),
        ("events:run", "bronze.undeclared"),
        ("events:run", "silver.raw"),
    ],
)
def test_a_manifest_can_promise_utc(code, table):
    [found] = problems(stepped(code, table))
    assert "add `zone_in: UTC` to `at` in the manifest `events@1`" in found.help
    assert problems(stepped(code, table, ", zone_in: UTC")) == []


@pytest.mark.parametrize(
    "code, table",
    [
        ("SELECT id, MAX(known) AS at FROM :given WHERE unknown IS NULL GROUP BY id", "silver.raw"),
        ("WITH a AS (SELECT * FROM :given) SELECT id, Known + INTERVAL 1 DAY AS at FROM a", "bronze.raws"),
        ("SELECT g.id, g.aware AS at FROM :given AS g", "bronze.log"),
    ],
)  # fmt: skip
def test_a_query_that_makes_a_time_from_zoned_ones_is_not_refused(code, table):
    assert problems(stepped(code, table)) == []
