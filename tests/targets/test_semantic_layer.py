"""Whatever a model or a team's project has, dbt parses the semantic layer that winze adds."""

import json
import re

import pytest

from tests.metrics.small import looking_back, model_of, summed
from tests.runners import on
from tests.support import compiled, encoded, engine_of
from winze.cli import main

METRICS = {
    "total": summed(),
    "facts": "grain: fact, agg: count",
    "total_7d": summed("cumulative: {window: 7 days}"),
    "total_before": looking_back("window: 1 month"),
}
THEIRS = {
    "dbt_project.yml": "{name: team, profile: winze}",
    "models/orders.sql": "SELECT 1 AS id",
    "models/days.sql": "SELECT CURRENT_DATE AS ds",
    "models/semantics.yml": """
        models:
          - name: days
            time_spine: {standard_granularity_column: ds}
            columns: [{name: ds, granularity: day}]
        semantic_models:
          - name: orders
            model: ref('orders')
            defaults: {agg_time_dimension: shipped}
            entities: [{name: id, type: primary}]
            dimensions:
              - {name: shipped, type: time, type_params: {time_granularity: day}}
              - {name: booked_day, type: categorical}
              - {name: channel, type: categorical}
            measures: [{name: total, agg: sum, create_metric: true}]
        metrics:
          - {name: their_facts, label: facts, type: simple, type_params: {measure: total}}
        """,
}


def model(columns="id,day,amount,channel", metrics=METRICS, **options):
    return model_of(columns, metrics, **options)["model.yaml"]


