import pytest

from tests.preview.shop import HEADER, MAPPING, ORDER, SHOP
from tests.targets.small_models import entity, mapping
from winze_protocol.previews import ChangedColumn, ChangedValue, MovedRows

MARKET = {
    "market.yaml": MAPPING.replace("web", "market"),
    "samples/market.csv": HEADER + "3,,100.00,2024-03-01\n",
}


@pytest.fixture
def plan(open_model, write):
    def plan(changes, format=None, **options):
        model, options = (
            open_model(SHOP | changes),
            {"path": write(SHOP, "old"), "data": True, **options},
        )
        return model.render_plan(format, **options).text if format else model.plan(**options).data

    return plan


def test_adding_a_shop_raises_revenue_in_every_form(plan):
    moves = plan(MARKET)
    assert moves.entities == [MovedRows("order", 1, 0, 0, [])]
    assert ("revenue", "12.75", "112.75") in [(m.name, m.before, m.after) for m in moves.metrics]
    for text in ("\n".join(moves.summary), plan(MARKET, "text"), plan(MARKET, "markdown")):
        assert "raises `revenue` from 12.75 to 112.75" in text


def test_changed_values_are_shown_but_not_in_a_pull_request(plan):
    change = {"web.yaml": MAPPING.replace("[10, 2]}", "[10, 2]}, {nullif: 2.75}")}
    column = ChangedColumn("total", 1, [ChangedValue("2", "2.75", None)])
    assert plan(change).entities == [MovedRows("order", 0, 0, 1, [column])]
    assert "order.total at (2): 2.75 -> NULL" in plan(change, "text")
    markdown = plan(change, "markdown", reveal=True)
    assert " 2.75" not in markdown and "1 row changed, with `total` in 1." in markdown


def test_a_rename_or_a_wider_type_moves_nothing(plan):
    order = ORDER.replace("domain: {type: string}", "host: {type: string, renamed_from: domain}")
    change = {
        "order.yaml": order.replace("10,2", "14,4"),
        "web.yaml": MAPPING.replace("domain:", "host:"),
    }
    assert plan(change).summary == ["No row or metric of the samples moves."]


def test_a_renamed_source_keeps_its_sample(plan):
    change = {
        "web.yaml": MAPPING.replace("source: web", "source: shop"),
        "sources.yaml": "sources_version: 1\nsources: {shop: {renamed_from: web}}",
    }
    assert plan(change).summary == ["No row or metric of the samples moves."]


def test_versions_are_compared_by_their_key_and_start(open_model, write):
    keys = "scd: type2, dedupe: {keep: latest_by, field: day}"
    model = entity("member", "tier: {type: string}, day: {type: date}", keys)
    model += mapping("crm", "member", "tier: {from: $.tier}, day: {from: $.day}")
    old = {"m.yaml": model, "samples/crm.csv": "id,tier,day\n1,a,2024-01-01\n1,B,2024-01-02\n"}
    new = old | {"m.yaml": model.replace("$.tier}", "$.tier, transform: [upper]}")}
    [moved] = open_model(new).plan(path=write(old, "old"), data=True).data.entities
    column = ChangedColumn("tier", 1, [ChangedValue("1, 2024-01-01 00:00:00", "a", "A")])
    assert moved == MovedRows("member", 0, 0, 1, [column])


def test_a_change_cannot_unmask_what_the_base_masks(plan):
    change = {
        "order.yaml": ORDER.replace(", classification: pii", ""),
        "web.yaml": MAPPING.replace('"$.email"}', '"$.email", transform: [{concat: x}]}'),
    }
    assert "secret" not in plan(change, "text")
    assert "one@secret.examplex" in plan(change, "text", reveal=True)


def test_a_change_that_would_stop_a_run_gives_no_figure(plan):
    moves = plan(MARKET | {"samples/market.csv": HEADER + "1,,100.00,\n"})
    assert "would stop at the audit `order_source_collision`" in moves.summary[0]
    assert moves.metrics == []


def test_a_greatest_value_is_a_rows_so_a_pull_request_does_not_quote_it(open_model, write):
    serving = SHOP["serving.yaml"].replace("count_distinct, expr: email", "min, expr: total")
    old = SHOP | {"serving.yaml": serving}
    new = old | {"web.yaml": MAPPING.replace("[10, 2]}", "[10, 2]}, {nullif: 2.75}")}
    text = open_model(new).render_plan("markdown", path=write(old, "old"), data=True).text
    assert "raises `buyers`." in text and " 2.75" not in text
