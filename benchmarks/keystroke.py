"""A keystroke through `winze lsp` to its diagnostic, in a large model against a small one."""

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, timed
from winze_protocol.framing import FrameReader, frame

SMALL, LARGE = 100, 10_000
TURNS = 51


class Editor:
    """It has one mapping open, and keeps misspelling a transform in it."""

    def __init__(self, folder: Path, entities: int) -> None:
        write_model(folder, entities)
        (folder / "winze.yaml").touch()
        file = folder / "d5/mapping_erp_e50.yaml"
        self._uri, self._text = file.as_uri(), file.read_text()
        self._versions, self._frames = itertools.count(1), FrameReader()
        self._server = subprocess.Popen(
            [sys.executable, "-m", "winze", "lsp"],
            # A daemon each, so that the small model does not pay for the large one's memory.
            env=os.environ | {"CI": "true"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._send("initialize", {"capabilities": {}, "rootUri": folder.as_uri()}, id=1)
        self._wait_for(b"capabilities")
        self._send("initialized", {})
        opened = {"uri": self._uri, "languageId": "yaml", "version": 0, "text": self._text}
        self._send("textDocument/didOpen", {"textDocument": opened})
        self.type_and_wait()

    def type_and_wait(self) -> None:
        version = next(self._versions)
        mistake = f"to_string{version}x"
        change = {
            "textDocument": {"uri": self._uri, "version": version},
            "contentChanges": [{"text": self._text.replace("to_string", mistake, 1)}],
        }
        self._send("textDocument/didChange", change)
        self._wait_for(mistake.encode())

    def close(self) -> None:
        self._server.communicate()

    def _send(self, method: str, params: object, **id: int) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
        self._server.stdin.write(frame(json.dumps(message).encode()))
        self._server.stdin.flush()

    def _wait_for(self, wanted: bytes) -> None:
        while not any(wanted in body for body in iter(self._frames.next_body, None)):
            data = self._server.stdout.read1()
            assert data, "the server has exited"
            self._frames.feed(data)


def run(scratch: Path) -> Iterator[Ratio]:
    with (
        closing(Editor(scratch / "small", SMALL)) as small,
        closing(Editor(scratch / "large", LARGE)) as large,
    ):
        # In turns, so that other work on the machine weighs on both alike.
        turns = [(timed(large.type_and_wait), timed(small.type_and_wait)) for _ in range(TURNS)]
    at_large, at_small = map(median, zip(*turns, strict=True))
    what = f"keystroke to diagnostics: {LARGE:,} entities / {SMALL}"
    yield Ratio(what, at_large, at_small, limit=2)
