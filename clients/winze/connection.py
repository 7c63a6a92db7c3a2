"""Blocking JSON-RPC in plain values, for one thread."""

import itertools
import json
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from winze.errors import ConnectionLost, RpcError
from winze_protocol.canonical import canonical_json
from winze_protocol.framing import MAX_REQUEST_BYTES, BadFrame, FrameReader, frame

Json = dict[str, Any]


class Connection:
    def __init__(self, peer: socket.socket, on_close: Callable[[], None] = lambda: None) -> None:
        self.on_progress: Callable[[Json], None] = lambda step: None
        self.peer, self._on_close = peer, on_close
        self._frames = FrameReader()
        self._ids = itertools.count(1)
        self._notifications: deque[Json] = deque()

    def call(self, method: str, **params: object) -> Any:
        """Raises RpcError or ConnectionLost."""
        id = next(self._ids)
        self.send({"id": id, "method": method, "params": params})
        try:
            # An error about a request that could not be read has the id null.
            while (reply := self.receive()).get("id", False) not in (id, None):
                self._set_aside(reply)
        except KeyboardInterrupt:
            with suppress(ConnectionLost):
                self.send({"method": "$/cancelRequest", "params": {"id": id}})
            raise
        if "error" in reply:
            raise RpcError(**reply["error"])
        return reply["result"]

    def notification(self, wanted: Callable[[Json], bool], timeout: float | None = None) -> Json:
        """The oldest wanted notification, or else the next to come. Raises TimeoutError."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while (found := next(filter(wanted, self._notifications), None)) is None:
            self._set_aside(self.receive(deadline))
        self._notifications.remove(found)
        return found

    def wait_closed(self) -> None:
        with suppress(ConnectionLost):
            while True:
                self.receive()

    def close(self) -> None:
        self.peer.close()
        self._on_close()

    def send(self, message: Json) -> None:
        body = canonical_json({"jsonrpc": "2.0", **message})
        if len(body) > MAX_REQUEST_BYTES:
            raise ValueError(f"a request may have at most {MAX_REQUEST_BYTES} bytes")
        try:
            self.peer.settimeout(None)
            self.peer.sendall(frame(body))
        except OSError as error:
            raise ConnectionLost(f"lost the daemon: {error}") from None

    def receive(self, deadline: float | None = None) -> Json:
        try:
            while (body := self._frames.next_body()) is None:
                self.peer.settimeout(deadline and max(deadline - time.monotonic(), 0.001))
                if not (data := self.peer.recv(1 << 18)):
                    raise ConnectionLost("the daemon closed the connection")
                self._frames.feed(data)
        except (ConnectionError, BadFrame) as error:
            raise ConnectionLost(f"lost the daemon: {error}") from None
        message: Json = json.loads(body)
        return message

    def _set_aside(self, message: Json) -> None:
        if message.get("method") == "$/progress":
            self.on_progress(message["params"]["value"])
        elif "method" in message:
            self._notifications.append(message)
