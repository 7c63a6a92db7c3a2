"""What the drawn model lacks, held to `winze query`; and the questions at which a tool must stop."""

import json
import os
import random
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from tests.metrics.tools import MetricFlow, ask_cube, cube_rows
from tests.runners import on
from tests.support import compiled, engine_of
from winze_engine import Asked

AWKWARD = 'it\'s {{ a }} {% b %} {# c #} 100% "d" \\ $0$\n😀'
QUOTED = json.dumps(AWKWARD, ensure_ascii=False)
MODEL = f"""
spec_version: 1
entities:
  holding:
    grain: one row per account and time
    key: [account, at]
    fields:
      account: {{type: string}}
      at: {{type: timestamp}}
      order: {{type: string, description: {QUOTED}}}
      currency: {{type: string}}
      level: {{type: int}}
      amount: {{type: "decimal(10,2)"}}
      note: {{type: variant}}
  fee:
    grain: one row per fee
    key: [id]
    fields: {{id: {{type: int}}, day: {{type: date}}, order: {{type: string}}}}
---
mapping_version: 1
source: holdings
target: holding
key: {{account: {{from: $.account}}, at: {{from: $.moment, zone_in: UTC}}}}
fields:
  order: {{from: $.kind}}
  currency: {{from: $.currency}}
  level: {{from: $.level}}
  amount: {{from: $.amount, currency_in: {{column: currency}}}}
---
mapping_version: 1
source: fees
target: fee
key: {{id: {{from: $.id}}}}
fields: {{day: {{from: $.day}}, order: {{from: $.kind}}}}
---
metrics_version: 1
metrics:
  closing: &balance
    {{grain: holding, agg: sum, expr: level, semi_additive: {{over: at, rule: last, missing: zero}}}}
  opening: {{<<: *balance, semi_additive: {{over: at, rule: first, missing: carry}}}}
  mean_level: {{<<: *balance, semi_additive: {{over: at, rule: avg, missing: carry}}}}
  closing_there:
    <<: *balance
    description: {QUOTED}
    owner: {QUOTED}
    semi_additive: {{over: at, rule: last, missing: carry}}
    filter:
      - {{dimension: order, op: in, values: [{QUOTED}]}}
      - {{dimension: seen_day, op: lt, values: [2024-03-20]}}
  readings: {{grain: holding, agg: count}}
  high_there:
    grain: holding
    agg: count
    expr: level > 50 OR level < 5
    filter: [{{dimension: order, op: eq, values: [{QUOTED}]}}]
  top: {{grain: holding, agg: percentile, percentile: 1, expr: level}}
  per_reading: {{ratio: {{numerator: closing, denominator: readings}}}}
  top_3d: {{grain: holding, agg: max, expr: level, cumulative: {{window: 3 days}}}}
  readings_3d: {{grain: holding, agg: count, cumulative: {{window: 3 days, period_agg: average}}}}
  top_3d_before: {{derived: {{expr: x, inputs: {{x: {{metric: top_3d, offset: {{window: 1 month}}}}}}}}}}
  more_readings:
    derived:
      expr: a - b
      inputs: {{a: {{metric: readings}}, b: {{metric: readings, offset: {{window: 1 month}}}}}}
  since_yesterday:
    derived:
      expr: a - b
      inputs: {{a: {{metric: opening}}, b: {{metric: opening, offset: {{window: 1 day}}}}}}
  readings_long_ago:
    derived: {{expr: x, inputs: {{x: {{metric: more_readings, offset: {{window: 2 days}}}}}}}}
  paid: {{grain: holding, agg: sum, expr: amount, additivity: flow}}
  paid_or_zero: {{derived: {{expr: "COALESCE(x, 0)", inputs: {{x: {{metric: paid}}}}}}}}
  paid_in_yen:
    {{grain: holding, agg: sum, expr: amount, additivity: flow, filter: [{{dimension: currency, op: eq, values: [JPY]}}]}}
  fees: {{grain: fee, agg: count}}
  fees_per_reading:
    ratio: {{numerator: fees, denominator: readings}}
    filter: [{{dimension: order, op: eq, values: [b]}}]
  closing_less_fees:
    derived: {{expr: a - b, inputs: {{a: {{metric: closing}}, b: {{metric: fees}}}}}}
---
marts_version: 1
marts:
  held:
    base: holding
    grain: holding
    flatten: [{{date: at, role: seen, zone: Asia/Tokyo}}]
    measures:
      [closing, opening, mean_level, closing_there, readings, high_there, top, top_3d, readings_3d,
       paid, paid_in_yen]
  charged: {{base: fee, grain: fee, flatten: [{{date: day, role: due}}], measures: [fees]}}
"""
OWN = ("closing", "opening", "mean_level", "closing_there", "high_there", "top", "per_reading", "paid_in_yen")  # fmt: skip
BY_DAY, BY_MONTH = ("top_3d", "readings_3d"), ("top_3d_before", "more_readings")
SOME_DAYS = ("2024-01-30", "2024-02-02", "2024-02-29", "2024-03-02")
# The cube, the metrics, the period, the groups, and the values that some columns are held to.
QUESTIONS = [
    ("held", OWN, None, ["order"], {}),
    ("held", OWN, "day", ["account"], {}),
    ("held", OWN, "month", [], {"account": ["q"], "seen_day": SOME_DAYS}),
    ("held_over_time", BY_DAY, "month", ["order"], {"account": ["q"], "seen_day": SOME_DAYS}),
    ("held_over_time", BY_DAY, None, ["currency"], {}),
    ("held_over_time", ("since_yesterday",), "day", ["order"], {"account": ["p", "q"]}),
    ("held_over_time", ("readings_long_ago", *BY_MONTH), "day", [], {}),
    ("held_over_time", BY_MONTH, "month", ["order"], {"account": ["r"]}),
]
IN_CUBE_ALONE = [
    ("held", ("paid", "paid_or_zero"), "month", ["currency"], {}),
    ("held", ("paid",), None, [], {"currency": ["USD"]}),
]
IN_METRICFLOW_ALONE = [(None, ("fees_per_reading", "closing_less_fees"), "day", [], {})]
STOPS_IN_CUBE = {
    "several currencies": ("held", ("paid_or_zero",), "month", [], {}),
    "not asked for by an amount": ("held", ("closing",), None, ["level"], {}),
    "inside a month": (
        "held_over_time",
        ("more_readings",),
        "month",
        [],
        {"seen_day": ["2024-03-30", "2024-03-31"]},
    ),
    "goes by day or month": ("held_over_time", ("more_readings",), "quarter", [], {}),
}
# The `mf` command, which would otherwise ask the internet for its newest version.
MF = """
from update_checker import UpdateChecker
UpdateChecker.check = lambda *_: None
from dbt_metricflow.cli.main import cli
cli()
"""


