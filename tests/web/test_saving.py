"""Saving and deleting declared mappings."""

import re

import pytest

from tests.web.support import COUNTRY, EMAIL, NET, VAT, Visitor, contents, replace_in
from winze.web.homes import home_of

ORDER_EMAIL = "column:warehouse.silver.order.email"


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
        ({"source": [VAT, COUNTRY]}, [NOTES, SECOND, SOURCE, "country\n", TARGET]),
        ({"source": [COUNTRY, VAT]}, [NOTES, SOURCE, "country\n", SECOND, TARGET]),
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
    conflict = owner.delete(form)
    assert (conflict.status, "mapping/fresh was added" in conflict.words) == (409, True)
    assert "export_amount" in (sales / "legacy.lineage").read_text()
    assert owner.delete(conflict.hidden).status == 303
    assert "export_amount" not in (sales / "legacy.lineage").read_text()


def test_a_conflict_from_an_unknown_version_keeps_the_input(owner):
    reply = owner.save(owner.filled_form(base="forgotten", notes="Worth keeping."))
    assert (reply.status, "no longer known" in reply.words) == (409, True)
    assert "Worth keeping." in reply.text


@pytest.mark.parametrize(
    ("file", "old", "new", "selector"),
    [
        ("orders.yaml", "key: [id]", "key: [id", ORDER_EMAIL),
        ("sources/erp/erp.lineage", "column mail", "column post", "erp.dbo.party.mail"),
        ("legacy.lineage", "column email string", "column mail string", EMAIL),
    ],
)
def test_what_does_not_resolve_is_shown_marked_and_kept(owner, sales, file, old, new, selector):
    stale = owner.edit("contact_email")
    replace_in(sales / file, old, new)
    before = (sales / "legacy.lineage").read_text()
    form = owner.get("/mappings/form", name="contact_email")
    assert selector in str(form.form["source"] + form.form["target"])
    assert form.words.count("does not resolve") == 1
    assert "there is no" not in form.words
    page = owner.get("/object", selector="mapping/contact_email")
    for reply in (owner.get("/mappings"), page, owner.save(stale | {"notes": "Early."})):
        assert f"{selector} does not resolve" in reply.words

    assert owner.save(form.form | {"notes": "Hello."}).status == 303
    noted = before.replace("  property owner", '  notes "Hello."\n  property owner')
    assert (sales / "legacy.lineage").read_text() == noted


def test_a_change_to_what_does_not_resolve_is_not_saved_over(owner, sales):
    replace_in(sales / "orders.yaml", "key: [id]", "key: [id")
    form = owner.edit("contact_email")
    replace_in(sales / "legacy.lineage", "as ordered_with", "as theirs")
    assert owner.save(form | {"notes": "Mine."}).status == 409


def test_a_second_unresolved_source_is_still_refused(owner, sales):
    replace_in(sales / "orders.yaml", "key: [id]", "key: [id")
    form = owner.edit("contact_email")
    reply = owner.save(form | {"source": [*form["source"], "column:warehouse.silver.order.id"]})
    assert (reply.status, "may be in orders.yaml, which has an error" in reply.words) == (422, True)


@pytest.mark.parametrize(
    ("editing", "typed"),
    [("", {"name": "fresh", "target": EMAIL.replace("crm", "%63rm"), "source": NET, "key": ["b", "a"], "value": ["1\r\n2", ""]}), ("export_amount", {"name": "gross", "notes": "New."})],
)  # fmt: skip
def test_a_double_click_on_save_saves_once_and_says_so(owner, sales, editing, typed):
    form = owner.edit(editing) | typed
    first, once = owner.save(form), contents(sales)
    second = owner.save(form)
    assert (second.status, second.headers["location"]) == (303, first.headers["location"])
    assert contents(sales) == once


def test_a_double_click_on_delete_says_that_it_is_deleted(owner):
    form = owner.get("/object", selector="mapping/export_amount").hidden
    assert [owner.delete(form).headers["location"] for _ in "12"] == ["/mappings?deleted=1"] * 2


@pytest.mark.parametrize(
    ("new", "words"),
    [("mapping gross", "seems to be named gross"), ("maping export_amount", "has an error")],
)
def test_a_renamed_or_unread_mapping_is_not_called_deleted(owner, sales, new, words):
    form = owner.get("/object", selector="mapping/export_amount").hidden
    replace_in(sales / "legacy.lineage", "mapping export_amount", new)
    reply = owner.delete(form)
    assert (reply.status, words in reply.words) == (409, True)


