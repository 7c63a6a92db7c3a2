"""What a question may ask, which table answers it, and what is refused."""

import json
import re
import shlex

import pytest

from tests.metrics import drawn
from tests.metrics.small import figures, looking_back, model_of, summed
from tests.support import ROOT, engine_of
from winze import RpcError
from winze.cli import main
from winze_engine import Asked, BadRequest
from winze_engine.model.asking.planning import MOST_PARTS

SAMPLE = """
    id,day,shipped,kind,email,amount
    1,2024-01-31,2024-02-01,=cmd,a@example.com,-5
    2,2024-02-01,2024-02-02,b,b@example.com,20
    3,2024-02-02,2024-02-02,,b@example.com,1
    """
METRICS = {
    "total": summed(),
    "people": "grain: fact, agg: count_distinct, expr: email",
    "per_person": "derived: {expr: t / p, inputs: {t: {metric: total}, p: {metric: people}}}",
    "two_days": summed("cumulative: {window: 2 days}"),
    "before": looking_back("window: 1 month"),
}
ROLES = "{date: day, role: booked}, {date: shipped, role: sent}"
FILES = model_of(SAMPLE, METRICS, roles=ROLES, fields={"email": "classification: pii"})


def sql_of(files, *metrics, by=(), where=None, **options):
    return engine_of(files).query_sql(Asked(metrics, by, where, **options))


@pytest.mark.parametrize(
    ("metrics", "by", "where", "reason"),
    [
        (["revenu"], [], None, "did you mean `revenue`"),
        (["revenue", "spend"], ["customer"], None, "`spend` has no dimension `customer`"),
        (["roas"], [], "units > 1", "`spend` has no dimension `units`"),
        (["revenue"], [], "units + 1", "not true or false"),
        (["revenue"], [], "units > 1; DROP TABLE x", "in `where`"),
        (["revenue"], [], "revenue > 1", "in `where`"),
        (
            ["monthly_growth"],
            [],
            "metric_time_day > '2024-01-01'",
            "ask for it by `metric_time_month`",
        ),
        (["revenue_last_year"], ["metric_time_week"], None, "by day or month or quarter or year"),
        (["monthly_growth"], ["metric_time_quarter"], None, "by day or month$"),
        (["since_month_start"], ["metric_time_week"], None, "to the start of the month"),
        (["revenue_7d"], [], "sold_at > '2024-01-01'", "`sold_at` would cut those off"),
        (["revenue_7d"], [], "sold_day > '2024-01-01' OR units > 1", "either periods or rows"),
    ],
)
def test_a_question_with_no_right_answer_is_refused(metrics, by, where, reason):
    with pytest.raises(BadRequest, match=reason):
        sql_of(drawn.MODEL, *metrics, by=tuple(by), where=where)


def test_weeks_that_start_on_other_days_are_not_joined():
    files = drawn.MODEL | {
        "metrics.yaml": drawn.MODEL["metrics.yaml"].replace(
            "role: ran", "role: ran, week_start: monday"
        )
    }
    assert sql_of(files, "roas", by=("metric_time_month",))
    with pytest.raises(BadRequest, match="start on different days"):
        sql_of(files, "roas", by=("metric_time_week",))


@pytest.mark.parametrize(
    ("metrics", "by", "where", "is_used"),
    [
        (["revenue", "per_order"], ["channel"], None, True),
        (["least_sale"], ["metric_time_year"], "sold_quarter > '2023-01-01'", True),
        (["revenue"], ["metric_time_week"], None, False),
        (["revenue"], [], "units > 1", False),
        (["revenue", "buyers"], ["channel"], None, False),
        (["revenue_7d"], ["channel"], None, False),
    ],
)
def test_a_rollup_answers_only_where_the_answer_is_the_same(metrics, by, where, is_used):
    sql = sql_of(drawn.MODEL, *metrics, by=tuple(by), where=where)
    assert ("gold.mart_monthly_sales" in sql, "gold.mart_sales" in sql) == (is_used, not is_used)


def test_two_marts_that_mean_different_times_need_one_to_be_named(open_model):
    other = "  sent: {base: fact, grain: fact, measures: [total], flatten: [{date: shipped, role: sent}]}\n"
    model = open_model(FILES | {"model.yaml": FILES["model.yaml"] + other})
    assert figures(model, "total", "sent_month") == {"2024-02-01": 16}
    assert figures(model, "total", "metric_time_month", mart="sent") == {"2024-02-01": 16}
    with pytest.raises(RpcError, match="`facts` and `sent` both serve `total`"):
        model.query("total", by=["metric_time_month"])


def test_a_metric_looks_back_by_the_role_that_is_asked_for(open_model):
    model = open_model(FILES)
    assert figures(model, "two_days", "sent_day") == {"2024-02-01": -5, "2024-02-02": 16}
    assert figures(model, "two_days", where="sent_day = '2024-02-01'") == -5
    assert figures(model, "two_days") == 21


def test_a_dimension_with_one_role_goes_by_its_own_name_too():
    def with_roles(*prefixes):
        joins = "".join(
            f", {{via: of_kind, prefix: {prefix}, role_of: place}}" for prefix in prefixes
        )
        more = """
            ---
            spec_version: 1
            entities: {site: {grain: g, key: [id], fields: {id: {type: string}, city: {type: string}}}}
            relationships: [{name: of_kind, from: fact, to: site, via: {kind: id}, cardinality: many_to_one}]
            ---
            mapping_version: 1
            source: sites
            target: site
            key: {id: {from: $.id}}
            """
        return {
            "model.yaml": model_of(SAMPLE, METRICS, roles=ROLES + joins, more=more)["model.yaml"]
        }

    assert "mart.from_city AS place_city" in sql_of(
        with_roles("from_"), "total", by=("place_city",)
    )
    with pytest.raises(BadRequest, match="use one of `from_city`, `to_city`"):
        sql_of(with_roles("from_", "to_"), "total", by=("place_city",))


