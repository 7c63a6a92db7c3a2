"""The currency of an amount is known wherever the amount goes."""

import pytest

from tests.support import engine_of
from winze_engine.model.currencies import Currency, currency_of

PER_ROW = "{column: currency}"


def entity(name):
    fields = "id: {type: string}, currency: {type: string}, amount: {type: 'decimal(12,2)'}"
    return f"---\nspec_version: 1\nentities: {{{name}: {{grain: g, key: [id], fields: {{{fields}}}}}}}\n"


def mapping(source, target, amount, currency="from: $.currency"):
    fields = f"{{amount: {{{amount}}}, currency: {{{currency}}}}}"
    return f"---\nmapping_version: 1\nsource: {source}\ntarget: {target}\nkey: {{id: {{from: $.id}}}}\nfields: {fields}\n"


def sales(*currencies):
    amounts = (f"from: $.amount, currency_in: {currency}" for currency in currencies)
    return entity("sale") + "".join(mapping(f"s{i}", "sale", a) for i, a in enumerate(amounts))


def currency_in(model, name):
    engine = engine_of(model)
    assert engine.diagnostics() == []
    return currency_of(engine.index, name, "amount")


@pytest.mark.parametrize(
    "declared, expected",
    [
        (["EUR"], Currency("EUR")),
        (["EUR", "EUR"], Currency("EUR")),
        (["EUR", "USD"], Currency(None, ("_source",))),
        ([PER_ROW, PER_ROW], Currency(None, ("currency",))),
        (["EUR", PER_ROW], Currency(None, ("currency", "_source"))),
    ],
)
def test_an_entity_has_the_currencies_of_its_mappings(declared, expected):
    assert currency_in(sales(*declared), "sale") == expected


@pytest.mark.parametrize(
    "amount, currency, expected",
    [
        ("from: $.amount", "from: $.currency, transform: [upper]", Currency(None, ("currency",))),
        ("expr: $.amount * 1.2", "from: $.currency", Currency(None, ("currency",))),
        ("from: $.amount", "value: EUR", Currency(None, ("id",))),
        ("from: $.amount", "from: $.currency, transform: [{nullif: JPY}]", Currency(None, ("id",))),
        ("from: $.amount, currency_in: EUR", "value: EUR", Currency("EUR")),
        ("expr: $.amount / $.amount", "from: $.currency", None),
        ("value: 1", "from: $.currency", None),
    ],
)
def test_a_currency_is_followed_through_a_source_that_is_an_entity(amount, currency, expected):
    model = sales(PER_ROW) + entity("copy") + mapping("sales", "copy", amount, currency)
    model += "---\nsources_version: 1\nsources: {sales: {entity: sale}}"
    assert currency_in(model, "copy") == expected


@pytest.mark.parametrize(
    "other, expected",
    [("currency", Currency(None, ("currency",))), ("note", Currency(None, ("id",), is_lost=True))],
)
def test_a_currency_is_followed_through_a_steps_columns_of_the_same_name(other, expected):
    step = f"""---
manifest_version: 1
ref: copy
version: 1
kind: python_model
entrypoint: copying:run
determinism: pure
runtime_lock: one
inputs: {{sales: {{requires: [id]}}}}
outputs: {{copy: {{key: [id], produces: {{id: {{type: string}}, amount: {{type: int}}, {other}: {{type: string}}}}}}}}
---
steps_version: 1
steps: [{{use: copy@1, inputs: {{sales: silver.sale}}, outputs: {{copy: silver.copy}}}}]
"""
    assert currency_in(sales(PER_ROW) + step, "copy") == expected
