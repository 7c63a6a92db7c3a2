"""Conversions over several runs of the real tools, against what Python makes of the same rows."""

import pytest

from tests.money.sales import BUILT_RATES, CATALOG, PER_ROW, SALE_COLUMNS, in_dollars, sales
from tests.runners import Stopped, anywhere, on

pytestmark = pytest.mark.slow

RATE_COLUMNS = ["base", "quote", "rate:DECIMAL(18,10)", "since:DATE", "until:DATE"]
HISTORY = sales(
    PER_ROW + ", quality: [{rule: unique, on_fail: flag}]",
    "materialization: incremental_by_key\n    quarantine: {retention: 30d}",
)
SOLD = [
    (1, "EUR", "2024-03-01", "10.05"),
    (2, "USD", None, "11.06"),
    (3, "JPY", "2024-03-01", "-987654321.987"),
    (4, "GBP", "2024-03-01", "7"),
    (5, "CHF", "2024-03-01", "7"),
    (6, "GBP", "2024-03-01", None),
    (7, "SEK", "2024-03-01", "100"),
]
RATES = [
    ("EUR", "USD", "1.1", "2024-03-01", None),
    ("JPY", "USD", "0.0066666667", "2024-02-01", None),
    ("CHF", "USD", "1.13", "2024-02-01", "2024-03-02"),
    ("CHF", "USD", "1.14", "2024-03-01", None),
    ("SEK", "USD", "0.1", "2024-03-01", None),
]
# The euro's is corrected and has a new day, the pound's has come, and the krona's is withdrawn.
LATER_RATES = [
    ("EUR", "USD", "1.2", "2024-03-01", "2024-03-02"),
    ("EUR", "USD", "1.3", "2024-03-02", None),
    ("GBP", "USD", "1.265", "2024-03-01", None),
    *RATES[1:3],
]
LATER_SOLD = [(8, "EUR", "2024-03-02", "10")]


def follow_the_rates(runner, model, load_rates):
    warehouse = runner.warehouse

    def check(sold, rates, flagged):
        expected = in_dollars(sold, rates)
        assert dict(warehouse.rows("SELECT id, usd FROM silver.sale")) == expected
        assert warehouse.sorted("SELECT id FROM silver.sale WHERE NOT _quality_ok") == flagged
        rejects = warehouse.rows("SELECT 1 FROM silver.sale__reject WHERE resolved_at IS NULL")
        assert len(rejects) == len(sold) - len(expected)

    load_rates(RATES)
    warehouse.load("shop", SALE_COLUMNS, SOLD)
    runner.deploy(model)
    check(SOLD, RATES, flagged=[(1,), (2,)])

    load_rates(LATER_RATES)
    warehouse.load("shop", SALE_COLUMNS, LATER_SOLD)
    runner.run()
    check(SOLD + LATER_SOLD, LATER_RATES, flagged=[])


@anywhere("dbt-duckdb")
def test_history_follows_a_table_of_rates_that_is_not_the_models(runner):
    def load_rates(rates):
        runner.warehouse.load("fx", RATE_COLUMNS, rates, schema="silver")

    follow_the_rates(runner, CATALOG + HISTORY, load_rates)


@on("sqlmesh-postgres", "dbt-postgres")
def test_history_follows_an_entity_of_rates_and_rewrites_only_what_they_touch(runner):
    warehouse = runner.warehouse
    model = CATALOG + BUILT_RATES + HISTORY
    follow_the_rates(runner, model, lambda rates: warehouse.load("bank", RATE_COLUMNS, rates))
    untouched = "SELECT id FROM silver.sale__staged WHERE _winze_patch = 0"
    assert warehouse.sorted(untouched) == [(3,)]


@anywhere("sqlmesh-databricks")
def test_a_full_entity_is_converted_exactly(runner):
    sold = [*SOLD[:3], SOLD[5]]
    runner.warehouse.load("fx", RATE_COLUMNS, RATES, schema="silver")
    runner.warehouse.load("shop", SALE_COLUMNS, sold)
    runner.deploy(CATALOG + sales())
    assert dict(runner.warehouse.rows("SELECT id, usd FROM silver.sale")) == in_dollars(sold, RATES)


@on("sqlmesh-duckdb")
def test_a_missing_rate_or_a_second_state_stops_the_run_before_the_write(runner):
    warehouse = runner.warehouse
    warehouse.load("fx", RATE_COLUMNS, RATES, schema="silver")
    warehouse.load("shop", SALE_COLUMNS, SOLD[:3])
    runner.deploy(
        CATALOG + sales().replace("ccy: {type: string", "ccy: {type: string, determines: [day]")
    )
    for sold, problem in (
        (SOLD[3], "cannot read usd in shop, key .4.: `7, with no rate from GBP to USD at 2024-03-01"),
        ((9, "EUR", "2024-03-02", "1"), "ccy .EUR. has more than one day"),
    ):  # fmt: skip
        warehouse.load("shop", SALE_COLUMNS, [*SOLD[:3], sold])
        with pytest.raises(Stopped, match=problem):
            runner.run()
    assert dict(warehouse.rows("SELECT id, usd FROM silver.sale")) == in_dollars(SOLD[:3], RATES)
