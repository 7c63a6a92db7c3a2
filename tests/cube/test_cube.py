"""Cube's own compiler loads the output, and its SQL runs on marts that SQLMesh built."""

import json
import random
import re
from collections import defaultdict
from datetime import date, timedelta
from fractions import Fraction

import pytest

from tests.metrics.tools import ask_cube, cube_rows
from tests.runners import Stopped, on
from tests.support import compiled, engine_of
from winze_engine import Refused

AWKWARD = 'it\'s {{ a }} {b} ${c} `d` \\{ "e" {% f %} $0$\n# g: 😀'
QUOTED = json.dumps(AWKWARD, ensure_ascii=False)
MODEL = f"""
spec_version: 1
entities:
  stock:
    grain: one row per shop and day
    key: [shop, day]
    fields:
      shop: {{type: string, description: {QUOTED}}}
      day: {{type: date, description: ""}}
      level: {{type: "decimal(8,2)"}}
      sold: {{type: int}}
      clerk: {{type: string, classification: pii}}
      wage: {{type: int, classification: secret}}
---
mapping_version: 1
source: stock
target: stock
key: {{shop: {{from: $.shop}}, day: {{from: $.day}}}}
fields: {{level: {{from: $.level}}, sold: {{from: $.sold}}, clerk: {{from: $.clerk}}}}
---
metrics_version: 1
metrics:
  sold: {{grain: stock, agg: sum, expr: sold, additivity: non_additive}}
  sold_there:
    grain: stock
    agg: sum
    expr: sold
    additivity: non_additive
    filter: [{{dimension: shop, op: in, values: [{QUOTED}, b]}}]
  days: {{grain: stock, agg: count}}
  sold_per_day: {{ratio: {{numerator: sold, denominator: days}}, filter: [{{dimension: sold, op: gt, values: [0]}}]}}
  clerks: {{grain: stock, agg: count_distinct, expr: clerk}}
  top_wage: {{grain: stock, agg: max, expr: wage * 2}}
  cover: {{grain: stock, agg: max, expr: level / (sold + 1)}}
  last: &balance {{grain: stock, agg: sum, expr: level, semi_additive: {{over: day, rule: last}}}}
  first: {{<<: *balance, semi_additive: {{over: day, rule: first}}}}
  mean: {{<<: *balance, semi_additive: {{over: day, rule: avg}}}}
  least: {{<<: *balance, semi_additive: {{over: day, rule: min}}}}
  last_there: {{<<: *balance, filter: [{{dimension: sold, op: eq, values: [1]}}]}}
---
marts_version: 1
marts:
  shelves:
    base: stock
    grain: stock
    flatten: [{{date: day, role: counted}}]
    measures: [sold, sold_there, days, clerks, top_wage, cover, last, first, mean, least, last_there]
"""
RANDOM = random.Random(5)
ROWS = [
    (shop, date(2024, 1, 25) + timedelta(n), RANDOM.randrange(900), RANDOM.randrange(4), RANDOM.choice("xyz"))
    for shop in (AWKWARD, "b", "c")
    for n in range(12)
]  # fmt: skip


def totals(rows):
    by_day = defaultdict(int)
    for _, day, level, _, _ in rows:
        by_day[day] += level
    return [total for _, total in sorted(by_day.items())]


def unless_none(rows, figure):
    return figure(rows) if rows else None


