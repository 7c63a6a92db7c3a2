"""`convert` on samples and on a test's rows."""

import random
from decimal import Decimal

import pytest

from tests.money.sales import BUILT_RATES, CATALOG, RATE_COLUMNS, SALE_COLUMNS, in_dollars, sales
from winze_protocol.previews import MASK

QUARANTINE = "quarantine: {retention: 30d}"
RATES = [
    ("EUR", "USD", "1.1", "2024-03-01", "2024-03-05"),
    ("EUR", "USD", "1.25", "2024-03-05", None),
    ("GBP", "EUR", "1.1666666667", "2024-03-01", None),
]


def csv(columns, rows):
    lines = (",".join("" if v is None else str(v) for v in row) for row in [columns, *rows])
    return "\n".join(lines) + "\n"


def files(model, sold, rates=RATES, is_built=False):
    return {
        "model.yaml": CATALOG + model + (BUILT_RATES if is_built else ""),
        "samples/shop.csv": csv(SALE_COLUMNS, sold),
        f"samples/{'bank' if is_built else 'fx'}.csv": csv(RATE_COLUMNS, rates),
    }


def amounts(shown):
    return {int(row[0]): row[3] for row in shown.rows}


@pytest.mark.parametrize("is_built", [False, True])
def test_drawn_sales_are_converted_as_python_converts_them(open_model, is_built):
    draw, rates = random.Random(18), []
    for base in ("EUR", "JPY", "GBP"):
        for start in range(2, 26, 3):
            # Some periods leave a gap, and some overlap the next or have no length.
            end = draw.choice([3, 3, 3, 3, 2, 4, 0]) + start
            rate = draw.choice([f"{draw.uniform(0.001, 2):.10f}"] * 6 + ["1.005", "0", None])
            until = None if start == 23 else f"2024-03-{end:02}"
            rates.append((base, "USD", rate, f"2024-03-{start:02}", until))
    rates += [("USD", "EUR", "0.9", "2024-01-01", None), ("EUR", "GBP", "0.8", "2024-01-01", None)]
    sold = [
        (
            id,
            draw.choice(["EUR", "JPY", "GBP"] * 3 + ["USD", "CHF", None]),
            draw.choice([*(f"2024-03-{day:02}" for day in range(1, 31)), None, None]),
            draw.choice([f"{draw.uniform(-1e6, 1e6):.3f}"] * 5 + ["1", "-1", None]),
        )
        for id in range(400)
    ]
    model = open_model(files(sales(keys=QUARANTINE), sold, rates, is_built))
    shown, expected = model.preview("sale", limit=1000), in_dollars(sold, rates)
    assert {id: usd and Decimal(usd) for id, usd in amounts(shown).items()} == expected
    assert 50 < shown.counts.rejected == len(sold) - len(expected) < 300


@pytest.mark.parametrize(
    "chain, type, expected",
    [
        # 100.005 GBP is 116.672500003333... EUR, and 145.840625004... USD.
        ("{convert: [GBP, EUR, day]}", "decimal(12,2)", "116.67"),
        ("{to_decimal: [12, 2]}, {convert: [GBP, EUR, day]}", "decimal(12,4)", "116.6783"),
        ("{to_decimal: [12, 3]}, {convert: [GBP, EUR, day]}, {convert: [EUR, USD, day]}", "decimal(12,4)", "145.8406"),
        ("{to_decimal: [12, 3]}, {divide: 3}, {convert: [GBP, EUR, day]}, {multiply: 3}", "decimal(12,6)", "116.672500"),
        ("{convert: [GBP, EUR, day]}, {round: 0}, to_int", "int", "117"),
        ("{convert: [GBP, EUR, day]}, {round: 1}, to_string, {concat: ' EUR'}", "string", "116.7 EUR"),
    ],
)  # fmt: skip
def test_a_chain_keeps_every_digit_around_a_conversion(open_model, chain, type, expected):
    model = sales(f"from: $.amount, currency_in: GBP, transform: [{chain}]", type=type)
    shown = open_model(files(model, [(1, None, "2024-03-05", "100.005")])).preview("sale")
    assert str(amounts(shown)[1]) == expected


