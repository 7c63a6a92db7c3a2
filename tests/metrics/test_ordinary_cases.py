"""Flows, balances, currencies and zones, each on a few rows whose right figures are plain."""

from decimal import Decimal

import pytest

from tests.metrics.small import figures, looking_back, model_of, summed
from tests.runners import Stopped, on
from tests.support import codes, engine_of
from winze import RpcError

BALANCES = """
    account,day,amount
    a,2024-01-01,120
    b,2024-01-01,70
    a,2024-01-02,130
    """
MONEY = """
    id,day,currency,amount
    1,2024-01-01,USD,10
    2,2024-01-01,JPY,500
    """
PER_ROW = {"amount": "currency_in: {column: currency}"}


def specs(files):
    return {path: text for path, text in files.items() if not path.startswith("samples/")}


def balances(missing="", sample=BALANCES, **options):
    rule = f"semi_additive: {{over: day, rule: last, {missing}}}"
    return model_of(sample, {"held": summed(rule)}, **{"key": "account, day"} | options)


def test_a_sum_by_day_is_asked_what_it_is_and_a_flow_adds_up(open_model):
    [refusal] = engine_of(
        specs(model_of(BALANCES, {"spend": summed()}, "account, day"))
    ).diagnostics()
    assert "`additivity: flow`" in refusal.help and "semi_additive" in refusal.help
    assert refusal.help.count("?") == 2 and "non_additive" not in refusal.help
    model = open_model(model_of(BALANCES, {"spend": summed("additivity: flow")}, "account, day"))
    assert figures(model, "spend") == 320


@pytest.mark.parametrize(("missing", "total", "of_b"), [("zero", 130, 0), ("carry", 200, 70)])
def test_a_balances_total_groups_and_filters_agree(open_model, missing, total, of_b):
    model = open_model(balances(f"missing: {missing}"))
    assert figures(model, "held") == total
    assert figures(model, "held", "account") == {"a": 130, "b": of_b}
    assert figures(model, "held", where="account = 'b'") == of_b
    assert figures(model, "held", "day", where="account = 'b'") == {
        "2024-01-01": 70,
        "2024-01-02": of_b,
    }
    assert figures(model, "held", where="day < '2024-01-02'") == 190
    assert figures(model, "held", where="day > '2024-01-02'") is None
    assert model.preview("held").rows == [[f"{total}.00"]]
    with pytest.raises(RpcError, match="either periods or rows"):
        model.query("held", where="account = 'b' OR day = '2024-01-01'")


def test_a_gap_stops_a_balance_that_does_not_say_what_it_means(open_model):
    answer = open_model(balances()).query("held")
    [audit] = answer.audits
    assert answer.stops and answer.rows == [] and "b, 2024-01-01" in audit.offenders[0]
    assert "`missing: zero`" in audit.description and "`missing: carry`" in audit.description


def test_a_balance_that_starts_late_or_ends_at_zero_has_no_gap(open_model):
    sample = BALANCES.replace("70", "0") + "c,2024-01-02,5\n"
    assert figures(open_model(balances(sample=sample)), "held") == 135


def test_fewer_rows_are_a_gap_where_the_key_does_not_hold_the_time(open_model):
    sample = "id,day,amount\n1,2024-01-01,120\n2,2024-01-01,70\n3,2024-01-02,130"
    assert open_model(balances(sample=sample, key="id")).query("held").stops
    assert codes(specs(balances("missing: carry", sample, key="id"))) == ["wrong-additivity"]


@on("sqlmesh-duckdb", "dbt-postgres", "sqlmesh-spark")
@pytest.mark.slow
def test_a_gap_stops_the_run_and_the_mart_and_its_rollup_keep_their_rows(runner):
    metrics = {
        "held": summed("semi_additive: {over: day, rule: last}"),
        "rows_held": "grain: fact, agg: count",
    }
    rollup = "rollups: {daily: {of: facts, keep: [booked_day], measures: [rows_held]}}"
    rows = [("a", "2024-01-01", "120"), ("b", "2024-01-01", "70")]
    warehouse = runner.warehouse
    warehouse.load("facts", ["account", "day", "amount"], rows)
    runner.deploy(specs(model_of(BALANCES, metrics, "account, day", more=rollup)))
    warehouse.load("facts", ["account", "day", "amount"], [*rows, ("a", "2024-01-02", "130")])
    with pytest.raises(Stopped, match=r"(?s)missing:\s+zero.*missing:\s+carry"):
        runner.run()
    assert warehouse.rows("SELECT COUNT(*) FROM gold.mart_facts") == [(2,)]
    assert warehouse.rows("SELECT rows_held FROM gold.mart_daily") == [(2,)]


