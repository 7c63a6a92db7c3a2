"""A metric has a figure whether or not a mart serves it."""

import pytest

from tests.preview.shop import HEADER, MAPPING, ORDER, SAMPLE, SERVING, SHOP
from tests.support import engine_of
from tests.targets.small_models import entity, mapping
from winze import RpcError
from winze.cli import main

METRICS = SERVING.partition("    ---")[0]
UNSERVED = SHOP | {"serving.yaml": METRICS}


def with_metric(text, serving=METRICS):
    return SHOP | {"serving.yaml": serving.replace("metrics:\n", f"metrics:\n      {text}\n")}


@pytest.mark.parametrize("name", ["revenue", "orders", "basket", "large", "buyers"])
@pytest.mark.parametrize("by", [None, "day", "email"])
def test_its_entity_gives_what_a_mart_would(client, write, name, by):
    served, alone = (client.open(write(files, n)).preview(name, by=by) for n, files in (("a", SHOP), ("b", UNSERVED)))  # fmt: skip
    assert alone.rows and (alone.columns, alone.rows) == (served.columns, served.rows)
    assert "secret" not in str(alone)


def test_only_current_versions_count(open_model):
    versions = "scd: type2\n        dedupe: {keep: latest_by, field: day}\n        key:"
    files = UNSERVED | {"order.yaml": ORDER.replace("key:", versions)}
    model = open_model(files | {"samples/web.csv": SAMPLE + "1,,1.00,2024-03-01\n"})
    assert model.preview("revenue").rows == [["3.75"]]


def test_a_ratio_across_two_entities_has_a_total(open_model):
    files = with_metric("visits: {grain: visit, agg: count}\n      rate: {ratio: {numerator: orders, denominator: visits}}")  # fmt: skip
    files |= {"visit.yaml": entity("visit", "") + mapping("log", "visit", ""), "samples/log.csv": "id\n1\n2\n3\n4\n"}  # fmt: skip
    model = open_model(files)
    assert model.preview("rate").rows == [["0.5"]]
    with pytest.raises(RpcError, match="`visits` has no dimension `day`"):
        model.preview("rate", by="day")
    files["serving.yaml"] = (
        files["serving.yaml"]
        .replace(
            "{grain: visit, agg: count}", '{grain: visit, agg: sum, expr: "1 / (LENGTH(id) - 1)"}'
        )
        .replace("visits}}", "visits, includes_zero_denominator: true}}")
    )
    moves = open_model(files).plan(data=True).data
    assert "`rate` was not compared: neither was `visits`" in moves.notes
    assert "rate" not in [metric.name for metric in moves.metrics]


def test_a_plan_gives_its_figure_or_says_why_not(open_model, write):
    files = with_metric(
        "each: {grain: order, agg: sum, expr: 10 / total}\n"
        "      spring: {grain: order, agg: count, filter: [{dimension: ordered_month, op: is_null}]}"
    )
    more = {"market.yaml": MAPPING.replace("web", "market"), "samples/market.csv": HEADER + "3,,100,\n4,,0,\n"}  # fmt: skip
    model = open_model(files | more)
    moves = model.plan(path=write(files, "old"), data=True).data
    assert "This change raises `revenue` from 12.75 to 112.75." in moves.summary
    assert {"each", "spring"}.isdisjoint(metric.name for metric in moves.metrics)
    assert "`each` was not compared: it cannot be computed for 1 row" in moves.notes
    assert any(
        "`spring` was not compared" in note and "ordered_month" in note for note in moves.notes
    )
    assert model.preview("each").stops


def test_each_dimension_counts(write, capsys):
    folder = write(SHOP | {"samples/web.csv": SAMPLE + "3,,1.00,2024-01-09\n"})
    assert main(["preview", str(folder), "revenue", "--by", "ordered_month", "--by", "id", "--no-daemon"]) == 0  # fmt: skip
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["2024-01-01", "1", "10.00"] in lines and ["2024-01-01", "3", "1.00"] in lines


@pytest.mark.parametrize(
    "dimension, serving", [("day", METRICS), ("day", SERVING), ("ordered_month", SERVING)]
)
def test_a_bad_value_is_reported_at_its_filter(dimension, serving):
    text = f"late: {{grain: order, agg: count, filter: [{{dimension: {dimension}, op: in, values: [2024-01-01, soon]}}]}}"
    files = with_metric(text, serving.replace("[revenue,", "[late, revenue,"))
    [found] = engine_of(
        {path: text for path, text in files.items() if path.endswith(".yaml")}
    ).diagnostics()
    assert found.source_line[found.span.column - 1 : found.span.end_column - 1] == "soon"
