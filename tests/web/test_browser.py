"""Each flow, as a person goes through it in Chromium."""

import re
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import EXAMPLES
from tests.web.support import EMAIL, MARKUP, MARKUP_FILE, NET, VAT, replace_in, serving
from winze.web.access import new_token

pytestmark = pytest.mark.system

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need `chromium` on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens an address as a new person. A script error or a breach of policy fails the test."""
    contexts, trouble = [], []

    def on_console(message):
        if "Content Security Policy" in message.text:
            trouble.append(message.text)

    def visit(address, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", on_console)
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture
def page(site, solo, visit):
    return visit(f"{site}/?token={solo.token}")


@pytest.fixture
def sign_in(team_site, tokens, visit):
    def sign_in(name, path):
        page = visit(team_site + path)
        page.get_by_label("Token").fill(tokens[name])
        press(page, "Sign in")
        expect(page.locator(".member")).to_contain_text(name)
        page.wait_for_load_state()
        return page

    return sign_in


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()
    page.wait_for_load_state()


def test_from_search_to_an_entity_by_keyboard(page):
    page.keyboard.press("/")
    page.keyboard.type("placed_on\n")
    page.wait_for_url("**/search?q=placed_on")
    expect(page.get_by_role("link", name="placed_on").first).to_be_focused()
    page.keyboard.press("Enter")
    row = page.locator("tr:target")
    expect(row).to_contain_text("$.placed")
    expect(row).to_contain_text("$.body.placed")
    page.locator("summary").first.press("Enter")
    expect(page.locator("details[open] pre")).to_contain_text("SELECT")


def test_previews(page):
    page.locator(".diagram a").click()
    page.wait_for_load_state()
    follow(page, "Preview")
    expect(page.locator("#live")).to_contain_text("Private values are masked")
    follow(page, "Metrics")
    follow(page, "revenue")
    follow(page, "Preview")
    page.get_by_label("By", exact=True).fill("country")
    press(page, "Run again")
    expect(page.locator("th")).to_have_text(["country", "revenue"])


def test_a_preview_shows_bad_rows(solo, daemon_socket, visit):
    with serving(EXAMPLES / "cleaning", solo, daemon_socket) as site:
        page = visit(f"{site}/object?selector=entity/booking&token={solo.token}")
        follow(page, "Preview")
        expect(page.get_by_role("region", name="Bad rows")).to_contain_text("stay_is_short")


def test_create_mend_replace_and_delete_a_mapping(page, sales):
    follow(page, "Mappings")
    expect(page.get_by_role("row", name="order.webshop__orders")).to_contain_text("orders.yaml:25")
    follow(page, "New mapping")
    page.get_by_label("Name").fill("gross")
    target = page.get_by_label("Target")
    target.fill("contact email")
    expect(page.get_by_role("option")).to_have_text([EMAIL])
    target.press("ArrowDown")
    target.press("Enter")
    sources = page.locator("[name=source]")
    sources.fill(NET)
    press(page, "Add a source")
    page.keyboard.type(VAT + "t")
    press(page, "Move up")
    page.get_by_label("Notes").fill("\nTwo\nlines")
    press(page, "Save")

    expect(sources.first).to_be_focused()
    expect(sources.first).to_have_accessible_description(re.compile("did you mean"))
    sources.first.fill(VAT)
    press(page, "Save")
    expect(page.locator("dd li")).to_have_text([VAT, NET])
    file = sales / "mappings.lineage"
    assert r'notes "\nTwo\nlines"' in file.read_text()

    before = file.read_text()
    follow(page, "Edit")
    page.get_by_label("Name").fill("total")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("total")
    assert file.read_text() == before.replace("gross", "total")

    page.get_by_text("Delete…").click()
    press(page, "Delete the mapping")
    expect(page.get_by_text("The mapping was deleted.")).to_be_visible()
    assert file.read_text() == ""


def test_lineage_can_be_followed_shared_and_downloaded(page):
    follow(page, "Lineage")
    page.get_by_label("Selector").fill(EMAIL)
    page.get_by_label("Level").select_option("column")
    page.get_by_label("Direction").select_option("upstream")
    page.get_by_label("Depth").fill("1")
    press(page, "Trace")
    expect(page.get_by_text("More lies beyond")).to_be_visible()

    shared = page.context.new_page()
    shared.goto(page.url)
    expect(shared.get_by_label("Direction")).to_have_value("upstream")
    expect(shared.get_by_role("row", name="party.mail")).to_contain_text("sibling sources/erp")
    follow(shared, "column:erp.dbo.party.mail")
    expect(shared.get_by_text("is read-only here")).to_be_visible()
    shared.close()

    starts = []
    for link in page.get_by_role("navigation", name="Reports").get_by_role("link").all():
        with page.expect_download() as download:
            link.click()
        starts.append((download.value.suggested_filename, download.value.path().read_bytes()[:4]))
    assert len(dict(starts)) == 6
    assert {
        ("contact.email.lineage.pdf", b"%PDF"),
        ("contact.email.lineage.xlsx", b"PK\3\4"),
    } < set(starts)

    page.locator("svg.lineage a", has_text="silver.order").click()
    expect(page.locator("dl")).to_contain_text("column:warehouse.silver.order.email")


def test_changes_follow_the_files_and_link_to_declarations(page, sales):
    follow(page, "Changes")
    expect(page.get_by_text("means the same")).to_be_visible()
    page.get_by_label("Git ref").fill("half typ")
    replace_in(sales / "legacy.lineage", "net + vat", "net - vat")
    expect(page.get_by_role("region", name="Changes")).to_contain_text("legacy.lineage:")
    expect(page.get_by_label("Git ref")).to_have_value("half typ")
    follow(page, "mapping/export_amount")
    expect(page.locator("dl")).to_contain_text("net - vat")


def test_a_change_on_disk_keeps_a_half_filled_form(page, site, sales):
    page.goto(f"{site}/mappings/form")
    page.get_by_label("Name").fill("half")
    replace_in(sales / "legacy.lineage", "net + vat", "net - vat")
    expect(page.get_by_role("status")).to_contain_text("The model has changed")
    expect(page.get_by_label("Name")).to_have_value("half")


def test_a_page_says_when_its_folder_has_gone(page, sales):
    sales.rename(sales.with_name("away"))
    expect(page.locator("#status")).to_contain_text("cannot read its files")


def test_a_half_filled_form_outlives_a_new_token(page, site, solo):
    page.goto(f"{site}/mappings/form?name=export_amount")
    page.get_by_label("Notes").fill("Typed before.")
    solo.token = new_token()
    expect(page.get_by_role("status")).to_contain_text("no longer signed in")
    page.context.new_page().goto(f"{site}/?token={solo.token}")
    page.bring_to_front()
    expect(page.locator("#restored")).to_be_visible()
    expect(page.locator("#status")).to_be_hidden()
    press(page, "Save")
    expect(page.locator("dl")).to_contain_text("Typed before.")


def test_a_viewer_is_refused_and_a_removed_member_is_out(sign_in, team, team_site):
    page = sign_in("analyst", "/object?selector=mapping/export_amount")
    expect(page.locator("h1")).to_have_text("export_amount")
    expect(page.get_by_role("link", name="Edit")).to_have_count(0)
    page.goto(f"{team_site}/mappings/form?name=export_amount")
    expect(page.get_by_role("alert")).to_contain_text("needs the Edit permission")
    team.remove("analyst")
    expect(page.get_by_role("status")).to_contain_text("no longer signed in")
    assert page.reload().status == 401


def test_a_colleagues_address_leads_to_the_same_page_under_ones_own(sign_in):
    sender, reader = sign_in("steward", "/object?selector=entity/order"), sign_in("analyst", "/")
    reader.goto(sender.url)
    expect(reader.locator("h1")).to_have_text("order")
    expect(reader.locator(".member")).to_contain_text("analyst")


def test_the_loser_of_a_race_sees_the_change_and_keeps_their_input(sign_in, sales):
    names = "steward", "engineer"
    first, second = (sign_in(name, "/mappings/form?name=export_amount") for name in names)
    first.get_by_label("Expression").fill("net * 2")
    second.get_by_label("Expression").fill("net * 3")
    press(first, "Save")
    expect(first.get_by_text("Saved.")).to_be_visible()
    press(second, "Save")
    expect(second.get_by_role("alert")).to_contain_text("net * 2")
    expect(second.get_by_label("Expression")).to_have_value("net * 3")
    assert "net * 2" in (sales / "legacy.lineage").read_text()
    press(second, "Save")
    expect(first.locator("dl")).to_contain_text("net * 3")
    press(second, "Sign out")
    expect(second.get_by_label("Token")).to_be_visible()


def test_names_full_of_markup_stay_text(page, site, sales):
    (sales / "markup.lineage").write_text(MARKUP_FILE)
    for path, query in (
        ("/mappings", {"q": MARKUP}),
        ("/search", {"q": MARKUP}),
        ("/changes", {}),
        ("/lineage", {"selector": EMAIL}),
        ("/object", {"selector": f"mapping/{MARKUP}"}),
    ):
        page.goto(f"{site}{path}?{urlencode(query)}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)
    follow(page, "Edit")
    page.get_by_label("Target").fill("onerror")
    page.get_by_role("option", name=f"column:t.s.{MARKUP}").click()
    press(page, "Save")
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert (sales / "markup.lineage").read_text() == MARKUP_FILE


def test_no_page_is_wider_than_a_phone(page, site):
    page.set_viewport_size({"width": 360, "height": 740})
    for path in (
        "/",
        "/mappings",
        "/mappings/form?name=contact_email",
        "/object?selector=entity/order",
        "/lineage?selector=metric:revenue",
        "/lineage?selector=email",
        "/preview?selector=entity/order",
        "/search?q=email",
        "/changes",
    ):
        page.goto(site + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_phone_shows_every_source_of_a_field(page, site):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{site}/object?selector=entity/order")
    for path in ("$.amount", "$.body.total"):
        box = page.get_by_text(path, exact=True).bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < 360


def test_a_page_opened_while_a_file_was_broken_recovers_and_previews(page, site, sales):
    replace_in(sales / "orders.yaml", "key: [id]", "key: [id")
    page.goto(f"{site}/object?selector=entity/order")
    page.get_by_role("region", name="Errors").get_by_role("link").click()
    expect(page.locator(":target")).to_contain_text("invalid YAML")
    page.go_back()
    replace_in(sales / "orders.yaml", "key: [id", "key: [id]")
    expect(page.get_by_role("region", name="Errors")).to_have_count(0)
    expect(page).to_have_title("order · sales")
    follow(page, "Preview")
    expect(page.get_by_role("region", name="Preview rows")).to_contain_text("L-1")


def test_a_form_hears_of_an_error_and_keeps_its_input(page, site, sales):
    page.goto(f"{site}/mappings/form?name=contact_email")
    page.get_by_label("Notes").fill("Half")
    replace_in(sales / "orders.yaml", "key: [id]", "key: [id")
    expect(page.get_by_role("region", name="Errors")).to_contain_text("orders.yaml")
    expect(page.get_by_label("Notes")).to_have_value("Half")


def test_back_shows_the_question_that_the_answer_is_for(page, site):
    for path, label, first in (("/changes", "Git ref", "HEAD"), ("/search?q=id", "Search", "id")):
        page.goto(site + path)
        page.get_by_label(label).fill("main")
        page.keyboard.press("Enter")
        page.wait_for_url("**=main")
        page.go_back()
        expect(page.get_by_label(label)).to_have_value(first)


def test_a_double_click_saves_and_deletes_once(page, site, sales):
    page.goto(f"{site}/mappings/form?name=export_amount")
    page.get_by_label("Name").fill("gross")
    page.get_by_role("button", name="Save").dblclick(delay=5)
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.get_by_text("Delete…").click()
    page.get_by_role("button", name="Delete the mapping").dblclick(delay=5)
    expect(page.get_by_text("The mapping was deleted.")).to_be_visible()


def test_input_outlives_back_and_a_refusal_until_it_is_saved(page, site, sales):
    form, sources = f"{site}/mappings/form?name=export_amount", page.locator("[name=source]")
    page.goto(form)
    page.get_by_label("Notes").fill("Two\nlines")
    page.get_by_label("Remove source").first.click()
    press(page, "Add a source")
    page.keyboard.type("nonsense")
    for leave in (lambda: None, lambda: press(page, "Save")):
        leave()
        follow(page, "Lineage")
        page.go_back()
        expect(page.get_by_label("Notes")).to_have_value("Two\nlines")
        assert [source.input_value() for source in sources.all()] == [VAT, "nonsense"]
    sources.last.fill(NET)
    press(page, "Save")
    expect(page.locator("dd li")).to_have_text([f"{VAT} as vat", NET])
    page.goto(form)
    expect(page.locator("#restored")).to_be_hidden()


def test_kept_input_still_meets_a_conflict_and_can_be_discarded(page, site, sales):
    page.goto(f"{site}/mappings/form?name=export_amount")
    page.get_by_label("Notes").fill("Mine.")
    replace_in(sales / "legacy.lineage", "net + vat", "net - vat")
    page.reload()
    press(page, "Save")
    expect(page.get_by_label("Expression")).to_have_value("net - vat")
    page.reload()
    expect(page.get_by_label("Notes")).to_have_value("Mine.")
    press(page, "Discard it")
    expect(page.get_by_label("Notes")).to_have_value("")


def test_input_outlives_signing_in_again(sign_in, tokens):
    page = sign_in("steward", "/mappings/form?name=export_amount")
    page.get_by_label("Notes").fill("Typed before.")
    for button in ("Save", "Sign out"):
        page.context.clear_cookies()
        press(page, button)
        page.get_by_label("Token").fill(tokens["steward"])
        press(page, "Sign in")
        if button == "Save":
            expect(page.get_by_label("Notes")).to_have_value("Typed before.")
    expect(page.locator("h1")).to_have_text("Overview")


def test_a_text_that_nobody_touched_is_saved_as_it_was(page, site, sales):
    file, odd = sales / "legacy.lineage", r'"a\r\nb\rc\u0000"'
    replace_in(file, 'property owner "growth"', f"notes {odd}\n  property owner {odd}")
    before = file.read_text()
    page.goto(f"{site}/mappings/form?name=contact_email")
    page.get_by_label("Filter").fill("true")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert file.read_text() == before.replace("ordered_with is not null", "true")


def test_kept_input_replaces_nobodys_edit_without_a_mark(page, site, sales):
    file, mark = sales / "legacy.lineage", page.locator("#theirs-expression")
    page.goto(f"{site}/mappings/form?name=export_amount")
    page.get_by_label("Expression").fill("net")
    replace_in(file, "net + vat", "net - vat")
    press(page, "Save")
    expect(mark).to_contain_text("net - vat")
    follow(page, "Lineage")
    page.go_back()
    expect(page.locator("#restored")).to_be_visible()
    press(page, "Save")
    expect(mark).to_contain_text("net - vat")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert 'expression "net"' in file.read_text()