def test_a_column_that_the_day_determines_is_a_period_of_a_balance(open_model):
    sample = "account,day,term,amount\na,2024-01-01,t1,1\na,2024-01-02,t1,2\na,2024-01-03,t2,3"
    model = open_model(balances(sample=sample, fields={"day": "determines: [term]"}))
    assert figures(model, "held", "term") == {"t1": 2, "t2": 3}


def test_amounts_in_several_currencies_are_never_put_together(open_model):
    metrics = {
        "total": summed(),
        "dollars": summed("filter: [{dimension: currency, op: eq, values: [USD]}]"),
        "taxed": "grain: fact, agg: max, expr: amount * 1.2",
        "payments": "grain: fact, agg: count, expr: amount",
        "mean": "ratio: {numerator: total, denominator: payments}",
    }
    model = open_model(model_of(MONEY, metrics, mapped=PER_ROW))
    assert figures(model, "total", "currency") == {"JPY": 500, "USD": 10}
    assert figures(model, "total", where="id <> '9' AND 'JPY' = currency") == 500
    assert (figures(model, "dollars"), figures(model, "payments")) == (10, 2)
    mixing = (
        "currency IN ('USD', 'JPY')",
        "currency = 'USD' OR id = '2'",
        "currency <> 'EUR'",
        None,
    )
    for name, where in [*(("total", where) for where in mixing), ("taxed", None), ("mean", None)]:
        with pytest.raises(RpcError, match="several currencies: group by `currency`"):
            model.query(name, where=where, sql=True)
    with pytest.raises(RpcError, match="several currencies"):
        model.preview("total")


def test_check_refuses_an_amount_beside_a_currency_column():
    sample = "id,day,currency,amount,n\n"
    metrics = {"total": summed(), "units": "grain: fact, agg: sum, expr: n"}
    [found] = engine_of(specs(model_of(sample, metrics))).diagnostics()
    assert (found.code, found.severity) == ("undeclared-currency", "error")
    assert "`currency_in: {column: currency}`" in found.help
    for declared in (PER_ROW, {"amount": "currency_in: USD"}):
        assert codes(specs(model_of(sample, metrics, mapped=declared))) == []


def test_a_formula_or_a_rollup_cannot_mix_currencies_either():
    metrics = {
        code: summed(f"filter: [{{dimension: currency, op: eq, values: [{code}]}}]")
        for code in ("USD", "JPY")
    }
    metrics["both"] = "derived: {expr: a + b, inputs: {a: {metric: USD}, b: {metric: JPY}}}"
    assert codes(specs(model_of(MONEY, metrics, mapped=PER_ROW))) == ["mixed-units"]
    for keep, refusals in (("booked_day", ["mixed-units"]), ("currency", [])):
        rollup = f"rollups: {{few: {{of: facts, keep: [{keep}], measures: [total]}}}}"
        assert (
            codes(specs(model_of(MONEY, {"total": summed()}, mapped=PER_ROW, more=rollup)))
            == refusals
        )


def test_a_day_begins_in_the_roles_zone_or_else_the_models(open_model):
    sample = "id,at,amount\n1,2024-04-01T06:30:00Z,5"
    roles = "{date: at, role: local}, {date: at, role: utc, zone: UTC, week_start: monday}"
    files = model_of(sample, {"total": summed()}, roles=roles)
    model = open_model(files | {"winze.yaml": "zone: America/Los_Angeles\nweek_start: saturday"})
    by = ("metric_time_month", "local_day", "local_week", "utc_month", "utc_week")
    assert figures(model, "total", *by) == {
        ("2024-03-01", "2024-03-31", "2024-03-30", "2024-04-01", "2024-04-01"): 5
    }


def test_another_zone_or_week_restates_the_metrics_that_it_moves():
    files = specs(model_of("id,at,amount\n", {"total": summed()}, roles="{date: at, role: sold}"))
    for setting in ("zone: Asia/Tokyo", "week_start: sunday"):
        plan = engine_of(files | {"winze.yaml": setting}).plan(engine_of(files))
        assert "restating" in {change["class"] for change in plan["changes"]}
        assert "total" in str(
            plan["affected_metrics"] if "affected_metrics" in plan else plan["downstream_impact"]
        )


def test_a_filter_on_time_does_not_cut_off_the_earlier_period(open_model):
    sample = "id,day,amount\n1,2024-02-29,7\n2,2024-02-01,1\n3,2025-02-28,9"
    model = open_model(
        model_of(sample, {"total": summed(), "before": looking_back("window: 1 year")})
    )
    assert figures(model, "before", "booked_month", where="booked_year = '2025-01-01'") == {
        "2025-02-01": 8
    }
    assert figures(model, "before", "day") == {"2025-02-01": 1}