def load(warehouse):
    draw, start = random.Random(3), datetime(2024, 1, 27)
    times = [start + timedelta(days=day, hours=hour) for day in (0, 3, 6, 33, 35, 60) for hour in (1, 9, 16)]  # fmt: skip
    holdings = [
        (
            *(account, time, draw.choice((AWKWARD, "b", None)), draw.choice(("USD", "JPY", None))),
            *(draw.choice((None, draw.randrange(99), draw.randrange(99))), draw.randrange(900)),
        )
        for account in "pqr"
        for time in times
        if draw.random() < 0.6
    ]
    # winze shows NULL, and a tool 0, for a group that has had no row yet.
    kinds = zip("pqr", (AWKWARD, "b", None), strict=True)
    holdings += [(account, start, kind, "USD", 7, 1) for account, kind in kinds]
    columns = ["account", "moment", "kind", "currency", "level", "amount"]
    warehouse.load("holdings", columns, holdings)
    fees = [(id, draw.choice(times).date(), draw.choice("bc")) for id in range(9)]
    warehouse.load("fees", ["id", "day", "kind"], fees)


def one_of(values):
    return f"IN ({', '.join(map(repr, values))})"


def from_winze(warehouse, _, metrics, unit, groups, held):
    by = (*groups, *[f"metric_time_{unit}"] * bool(unit))
    where = " AND ".join(f"{name} {one_of(values)}" for name, values in held.items()) or None
    return warehouse.rows(engine_of(MODEL).query_sql(Asked(metrics, by, where), warehouse.dialect))


