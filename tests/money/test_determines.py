"""`determines` is checked on the rows."""

import pytest

MODEL = """
spec_version: 1
entities:
  shop:
    grain: one row per shop
    key: [id]
    fields: {id: {type: int}, city: {type: string, determines: [state]}, state: {type: string}, seen: {type: date}}
    %s
---
mapping_version: 1
source: shops
target: shop
key: {id: {from: $.id}}
fields: {city: {from: $.city, transform: [{nullif: "-"}]}, state: {from: $.state, transform: [{nullif: "-"}]}, seen: {from: $.seen}}
"""
DEDUPE = "dedupe: {keep: latest_by, field: seen}"
MOVED = "1,Salem,OR,2024-01-01 1,Salem,MA,2024-02-01"


def problems(open_model, model, rows):
    sample = "\n".join(["id,city,state,seen", *rows.split()])
    shown = open_model({"model.yaml": model, "samples/shops.csv": sample}).preview("shop")
    assert shown.stops == bool(shown.audits)
    return repr(shown.audits) if shown.audits else None


@pytest.mark.parametrize("keys", ["", "materialization: incremental_by_key"])
@pytest.mark.parametrize("states", [("OR", "MA"), ("OR", "-")])
def test_a_city_with_two_states_stops_the_run(open_model, keys, states):
    rows = " ".join(f"{id},Salem,{state},2024-01-01" for id, state in enumerate(states))
    assert "city (Salem) has more than one state" in problems(open_model, MODEL % keys, rows)


@pytest.mark.parametrize(
    "keys, rows",
    [
        ("", "1,Salem,OR,2024-01-01 2,Salem,OR,2024-01-01 3,Bend,OR,2024-01-01"),
        ("", "1,-,OR,2024-01-01 2,-,MA,2024-01-01 3,Bend,-,2024-01-01 4,Bend,-,2024-01-01"),
        (DEDUPE, MOVED),
        (f"{DEDUPE}\n    scd: type2", MOVED),
    ],
)
def test_only_current_rows_with_a_city_count(open_model, keys, rows):
    assert problems(open_model, MODEL % keys, rows) is None


def test_a_private_city_is_not_named(open_model):
    model = MODEL.replace("determines", "classification: pii, determines") % ""
    found = problems(open_model, model, "1,Salem,OR,2024-01-01 2,Salem,MA,2024-01-01")
    assert "more than one state" in found and "Salem" not in found
