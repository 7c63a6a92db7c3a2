import os
import shutil
import signal

from lsprotocol import types as lsp

import winze
from tests.editors.editor import editor_in, until
from winze.lsp.roots import is_spec, model_root
from winze_engine.syntax.declarations import DOCUMENT_KINDS

ORDERS, SERVING, LEGACY = "sales/orders.yaml", "sales/serving.yaml", "sales/legacy.lineage"


async def test_typing_shows_a_mistake_in_an_unopened_file_and_closing_clears_it(editor):
    editor.type(ORDERS, "      email:", "      e_mail:")
    [found] = await editor.problems_in(LEGACY)
    assert editor.within(LEGACY, found.range) == "email"
    assert "e_mail" in found.message
    with winze.connect() as other:
        assert str(editor.folder / "sales") in other.status().models
        assert other.open(editor.folder / "sales").check() == []
    editor.close(ORDERS)
    await editor.no_problems()


async def test_the_last_of_many_keystrokes_decides(editor):
    editor.type(SERVING, "expr: total", "expr: total_")
    for _ in range(200):
        editor.type(SERVING, "expr: total", "expr: totalx")
    editor.type(SERVING, "total" + "x" * 200 + "_", "last")
    await until(lambda: any("`last`" in d.message for d in editor.problems().get(SERVING, ())))
    editor.type(SERVING, "expr: last", "expr: total")
    await editor.no_problems()


async def test_the_mistake_is_underlined_after_an_emoji_or_a_line_separator(editor):
    editor.type(ORDERS, "{type: date}", '{description: "😀\u2028  😀😀", type: dat}')
    editor.type(LEGACY, 'expression "net + vat"', 'expression "😀" nonsense')
    for path, mistake in (ORDERS, "dat"), (LEGACY, "nonsense"):
        [found] = await editor.problems_in(path)
        assert editor.within(path, found.range) == mistake


async def test_a_change_on_disk_shows_even_behind_a_saved_buffer(editor):
    editor.type(SERVING, "expr: total", "expr: totl")
    editor.save(SERVING)
    await editor.problems_in(SERVING)
    await editor.client.text_document_hover_async(lsp.HoverParams(**editor.at(SERVING, "|expr")))
    (editor.folder / SERVING).unlink()
    (editor.folder / "sales/new").mkdir()
    (editor.folder / "sales/new/more.lineage").write_text("nonsense\n")
    await until(lambda: editor.problems().keys() == {"sales/new/more.lineage"})
    shutil.rmtree(editor.folder / "sales/new")
    await editor.no_problems()


async def test_a_workspace_that_is_a_model_is_checked_before_a_file_is_opened(workspace):
    (workspace / "sales/bad.lineage").write_text("nonsense\n")
    async with editor_in(workspace / "sales") as editor:
        assert await editor.problems_in("bad.lineage")


async def test_each_model_of_a_workspace_is_checked_alone(editor):
    editor.type("shops/webshop.yaml", "target: order_line", "target: order")
    editor.type(SERVING, "grain: order,", "grain: order_line,")
    for path in "shops/webshop.yaml", SERVING:
        assert [found.code for found in await editor.problems_in(path)] == ["unknown-name"]


async def test_a_new_winze_yaml_moves_a_file_to_its_model(editor):
    (editor.folder / "shops/more").mkdir()
    editor.open("shops/more/again.yaml", editor.text("shops/order_line.yaml"))
    await until(editor.problems)
    (editor.folder / "shops/more/winze.yaml").write_text("")
    (editor.folder / "shops/webshop.yaml").rename(editor.folder / "shops/more/webshop.yaml")
    await editor.no_problems()


async def test_yaml_that_is_not_ours_gets_nothing(editor):
    for path in "compose.yaml", "sales/compose.yaml", "sales/.github/ci.yaml":
        editor.open(path, "services: {{ broken\nm")
        at = editor.at(path, "\nm|")
        found = await editor.client.text_document_completion_async(lsp.CompletionParams(**at))
        assert not (found and found.items)
        assert await editor.client.text_document_hover_async(lsp.HoverParams(**at)) is None
    editor.type(SERVING, "expr: total", "expr: totl")
    await editor.problems_in(SERVING)
    assert editor.problems().keys() == {SERVING}


async def test_a_new_daemon_gets_the_buffers_again(editor):
    editor.type(SERVING, "expr: total", "expr: totl")
    await editor.problems_in(SERVING)
    with winze.connect() as other:
        os.kill(other.status().pid, signal.SIGKILL)
    (editor.folder / "sales/bad.lineage").write_text("nonsense\n")
    await editor.problems_in("sales/bad.lineage")
    assert SERVING in editor.problems()


def test_without_a_winze_yaml_the_model_is_the_outermost_folder_of_specs(tmp_path):
    spec = "mapping_version: 1\n"
    for path in "flat/a.yaml", "flat/more/b.yaml", "sorted/entities/a.yml", "sorted/mappings/b.yml":
        file = tmp_path / path
        file.parent.mkdir(parents=True)
        file.write_text(spec)
        if file.stem == "b":
            assert model_root(file, spec, [tmp_path], []) == tmp_path / path.partition("/")[0]
            assert model_root(file, spec, [], []) == file.parent


def test_every_kind_of_document_starts_a_model(tmp_path):
    assert all(is_spec(tmp_path / "a.yaml", f"{key}: 1") for key in DOCUMENT_KINDS)


async def test_a_failed_test_is_shown_on_its_line_until_the_model_is_mended(editor):
    mapping, tests = "shops/webshop.yaml", "shops/tests.yaml"
    editor.type(mapping, "divide: 100", "divide: 10")
    [found] = await editor.problems_in(tests)
    assert (found.code, editor.within(tests, found.range)) == ("test-failed", "12.50")
    assert "`unit_price` is 125.00, not 12.50" in found.message
    editor.type(mapping, "divide: 10", "divide: 100")
    await editor.no_problems()
