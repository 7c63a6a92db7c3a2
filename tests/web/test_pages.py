import json
import shutil
from itertools import combinations

import pytest

from tests.daemon.support import socket_path
from tests.engine.test_plan import MODEL
from tests.handwritten.manifests import manifest_of
from tests.metrics.small import looking_back, model_of, summed
from tests.support import EXAMPLES
from tests.testing.orders import document
from tests.web.support import MARKUP_FILE, NET, Visitor, crawl, replace_in, serving
from winze.launch import running_daemon
from winze.web.diagram import MOST_ENTITIES, lay_out
from winze.web.rendering import STATIC
from winze.web.visit import PAGE_SIZE
from winze_engine.views.objects import LISTED


def test_every_link_leads_to_a_page_where_markup_is_text(owner, sales):
    (sales / "markup.lineage").write_text(MARKUP_FILE)
    orders = sales / "orders.yaml"
    orders.write_text(orders.read_text().replace("$.body.total", "$.body.sum"))
    pages = crawl(owner)
    assert {path: page.status for path, page in pages.items() if page.status != 200} == {}
    assert sum("&lt;img src=x" in page.text for page in pages.values()) > 5
    assert not any("<img src=x" in page.text for page in pages.values())


def test_every_address_is_under_the_visitors_home(team_site, tokens):
    steward = Visitor(team_site, tokens["steward"])
    replies = crawl(steward) | {
        "lineage": steward.get("/lineage", selector=NET),
        "preview": steward.get("/preview", selector="entity/order"),
        "missing": steward.get("/object", selector="entity/none"),
        "refused": steward.save({"csrf": "stale"}),
        "mistaken": steward.save(steward.filled_form(target="")),
        "saved": steward.save(steward.filled_form()),
    }
    assert "<svg" in replies["lineage"].text and replies["saved"].status == 303
    assert {path: reply.strays for path, reply in replies.items() if reply.strays} == {}


def test_a_source_has_its_pages(owner, sales):
    (sales / "sources.yaml").write_text(
        "sources_version: 1\nsources:\n"
        "  legacy__orders: {schema: erp, loader: fivetran, deleted_when: $.op = '<b>'}\n"
        "  again: {entity: order}\n"
        "  typed: {columns: {rare: bigint}}\n"
    )
    pages = crawl(owner)
    assert {path: page.status for path, page in pages.items() if page.status != 200} == {}
    page = pages["/object?selector=source/legacy__orders"].text
    assert "erp.legacy__orders" in page and "&lt;b&gt;" in page and "order.legacy__orders" in page


def test_a_test_has_a_page_with_its_result(owner, sales):
    given = "given: {legacy__orders: [{order_no: <b>, amount: 5, more: {a: <i>}}]}"
    tests = {name: f"{given}\nexpect: {{metric/revenue: {n}}}" for name, n in (("good", 5), ("bad", 6))}  # fmt: skip
    (sales / "tests.yaml").write_text(document(**tests))
    assert "metric/revenue" in owner.get("/model/tests").text
    good, bad = (owner.get(f"/object?selector=test/{name}").text for name in tests)
    assert "It passes." in good and "&lt;b&gt;" in good and "<i>" not in good
    assert "It passes." not in bad and "is 5.00, not 6" in bad


def test_pages_show_archives_and_versions(owner, sales):
    history = MODEL[MODEL.index("sources_version: 1\nsources:\n  crm:") :]
    covers = "scd: type2\n    erase_covers: {order: [order_id = 'gone']}"
    (sales / "members.yaml").write_text(history.replace("scd: type2", covers))
    for selector, texts in {
        "entity/member": ["valid_from to valid_to", "m42", "order: order_id = 'gone'", "as they are mapped now", "$.tier, else $.band"],
        "source/crm": ["old_crm", "3 days"],
        "source/roster": ["absent"],
        "mapping/member.crm": ["Older rows lack"],
        "mapping/part.kits": ["$.state <> 'draft1'", "each part in", "Always acme", "A hash of", "The position of part", "$part.grams / 1000"],
        "mart/members": ["as of joined", "Reading"],
    }.items():  # fmt: skip
        words = owner.get("/object", selector=selector).words
        assert [text for text in texts if text not in words] == []


def test_a_step_shows_what_it_reads_and_writes(solo, daemon_socket):
    with serving(EXAMPLES / "identity", solo, daemon_socket) as address:
        page = Visitor(address, solo.token).get("/object", selector="step/resolve_customers")
    assert "/object?selector=table:warehouse.silver.customer_crm" in page.links
    assert "Compiled SQL" in page.words


def test_a_preview_says_why_a_run_would_stop(owner, sales):
    orders = sales / "orders.yaml"
    orders.write_text(orders.read_text().replace("$.order_no", "$.order_nr"))
    words = owner.get("/preview", selector="entity/order").words
    assert "has $.order_nr. The nearest is $.order_no." in words
    assert "A real run would stop" in words