def write(folder, files):
    for path, data in encoded(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def left_out(text):
    return set(re.findall(r"does not get (?:the dimension )?`(.*?)`", text))


def warned_of(files, target="dbt", dialect="duckdb"):
    found = engine_of(files).diagnostics(target, dialect)
    assert {d.severity for d in found} <= {"warning"}
    return left_out("\n".join(d.message for d in found))


def parsed(runner):
    """The names of the metrics that people ask for, and dbt's whole semantic manifest."""
    runner.invoke("parse")
    manifest = json.loads((runner.project / "target/semantic_manifest.json").read_text())
    return {m["name"] for m in manifest["metrics"] if not m["name"].startswith("winze_")}, manifest


def dimensions(manifest):
    return {d["name"] for m in manifest["semantic_models"] for d in m["dimensions"]}


@pytest.mark.slow
@on("dbt-duckdb")
def test_a_team_keeps_its_own_names_and_its_time_spine(runner, capsys):
    ours = model("id,day,amount,channel,shipped")
    write(runner.project, THEIRS | {"model/model.yaml": ours})
    (runner.project / "packages.yml").write_text("packages: [{local: winze}]")
    places = [str(runner.project / "model"), "--out", str(runner.project / "winze")]
    assert main(["compile", *places, "--target", "dbt", "--no-daemon"]) == 0
    assert left_out(capsys.readouterr().err) == {"total", "facts", "id", "shipped", "booked_day"}
    (runner.project / "dbt_packages").mkdir()
    (runner.project / "dbt_packages/winze").symlink_to(runner.project / "winze")
    metrics, manifest = parsed(runner)
    assert metrics == {"total", "their_facts", "total_7d", "total_before"}
    [spine] = manifest["project_configuration"]["time_spines"]
    assert spine["node_relation"]["alias"] == "days"


@pytest.mark.slow
@on("dbt-duckdb")
def test_names_that_metricflow_refuses_and_private_columns_are_left_out(runner):
    bad_columns, bad_metrics = {"Big", "x", "a__b", "month", "with", "größe", "mart_facts"}, {"Sum", "y", "year", "order"}  # fmt: skip
    metrics = METRICS | dict.fromkeys(bad_metrics, summed())
    metrics |= {"top_n": "grain: fact, agg: max, expr: n", "ns": "grain: fact, agg: count, expr: n"}
    columns = ",".join(["id,day,amount,n,total,week_day", *sorted(bad_columns)])
    files = model(columns, metrics, fields={"n": "classification: pii"})
    assert warned_of(files) == {*bad_columns, *bad_metrics, "top_n"}
    runner.compile(files)
    metrics, manifest = parsed(runner)
    assert metrics == {*METRICS, "ns"}
    times = {"booked_day", "winze_day"}
    assert dimensions(manifest) == {"id", "amount", "total", "week_day_value", *times}


@pytest.mark.slow
@on("dbt-duckdb")
def test_one_mart_parses_without_the_other_that_a_metric_reads(runner):
    other = """
        ---
        metrics_version: 1
        metrics:
          others: {grain: fact, agg: count}
          of_both: {derived: {expr: a + b, inputs: {a: {metric: total}, b: {metric: others}}}}
        ---
        marts_version: 1
        marts:
          more: {base: fact, grain: fact, measures: [others], flatten: [{date: day, role: made}]}
        """
    build = engine_of(model(more=other)).build("dbt", "duckdb")
    assert "models/semantic/metrics/of_both.yml" in build.artifacts
    write(runner.project, {p: build.artifacts[p].content for p in build.selection(["facts"])})
    assert parsed(runner)[0] == set(METRICS)


def test_a_model_without_metrics_gets_no_semantic_layer():
    paths = sorted(compiled(model(metrics={}), "dbt"))
    assert [path for path in paths if path.startswith(("models/gold", "models/semantic"))] == [
        "models/gold/mart_facts.sql",
        "models/gold/mart_facts.yml",
    ]


def test_a_view_is_stored_and_granted_as_its_mart_is():
    stored = "facts: {schema: kept, table: all_facts, grants: {select: [ann]}, "
    files = compiled(model().replace("facts: {base", f"{stored}base"), "dbt", "postgres")
    views = [text for path, text in files.items() if path.startswith("models/gold/winze_facts")]
    assert len(views) == 5
    for text in views:
        assert "schema='kept'" in text and "'select': ['ann']" in text and "alias" not in text


SECOND_MART = """
    ---
    marts_version: 1
    marts:
      sent: {base: fact, grain: fact, measures: [total], flatten: [{date: shipped, role: sent}]}
    """
DOUBLING = {
    f"twice{n + 1}": f"derived: {{expr: a + b, inputs: {{a: {{metric: twice{n}}}, b: {{metric: twice{n}}}}}}}"
    for n in range(7)
}


@pytest.mark.parametrize(
    "files, in_metricflow, in_cube",
    [
        (model(metrics={"twice0": summed(), **DOUBLING}), {"twice6", "twice7"}, {"twice6", "twice7"}),
        (model("id,day,amount,shipped", more=SECOND_MART), {"total", "total_before", "day"}, set()),
        (model(fields={"day": "classification: pii"}), set(METRICS), set()),
        (model().replace("facts: {base", "facts: {config: {dbt: {access: private}}, base"), set(METRICS), set()),
        (
            model(metrics={"usual": "grain: fact, agg: median, expr: amount, cumulative: {window: 2 days, period_agg: average}"}),
            {"usual"},
            set(),
        ),
        (
            model("id,day,shipped,amount", {"total": summed("semi_additive: {over: shipped, rule: last}"), "total_before": looking_back("window: 1 day")}, key="id, shipped"),
            {"total", "total_before"},
            {"total_before"},
        ),
    ],
)  # fmt: skip
def test_what_a_tool_cannot_answer_is_left_out(files, in_metricflow, in_cube):
    for target, names in (("dbt", in_metricflow), ("cube", in_cube)):
        assert warned_of(files, target) == names
        folders, given = ("models/semantic", "model/cubes"), compiled(files, target)
        written = "".join(text for path, text in given.items() if path.startswith(folders))
        assert names.isdisjoint(re.findall(r'name: "(\w+)"', written))
