"""What check, lineage, plan, the editor and `--select` know of a conversion."""

import pytest

from tests.engine.test_editing import applied
from tests.engine.test_plan import classes, moved, plan
from tests.money.sales import BUILT_RATES, CATALOG, sales
from tests.support import compiled, engine_of
from tests.targets.small_models import entity, mapping
from winze_engine.model.currencies import Currency, currency_of

SUPPLIED = CATALOG + sales(keys="quarantine: {retention: 30d}")
BUILT = SUPPLIED + BUILT_RATES
DECLARED = SUPPLIED + "---\nsources_version: 1\nsources: {fx: {%s}}"


def test_a_converted_amount_is_in_its_last_currency():
    engine = engine_of(SUPPLIED)
    assert engine.diagnostics() == []
    assert currency_of(engine.index, "sale", "usd") == Currency("USD")


@pytest.mark.parametrize(
    "model, help",
    [
        (SUPPLIED.replace("day: {type: date", "day: {type: timestamp"), "add `zone_in`"),
        (sales(), "add `fx_rates"),
        (SUPPLIED.replace("source: shop", "source: fx"), "map it to an entity named `fx`"),
        (DECLARED % "loader: fivetran", "map it to an entity named `fx`"),
        (SUPPLIED + BUILT_RATES.replace("  fx:", "  rate:\n    table: fx").replace("target: fx", "target: rate"), "write `relation: rate`"),
        (SUPPLIED + BUILT_RATES.rpartition("---")[0], "add a mapping with `target: fx`"),
    ],
    ids=["unzoned", "undeclared", "mapped", "deletions", "stored", "unfed"],
)  # fmt: skip
def test_what_keeps_the_right_rate_from_being_found_is_reported(model, help):
    [found] = engine_of(model).diagnostics()
    assert found.help.startswith(help) and found.severity == "error"


@pytest.mark.parametrize("model, layer", [(SUPPLIED, "bronze"), (BUILT, "silver")])
def test_the_rate_the_date_and_the_currency_feed_the_amount(model, layer):
    found = repr(engine_of(model).lineage("column:warehouse.silver.sale.usd", "upstream"))
    for column in (f"{layer}.fx.rate", f"{layer}.fx.until", "silver.sale.day", "silver.sale.ccy"):
        assert f"column:warehouse.{column}" in found


@pytest.mark.parametrize(
    "old, before, after",
    [
        (SUPPLIED, "relation: fx", "relation: ecb"),
        (SUPPLIED, "rate: rate", "rate: mid"),
        (SUPPLIED, "USD", "CHF"),
        (SUPPLIED, "$.day", "$.paid"),
        (BUILT, "{from: $.rate}", "{from: $.mid}"),
        (BUILT, "{from: $.until}", "{from: $.ends}"),
    ],
)
def test_a_change_to_what_a_conversion_reads_restates_the_amount(old, before, after):
    found = plan(before, after, old=old)
    assert set(classes(found).values()) == {"restating"}
    assert "column:silver.sale.usd" in moved(found)
    assert "table:warehouse.silver.sale" in found["backfill_scope"]
    assert "table:warehouse.silver.sale" in found["replay_scope"]


@pytest.mark.parametrize("field", ["sale.ccy", "sale.day", "fx.rate", "fx.since"])
def test_a_rename_reaches_the_conversion_and_restates_nothing(field):
    engine = engine_of(BUILT)
    edits = engine.editor().rename(f"field/{field}", "other")
    renamed = engine_of(applied(engine, edits))
    assert renamed.diagnostics() == []
    assert set(classes(renamed.plan(engine)).values()) == {"rename"}


def test_dbt_builds_a_model_of_the_teams_that_holds_the_rates_first():
    staged = compiled(DECLARED % "ref: daily_rates", "dbt")["models/silver/sale__staged.sql"]
    assert "{{ ref('daily_rates') }}" in staged


@pytest.mark.parametrize("model, file", [(SUPPLIED, "bronze/fx.yml"), (BUILT, "silver/fx.sql")])
def test_selecting_an_entity_brings_its_rates_along(model, file):
    assert f"models/{file}" in engine_of(model).build("dbt", "duckdb").selection(["sale"])


def test_a_currency_that_text_is_held_to_restates_it():
    read = 'total: {from: $.total, transform: [{parse_number: "1,234.56"}]}'
    item = entity("item", 'total: {type: "decimal(9,2)"}')
    old = item + mapping("t", "item", read)
    found = plan("$.total,", "$.total, currency_in: EUR,", old=old)
    assert list(classes(found).values()) == ["restating"]
