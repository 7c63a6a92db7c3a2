"""A DuckDB in a process of its own, which a cancel or a limit can end at any moment."""

import json
import select
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec

from winze_daemon.sandbox.files.layout import Layout
from winze_daemon.sandbox.files.options import Options
from winze_engine import BadRequest

SECONDS = 60
SECONDS_BETWEEN_CHECKPOINTS = 0.05

_WORKER = str(Path(__file__).with_name("worker.py"))
_TOO_BIG = "a preview has 1 GiB of memory, and this one needs more: use smaller samples"


class QueryError(BadRequest):
    """Its message may quote a value, and `kind` does not."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message.partition("\n")[0])
        self.kind = kind


class Sandbox:
    """Files are named relative to `folder`, whose own path DuckDB could take for a pattern."""

    def __init__(self, folder: Path, checkpoint: Callable[[], None]) -> None:
        self.folder, self._checkpoint = folder, checkpoint
        self._deadline, self._awaits_reply = time.monotonic() + SECONDS, False
        self._process = subprocess.Popen(
            [sys.executable, "-P", _WORKER, str(SECONDS + 5)],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *unused: object) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()

    @property
    def is_usable(self) -> bool:
        """No longer, once an answer has not come."""
        return not self._awaits_reply

    def seal(self) -> None:
        """Before any SQL that a model has a say in."""
        self.rows("SET enable_external_access = false; SET lock_configuration = true")

    def rows(self, sql: str) -> list[list[Any]]:
        """Only texts, integers, booleans and lists of them can come back."""
        return self._ask(sql)

    def read(self, file: str, options: Options, expected: Iterable[str]) -> Layout:
        """Into the table `file`, of each row's `number` and `cells`."""
        asked = {"file": file, "options": msgspec.to_builtins(options), "expected": list(expected)}
        return msgspec.convert(self._ask(asked)[0][0], Layout, str_keys=True)

    def renew(self) -> None:
        """The next piece of work has all the time again."""
        self._deadline = time.monotonic() + SECONDS

    def _ask(self, request: object) -> list[list[Any]]:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        self._checkpoint()
        self._awaits_reply = True
        with suppress(BrokenPipeError):
            requests.write(json.dumps(request).encode() + b"\n")
            requests.flush()
        while not select.select([replies], [], [], SECONDS_BETWEEN_CHECKPOINTS)[0]:
            self._checkpoint()
            if time.monotonic() > self._deadline:
                raise BadRequest(f"a preview has {SECONDS} seconds: use smaller samples")
        line = replies.readline()
        if not line.endswith(b"\n"):
            raise BadRequest("DuckDB ended without an answer, most likely for lack of memory")
        reply, self._awaits_reply = json.loads(line), False
        if isinstance(reply, list):
            return reply
        raise BadRequest(_TOO_BIG) if "Memory" in reply["kind"] else QueryError(**reply)

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def columns(self, relation: str) -> dict[str, str]:
        """With their types."""
        return {name: type for name, type, *_ in self.rows(f"DESCRIBE FROM {relation}")}
