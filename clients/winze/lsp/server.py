"""The server's state, and the loop that keeps each model's diagnostics and views current."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import msgspec
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from winze.errors import ConnectionLost, RpcError, WinzeError
from winze.lsp.buffers import Buffers
from winze.lsp.diagnostics import Diagnostics
from winze.lsp.lifecycle import Lifecycle
from winze.lsp.model import Model
from winze.lsp.positions import Lines, Snapshot
from winze.lsp.roots import SUFFIXES, marked_root

T = TypeVar("T")

RECONNECT_SECONDS = 2
# Tests wait for a pause in the typing.
QUIET_SECONDS = 0.3

log = logging.getLogger(__name__)


def refusal(message: str) -> JsonRpcException:
    return JsonRpcException(message, code=lsp.LSPErrorCodes.RequestFailed.value)


@dataclass
class Watched:
    """A model, and what the editor shows of it. `views` holds a refresher for each live view."""

    model: Model
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    failures: Diagnostics = field(default_factory=Diagnostics)
    testing: asyncio.Task[None] | None = None
    # The URIs as last published. A check that is cancelled may have changed `diagnostics` since.
    shown: list[str] = field(default_factory=list)
    views: dict[str, Callable[[], Awaitable[None]]] = field(default_factory=dict)
    is_stale: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] = field(init=False)

    def at(self, uri: str) -> list[lsp.Diagnostic]:
        return [*self.diagnostics.by_uri.get(uri, ()), *self.failures.by_uri.get(uri, ())]

    def stop_testing(self) -> None:
        if self.testing:
            self.testing.cancel()


@dataclass(frozen=True)
class Document:
    """An open file of a model. `path` is relative to that."""

    watched: Watched
    path: str
    text: str
    lines: Lines

    def at(self, position: lsp.Position) -> dict[str, object]:
        line, column = self.lines.to_daemon(position)
        return {"path": self.path, "line": line, "column": column}


class Server(LanguageServer):
    protocol: Lifecycle

    def __init__(self) -> None:
        # The daemon takes whole texts, so there is nothing to gain from patches.
        whole_texts = lsp.TextDocumentSyncKind.Full
        super().__init__(
            "winze", version("winze"), text_document_sync_kind=whole_texts, protocol_cls=Lifecycle
        )
        self.buffers = Buffers(self.refresh)
        self.models: dict[Path, Watched] = {}

    async def document(self, uri: str) -> Document | None:
        await self.buffers.settled()
        file = file_of(uri)
        if file not in self.buffers.roots or file not in self.buffers.texts:
            return None
        watched, text = self.models[self.buffers.roots[file]], self.buffers.texts[file]
        lines = await asyncio.to_thread(Lines, file, text, self.workspace.position_codec)
        return Document(watched, watched.model.path_of(file), text, lines)

    async def ask(
        self, watched: Watched, method: str, shape: type[T], **params: object
    ) -> tuple[T, Snapshot]:
        """The daemon's answer, and the texts that its spans refer to."""
        try:
            result, overlays = await watched.model.ask(method, **params)
        except WinzeError as error:
            raise refusal(str(error)) from None
        texts = Snapshot(watched.model.root, overlays, self.workspace.position_codec)
        return msgspec.convert(result, shape), texts

    def refresh(self, roots: set[Path]) -> None:
        for root in self.models.keys() - self.buffers.open_roots:
            self.models.pop(root).task.cancel()
        for root in roots & self.buffers.open_roots:
            if root not in self.models:
                self.models[root] = self._watch(root)
            self.models[root].model.overlays = self.buffers.overlays(root)
            self.models[root].is_stale.set()

    def _watch(self, root: Path) -> Watched:
        def on_change() -> None:
            watched.is_stale.set()
            self.buffers.sort_again()

        watched = Watched(Model(root, on_change))
        watched.task = asyncio.create_task(self._keep_current(watched))
        return watched

    async def _keep_current(self, watched: Watched) -> None:
        """One check at a time: the keystrokes made during it share the next."""
        try:
            while await watched.is_stale.wait():
                watched.is_stale.clear()
                watched.stop_testing()
                try:
                    await self._check(watched)
                    watched.testing = asyncio.create_task(self._test(watched))
                except ConnectionLost as error:
                    log.warning("%s: %s", watched.model.root, error)
                    await asyncio.sleep(RECONNECT_SECONDS)
                    watched.is_stale.set()
                except Exception:
                    log.exception("%s was not checked", watched.model.root)
        finally:
            watched.stop_testing()
            watched.views.clear()  # Or one that is catching up would open the model again.
            if self.models.get(watched.model.root) is not watched:
                self._publish([*watched.shown, *watched.failures.by_uri])
            await watched.model.close()

    async def _check(self, watched: Watched) -> None:
        try:
            checked, overlays = await watched.model.ask("model.check")
        except RpcError as error:  # As when a branch switch has removed the folder.
            log.warning("%s: %s", watched.model.root, error)
            checked, overlays = {"diagnostics": []}, {}
        texts = Snapshot(watched.model.root, overlays, self.workspace.position_codec)
        self._publish(await asyncio.to_thread(watched.diagnostics.update, checked, texts))
        watched.shown = list(watched.diagnostics.by_uri)
        for refresh in list(watched.views.values()):
            await refresh()

    async def _test(self, watched: Watched) -> None:
        await asyncio.sleep(QUIET_SECONDS)
        try:
            tested, overlays = await watched.model.ask("test", cached=True)
        except WinzeError:  # As when the model has errors, which its diagnostics show.
            tested, overlays = {"tests": []}, {}
        failures = [failure for test in tested["tests"] for failure in test["failures"]]
        texts = Snapshot(watched.model.root, overlays, self.workspace.position_codec)
        self._publish(watched.failures.update({"diagnostics": failures}, texts))

    def _publish(self, uris: list[str]) -> None:
        for uri in uris:
            # A library's file can have diagnostics in several models.
            found = [d for w in self.models.values() for d in w.at(uri)]
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found))


server = Server()


def file_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path) if path else None


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def synchronize(params: lsp.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if (file := file_of(uri)) and file.suffix.lower() in SUFFIXES:
        document = server.workspace.text_documents.get(unquote(uri))
        server.buffers.put(file, document.source if document else None)


@server.feature(lsp.INITIALIZED)
@server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
async def read_workspaces(params: lsp.InitializedParams) -> None:
    """A workspace that is a model is checked before any of its files is opened."""
    workspace = server.workspace
    uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
    folders = server.buffers.workspaces = set(filter(None, map(file_of, uris)))
    server.buffers.sort_again()
    roots = await asyncio.to_thread(lambda: set(filter(None, map(marked_root, folders))))
    server.buffers.open_roots |= roots
    server.refresh(roots)
