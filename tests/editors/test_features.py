import subprocess

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

import winze
from tests.editors.editor import until
from tests.preview.shop import SHOP
from tests.support import encoded

ORDERS, SERVING, LEGACY = "sales/orders.yaml", "sales/serving.yaml", "sales/legacy.lineage"


async def rename(editor, path, marked, name):
    params = lsp.RenameParams(**editor.at(path, marked), new_name=name)
    return await editor.client.text_document_rename_async(params)


async def fixes(editor, path):
    [found] = await editor.problems_in(path)
    params = lsp.CodeActionParams(editor.document(path), found.range, lsp.CodeActionContext([found]))  # fmt: skip
    return await editor.client.text_document_code_action_async(params)


def cursor(editor, path, marked):
    return lsp.TextDocumentPositionParams(**editor.at(path, marked))


async def test_completion_on_lines_that_do_not_parse(editor):
    for path, old, typed, replaced, expected in [
        (ORDERS, "{type: date}", '{description: "😀", type: da|', "da", "date"),
        (ORDERS, "{from: $.email}", "{from: $.email, transform: [low|", "low", "lower"),
        (LEGACY, '"Order Header" column net as net', '"Ord|', '"Ord', '"Order Header"'),
    ]:
        editor.type(path, old, typed.removesuffix("|"))
        params = lsp.CompletionParams(**editor.at(path, typed + "\n"))
        [item] = (await editor.client.text_document_completion_async(params)).items
        assert editor.within(path, item.text_edit.range) == replaced
        assert item.text_edit.new_text == expected
        editor.close(path)


async def test_hover(editor):
    params = lsp.HoverParams(**editor.at(SERVING, "expr: to|tal"))
    hover = await editor.client.text_document_hover_async(params)
    assert editor.within(SERVING, hover.range) == "total"
    assert all(part in hover.contents.value for part in ("decimal(10,2)", "amount", "revenue"))


async def test_definition_in_a_library(editor):
    params = lsp.DefinitionParams(**editor.at(LEGACY, "country column co|de"))
    found = await editor.client.text_document_definition_async(params)
    assert editor.path(found.uri) == "common/countries.lineage"
    assert "column code" in editor.text(editor.path(found.uri)).split("\n")[found.range.start.line]


async def test_references(editor):
    for with_declaration, expected in (True, [LEGACY, ORDERS, ORDERS]), (False, [LEGACY, ORDERS]):
        context = lsp.ReferenceContext(with_declaration)
        params = lsp.ReferenceParams(context, **editor.at(ORDERS, "em|ail: {type"))
        found = await editor.client.text_document_references_async(params)
        places = sorted((editor.path(f.uri), editor.within(editor.path(f.uri), f.range)) for f in found)  # fmt: skip
        assert places == [(path, "email") for path in expected]


async def test_symbols_of_a_file_and_of_every_model(editor):
    editor.open(SERVING)
    editor.open("shops/webshop.yaml")
    params = lsp.DocumentSymbolParams(editor.document(SERVING))
    found = await editor.client.text_document_document_symbol_async(params)
    assert {symbol.name for symbol in found} == {"revenue", "orders", "weekly_sales"}
    found = await editor.client.workspace_symbol_async(lsp.WorkspaceSymbolParams("order"))
    assert {s.name for s in found if s.kind == lsp.SymbolKind.Class} == {"order", "order_line"}


async def test_formatting(editor):
    formatted = editor.text(LEGACY)
    editor.type(LEGACY, "      column net money", "column   net money")
    params = lsp.DocumentFormattingParams(editor.document(LEGACY), lsp.FormattingOptions(2, True))
    edits = await editor.client.text_document_formatting_async(params)
    editor.apply(lsp.WorkspaceEdit({editor.document(LEGACY).uri: edits}))
    assert editor.text(LEGACY) == formatted


async def test_a_rename_reaches_expressions_and_records_the_old_name(editor):
    editor.type(SERVING, "{grain: order,", '{description: "😀", grain: order,')
    params = lsp.PrepareRenameParams(**editor.at(SERVING, "expr: t|otal"))
    assert (await editor.client.text_document_prepare_rename_async(params)).placeholder == "total"
    editor.apply(await rename(editor, SERVING, "expr: t|otal", "gross"))
    assert "expr: gross}" in editor.text(SERVING)
    assert "renamed_from: total" in editor.text(ORDERS)
    editor.save(ORDERS)
    editor.save(SERVING)
    with winze.connect() as other:
        assert other.open(editor.folder / "sales").check() == []