def test_a_median_and_a_percentile_are_exact(open_model):
    sample = "id,day,amount\n1,2024-01-01,1234567890.01\n2,2024-01-01,1234567890.02\n3,2024-01-01,"
    metrics = {"middle": "grain: fact, agg: median, expr: amount"}
    metrics["most"] = "grain: fact, agg: percentile, percentile: 0.999999, expr: amount"
    model = open_model(model_of(sample, metrics))
    assert figures(model, "middle") == Decimal("1234567890.015")
    assert figures(model, "most") == Decimal("1234567890.01999999")


def two_marts(facts, others, metrics, of_others, **options):
    """The second entity is `other`, with the same columns."""
    files, second = model_of(facts, metrics, **options), model_of(others, of_others, **options)
    return files | {
        "other.yaml": second["model.yaml"].replace("fact", "other"),
        "samples/others.csv": second["samples/facts.csv"],
    }


def formula(expr, **inputs):
    named = ", ".join(f"{alias}: {{metric: {name}}}" for alias, name in inputs.items())
    return {
        "formula.yaml": f'metrics_version: 1\nmetrics: {{result: {{derived: {{expr: "{expr}", inputs: {{{named}}}}}}}}}'
    }


def test_a_formula_reads_the_cumulative_metrics_of_two_marts_as_of_one_day(open_model):
    sales, refunds = (
        "id,day,amount\n1,2025-01-10,100\n2,2025-03-10,100",
        "id,day,amount\n1,2025-02-03,40",
    )
    ytd = summed("cumulative: {grain_to_date: year}")
    mtd = summed("cumulative: {grain_to_date: month}")
    files = two_marts(
        sales, refunds, {"sold": ytd, "sold_mtd": mtd}, {"back": ytd, "back_mtd": mtd}
    )
    by_month = figures(
        open_model(files | formula("a - b", a="sold", b="back")), "result", "metric_time_month"
    )
    assert by_month == {"2025-01-01": 100, "2025-02-01": 60, "2025-03-01": 160}
    assert (
        figures(open_model(files | formula("a - b", a="sold_mtd", b="back_mtd")), "result") == 100
    )


def test_the_year_to_date_is_compared_with_as_much_of_the_year_before(open_model):
    sample = "id,day,amount\n1,2024-03-05,20\n2,2024-11-01,20\n3,2025-03-05,20"
    metrics = {
        "ytd": summed("cumulative: {grain_to_date: year}"),
        "before": looking_back("window: 1 year", "ytd"),
    }
    assert figures(open_model(model_of(sample, metrics)), "before", "booked_year") == {
        "2025-01-01": 20
    }


def test_a_balance_is_carried_into_periods_in_which_its_mart_has_no_row(open_model):
    carried = {"loan": summed("semi_additive: {over: day, rule: last, missing: carry}")}
    cash = "account,day,amount\n" + "".join(f"a,2025-0{month}-28,100\n" for month in (1, 2, 3, 4))
    loans = "account,day,amount\nb,2025-01-15,70\nb,2025-03-15,60"
    files = two_marts(cash, loans, {"cash": carried["loan"]}, carried, key="account, day")
    model = open_model(files | formula("a - b", a="cash", b="loan"))
    assert list(figures(model, "result", "metric_time_month").values()) == [30, 30, 40, 40]
    assert figures(model, "loan", where="day = '2025-02-01'") == 70


def test_another_date_of_a_balance_must_say_whether_it_is_its_time(open_model):
    sample = "account,at,day,amount\na,2025-01-31T10:00:00,2025-01-31,20\na,2025-02-28T10:00:00,2025-02-28,30"

    def held(fields):
        rule = {"held": summed("semi_additive: {over: at, rule: last}")}
        return model_of(sample, rule, "account, at", fields=fields)

    with pytest.raises(RpcError, match=r"add `determines: \[day\]` to `at`"):
        open_model(held({})).query("held", by=["booked_month"])
    declared = held({"at": "determines: [day]"})
    assert figures(open_model(declared), "held", "booked_month") == {
        "2025-01-01": 20,
        "2025-02-01": 30,
    }
    assert (
        engine_of(specs(held({}))).plan(engine_of(specs(declared)))["downstream_impact"][0][
            "object"
        ]
        == "metric:held"
    )