def from_metricflow(tool, _, metrics, unit, groups, held):
    by = [*(f"mart_held__{name}" for name in groups), *[f"metric_time__{unit}"] * bool(unit)]
    columns = {name: f"Dimension('mart_held__{name}')" for name in held}
    columns["seen_day"] = "TimeDimension('metric_time', 'day')"
    return tool.ask(metrics, by, [f"{{{{ {columns[n]} }}}} {one_of(v)}" for n, v in held.items()])


def cube_query(cube, metrics, unit, groups, held):
    view = f"{cube}_view"
    time = f"{view}.seen_day"
    return {
        "measures": [f"{view}.{name}" for name in metrics],
        "dimensions": [f"{view}.{name}" for name in groups],
        "timeDimensions": [{"dimension": time, "granularity": unit}] if unit else [],
        "filters": [
            {"member": f"{view}.{name}", "operator": "equals", "values": values}
            if name != "seen_day"
            else {"or": [{"member": time, "operator": "inDateRange", "values": [v, v]} for v in values]}
            for name, values in held.items()
        ],
    }  # fmt: skip


def check(question, got, right):
    """Where only the tool has a row, it is empty or lies after the data."""
    count = len(question[1])
    got, right = (
        {row[:-count]: [v if v is None else float(v) for v in row[-count:]] for row in rows}
        for rows in (got, right)
    )
    assert any(map(any, right.values()))
    last = max(place[-1] for place in right) if question[2] else None
    for place in got.keys() - right.keys():
        assert not any(got[place]) or place[-1] > last, (question, place)
    for place, figures in right.items():
        given = got.get(place, [None] * count)
        assert given == pytest.approx(figures), (question, place)


@pytest.mark.system
@on("dbt-duckdb", "dbt-postgres")
def test_both_tools_agree_with_winze_or_stop(runner):
    warehouse = runner.warehouse
    load(warehouse)
    runner.compile(MODEL)
    runner.invoke("run")

    asked = [*QUESTIONS, *IN_CUBE_ALONE]
    queries = [cube_query(*question) for question in (*asked, *STOPS_IN_CUBE.values())]
    statements = iter(ask_cube(compiled(MODEL, "cube", warehouse.dialect), queries)["sql"])
    for question in asked:
        check(question, cube_rows(warehouse, next(statements)), from_winze(warehouse, *question))
    for message in STOPS_IN_CUBE:
        with pytest.raises(Exception, match=message):
            cube_rows(warehouse, next(statements))

    tool = MetricFlow(runner)
    for question in (*QUESTIONS, *IN_METRICFLOW_ALONE):
        check(question, from_metricflow(tool, *question), from_winze(warehouse, *question))
    for message, metric, by in [
        ("goes by day or month", "more_readings", []),
        ("one period at a time", "closing", ["metric_time__year", "metric_time__month"]),
        ("does not match any of the available", "closing", ["mart_held__seen_day"]),
    ]:
        with pytest.raises(Exception, match=message):
            tool.ask([metric], by)
    assert {"paid", "paid_or_zero"}.isdisjoint(tool.metrics)
    assert tool.metrics["closing_there"].description == AWKWARD
    [order] = [d for d in tool.semantic_models["mart_held"].dimensions if d.name == "order"]
    assert order.description == AWKWARD
    if warehouse.dialect == "postgres":
        check_the_command(runner)


def check_the_command(runner):
    """DuckDB's file is held open by this process, so only PostgreSQL can be asked from another."""
    command = [sys.executable, "-c", MF, "query", "--metrics", "readings", "--quiet"]
    environment = os.environ | {"DBT_PROFILES_DIR": str(runner.folder)}
    printed = subprocess.check_output(command, cwd=runner.project, env=environment, text=True)
    [(count,)] = runner.warehouse.rows("SELECT COUNT(*) FROM gold.mart_held")
    assert printed.split()[-1] == str(count)
