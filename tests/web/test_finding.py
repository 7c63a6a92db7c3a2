"""The search box, the lineage box and the suggestions under them."""

import json
from urllib.parse import unquote

import pytest

from tests.web.support import EMAIL, MARKUP, MARKUP_FILE, NET
from winze.client import connect
from winze.web.visit import PAGE_SIZE

pytestmark = pytest.mark.slow

TOTAL = "column:warehouse.silver.order.total"


def test_search_leads_to_the_page_of_what_it_finds(owner):
    for typed, link in (
        ("order.total", "/object?selector=entity/order#field-total"),
        ("placed month", "/object?selector=column:warehouse.gold.mart_orders.placed_month"),
        ("orderNo", "/object?selector=column:warehouse.bronze.legacy__orders.order_no"),
        ("crm emial", f"/object?selector={EMAIL}"),
        ("party mail", "/object?selector=model:sources/erp:column:erp.dbo.party.mail"),
    ):
        assert f'href="{link}" autofocus' in owner.get("/search", q=typed).text, typed


def test_search_is_paged(owner, sales):
    columns = "".join(f"column wide{n} int\n" for n in range(2 * PAGE_SIZE + 5))
    (sales / "w.lineage").write_text(f"target t {{ schema s {{ table u {{\n{columns}}} }} }}")
    pages = [owner.get("/search", q="wide", page=number) for number in (1, 2, 3, 9)]
    assert len({link for page in pages for link in page.links if "t.s.u.wide" in link}) == 205
    assert "201 to 205 of 205" in pages[2].words
    assert "/search?q=wide&page=3" in pages[1].links & pages[3].links


def test_the_lineage_box_takes_a_plain_name(owner):
    for typed, root in (
        (" metric:revenue ", "metric:revenue"),
        ("Weekly sales", "exposure:weekly_sales"),
        ("order", "table:warehouse.silver.order"),
        ("mart/orders", "table:warehouse.gold.mart_orders"),
        ("order.total ", TOTAL),
    ):
        reply = owner.get("/lineage", selector=typed, direction="upstream")
        assert reply.headers["location"] == f"/lineage?selector={root}&direction=upstream"


def test_a_doubtful_name_is_answered_with_links(owner):
    for typed, roots in (
        ("email", [EMAIL, "column:warehouse.silver.order.email"]),
        ("metric:revenu", ["metric:revenue"]),
        ("column:warehouse.silver.order.totl", [TOTAL]),
        ("column:warehouse.bronze.order.total", [TOTAL]),
    ):
        links = owner.get("/lineage", selector=typed, max_depth=2).links
        assert {f"/lineage?selector={root}&max_depth=2" for root in roots} <= links, typed
    assert "/object?selector=entity/order" in owner.get("/object", selector="entity/ordr").links


def test_a_download_is_named_for_its_object(owner, sales):
    (sales / "markup.lineage").write_text(MARKUP_FILE)
    for selector, name in (
        ("metric:revenue", "revenue"),
        (NET, "Order_Header.net"),
        (f"table:t.s.{MARKUP}", "_img_src_x_onerror_alert_1_textarea_title_"),
    ):
        headers = owner.get("/lineage/report", selector=selector, report="lineage.csv").headers
        expected = f"attachment; filename*=UTF-8''{name}.lineage.csv"
        assert unquote(headers["content-disposition"]) == expected


def test_only_a_source_is_offered_a_library(owner):
    def offered(role, typed):
        return json.loads(owner.get("/suggestions", role=role, q=typed).text)

    assert offered("source", "COUNTRY code") == ["library:common:column:common.public.country.code"]
    assert offered("target", "country code") == []
    assert offered("root", "metric:rev") == ["metric:revenue"]


def test_lineage_marks_what_is_indirect_and_can_leave_it_out(owner):
    placed = "column:warehouse.bronze.legacy__orders.placed"
    assert "metric:revenue indirect: date" in owner.get("/lineage", selector=placed).words
    direct = owner.get("/lineage", selector=placed, direct_only="True")
    assert "revenue" not in direct.words
    report = next(link for link in direct.links if "lineage.csv" in link)
    assert "placed_day" in owner.get(report).text and "revenue" not in owner.get(report).text
    assert "/object?selector=entity/order" in owner.get("/lineage", selector=TOTAL).links


def test_a_column_whose_table_is_mapped_leads_somewhere(owner, sales):
    ends = "target target warehouse schema bronze table webshop__orders source target crm schema public table contact"
    (sales / "load.lineage").write_text(f"mapping load {{ {ends} }}")
    column = "column:warehouse.bronze.webshop__orders.id"
    for page in (
        owner.get("/lineage", selector=column, direction="upstream"),
        owner.get("/object", selector=column),
    ):
        assert "table:crm.public.contact indirect: table" in page.words


def test_a_librarys_column_shows_what_it_feeds(owner):
    code, fed = (
        "library:common:column:common.public.country.code",
        "column:warehouse.bronze.legacy__orders.country",
    )
    page = owner.get("/object", selector=code)
    assert fed in page.words and f"/lineage?selector={code}" in page.links
    assert "mart_orders.country" in owner.get("/lineage", selector=code).words


def test_the_rejects_and_the_quality_mart_are_found_and_have_pages(owner, sales):
    path = sales / "orders.yaml"
    path.write_text(
        path.read_text().replace("    owner: commerce", "    quarantine: {retention: 9d}")
    )
    for typed, table in (
        ("failed rules", "silver.order__reject"),
        ("rows failed", "gold.mart_data_quality"),
    ):
        column = f"column:warehouse.{table}.{typed.replace(' ', '_')}"
        assert f"/object?selector={column}" in owner.get("/search", q=typed).links
        assert (
            typed.replace(" ", "_")
            in owner.get("/object", selector=f"table:warehouse.{table}").words
        )


def test_a_field_of_a_sibling_leads_to_its_column(owner, sales):
    entity = "order: {grain: one row per order, key: [sku], fields: {sku: {type: string}}}"
    (sales / "sources/erp/order.yaml").write_text(f"spec_version: 1\nentities:\n  {entity}\n")
    link = "/object?selector=model:sources/erp:column:warehouse.silver.order.sku"
    assert link in owner.get("/search", q="sku").links
    assert owner.get(link).status == 200


def test_a_plain_name_that_lineage_lacks_leads_to_search(owner):
    reply = owner.get("/lineage", selector="export_amount ")
    assert "No table, column, metric or exposure is called export_amount" in reply.words
    assert "/search?q=export_amount" in reply.links


def test_the_list_of_sources_leads_to_those_that_are_not_declared(owner):
    reply = owner.get("/model/sources")
    assert "no declared sources" in reply.words
    assert "/model/tables?q=bronze" in reply.links
    assert "legacy__orders" in owner.get("/model/tables", q="bronze").content


def test_a_script_can_search_and_page_as_the_site_does(sales, daemon_socket):
    with connect(daemon_socket) as client:
        model = client.open(sales)
        found = model.search("emial", kinds=["column"])
        assert model.search("emial", kinds=["column"], offset=1).matches == found.matches[1:]
        assert EMAIL in [match.selector for match in found.matches]
        assert model.preview("order", offset=1).rows == model.preview("order").rows[1:]
