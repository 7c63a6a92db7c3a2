"""One function for each request of the protocol: ask the daemon, and convert its answer."""

from asyncio import gather, to_thread
from collections import defaultdict
from collections.abc import Callable
from typing import Protocol, TypeVar

import msgspec
from lsprotocol import types as lsp

from winze.lsp.markup import hover_content
from winze.lsp.positions import Snapshot
from winze.lsp.server import Watched, refusal, server
from winze_protocol import editing as e
from winze_protocol.messages import FormattedText, Span

A = TypeVar("A")
T = TypeVar("T")

_CHOICE_KINDS = {
    "key": lsp.CompletionItemKind.Property,
    "keyword": lsp.CompletionItemKind.Keyword,
    "value": lsp.CompletionItemKind.EnumMember,
    "type": lsp.CompletionItemKind.TypeParameter,
    "transform": lsp.CompletionItemKind.Function,
    "field": lsp.CompletionItemKind.Field,
    "column": lsp.CompletionItemKind.Field,
}
_SYMBOL_KINDS = {
    "entity": lsp.SymbolKind.Class,
    "table": lsp.SymbolKind.Struct,
    "field": lsp.SymbolKind.Field,
    "column": lsp.SymbolKind.Field,
    "source": lsp.SymbolKind.Struct,
    "source_column": lsp.SymbolKind.Field,
    "mapping": lsp.SymbolKind.Function,
    "metric": lsp.SymbolKind.Number,
}


class _Cursor(Protocol):
    text_document: lsp.TextDocumentIdentifier
    position: lsp.Position


async def _ask_at(
    cursor: _Cursor,
    method: str,
    shape: type[A],
    convert: Callable[[A, Snapshot], T],
    **params: object,
) -> T | None:
    """None in a file that belongs to no model, and where the daemon finds nothing."""
    if document := await server.document(cursor.text_document.uri):
        params |= document.at(cursor.position)
        found, texts = await server.ask(document.watched, method, object, **params)
        if found is not None:
            return await to_thread(lambda: convert(msgspec.convert(found, shape), texts))
    return None


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION)
async def complete(params: lsp.CompletionParams) -> lsp.CompletionList | None:
    def convert(found: e.Completion, texts: Snapshot) -> lsp.CompletionList:
        replaced = texts.range(found.span)
        items = [
            lsp.CompletionItem(
                label=choice.label,
                kind=_CHOICE_KINDS.get(choice.kind, lsp.CompletionItemKind.Reference),
                detail=choice.detail or None,
                sort_text=f"{rank:04}",
                # The editor matches what is being replaced, which may start with a quote.
                filter_text=choice.text,
                text_edit=lsp.TextEdit(replaced, choice.text),
            )
            for rank, choice in enumerate(found.choices)
        ]
        return lsp.CompletionList(is_incomplete=found.truncated, items=items)

    return await _ask_at(params, "editor.complete", e.Completion, convert)


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def hover(params: lsp.HoverParams) -> lsp.Hover | None:
    def convert(found: e.Hover, texts: Snapshot) -> lsp.Hover:
        contents = hover_content(found.markdown, server.client_capabilities)
        return lsp.Hover(contents, texts.range(found.span))

    return await _ask_at(params, "editor.hover", e.Hover, convert)


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
async def definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    return await _ask_at(params, "editor.definition", Span, lambda at, texts: texts.location(at))


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
async def references(params: lsp.ReferenceParams) -> list[lsp.Location] | None:
    def convert(found: e.References, texts: Snapshot) -> list[lsp.Location]:
        wants_all = params.context.include_declaration
        return [texts.location(r) for r in found.references if wants_all or not r.declares]

    return await _ask_at(params, "editor.references", e.References, convert)


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
async def prepare_rename(params: lsp.PrepareRenameParams) -> lsp.PrepareRenamePlaceholder | None:
    def convert(found: e.Renaming, texts: Snapshot) -> lsp.PrepareRenamePlaceholder:
        return lsp.PrepareRenamePlaceholder(texts.range(found.span), found.name)

    return await _ask_at(params, "editor.rename", e.Renaming, convert)


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
async def rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    def convert(found: e.Renaming, texts: Snapshot) -> lsp.WorkspaceEdit:
        if path := _out_of_date(found.edits, texts):
            raise refusal(f"`{path}` has changed: reload it, and rename again")
        return _workspace_edit(found.edits, texts)

    return await _ask_at(params, "editor.rename", e.Renaming, convert, new_name=params.new_name)


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
async def quick_fixes(params: lsp.CodeActionParams) -> list[lsp.CodeAction] | None:
    if not (document := await server.document(params.text_document.uri)):
        return None
    line, _ = document.lines.to_daemon(params.range.start)
    end_line, _ = document.lines.to_daemon(params.range.end)
    found, texts = await server.ask(
        document.watched, "editor.fixes", e.Fixes, path=document.path, line=line, end_line=end_line
    )

    def action(fix: e.Fix) -> lsp.CodeAction:
        return lsp.CodeAction(
            title=fix.title,
            kind=lsp.CodeActionKind.QuickFix,
            diagnostics=[d for d in params.context.diagnostics if d.code == fix.code],
            edit=_workspace_edit(fix.edits, texts),
        )

    current = (fix for fix in found.fixes if not _out_of_date(fix.edits, texts))
    return await to_thread(lambda: list(map(action, current)))


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def document_symbols(params: lsp.DocumentSymbolParams) -> list[lsp.SymbolInformation] | None:
    document = await server.document(params.text_document.uri)
    return await _symbols(document.watched, path=document.path) if document else None


@server.feature(lsp.WORKSPACE_SYMBOL)
async def workspace_symbols(params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
    await server.buffers.settled()
    asked = (_symbols(watched, query=params.query) for watched in server.models.values())
    return [symbol for found in await gather(*asked) for symbol in found]


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
async def format_document(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    """YAML keeps its author's layout, as under `winze fmt`."""
    document = await server.document(params.text_document.uri)
    if not (document and document.path.lower().endswith(".lineage")):
        return None
    found, _ = await server.ask(document.watched, "format.text", FormattedText, text=document.text)
    if found.text is None or found.text == document.text:
        return None
    return [lsp.TextEdit(document.lines.whole(), found.text)]


async def _symbols(watched: Watched, **params: object) -> list[lsp.SymbolInformation]:
    found, texts = await server.ask(watched, "editor.symbols", e.Symbols, **params)

    def convert(symbol: e.Symbol) -> lsp.SymbolInformation:
        return lsp.SymbolInformation(
            name=symbol.name,
            kind=_SYMBOL_KINDS.get(symbol.kind, lsp.SymbolKind.Object),
            location=texts.location(symbol.span),
            container_name=symbol.container,
        )

    return await to_thread(lambda: list(map(convert, found.symbols)))


def _out_of_date(edits: list[e.Edit], texts: Snapshot) -> str | None:
    """A file whose buffer is not the text that the edits were made for."""
    for path in sorted({edit.span.path for edit in edits}):
        if server.buffers.texts.get(texts.file(path)) not in (None, texts.text(path)):
            return path
    return None


def _workspace_edit(edits: list[e.Edit], texts: Snapshot) -> lsp.WorkspaceEdit:
    changes = defaultdict(list)
    for edit in edits:
        location = texts.location(edit.span)
        changes[location.uri].append(lsp.TextEdit(location.range, edit.text))
    return lsp.WorkspaceEdit(changes=dict(changes))