def test_a_preview_cannot_be_made_to_reveal(owner):
    page = owner.get("/preview", selector="entity/order", reveal="true")
    assert "Private values are masked" in page.words
    assert "@" not in page.words


def test_a_bad_query_is_explained(owner):
    for path, query, words in (
        ("/lineage", {"selector": "metric:revenu"}, "metric:revenue"),
        ("/lineage", {"selector": "metric:revenue", "max_depth": "deep"}, "whole number"),
        ("/lineage/report", {"selector": "metric:revenue", "report": "a\r\nb"}, "lineage.csv"),
        ("/preview", {"selector": "metric/revenue", "by": "nothing"}, "nothing"),
    ):
        reply = owner.get(path, **query)
        assert (reply.status, words in reply.words) == (400, True), path


def test_a_large_result_is_folded_and_paged(owner, sales):
    mapping = """mapping wide_{} {{
      target target crm schema public table contact column email
      source target legacy schema dbo table "Order Header" column net
    }}\n"""
    (sales / "wide.lineage").write_text("".join(map(mapping.format, range(PAGE_SIZE + 20))))
    page = owner.get("/lineage", selector=NET, max_depth=1)
    assert page.text.count("<tr>") == PAGE_SIZE + 1
    [following] = (link for link in page.links if "page=2" in link)
    assert "101 to 121 of 121" in owner.get(following).words
    assert "101 to 125 of 125" in owner.get("/mappings", page=99).words


def test_the_server_outlives_its_daemon(tmp_path, solo):
    shutil.copytree(EXAMPLES / "shops", tmp_path / "shops")
    with socket_path() as socket, serving(tmp_path / "shops", solo, socket) as address:
        visitor = Visitor(address, solo.token)
        before = json.loads(visitor.get("/revision").text)
        daemon = running_daemon(socket)
        daemon.call("daemon.shutdown")
        daemon.wait_closed()
        daemon.close()
        after = json.loads(visitor.get("/revision").text)
    assert after["fingerprint"] == before["fingerprint"]
    assert after["revision"] != before["revision"]


def test_a_diagram_is_bounded_and_its_boxes_never_overlap():
    entities = [f"e{n}" for n in range(100)]
    pairs = [(0, 0), (0, 1), (1, 2), (2, 0), *((n, 10) for n in range(11, 20))]
    relationships = [{"from": f"e{a}", "to": f"e{b}"} for a, b in pairs]
    diagram = lay_out(entities, relationships)
    assert (len(diagram.boxes), diagram.left_out) == (MOST_ENTITIES, 100 - MOST_ENTITIES)
    assert len(diagram.lines) == len(pairs)
    for a, b in combinations(diagram.boxes, 2):
        assert abs(a.x - b.x) > a.width or abs(a.y - b.y) > a.height
    around = lay_out(entities, relationships, "e1")
    assert {box.name for box in around.boxes} == {"e0", "e1", "e2"}


def test_a_column_shows_what_feeds_it_and_what_it_feeds(owner):
    words = owner.get("/object", selector="column:warehouse.silver.order.total").content
    fed_by, feeds = words.partition("Fed by")[2].split("Feeds")
    assert "legacy__orders.amount" in fed_by and "webshop__orders.body $.body.total" in fed_by
    assert "mart_orders.total" in feeds


@pytest.mark.slow
def test_every_kind_of_object_is_put_in_words(tmp_path, solo, daemon_socket):
    (tmp_path / "model.yaml").write_text(MODEL)
    with serving(tmp_path, solo, daemon_socket) as address:
        visitor = Visitor(address, solo.token)
        failed = [path for path, page in crawl(visitor).items() if page.status != 200]
        assert failed == ["/changes"]  # It is not in Git.
        for selector, texts in {
            "entity/line": ["Kept for 9 days", "latest by seen is kept, with ties broken by quantity", "must be at most 70, or else reject the row", "enum_map a → b", "Europe/Paris (zone_in)", "step untax@1, rate = 0.2", "recipe each", "own value is at $.price"],
            "entity/order": ["step tag@1, mark = a", "updated by key", "unlogged = true", "Readable byanalyst"],
            "entity/member": ["Have their keys as they are mapped now"],
            "mapping/order.orders": ["A warning after 1 day, and an error after 5 days"],
            "entity/refund": ["Determines money", "Given in EUR", "the currency that money holds", "convert(money, USD, paid_on)"],
            "mapping/refund.refunds": ["Exchange rates"],
            "metric/units": ["note is b"],
            "metric/each": ["revenue divided by units"],
            "metric/level": ["The last of its sums at each seen"],
            "mart/sales": ["sum(quantity) is at least 0 and at most 900 for each note"],
            "step/buyers": ["least = 2"],
            "exposure/board": ["https://bi.example/1"],
            "relationship/of": ["line.order_id = order.id"],
            "coverage/has_lines": ["at least 1 row"],
            "reconcile/totals": ["The sum of line.price for each order_id"],
            "canonical_field/price": ["total / n"],
            "date_dimension/days": ["each day from 2020 to 2024"],
        }.items():  # fmt: skip
            words = visitor.get("/object", selector=selector).content
            assert [text for text in texts if text not in words] == [], selector