def test_saving_again_follows_a_rename_and_keeps_the_other_edits(owner, sales):
    file, form = sales / "legacy.lineage", owner.edit("export_amount")
    replace_in(file, "export_amount", "gross")
    replace_in(file, '"net + vat"', '"net - vat"')
    theirs = file.read_text()
    conflict = owner.save(form | {"notes": "Mine."})
    assert re.findall(r'id="theirs-(\w+)', conflict.text) == ["name", "expression"]
    assert owner.save(conflict.form).status == 303
    assert file.read_text() == theirs.replace('- vat"', '- vat"\n  notes "Mine."')
    assert not (sales / "mappings.lineage").exists()


def test_a_field_that_both_changed_is_marked_with_their_value(owner):
    form = owner.edit("export_amount")
    assert owner.save(form | {"expression": "theirs()", "source": [NET, COUNTRY]}).status == 303
    conflict = owner.save(form | {"expression": "mine()", "source": [NET], "alias": "net"})
    assert conflict.form["expression"] == ["mine()"]
    assert "Saving replaces theirs: theirs()" in conflict.words
    assert f"Saving replaces theirs: {NET} as net {COUNTRY} as vat" in conflict.words


def test_saving_a_deleted_mapping_says_that_it_would_be_new(owner):
    form = owner.edit("export_amount")
    owner.delete(owner.get("/object", selector="mapping/export_amount").hidden)
    conflict = owner.save(form | {"notes": "Mine."})
    assert "Save as a new mapping" in conflict.words
    assert owner.save(conflict.form).status == 303


def test_stray_spaces_make_no_other_name(owner, sales):
    assert "is taken" in owner.save(owner.filled_form(name="export_amount\xa0 ")).words
    before, form = contents(sales), owner.edit("contact_email")
    padded = {k: [f" {v} " for v in form[k]] for k in ("name", "target", "source", "alias", "key")}
    assert owner.save(form | padded).status == 303
    assert contents(sales) == before


def test_spaces_that_belong_to_a_name_stay(owner, sales):
    file = sales / "legacy.lineage"
    replace_in(file, "mapping export_amount", 'mapping "gross "')
    replace_in(file, "column vat money", 'column vat money\n      column "fee " money')
    form = owner.edit("gross ") | {"source": [NET, NET.replace("net", "fee ")]}
    assert owner.save(form).status == 303
    assert 'mapping "gross " {' in file.read_text() and '"fee " as vat' in file.read_text()


def test_signing_in_again_leads_to_a_page(site, solo):
    for path, end in (
        ("/sign-out", "/"),
        ("/mappings/delete?name=export_amount", "/object?selector=mapping/export_amount"),
        ("/mappings/delete?name=gone", "/mappings"),
        ("/mappings/form?name=export_amount", "/mappings/form?name=export_amount"),
    ):
        visitor = Visitor(site)
        assert visitor.request("POST", path, {"csrf": "old"}).status == 401
        reply = visitor.request("POST", path, {"token": solo.token})
        visitor.cookie = reply.headers["set-cookie"].partition(";")[0]
        while reply.status == 303:
            reached = reply.headers["location"].removeprefix(home_of(solo.token))
            reply = visitor.get(reached)
        assert (reached, reply.status) == (end, 200)


def test_a_mapping_that_cannot_be_read_is_not_saved_as_a_second_one(owner, sales):
    file, form = sales / "legacy.lineage", owner.edit("export_amount") | {"notes": "Mine."}
    replace_in(file, "mapping export_amount", "maping export_amount")
    for _ in range(2):
        refused = owner.save(form)
        assert "Save again once that file is mended" in refused.words
        form = refused.form
    assert "may be in legacy.lineage" in owner.save(owner.filled_form(name="export_amount")).words
    replace_in(file, "maping", "mapping")
    assert owner.save(form).status == 303
    assert "Mine." in file.read_text()
    assert not (sales / "mappings.lineage").exists()


def test_a_rename_is_followed_when_another_mapping_takes_the_old_name(owner, sales):
    file, form = sales / "legacy.lineage", owner.edit("export_amount")
    replace_in(file, "export_amount", "gross")
    replace_in(file, "export_country", "export_amount")
    theirs = file.read_text()
    assert owner.save(owner.save(form | {"notes": "Mine."}).form).status == 303
    assert file.read_text() == theirs.replace('+ vat"', '+ vat"\n  notes "Mine."')