@pytest.mark.parametrize(
    "rate",
    [
        ("EUR", "USD", "1.1", "2024-03-02", None),
        ("EUR", "USD", "1.1", "2024-03-01", "soon"),
        ("EUR", "USD", "1.0000000000001", "2024-03-01", None),
        ("USD", "EUR", "0.9", "2024-03-01", None),
    ],
)
def test_a_default_does_not_hide_a_rate_that_cannot_be_used(open_model, rate):
    chain = "[{convert: [EUR, USD, day]}, {coalesce: 0}]"
    model = sales(f"from: $.amount, currency_in: EUR, transform: {chain}")
    shown = open_model(files(model, [(1, None, "2024-03-01", "5")], [rate])).preview("sale")
    assert shown.stops and [audit.name for audit in shown.audits] == ["sale_casts"]
    assert [row.raw for row in shown.bad_rows] == [{"$.amount": "5", "$.day": "2024-03-01"}]
    assert "exchange rate" in shown.rules["usd_cast"]


def test_an_amount_that_is_too_large_once_converted_is_rejected(open_model):
    sold = [(1, "EUR", "2024-03-05", "79.99"), (2, "EUR", "2024-03-05", "80")]
    model = sales(keys=QUARANTINE, type="decimal(4,2)")
    assert amounts(open_model(files(model, sold)).preview("sale")) == {1: "99.99"}


def test_without_a_sample_of_the_rates_a_preview_says_which_file_to_add(open_model):
    given = files(sales(), [(1, "EUR", "2024-03-05", "1")])
    del given["samples/fx.csv"]
    assert "add a file such as samples/fx.csv" in " ".join(open_model(given).preview("sale").notes)


@pytest.mark.parametrize("type", ["day: {type: date", 'rate: {type: "decimal(18,10)"'])
def test_an_amount_is_as_private_as_its_date_and_its_rate(open_model, type):
    given = files(sales(), [(1, "EUR", "2024-03-05", "1")], is_built=True)
    given["model.yaml"] = given["model.yaml"].replace(type, f"{type}, classification: secret")
    assert amounts(open_model(given).preview("sale")) == {1: MASK}


def test_a_test_gives_rates_and_a_late_one_releases_a_reject(open_model):
    tests = """
    tests_version: 1
    tests:
      late:
        given:
          - shop: [{id: 1, ccy: EUR, day: 2024-03-01, amount: 10}]
          - shop: []
            fx: [{base: EUR, quote: USD, rate: 1.1, since: 2024-03-01}]
        expect: {sale: [{id: 1, usd: 11}], rejects/sale: []}
    """
    model = CATALOG + sales(keys=f"{QUARANTINE}\n    materialization: incremental_by_key")
    [late] = open_model({"model.yaml": model, "tests.yaml": tests}).test().tests
    assert late.failures == []


def test_the_versions_of_an_entity_can_be_the_periods_of_its_rates(open_model):
    model = """
    spec_version: 1
    entities:
      fx:
        grain: one row per pair
        key: [base, quote]
        scd: type2
        dedupe: {keep: latest_by, field: since}
        fields: {base: {type: string}, quote: {type: string}, since: {type: date}, until: {type: date}, rate: {type: "decimal(9,4)"}}
    ---
    mapping_version: 1
    source: bank
    target: fx
    key: {base: {from: $.base}, quote: {from: $.quote}}
    fields: {since: {from: $.since}, rate: {from: $.rate}}
    """
    sold = [(1, "EUR", "2024-03-04", "100"), (2, "EUR", "2024-03-05", "100")]
    given = files(sales(keys=QUARANTINE), sold, is_built=True) | {"rates.yaml": model}
    given["model.yaml"] = given["model.yaml"].replace(BUILT_RATES, "")
    assert amounts(open_model(given).preview("sale")) == {2: "125.00"}
    periods = "valid_from: valid_from, valid_to: valid_to"
    given["model.yaml"] = given["model.yaml"].replace("valid_from: since, valid_to: until", periods)
    assert amounts(open_model(given).preview("sale")) == {1: "110.00", 2: "125.00"}