@pytest.mark.parametrize(
    "expr",
    ["a / n + b / n", "0.5 * a + 0.5 * b", "mean_a + mean_b", "CASE WHEN n > 1 THEN a ELSE b END"],
)
def test_no_formula_gets_two_currencies_into_one_figure(expr):
    def only(code):
        return f"filter: [{{dimension: currency, op: eq, values: [{code}]}}]"

    mean = "ratio: {numerator: total, denominator: n}, "
    metrics = {
        "total": summed(),
        "n": "grain: fact, agg: count",
        "a": summed(only("USD")),
        "b": summed(only("JPY")),
    }
    metrics |= {"mean_a": mean + only("USD"), "mean_b": mean + only("JPY")}
    files = specs(model_of(MONEY, metrics, mapped=PER_ROW))
    assert codes(files | formula(expr, **{name: name for name in metrics})) == ["mixed-units"]
    assert (
        codes(files | formula("a / n - mean_a * b / b", **{name: name for name in metrics})) == []
    )


def test_an_amount_stays_one_through_any_arithmetic():
    for expr, is_an_amount in (
        ("amount * amount / amount", True),
        ("amount % 1000", True),
        ("amount / amount", False),
    ):
        engine = engine_of(
            specs(model_of(MONEY, {"m": f"grain: fact, agg: sum, expr: {expr}"}, mapped=PER_ROW))
        )
        assert ("currency" in engine.get("metric/m")) == is_an_amount


@pytest.mark.parametrize(
    ("body", "refusals", "columns"),
    [
        ("SELECT id, amount AS gross, UPPER(currency) AS code FROM :facts", [], ["code"]),
        (
            "SELECT MIN(id) AS id, SUM(amount) AS gross, 'all' AS code FROM :facts GROUP BY day",
            ["mixed-units"],
            None,
        ),
    ],
)
def test_an_amount_keeps_its_currency_through_a_step_or_cannot_be_measured(body, refusals, columns):
    more = f"""
        ---
        manifest_version: 1
        ref: again
        version: 1
        kind: sql_model
        determinism: pure
        runtime_lock: none
        inputs: {{facts: {{requires: [amount]}}}}
        outputs:
          out: {{key: [id], produces: {{id: {{type: string}}, gross: {{type: "decimal(12,2)"}}, code: {{type: string}}}}}}
        body: "{body}"
        ---
        steps_version: 1
        steps: [{{use: again@1, inputs: {{facts: silver.fact}}, outputs: {{out: silver.out}}}}]
        ---
        metrics_version: 1
        metrics: {{gross: {{grain: out, agg: sum, expr: gross}}}}
        """
    engine = engine_of(specs(model_of(MONEY, {"total": summed()}, mapped=PER_ROW, more=more)))
    assert [diagnostic.code for diagnostic in engine.diagnostics()] == refusals
    assert engine.get("metric/gross").get("currency", {}).get("columns") == columns


def test_an_assertion_or_a_reconciliation_cannot_mix_currencies():
    text = model_of(MONEY, {"total": summed()}, mapped=PER_ROW)["model.yaml"]
    for by, refusals in (("day", ["mixed-units"]), ("currency", [])):
        assertion = f"assert: [{{name: low, measure: amount, agg: sum, by: [{by}], max: 505, on_fail: fail}}], measures:"
        assert codes(text.replace("measures:", assertion)) == refusals
        sides = f"{{name: same, left: sum(fact.amount) by {by}, right: max(fact.amount) by {by}, tolerance: 0, on_fail: flag}}"
        assert codes(text.replace("entities:", f"reconcile: [{sides}]\nentities:")) == refusals


def test_an_answer_says_what_check_would_warn_of_and_a_plan_what_moves_between_periods(
    client, write
):
    files = model_of(
        "id,at,currency,amount\n1,2024-04-01T06:30:00Z,USD,5",
        {"total": summed()},
        roles="{date: at, role: sold}",
    )
    files = {name: text.replace("amount", "score") for name, text in files.items()}
    model = client.open(write(files | {"winze.yaml": "zone: America/Los_Angeles"}))
    assert "several currencies" in model.query("total").notes[0]
    assert model.query("total", sql=True).sql.startswith("-- Note: in `total`")
    assert model.plan(path=write(files, "base"), data=True).data.summary == [
        "This change moves `total` in some periods."
    ]


def test_a_formula_is_not_misled_by_the_last_digits_of_a_quotient(open_model):
    files = model_of("id,day,amount\n1,2024-01-01,1", {"total": summed()})
    assert figures(open_model(files | formula("SIGN(a / 49 * 49 - a)", a="total")), "result") == 0
    assert (
        figures(open_model(files | formula("1 / NULLIF(a / 49 * 49 - a, 0)", a="total")), "result")
        is None
    )


def test_a_number_that_may_be_no_money_is_only_warned_of():
    files = model_of("id,day,currency,amount\n", {"total": summed()})
    renamed = {name: text.replace("amount", "score") for name, text in specs(files).items()}
    [found] = engine_of(renamed).diagnostics()
    assert (found.code, found.severity) == ("undeclared-currency", "warning")
