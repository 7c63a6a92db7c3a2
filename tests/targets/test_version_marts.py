"""Marts over an entity that keeps versions: their SQL over given versions, then the real tools."""

from datetime import datetime

import pytest

from tests.runners import Stopped, anywhere
from tests.support import engine_of
from tests.targets.small_models import entity, load, mapping
from winze_engine.model.metrics.marts import mart
from winze_engine.model.privacy import Privacy
from winze_engine.preview.script import ScriptWriter
from winze_engine.sql.checks import guard_query
from winze_engine.sql.serving.marts import mart_table

MODEL = (
    "sources_version: 1\nsources: {crm: {deleted_when: $.tier = 'gone'}}\n"
    + entity(
        "member",
        "tier: {type: string}, card: {type: string}, changed: {type: timestamp}",
        "scd: type2, dedupe: {keep: latest_by, field: changed}",
    )
    + mapping("crm", "member", "tier: {from: $.tier}, card: {from: $.card}, changed: {from: $.changed, zone_in: UTC}")
    + entity("visit", "who: {type: string}, came: {type: timestamp}, paid: {type: date}")
    + mapping("door", "visit", "who: {from: $.who}, came: {from: $.came, zone_in: UTC}, paid: {from: $.paid}")
    + """---
spec_version: 1
entities: {}
relationships:
  - {name: by, from: visit, to: member, via: {who: id}, cardinality: many_to_one}
  - {name: swiped, from: visit, to: member, via: {who: card}, cardinality: one_to_one}
---
marts_version: 1
marts:
  members: {base: member, grain: member, reading: current}
  visits:
    base: visit
    grain: visit
    flatten:
      - {date: came, role: came}
      - {via: by, prefix: then_, as_of: came}
      - {via: by, prefix: paid_, as_of: paid}
      - {via: by, prefix: month_, as_of: came_month}
      - {via: by, prefix: now_, reading: current}
  swipes: {base: visit, grain: visit, flatten: [{via: swiped, prefix: then_, as_of: came}]}
  holders: {base: visit, grain: visit, flatten: [{via: swiped, prefix: now_, reading: current}]}
"""
)  # fmt: skip


def day(number, hour=0):
    return number and datetime(2024, 1, number, hour)


@pytest.fixture
def given(duckdb_warehouse):
    """Fills both entities by hand. A version is its id, tier, card, first day and last."""

    def fill(versions, visits):
        columns = ["id", "tier", "card", "changed", "valid_from:TIMESTAMP", "valid_to:TIMESTAMP"]
        rows = [(*values, None, day(start), day(end)) for *values, start, end in versions]
        duckdb_warehouse.load("member", columns, rows, "silver")
        rows = [(f"{n:02}", who, at, at and at.date()) for n, (who, at) in enumerate(visits)]
        columns = ["id", "who", "came:TIMESTAMP", "paid:DATE"]
        duckdb_warehouse.load("visit", columns, rows, "silver")
        return duckdb_warehouse

    return fill


def lowered(name):
    engine = engine_of(MODEL)
    assert engine.diagnostics() == []
    context = ScriptWriter(engine.index, Privacy([]))
    return mart_table(mart(engine.index, name), context), context


def column(warehouse, name, selected):
    sql = f"SELECT {selected} FROM ({lowered(name)[0].query.sql}) ORDER BY id"
    return [value for (value,) in warehouse.rows(sql)]


def problems(warehouse, name):
    table, context = lowered(name)
    return [problem for (problem,) in warehouse.rows(guard_query(table.guards, context))]


VERSIONS = [
    ("a", "blink", None, 5, 5),
    ("a", "wink", None, 5, 5),
    ("a", "first", None, 5, 10),
    ("a", "flash", None, 10, 10),
    ("a", "second", None, 10, 15),
    ("a", "back", None, 20, None),
    ("b", "left", None, 5, 10),
    ("c", "y", None, 5, 5),
    ("c", "x", None, 5, 5),
]