def test_private_values_are_masked_and_cannot_be_guessed_by_a_filter_or_an_order(open_model):
    model = open_model(FILES)
    answer = model.query("total", "per_person", by=["email"])
    assert answer.rows == [["•••", "-5.00", "•••"], ["•••", "21.00", "•••"]]
    assert figures(model, "per_person", "email", reveal=True) == {
        "a@example.com": -5,
        "b@example.com": 21,
    }
    for options in ({"where": "email LIKE 'a%'"}, {"order": ["people"]}):
        with pytest.raises(RpcError, match="takes `reveal`"):
            model.query("people", by=["id"], **options)


def test_a_filter_that_fails_for_a_row_stops_the_query(open_model):
    with pytest.raises(RpcError, match="cannot be computed for a row"):
        open_model(FILES).query("total", where="10 / (amount - 1) > 0")


def test_derived_metrics_nest_up_to_the_limit_of_a_question(open_model):
    def chain(depth):
        metrics = {
            f"m{n + 1}": f"derived: {{expr: x + 1, inputs: {{x: {{metric: m{n}}}}}}}"
            for n in range(depth)
        }
        files = model_of(SAMPLE, {"m0": summed()})
        lines = "".join(f"  {name}: {{{keys}}}\n" for name, keys in metrics.items())
        return files | {"deep.yaml": f"metrics_version: 1\nmetrics:\n{lines}"}

    assert figures(open_model(chain(150)), "m150") == 166
    # Each level reads the one below at two times.
    twice = "derived: {{expr: a + b, inputs: {{a: {{metric: m{0}}}, b: {{metric: m{0}, offset: {{window: {1} days}}}}}}}}"
    metrics = {"m0": summed()} | {f"m{n + 1}": twice.format(n, n + 1) for n in range(30)}
    with pytest.raises(BadRequest, match=f"more than {MOST_PARTS} figures"):
        sql_of({"model.yaml": model_of(SAMPLE, metrics)["model.yaml"]}, "m30", by=("day",))


def test_the_command_prints_a_table_csv_json_or_sql(write, capsys):
    def run(*arguments):
        status = main(["query", str(write(FILES)), "--no-daemon", "--metrics", *arguments])
        return status, *capsys.readouterr()

    table = "kind  total\n----  -----\nb     20.00\nNULL   1.00\n"
    assert run("total", "--by", "kind", "--order", "-total", "--limit", "2") == (0, table, "")
    csv = "kind,total\n'=cmd,-5.00\nb,20.00\n,1.00\n"
    assert run("total", "--by", "kind", "--format", "csv") == (0, csv, "")
    answer = json.loads(run("total, two_days", "--where", "kind = 'b'", "--format", "json")[1])
    assert answer["rows"] == [["20.00", "20.00"]]
    status, sql, _ = run(
        "total", "--by", "kind", "--order", "kind desc", "--sql", "--dialect", "postgres"
    )
    assert status == 0 and sql.endswith('ORDER BY (kind COLLATE "C") DESC NULLS LAST\n')
    status, _, error = run("total", "--by", "knid")
    assert status == 1 and "did you mean `kind`" in error


def test_a_rollup_can_be_previewed_tested_and_traced(open_model):
    more = """
        rollups: {monthly: {of: facts, keep: [booked_month, email], measures: [total]}}
        ---
        tests_version: 1
        tests:
          by_month:
            given: {facts: [{id: 1, day: 2024-01-02, amount: 1}, {id: 2, day: 2024-02-03, amount: 2}]}
            expect:
              rollup/monthly: [{booked_month: 2024-01-01, total: 1}, {booked_month: 2024-02-01, total: 2}]
              metric/before: [{metric_time_month: 2024-02-01, before: 1}]
        """
    model = open_model(
        model_of(SAMPLE, METRICS, roles=ROLES, fields={"email": "classification: pii"}, more=more)
    )
    assert model.preview("monthly").rows == [
        ["2024-01-01", "•••", "-5.00"],
        ["2024-02-01", "•••", "21.00"],
    ]
    assert [test.failures for test in model.test().tests] == [[]]
    rows = model.lineage("column:warehouse.silver.fact.amount", direction="downstream").rows
    assert {"metric:per_person", "column:warehouse.gold.mart_monthly.total"} <= {
        row.object for row in rows
    }


def test_the_manuals_question_prints_what_the_manual_shows(capsys, monkeypatch):
    command, table = re.findall(r"(?s)```\w*\n(.*?)```", (ROOT / "docs/queries.md").read_text())[:2]
    monkeypatch.chdir(ROOT)
    assert main([*shlex.split(command)[1:], "--no-daemon"]) == 0
    assert capsys.readouterr() == (table, "")


def test_the_order_of_an_answer_does_not_give_a_masked_column_away(open_model):
    files = model_of(
        "id,day,amount\n1,2024-01-01,30\n2,2024-01-01,10\n3,2024-01-01,20",
        {"n": "grain: fact, agg: count"},
        fields={"amount": "classification: pii"},
    )
    model = open_model(files)
    assert [row[1] for row in model.query("n", by=["amount", "id"], limit=2).rows] == ["1", "2"]
    assert [row[1] for row in model.preview("n", by=["amount", "id"]).rows] == ["1", "2", "3"]
