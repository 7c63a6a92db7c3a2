"""The rules of the protocol that a well-behaved editor never puts to the test."""

import json
import subprocess
import sys

import pytest
from lsprotocol import types as lsp

from tests.daemon.support import PATIENCE, request
from tests.editors.editor import editor_in
from winze.lsp.markup import hover_content
from winze_protocol.framing import FrameReader, frame

INITIALIZE = request("initialize", "initialize", capabilities={})
SHUTDOWN = {"jsonrpc": "2.0", "id": "shutdown", "method": "shutdown"}
EXIT = {"jsonrpc": "2.0", "method": "exit"}


def session(*messages):
    """The exit status, and the code of each reply, which is None for a result."""
    sent = b"".join(frame(json.dumps(message).encode()) for message in messages)
    command = [sys.executable, "-m", "winze", "lsp"]
    done = subprocess.run(command, input=sent, capture_output=True, timeout=PATIENCE)
    assert done.stderr == b""
    frames = FrameReader()
    frames.feed(done.stdout)
    replies = map(json.loads, iter(frames.next_body, None))
    return done.returncode, {reply["id"]: reply.get("error", {}).get("code") for reply in replies}


@pytest.mark.slow
def test_exit_without_shutdown_is_status_1():
    assert session(INITIALIZE, EXIT) == (1, {"initialize": None})


def test_a_message_out_of_turn_is_refused_or_dropped():
    early, late = (request(id, "workspace/symbol", query="") for id in ("early", "late"))
    initialized = {"jsonrpc": "2.0", "method": "initialized", "params": {}}
    again = {**INITIALIZE, "id": "again"}
    assert session(early, initialized, INITIALIZE, again, SHUTDOWN, late, initialized, EXIT) == (
        0,
        {"early": -32002, "initialize": None, "again": -32600, "shutdown": None, "late": -32600},
    )


def showing(formats):
    hover = lsp.HoverClientCapabilities(content_format=formats)
    return lsp.ClientCapabilities(text_document=lsp.TextDocumentClientCapabilities(hover=hover))


async def test_hover_is_plain_for_an_editor_without_markdown(workspace):
    async with editor_in(workspace, showing([lsp.MarkupKind.PlainText])) as editor:
        params = lsp.HoverParams(**editor.at("sales/serving.yaml", "expr: to|tal"))
        contents = (await editor.client.text_document_hover_async(params)).contents
    assert contents.kind == lsp.MarkupKind.PlainText
    assert "type: decimal(10,2)" in contents.value and not set("*`\\") & set(contents.value)


@pytest.mark.parametrize("formats", [None, ["plaintext", "markdown"]])
def test_plain_text_keeps_what_only_looks_like_markup(formats):
    markdown = r"**a\_b \*\*\`** `x ** y\_` `` `q` `` \\"
    assert hover_content(markdown, showing(formats)).value == "a_b **` x ** y\\_ `q` \\"
