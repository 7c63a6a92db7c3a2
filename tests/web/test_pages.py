import json
import shutil
from itertools import combinations

import pytest

from tests.daemon.support import socket_path
from tests.engine.test_plan import MODEL
from tests.support import EXAMPLES
from tests.web.support import MARKUP_FILE, NET, VAT, Visitor, contents, serving
from winze.launch import running_daemon
from winze.web.diagram import MOST_ENTITIES, lay_out
from winze.web.visit import PAGE_SIZE

COUNTRY = "column:legacy.dbo.Order Header.country"


def crawl(visitor):
    """Every page that links lead to, but for lineage's many queries."""
    pages, waiting = {}, {"/", "/search?q=r"}
    while waiting:
        path = waiting.pop()
        pages[path] = visitor.get(path)
        waiting |= {link for link in pages[path].links - pages.keys() if "/lineage?" not in link}
    return pages


def test_every_link_leads_to_a_page_where_markup_is_text(owner, sales):
    (sales / "markup.lineage").write_text(MARKUP_FILE)
    orders = sales / "orders.yaml"
    orders.write_text(orders.read_text().replace("$.body.total", "$.body.sum"))
    pages = crawl(owner)
    assert {path: page.status for path, page in pages.items() if page.status != 200} == {}
    assert sum("&lt;img src=x" in page.text for page in pages.values()) > 5
    assert not any("<img src=x" in page.text for page in pages.values())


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
    assert "/object?selector=source/typed" in owner.get("/search?q=rare").links


def test_pages_show_archives_and_versions(owner, sales):
    history = MODEL[MODEL.index("sources_version: 1\nsources:\n  crm:") :]
    (sales / "members.yaml").write_text(history)
    for selector, texts in {
        "entity/member": ["valid_from to valid_to", "m42", "$.tier, else $.band"],
        "source/crm": ["old_crm", "72h"],
        "source/roster": ["absent"],
        "mapping/member.crm": ["Older rows lack"],
        "mart/members": ["as of joined", "Reading"],
    }.items():
        words = owner.get("/object", selector=selector).words
        assert [text for text in texts if text not in words] == []


def test_a_broken_model_still_has_its_pages(owner, sales):
    orders = sales / "orders.yaml"
    orders.write_text(orders.read_text().replace("{type: date}", "{type: dtae}"))
    (sales / "bad.lineage").write_text("mapping bad {\n}\n")
    assert max(page.status for page in crawl(owner).values()) < 500
    assert "dtae" in owner.get("/object", selector="entity/order").words
    assert "dtae" not in owner.get("/object", selector="mapping/order.webshop__orders").words
    assert "dtae" in owner.get("/changes").words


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


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"name": "export_amount"}, "name"),
        ({"name": "order.legacy__orders"}, "name"),
        ({"name": ""}, "name"),
        ({"name": " "}, "name"),
        ({"key": "", "value": "1"}, "properties"),
        ({"target": "column:crm.public.contact.emial"}, "target"),
        ({"source": ["", NET, "nonsense"]}, "inputs.1"),
        ({"source": "model:nowhere:column:a.b.c.d"}, "inputs.0"),
        ({"source": ""}, "inputs"),
        ({"key": ["a", "a"], "value": ["1", "2"]}, "properties"),
    ],
)
def test_a_mistake_is_beside_its_field_and_writes_nothing(owner, sales, typed, field):
    before = contents(sales)
    reply = owner.save(owner.filled_form(notes="Worth keeping.", **typed))
    assert reply.status == 422
    assert f'id="mistake-{field}" class="mistake"><p' in reply.text
    assert "Worth keeping." in reply.text
    assert contents(sales) == before


def test_saving_changes_only_that_declaration(owner, sales):
    file = sales / "legacy.lineage"
    before = file.read_text()
    form = owner.filled_form(
        "export_amount",
        target="column:warehouse.bronze.legacy__orders.amount",
        source=[NET, VAT],
        alias=["net", "vat"],
        expression="net\r\n- vat",
    )
    assert owner.save(form).status == 303
    assert file.read_text() == before.replace("net + vat", r"net\n- vat")


HEAD = "mapping m { # Opens.\n"
TARGET = "\ttarget target crm schema public table contact column email # Target.\n"
SOURCE = '\tsource target legacy schema dbo table "Order Header" column '
FIRST, SECOND = (f"\t# Above {name}.\n{SOURCE}{name} # Beside {name}.\n" for name in ("net", "vat"))
NOTES = '\tnotes "x" # Notes.\n'
END = "\t# Last.\n} # Closes.\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("typed", "body"),
    [
        ({}, [NOTES, FIRST, SECOND, TARGET]),
        ({"source": [VAT, NET]}, [NOTES, SECOND, FIRST, TARGET]),
        ({"source": [VAT]}, [NOTES, SECOND, TARGET]),
        ({"source": [VAT], "alias": "v"}, [NOTES, SECOND.replace("vat #", "vat as v #"), TARGET]),
        ({"source": [COUNTRY, NET, VAT]}, [NOTES, SOURCE, "country\n", FIRST, SECOND, TARGET]),
        ({"notes": "", "filter": 'é "'}, [FIRST, SECOND, '\tfilter "é \\""\n', TARGET]),
    ],
)
def test_comments_stay_with_their_lines(owner, sales, line_end, typed, body):
    file = sales / "commented.lineage"
    file.write_text(HEAD + NOTES + FIRST + SECOND + TARGET + END, "utf-8", newline=line_end)
    form = owner.filled_form("m", source=[NET, VAT], notes="x") | typed
    assert owner.save(form).status == 303
    assert file.read_bytes().decode() == "".join([HEAD, *body, END]).replace("\n", line_end)


def test_of_two_saves_of_only_the_notes_one_wins(owner):
    assert owner.save(owner.filled_form()).status == 303
    form = owner.filled_form("fresh")
    assert [owner.save(form | {"notes": notes}).status for notes in "ab"] == [303, 409]


def test_a_missing_folder_is_not_shown_as_an_empty_model(owner, sales):
    form = owner.filled_form(notes="Worth keeping.")
    away = sales.rename(sales.with_name("away"))
    saved = owner.save(form)
    for reply in (owner.get("/mappings"), owner.get("/preview", selector="entity/order"), saved):
        assert (reply.status, "no longer exists" in reply.words) == (503, True)
    assert "Worth keeping." in saved.text
    away.rename(sales)
    assert owner.save(form).status == 303


def test_a_stale_delete_asks_again(owner, sales):
    form = owner.get("/object", selector="mapping/export_amount").hidden
    assert owner.save(owner.filled_form()).status == 303
    conflict = owner.request("POST", "/mappings/delete", form)
    assert (conflict.status, "mapping/fresh was added" in conflict.words) == (409, True)
    assert "export_amount" in (sales / "legacy.lineage").read_text()
    assert owner.request("POST", "/mappings/delete", conflict.hidden).status == 303
    assert "export_amount" not in (sales / "legacy.lineage").read_text()


def test_only_a_source_is_offered_a_library(owner):
    def offered(role, typed):
        return json.loads(owner.get("/suggestions", role=role, q=typed).text)

    assert offered("source", "COUNTRY code") == ["library:common:column:common.public.country.code"]
    assert offered("target", "country code") == []
    assert offered("root", "metric:rev") == ["metric:revenue"]


def test_a_conflict_from_an_unknown_version_keeps_the_input(owner):
    reply = owner.save(owner.filled_form(base="forgotten", notes="Worth keeping."))
    assert (reply.status, "no longer known" in reply.words) == (409, True)
    assert "Worth keeping." in reply.text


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