def test_a_fact_reads_the_one_version_of_its_time(given):
    expected = [
        ("a", day(1), "first"),
        ("a", day(5), "first"),
        ("a", day(9, 23), "first"),
        ("a", day(10), "second"),
        ("a", day(15), None),
        ("a", day(20), "back"),
        ("a", None, None),
        ("b", day(1), "left"),
        ("b", day(10), None),
        ("c", day(1), "x"),
        ("c", day(5), None),
        ("nobody", day(7), None),
        (None, day(7), None),
    ]
    warehouse = given(VERSIONS, [row[:2] for row in expected])
    assert column(warehouse, "visits", "then_tier") == [row[2] for row in expected]


def test_a_date_is_its_midnight_and_current_is_what_has_not_ended(given):
    warehouse = given(VERSIONS, [("a", day(12, 9)), ("b", day(9, 9))])
    warehouse.rows("UPDATE silver.member SET valid_from = valid_from + INTERVAL 50 HOUR WHERE tier = 'second'")  # fmt: skip
    assert column(warehouse, "visits", "[then_tier, paid_tier, month_tier, now_tier]") == [
        ["second", None, "first", "back"],
        ["left", "left", "left", None],
    ]
    assert column(warehouse, "members", "tier") == ["back"]


def test_a_value_may_pass_from_one_key_to_another(given):
    versions = [
        ("a", "first", "k", 5, 10),
        ("a", "other", "m", 10, None),
        ("b", "flash", "k", 12, 12),
        ("b", "heir", "k", 12, None),
    ]
    visits = [("k", day(1)), ("k", day(7)), ("k", day(11)), ("k", day(12)), ("m", day(7))]
    warehouse = given(versions, visits)
    assert column(warehouse, "swipes", "then_tier") == ["first", "first", None, "heir", None]
    assert column(warehouse, "holders", "now_tier") == [*["heir"] * 4, "other"]
    assert problems(warehouse, "swipes") == problems(warehouse, "holders") == []


@pytest.mark.parametrize("start, end, is_current", [(9, 11, False), (5, 6, False), (9, None, True)])
def test_a_value_that_two_keys_have_at_one_time_is_a_problem(given, start, end, is_current):
    warehouse = given([("a", "x", "k", 5, None), ("b", "y", "k", start, end)], [])
    [problem] = problems(warehouse, "swipes")
    assert problem.endswith("(k) is in several rows of member at one time")
    assert bool(problems(warehouse, "holders")) == is_current


@pytest.mark.slow
@anywhere("dbt-duckdb", "sqlmesh-postgres")
def test_marts_read_the_versions_that_the_tools_build(runner):
    members, rows = ["id", "tier", "card", "changed"], runner.warehouse.rows
    changes = [("a", "first", "k", day(5)), ("a", "second", "k", day(10, 6)), ("b", "left", "m", day(5))]  # fmt: skip
    load(runner, "crm", members, changes)
    visits = [("1", "a", day(1)), ("2", "a", day(10, 6)), ("3", "a", None), ("4", "b", day(7))]
    visits += [("5", "b", day(9)), ("6", "k", day(11))]
    paid = [(id, who, at, at and at.date()) for id, who, at in visits]
    runner.warehouse.load("door", ["id", "who", "came", "paid"], paid)
    runner.deploy(MODEL)
    load(runner, "crm", members, [("b", "gone", "m", day(8))], "second")
    runner.run()
    assert rows("SELECT then_tier, paid_tier, now_tier FROM gold.mart_visits ORDER BY id") == [
        ("first", "first", "second"),
        ("second", "first", "second"),
        (None, None, "second"),
        ("left", "left", None),
        (None, None, None),
        (None, None, None),
    ]
    assert rows("SELECT id, tier FROM gold.mart_members") == [("a", "second")]
    swipes = "SELECT id, then_tier FROM gold.mart_swipes WHERE then_id IS NOT NULL"
    assert rows(swipes) == [("6", "second")]

    load(runner, "crm", members, [("c", "thief", "k", day(11))], "third")
    with pytest.raises(Stopped, match=r"\(k\) is in several rows of member"):
        runner.run()
    assert rows(swipes) == [("6", "second")]
