"""A pytest-lsp client that is driven as a person would. In a text, `|` is the cursor."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types as lsp
from pytest_lsp import ClientServerConfig, client_capabilities

PATIENCE_SECONDS = 120


@asynccontextmanager
async def editor_in(folder, capabilities=None):
    client = await ClientServerConfig([sys.executable, "-m", "winze", "lsp"]).start()
    try:
        capabilities = capabilities or client_capabilities("visual-studio-code")
        await client.initialize_session(lsp.InitializeParams(capabilities, root_uri=folder.as_uri()))  # fmt: skip
        yield Editor(client, folder)
        assert client.messages == []
    finally:
        await client.shutdown_session()
        await client.stop()


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (found := condition()):
            await asyncio.sleep(0.01)
    return found


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        self.buffers, self.views = {}, []

        @client.feature("winze/viewChanged")
        def view_changed(view):
            self.views.append(view)

    def document(self, path):
        return lsp.TextDocumentIdentifier((self.folder / path).as_uri())

    def text(self, path):
        if path in self.buffers:
            return self.buffers[path]
        return (self.folder / path).read_bytes().decode()

    def open(self, path, text=None):
        if path not in self.buffers:
            self.buffers[path] = self.text(path) if text is None else text
            item = lsp.TextDocumentItem(self.document(path).uri, "yaml", 0, self.buffers[path])
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))

    def type(self, path, old, new):
        self.open(path)
        assert old in self.buffers[path]
        self.buffers[path] = self.buffers[path].replace(old, new, 1)
        document = lsp.VersionedTextDocumentIdentifier(1, self.document(path).uri)
        change = lsp.TextDocumentContentChangeWholeDocument(self.buffers[path])
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    def save(self, path):
        (self.folder / path).write_bytes(self.buffers[path].encode())
        self.client.text_document_did_save(lsp.DidSaveTextDocumentParams(self.document(path)))

    def close(self, path):
        del self.buffers[path]
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self.document(path)))

    def at(self, path, marked):
        self.open(path)
        left, _, right = marked.partition("|")
        text = self.text(path)
        *above, before = (text[: text.index(left + right)] + left).split("\n")
        position = lsp.Position(len(above), units(before))
        return {"text_document": self.document(path), "position": position}

    def path(self, uri):
        return uri.removeprefix(self.folder.as_uri() + "/")

    def within(self, path, range):
        return self.text(path)[self._offset(path, range.start) : self._offset(path, range.end)]

    def apply(self, edit):
        for uri, edits in edit.changes.items():
            path = self.path(uri)
            text = self.text(path)
            for one in sorted(edits, key=lambda one: one.range.start, reverse=True):
                start, end = (self._offset(path, p) for p in (one.range.start, one.range.end))
                text = text[:start] + one.new_text + text[end:]
            self.type(path, self.text(path), text)

    def problems(self):
        return {self.path(uri): found for uri, found in self.client.diagnostics.items() if found}

    async def problems_in(self, path):
        return await until(lambda: self.problems().get(path))

    async def no_problems(self):
        await until(lambda: not self.problems())

    async def command(self, name, *arguments):
        params = lsp.ExecuteCommandParams(name, list(arguments))
        return await self.client.workspace_execute_command_async(params)

    def _offset(self, path, position):
        lines = self.text(path).split("\n")
        before = lines[position.line].encode("utf-16-le")[: 2 * position.character]
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before.decode("utf-16-le"))  # fmt: skip
