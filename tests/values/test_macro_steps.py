"""A user's SQL as a link in a chain."""

import pytest

from tests.values.support import FAILS, chain, mismatches
from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import macro_call
from winze_engine.model.values.types import parse_type
from winze_engine.sql.selfcheck.cases.case import Case


def step(sql, accepts, gives=None):
    return macro_call(sql, "x", parse_type(accepts), gives and parse_type(gives))


DIGITS = step("REGEXP_REPLACE(x, '[^0-9]', '', 'g')", "string")
HALF = step("x / 2", "int", "decimal(6,1)")
NEXT_DAY = step("x + INTERVAL '1' DAY", "timestamp")


def test_a_chain_goes_on_from_a_step(database):
    euros = step("REPLACE(x, ',', '.')", "string", "decimal(6,2)")
    cases = [
        Case("int", ["trim", DIGITS, "to_int"], [(" (555) 01 ", 55501), ("a", None)]),
        Case("decimal(8,1)", [HALF, {"multiply": 3}], [("7", "10.5"), ("1.5", FAILS)]),
        Case("decimal(6,1)", ["to_int", HALF], [("9999999", FAILS), (None, None)]),
        Case("decimal(6,2)", [euros], [("1,5", "1.50"), ("1,5,", FAILS)]),
        Case("timestamp", [NEXT_DAY], [("2024-02-28T10:00+01", "2024-02-29 09:00:00")]),
        Case("int", [step("x", "variant"), {"json_path": "$.a"}, "to_int"], [('{"a":1}', 1)]),
        Case("variant", [step("x", "string", "variant")], [("[1]", [1]), ("[", FAILS)]),
    ]
    assert mismatches(database, cases) == []


def test_a_step_can_fail_only_if_it_casts_or_calculates():
    assert not chain("string", [DIGITS]).can_fail
    assert chain("decimal(6,1)", [HALF]).can_fail


@pytest.mark.parametrize(
    ("type", "transform", "code"),
    [
        ("decimal(6,1)", ["to_bool", HALF], "type-mismatch"),
        ("timestamp", [NEXT_DAY, {"to_utc": "CET"}], "type-mismatch"),
        ("string", ["trim", DIGITS.name], "unknown-transform"),
    ],
)
def test_bad_links(type, transform, code):
    with pytest.raises(Invalid) as refusal:
        chain(type, transform)
    assert (refusal.value.code, refusal.value.at) == (code, ("transform", 1))