async def test_a_rename_is_refused_on_a_collision_in_a_library_and_for_an_old_buffer(editor):
    with pytest.raises(JsonRpcException, match="email"):
        await rename(editor, ORDERS, "to|tal: {type", "email")
    with pytest.raises(JsonRpcException, match="read-only"):
        await rename(editor, LEGACY, "country column co|de", "iso")
    (editor.folder / ORDERS).write_text("# Moved down a line.\n" + editor.text(ORDERS))
    with pytest.raises(JsonRpcException, match="reload"):
        await rename(editor, SERVING, "expr: t|otal", "gross")


async def test_a_quick_fix_accepts_the_suggestion(editor):
    before = editor.text(LEGACY)
    editor.type(LEGACY, "column vat as", "column vatt as")
    [fix] = await fixes(editor, LEGACY)
    editor.apply(fix.edit)
    assert editor.text(LEGACY) == before


async def test_a_quick_fix_adds_a_required_field(editor):
    path = "shops/webshop.yaml"
    editor.type(path, '  sku: {from: "$.item.sku", transform: [trim, upper]}\n', "")
    [fix] = await fixes(editor, path)
    editor.apply(fix.edit)
    assert "  sku: {from:" in editor.text(path)
    await editor.no_problems()


async def test_the_sql_follows_the_typing_until_its_view_is_closed(editor):
    path = "shops/webshop.yaml"
    view = await editor.command("winze.sql", cursor(editor, path, "[trim, |upper]"))
    assert "lower(" not in view["text"].lower()
    editor.type(path, "upper]", "lower]")
    [current] = await until(lambda: editor.views)
    assert current.name == view["name"] and "lower(" in current.text.lower()

    editor.type(path, "lower]", "lowe]")
    [stale] = await until(lambda: editor.views[1:])
    assert stale.text.startswith("-- Out of date") and stale.text.endswith(current.text)

    await editor.command("winze.closeView", view["name"])
    editor.type(path, "lowe]", "upper]")
    await editor.no_problems()
    editor.type(path, "upper]", "uppe]")
    await editor.problems_in(path)
    assert len(editor.views) == 2


async def test_the_preview_shows_what_is_unsaved_and_follows_the_typing(editor):
    for path, data in encoded(SHOP | {"winze.yaml": ""}).items():
        (editor.folder / "shop" / path).parent.mkdir(parents=True, exist_ok=True)
        (editor.folder / "shop" / path).write_bytes(data)
    path = "shop/web.yaml"
    editor.type(path, "[10, 2]}", "[10, 2]}, {nullif: 2.75}")
    for file, at, shown in [
        (path, "|source", "2 kept"),
        ("shop/serving.yaml", "|base", "ordered_month"),
        ("shop/serving.yaml", "agg: |sum", "revenue\n-------\n  10.00"),
    ]:
        view = await editor.command("winze.preview", cursor(editor, file, at))
        assert shown in view["text"] and "secret" not in view["text"]
        if "kept" in shown or "month" in shown:
            await editor.command("winze.closeView", view["name"])

    editor.type(path, "2.75", "10")
    [current] = await until(lambda: editor.views)
    assert current.name == view["name"] and "2.75" in current.text
    editor.type(path, "nullif", "nulif")
    [stale] = await until(lambda: editor.views[1:])
    assert stale.text.startswith("Out of date") and stale.text.endswith(current.text)


async def test_lineage(editor):
    view = await editor.command("winze.lineage", cursor(editor, ORDERS, "to|tal: {type"))
    assert "Order Header" in view["text"] and "weekly_sales" in view["text"]


async def test_the_plan_includes_what_is_unsaved(editor):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-C", editor.folder]
    for command in "init -qb main", "add .", "commit -qm start":
        subprocess.run([*git, *command.split()], check=True)
    editor.type(ORDERS, "{from: $.email}", "{from: $.email, transform: [lower]}")
    view = await editor.command("winze.plan", cursor(editor, ORDERS, "|key"), "main")
    assert "restating" in view["text"] and "order.legacy__orders" in view["text"]
