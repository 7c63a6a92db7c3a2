"""Drawn questions on drawn data: MetricFlow and Cube give the oracle's figures, or lack the metric."""

import os
import re
from dataclasses import replace
from datetime import date

import pytest

from tests.metrics import drawn
from tests.metrics.oracle import ANY, DAY, Oracle
from tests.metrics.tools import MetricFlow, ask_cube, cube_rows
from tests.runners import on
from tests.support import compiled, engine_of

SEEDS = range(int(os.environ.get("WINZE_METRIC_SEEDS", "1")))
ROLES = {"sales": "sold", "ads": "ran", "stocks": "counted"}
OF_TWO_MARTS = ("roas", "profit")
TO_A_GRAIN = {"since_month_start", "orders_at_year_start"}
LEFT_OUT = {"dbt": {*TO_A_GRAIN, "least_stock", "most_stock"}, "cube": {*TO_A_GRAIN, *OF_TWO_MARTS}}
# Filters that cut the months whose lengths differ, at which a tool has no reason to stop.
MONTH_ENDS = [
    drawn.Question((metric,), unit, True, days=tuple(map(date.fromisoformat, days)))
    for metric, unit, *days in (
        ("monthly_growth", "day", "2023-02-27", "2023-04-01"),
        ("monthly_growth", "month", "2023-03-12", "2024-02-28"),
        ("stock_change", "month", "2024-02-02", "2024-03-30"),
        ("revenue_last_year", "month", "2024-02-01", "2024-02-29"),
    )
]


def mart_of(metric):
    if metric in OF_TWO_MARTS:
        return None
    if metric in (*drawn.BALANCES, "stock_change"):
        return "stocks"
    return "ads" if metric == "spend" else "sales"


def cube_of(metric):
    looks_back = metric in (*drawn.CUMULATIVE, *drawn.LOOKING_BACK)
    return f"{mart_of(metric)}{'_over_time' * looks_back}"


def answered(ask, question, *arguments):
    """None if the tool stopped, which it may where a filter cuts a month that has an offset."""
    try:
        return ask(*arguments)
    except Exception as error:
        is_cut = question.days and question.unit != "day" and question not in MONTH_ENDS
        assert (
            is_cut and "must not start or end inside a month" in str(error).partition("SELECT")[0]
        ), question
        return None


def check(oracle, question, rows):
    """An offset also gives rows to the periods that lie after the data."""
    last = oracle.last_day(question)
    later = [row for row in rows if question.unit and row[0] and row[0] > last]
    for period, *cells in later:
        channel = cells.pop(0) if question.by_channel else ANY
        for metric, got in zip(question.metrics, cells, strict=True):
            right = oracle.figure(question, metric, period, channel)
            assert float(got or 0) == pytest.approx(float(right or 0)), (question, metric, period)
    oracle.check(question, [row for row in rows if row not in later])


def check_monday_weeks(oracle, question, rows):
    """Each has the figure of its seven days."""
    assert rows
    for monday, *cells in filter(lambda row: row[0], rows):
        first, last = question.days or (monday, monday + 6 * DAY)
        week = replace(question, unit=None, days=(max(first, monday), min(last, monday + 6 * DAY)))
        channel = cells.pop(0) if question.by_channel else ANY
        for metric, got in zip(question.metrics, cells, strict=True):
            right = oracle.figure(week, metric, None, channel)
            assert float(got or 0) == pytest.approx(float(right or 0)), (question, metric, monday)