def test_every_kind_of_object_has_a_page():
    pages = {file.stem for file in (STATIC.parent / "templates/objects").iterdir()}
    assert set(LISTED.values()) <= pages


@pytest.mark.slow
def test_a_preview_pages_its_rows_and_its_bad_rows(owner, sales):
    rule = "{from: $.email, quality: [{rule: length, min: 9, on_fail: flag}]}"
    replace_in(sales / "orders.yaml", "{from: $.email}", rule)
    rows = "".join(f"L-{n:03},2024-03-01,de,x,1\n" for n in range(PAGE_SIZE + 30))
    (sales / "samples/legacy__orders.csv").write_text(
        "order_no,placed,country,email,amount\n" + rows
    )
    first = owner.get("/preview", selector="entity/order")
    assert "email must have a length of at least 9 email_length_min" in first.words
    assert {"/preview?selector=entity/order&rows=2", "/preview?selector=entity/order&bad=2"} <= first.links  # fmt: skip
    kept, bad = owner.get("/preview", selector="entity/order", bad=2).content.split("Bad rows")
    assert "1 to 100 of 131" in kept and "L-129" not in kept
    assert "101 to 130 of 130" in bad and "L-129" in bad


def test_changes_put_dashboards_first_and_page_the_impact(owner, sales):
    metrics = "".join(
        f"  m{n}: {{grain: order, agg: sum, expr: total}}\n" for n in range(PAGE_SIZE)
    )
    replace_in(sales / "serving.yaml", "metrics:\n  rev", f"metrics:\n{metrics}  rev")
    replace_in(sales / "orders.yaml", "$.body.total", "$.body.gross")
    first = owner.get("/changes")
    assert first.content.startswith("Dashboards and owners to tell NameKindOwner weekly_sales dashboard finance")  # fmt: skip
    [following] = (link for link in first.links if "downstream_impact=2" in link)
    assert "metric:revenue" in owner.get(following).content.partition("Downstream impact")[2]


def test_an_audit_says_how_many_offenders_it_leaves_out(owner, sales):
    rows = "".join(f"L-{n // 2},2024-03-01,de,,1.00\n" for n in range(26))
    header = "order_no,placed,country,email,amount\n"
    (sales / "samples/legacy__orders.csv").write_text(header + rows)
    assert "; and 3 more" in owner.get("/preview", selector="entity/order").content


def test_a_metric_has_dimensions_a_chart_over_time_and_its_sql(owner, sales):
    (sales / "samples").mkdir(exist_ok=True)
    files = model_of(
        "id,day,kind,email,amount\n1,2024-01-05,<b>,x,10\n2,2024-02-05,<b>,y,30\n3,2024-04-05,<b>,y,20",
        {"takings": summed(), "week_ago": looking_back("window: 1 week", "takings")},
        fields={"email": "classification: pii"},
        more="rollups: {monthly: {of: facts, keep: [booked_month], measures: [takings]}}",
    )
    for path, text in files.items():
        (sales / path).write_text(text)
    page = owner.get("/object?selector=metric/takings").text
    assert 'name="by" value="kind"' in page and "FROM gold.mart_monthly" in page
    # Zero is at the bottom, and March, which has no figure, breaks the line.
    assert 'd="M90.0 170.7L352.3 12.0M860.0 91.3"' in page
    by_kind = owner.get("/object?selector=metric/takings&period=year&by=kind&by=id").text
    assert "● &lt;b&gt;, 2" in by_kind and "<b>" not in by_kind
    masked = owner.get("/object?selector=metric/takings&period=year&by=email").text
    assert "•••" in masked and "<circle" not in masked
    assert "<option selected>day</option>" in owner.get("/object?selector=metric/week_ago").text
    refused = owner.get("/object?selector=metric/week_ago&period=month")
    assert refused.status == 200 and "ask for it by day or week" in refused.text
    assert "booked_month" in owner.get("/object?selector=rollup/monthly").words


def test_a_hand_written_model_has_pages_like_any_table(owner, sales):
    models = {
        "report": 'SELECT total AS "<b>" FROM silver."order"',
        "unclear": "SELECT COLUMNS(*) FROM main.report",
    }
    (sales / "manifest.json").write_text(manifest_of(models))
    with (sales / "winze.yaml").open("a") as settings:
        settings.write("dbt: {manifest: manifest.json}\n")
    replace_in(sales / "orders.yaml", "$.body.total", "$.body.sum")
    pages = crawl(owner)
    assert {path: page.status for path, page in pages.items() if page.status != 200} == {}
    report = pages["/object?selector=table:dbt.shop.report"]
    assert (
        "models/report.sql" in report.words
        and "read-only" in report.words
        and "<b>" not in report.text
    )
    assert "lineage is coarse" in pages["/object?selector=table:dbt.shop.unclear"].words
    assert "models/report.sql" in pages["/changes"].words
