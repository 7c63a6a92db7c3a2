"""Every transform, on every database."""

import pytest

from tests.databases import in_the_selfcheck, on_databricks_too
from tests.values.support import FAILS, chain, create_table, mismatches, read
from winze_engine.model.values.transforms import TRANSFORMS
from winze_engine.sql.scalars.local_numbers import names_another_currency
from winze_engine.sql.selfcheck.cases.case import calls, case, failing
from winze_engine.sql.selfcheck.cases.documents import VARIANTS
from winze_engine.sql.selfcheck.cases.numbers import GERMAN, LOCAL_NUMBERS, NUMBERS
from winze_engine.sql.selfcheck.cases.text import TEXT
from winze_engine.sql.selfcheck.cases.times import COUNTED_TIMES, TIMES


@in_the_selfcheck
def test_text(database):
    assert mismatches(database, TEXT) == []


@in_the_selfcheck
def test_numbers(database):
    huge = case("decimal(8,2)", [], failing("9" * 140_000))
    assert mismatches(database, [*NUMBERS, huge]) == []


@in_the_selfcheck
def test_dates_and_times(database):
    assert mismatches(database, TIMES) == []


@in_the_selfcheck
def test_numbers_as_people_write_them(database):
    assert mismatches(database, LOCAL_NUMBERS) == []


@in_the_selfcheck
def test_times_that_are_counts(database):
    assert mismatches(database, COUNTED_TIMES) == []


@pytest.mark.parametrize(
    "code, expected",
    [("USD", ["1.50", "1.50", FAILS, FAILS, FAILS]), ("CNY", [FAILS, FAILS, FAILS, "1.50", FAILS])],
)
def test_a_number_in_a_known_currency_may_name_no_other(database, code, expected):
    table = create_table(
        database, ["v"], [["$1.50"], ["US$ 1.50"], ["CA$1.50"], ["￥1.50"], ["1.50 €"]]
    )
    parsed = chain("decimal(4,2)", [{"parse_number": "1,234.56"}]).in_currency(code)
    assert read(database, table, [("$.v", parsed)]) == [[value] for value in expected]


def test_nor_may_one_whose_currency_is_in_a_column(database):
    own = [("$1", "usd"), ("(CA$1,000.5 CAD)", "CAD"), ("1 kr.", "SEK"), ("1", None)]
    other = [("$1", "EUR"), ("CA$1", "USD"), ("1 EUR", "USD"), ("1 €", None)]
    table = create_table(database, ["v", "code"], [list(row) for row in own + other])
    differs = names_another_currency(database.dialect, "v", "code")
    found = database.query(f"SELECT v, code FROM {table} AS src WHERE {differs}")
    assert set(map(tuple, found)) == set(other)


def test_a_column_of_numbers_has_no_marks_to_read(database):
    number = case("decimal(8,3)", [GERMAN], {"1.234": "1.234", "-12.5": "-12.500"})
    for type in ("decimal(8,3)", "float"):
        assert mismatches(database, [number], type) == []


@on_databricks_too
@in_the_selfcheck
def test_variants(database):
    assert mismatches(database, VARIANTS) == []


def test_every_transform_has_a_case():
    cases = TEXT + NUMBERS + TIMES + VARIANTS + LOCAL_NUMBERS
    # `convert` needs a table of rates, and has tests/money.
    named = {call.name for case in cases for call in calls(case.transform)}
    assert named == TRANSFORMS.keys() - {"convert"}
