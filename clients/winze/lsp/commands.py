"""Commands that answer with a view: a text for the editor to show beside the model."""

import asyncio
from pathlib import PurePosixPath
from typing import TypedDict

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from winze.lsp.server import Document, Watched, refusal, server
from winze.preview_text import as_text
from winze_protocol.editing import Inspected, Sql
from winze_protocol.messages import Drawing
from winze_protocol.review import Rendered

VIEW_CHANGED = "winze/viewChanged"


class View(TypedDict):
    """The extension of `name` gives the language."""

    name: str
    text: str


@server.command("winze.sql")
async def sql(cursor: lsp.TextDocumentPositionParams) -> View:
    """The view is sent again whenever it changes, until `winze.closeView`."""
    document = await _document(cursor)
    watched, selector = document.watched, (await _inspect(document, cursor)).built
    if selector is None:
        raise refusal("put the cursor in an entity, a mapping, a step or a mart")
    compiled, _ = await server.ask(watched, "model.sql", Sql, selector=selector)
    if not compiled.artifacts:
        raise refusal(f"`{selector}` has no SQL of its own")
    file = PurePosixPath(compiled.artifacts[0].path)
    shown = last_good = compiled.artifacts[0].content
    name = _name(document, file.name)

    async def refresh() -> None:
        nonlocal shown, last_good
        try:
            compiled, _ = await server.ask(watched, "model.sql", Sql, selector=selector)
            text = last_good = compiled.artifacts[0].content if compiled.artifacts else ""
        except JsonRpcException as error:
            comment = "#" if file.suffix == ".py" else "--"
            text = f"{comment} Out of date: {error.message.splitlines()[0]}\n{last_good}"
        if text != shown:
            shown = text
            server.protocol.notify(VIEW_CHANGED, View(name=name, text=text))

    close_view(name)
    watched.views[name] = refresh
    watched.is_stale.set()  # A keystroke may have been checked while this was compiled.
    return View(name=name, text=shown)


@server.command("winze.preview")
async def preview(cursor: lsp.TextDocumentPositionParams) -> View:
    """Kept current like the SQL. Private values are always masked."""
    document = await _document(cursor)
    watched, found = document.watched, await _inspect(document, cursor)
    is_metric = (found.lineage or "").startswith("metric:")
    selector = (found.lineage if is_metric else found.built) or ""
    if not selector.startswith(("entity/", "mart/", "metric:")):
        raise refusal("put the cursor in an entity, a mapping, a mart or a metric")
    name = _name(document, selector.replace("/", ".").replace(":", ".") + ".txt")
    shown = last_good = await _preview_text(watched, selector)
    is_stale, running = False, None

    async def catch_up() -> None:
        nonlocal shown, last_good, is_stale
        while is_stale and watched.views.get(name) is refresh:
            is_stale = False
            try:
                text = last_good = await _preview_text(watched, selector)
            except JsonRpcException as error:
                text = f"Out of date: {error.message.splitlines()[0]}\n\n{last_good}"
            if text != shown and watched.views.get(name) is refresh:
                shown = text
                server.protocol.notify(VIEW_CHANGED, View(name=name, text=text))

    async def refresh() -> None:
        """Diagnostics do not wait for a preview, and the edits made during one share the next."""
        nonlocal is_stale, running
        is_stale = True
        if running is None or running.done():
            running = asyncio.create_task(catch_up())

    close_view(name)
    watched.views[name] = refresh
    watched.is_stale.set()  # A keystroke may have been checked while this ran.
    return View(name=name, text=shown)


async def _preview_text(watched: Watched, selector: str) -> str:
    return as_text((await server.ask(watched, "preview", dict, selector=selector))[0])


@server.command("winze.closeView")
def close_view(name: str) -> None:
    for watched in server.models.values():
        watched.views.pop(name, None)


@server.command("winze.lineage")
async def lineage(cursor: lsp.TextDocumentPositionParams) -> View:
    document = await _document(cursor)
    selector = (await _inspect(document, cursor)).lineage
    if selector is None:
        raise refusal("put the cursor on an entity, a field, a table, a column or a metric")
    tree, _ = await server.ask(
        document.watched, "lineage.draw", Drawing, format="tree", selector=selector
    )
    return View(name=_name(document, "lineage.txt"), text=tree.text)


@server.command("winze.plan")
async def plan(cursor: lsp.TextDocumentPositionParams, ref: str) -> View:
    document = await _document(cursor)
    planned, _ = await server.ask(
        document.watched, "plan.render", Rendered, base={"ref": ref}, format="text"
    )
    return View(name=_name(document, "plan.txt"), text=planned.text)


async def _document(cursor: lsp.TextDocumentPositionParams) -> Document:
    if document := await server.document(cursor.text_document.uri):
        return document
    raise refusal("this file is not part of a winze model")


async def _inspect(document: Document, cursor: lsp.TextDocumentPositionParams) -> Inspected:
    at = document.at(cursor.position)
    return (await server.ask(document.watched, "editor.inspect", Inspected, **at))[0]


def _name(document: Document, file: str) -> str:
    return f"{document.watched.model.root.name}/{file}"
