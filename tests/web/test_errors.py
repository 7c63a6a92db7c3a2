"""The pages of a model that has errors."""

import re

import pytest

from tests.web.support import crawl, replace_in

pytestmark = pytest.mark.slow


def test_a_broken_model_still_has_its_pages(owner, sales):
    orders = sales / "orders.yaml"
    orders.write_text(orders.read_text().replace("{type: date}", "{type: dtae}"))
    (sales / "bad.lineage").write_text("mapping bad {\n}\n")
    assert max(page.status for page in crawl(owner).values()) < 500
    assert "dtae" in owner.get("/object", selector="entity/order").content
    assert "dtae" not in owner.get("/object", selector="mapping/order.webshop__orders").content
    assert "dtae" in owner.get("/changes").content


def test_every_page_says_that_there_is_an_error_and_links_to_it(owner, sales):
    assert "The model has" not in owner.get("/mappings").words
    replace_in(sales / "orders.yaml", "key: [id]", "key: [id")
    others = "/preview?selector=entity/order", "/lineage?selector=metric:revenue", "/nowhere"
    pages = crawl(owner) | {path: owner.get(path) for path in others}
    [place] = re.findall('id="(at-[^"]*)"', pages["/diagnostics"].text)
    for path, page in pages.items():
        if page.headers["content-type"].startswith("text/html") and "report" not in path:
            assert "The model has 1 error" in page.words, path
            assert f'href="/diagnostics#{place}">orders.yaml:' in page.text, path


def test_what_a_broken_file_hides_is_not_said_to_be_missing(owner, sales):
    replace_in(sales / "orders.yaml", "key: [id]", "key: [id")
    for path, query in (
        ("/object", {"selector": "entity/order"}),
        ("/object", {"selector": "column:warehouse.silver.order.total"}),
        ("/lineage", {"selector": "table:warehouse.silver.order"}),
        ("/model/entities", {}),
        ("/", {"around": "order"}),
    ):
        assert "can be read" in owner.get(path, **query).content, query
    assert "sum(total) does not resolve" in owner.get("/object", selector="metric/revenue").content
    assert "do not resolverevenue" in owner.get("/object", selector="mart/orders").content


def test_a_metric_shows_the_expression_that_did_not_resolve(owner, sales):
    for written, shown in (
        ("agg: sum, expr: totl", "sum(totl) does not resolve"),
        ("agg: count, expr: totl", "count(totl) does not resolve"),
        ("agg: count, expr: [total]", "count(…)"),
        ("agg: sum", "sum(…) does not resolve"),
        ("agg: count", "count(*)"),
    ):
        (sales / "m.yaml").write_text(
            f"metrics_version: 1\nmetrics:\n  m: {{grain: order, {written}}}"
        )
        assert shown in owner.get("/object", selector="metric/m").content


def test_a_merged_entity_says_that_a_source_may_be_hidden(owner, sales):
    replace_in(sales / "orders.yaml", "{from: $.id}", "{from: $.id")
    words = owner.get("/object", selector="entity/order").content
    assert "orders.yaml could be read only in part" in words
    assert "legacy__orders, and perhaps more" in words


def test_a_field_with_a_mistake_is_not_called_unmapped(owner, sales):
    replace_in(sales / "orders.yaml", "{step: tidy_code@1}", "trimm")
    for selector in ("entity/order", "mapping/order.legacy__orders"):
        assert "$.country does not resolve" in owner.get("/object", selector=selector).content


def test_a_bare_null_in_place_of_a_name_is_shown(owner, sales):
    replace_in(sales / "orders.yaml", "key: [id]", "key: [null]")
    assert "Keynull" in owner.get("/object", selector="entity/order").content


def test_a_source_in_a_broken_or_lost_library_is_marked(owner, sales):
    library = sales.with_name("common")
    replace_in(library / "countries.lineage", "column code", "colum code")
    assert "no column code in what can be read of ../common" in owner.get("/mappings").content
    library.rename(sales.with_name("away"))
    marked = "does not resolve the library common cannot be opened"
    assert marked in owner.get("/mappings").content
    assert marked in owner.get("/mappings/form", name="export_country").words