def check_metricflow(tool, oracle, seed, lacking=(), every=1):
    offered = [name for name in drawn.METRICS if name not in {*LEFT_OUT["dbt"], *lacking}]
    assert {name for name in tool.metrics if not name.startswith("winze_")} == set(offered)
    for question in (*drawn.questions_from(seed, offered, together=2), *MONTH_ENDS)[::every]:
        marts = set(map(mart_of, question.metrics))
        mart = marts.pop() if len(marts) == 1 else None
        if mart is None:
            question = replace(question, by_channel=False, channels=None)
        by, channel = (
            [f"metric_time__{question.unit}"] if question.unit else [],
            f"mart_{mart}__channel",
        )
        has_own_weeks = question.unit == "week" and mart and set(question.metrics) <= {*drawn.PLAIN}
        if has_own_weeks:
            by = [f"mart_{mart}__{ROLES[mart]}_week"]
        where = []
        if question.channels:
            where.append(
                f"{{{{ Dimension('{channel}') }}}} IN ({', '.join(map(repr, question.channels))})"
            )
        if question.days:
            time = "{{ TimeDimension('metric_time', 'day') }}"
            where.append(
                "CAST({} AS DATE) BETWEEN DATE '{}' AND DATE '{}'".format(time, *question.days)
            )
        by += [channel] * question.by_channel
        if (rows := answered(tool.ask, question, question.metrics, by, where)) is None:
            continue
        if "profit" in question.metrics:
            # A formula is not worked out in a row that only another metric has.
            at = question.metrics.index("profit") - len(question.metrics)
            rows = [(*row[:at], row[at] or 0, *row[at:][1:]) for row in rows]
        if question.unit == "week" and not has_own_weeks:
            check_monday_weeks(oracle, question, rows)
        else:
            check(oracle, question, rows)


def cube_query(cube, question):
    view, role = f"{cube}_view", ROLES[cube.partition("_")[0]]
    time = f"{view}.{role}_day"
    times = (
        [{"dimension": time, "dateRange": list(map(str, question.days))}] if question.days else []
    )
    if question.unit == "week":
        times.append({"dimension": f"{view}.{role}_week", "granularity": "day"})
    elif question.unit:
        times.append({"dimension": time, "granularity": question.unit})
    chosen = {"member": f"{view}.channel", "operator": "equals", "values": question.channels}
    return {
        "measures": [f"{view}.{name}" for name in question.metrics],
        "dimensions": [f"{view}.channel"] * question.by_channel,
        "timeDimensions": times,
        "filters": [chosen] if question.channels else [],
        "timezone": drawn.ZONE,
    }


def check_cube(warehouse, oracle, seed, every=1):
    offered = [name for name in drawn.METRICS if name not in LEFT_OUT["cube"]]
    asked = [
        (cube, question)
        for cube in sorted(set(map(cube_of, offered)))
        for question in drawn.questions_from(seed, [m for m in offered if cube_of(m) == cube])
    ]
    asked += [(cube_of(question.metrics[0]), question) for question in MONTH_ENDS]
    asked = asked[::every]
    files = compiled(drawn.MODEL, "cube", warehouse.dialect)
    answer = ask_cube(files, [cube_query(*pair) for pair in asked], warehouse.dialect)
    views = [cube for cube in answer["cubes"] if cube["name"].endswith("_view")]
    assert {m["name"].partition(".")[2] for view in views for m in view["measures"]} == set(offered)
    for (_, question), statement in zip(asked, answer["sql"], strict=True):
        if (rows := answered(cube_rows, question, warehouse, statement)) is None:
            continue
        if question.unit and question.by_channel:
            rows = [(period, channel, *figures) for channel, period, *figures in rows]
        check(oracle, question, rows)


@pytest.mark.system
@pytest.mark.parametrize("seed", SEEDS)
@on("dbt-duckdb", "dbt-postgres")
def test_both_tools_give_the_oracles_figures(runner, seed):
    rows, warehouse = drawn.rows_from(seed), runner.warehouse
    for source, given in rows.items():
        warehouse.load(source, drawn.COLUMNS[source], [row.values() for row in given])
    runner.compile(drawn.MODEL)
    runner.invoke("run")
    check_metricflow(MetricFlow(runner), Oracle(rows), f"{warehouse.dialect} {seed}")
    check_cube(warehouse, Oracle(rows), f"{warehouse.dialect} {seed}")


@pytest.mark.parametrize("target", LEFT_OUT)
def test_each_metric_that_is_left_out_has_a_warning(target):
    found = engine_of(drawn.MODEL).diagnostics(target)
    assert {(d.severity, d.code) for d in found} == {("warning", "engine-limit")}
    named = [re.search("does not get `(.*?)`", d.message) for d in found]
    assert {match[1] for match in named if match} == LEFT_OUT[target]
    assert sum("own weeks start on Monday" in d.message for d in found) == len(ROLES)