FIGURES = {
    "sold": lambda rows: sum(row[3] for row in rows),
    "sold_there": lambda rows: unless_none([r for r in rows if r[0] != "c"], FIGURES["sold"]),
    "sold_per_day": lambda rows: Fraction(FIGURES["sold"](rows), sum(row[3] > 0 for row in rows)),
    "clerks": lambda rows: len({row[4] for row in rows}),
    "cover": lambda rows: max(Fraction(row[2], row[3] + 1) for row in rows),
    "last": lambda rows: totals(rows)[-1],
    "first": lambda rows: totals(rows)[0],
    "mean": lambda rows: Fraction(sum(totals(rows)), len(totals(rows))),
    "least": lambda rows: min(totals(rows)),
    "last_there": lambda rows: totals([(*r[:2], r[2] * (r[3] == 1), *r[3:]) for r in rows])[-1],
}
MONTH = {"dimension": "shelves_view.counted_day", "granularity": "month"}
ONLY_B = {"member": "shelves_view.shop", "operator": "equals", "values": ["b"]}
# Each query, with how it groups a row; None leaves the row out.
QUERIES = [
    ({}, lambda row: ()),
    ({"dimensions": ["shelves_view.shop"]}, lambda row: (row[0],)),
    ({"timeDimensions": [MONTH], "timezone": "America/New_York"}, lambda row: (row[1].replace(day=1),)),
    ({"timeDimensions": [{"dimension": "shelves_view.day", "dateRange": ["2024-02-01", "2024-02-02"]}], "timezone": "Pacific/Auckland"}, lambda row: () if str(row[1]) in ("2024-02-01", "2024-02-02") else None),
    ({"timeDimensions": [MONTH]}, lambda row: (row[1].replace(day=1),)),
    ({"timeDimensions": [MONTH], "filters": [ONLY_B]}, lambda row: (row[1].replace(day=1),) if row[0] == "b" else None),
]  # fmt: skip


def load(warehouse, rows):
    warehouse.load("stock", ["shop", "day", "level", "sold", "clerk"], rows)


@pytest.mark.system
@on("sqlmesh-duckdb", "sqlmesh-postgres")
def test_each_figure_is_right_at_every_grain(runner):
    warehouse = runner.warehouse
    load(warehouse, ROWS)
    runner.deploy(MODEL)
    measures = [f"shelves_view.{name}" for name in FIGURES]
    files = compiled(MODEL, "cube", warehouse.dialect)
    answer = ask_cube(files, [query | {"measures": measures} for query, _ in QUERIES])
    for statement, (_, group_of) in zip(answer["sql"], QUERIES, strict=True):
        groups = defaultdict(list)
        for row in ROWS:
            groups[group_of(row)].append(row)
        groups.pop(None, None)
        given = {
            row[: -len(FIGURES)]: [value and float(value) for value in row[-len(FIGURES) :]]
            for row in cube_rows(warehouse, statement)
        }
        assert given == {
            group: pytest.approx([(v := figure(rows)) and float(v) for figure in FIGURES.values()])
            for group, rows in groups.items()
        }


@pytest.mark.system
def test_text_arrives_whole_and_private_columns_stay_private():
    cubes = {cube["name"]: cube for cube in ask_cube(compiled(MODEL, "cube"), [])["cubes"]}
    members = {
        m["name"]: m for cube in cubes.values() for m in cube["dimensions"] + cube["measures"]
    }
    assert members["shelves.shop"]["description"] == AWKWARD
    for private in ("clerk", "wage", "top_wage", "sold_per_day__numerator"):
        assert not members[f"shelves.{private}"]["public"]
        assert f"shelves_view.{private}" not in members
    assert members["shelves_view.sold_value"]["type"] == "number"


def test_a_row_that_divides_by_zero_stops_the_mart(runner):
    load(runner.warehouse, [("a", "2024-01-01", 1, -1, None)])
    with pytest.raises(Stopped, match="cover cannot be computed"):
        runner.deploy(MODEL)


@pytest.mark.parametrize(
    "old, new, dialect, code",
    [
        ("shelves", "class", "duckdb", "reserved-name"),
        ("wage", "größe", "duckdb", "bad-name"),
        ("clerk", "sold_value", "duckdb", "name-clash"),
        ("wage", "countedDay", "duckdb", "name-clash"),
        ("shelves", "s" * 45, "postgres", "name-too-long"),
    ],
)
def test_what_cube_cannot_express_is_refused(old, new, dialect, code):
    with pytest.raises(Refused) as refusal:
        engine_of(re.sub(rf"\b{old}\b", new, MODEL)).build("cube", dialect)
    assert {diagnostic.code for diagnostic in refusal.value.diagnostics} == {code}
