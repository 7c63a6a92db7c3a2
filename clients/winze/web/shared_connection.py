"""One connection for many threads, so that a slow page does not hold up the others."""

import itertools
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from winze.connection import Connection, Json
from winze.errors import ConnectionLost, RpcError


class SharedConnection:
    """`on_change` is called, on a thread of its own, when the model changes on disk."""

    def __init__(self, connection: Connection, on_change: Callable[[], None]) -> None:
        self.is_open = True
        self._connection, self._on_change = connection, on_change
        self._ids = itertools.count(1)
        self._replies: dict[int, Future[Json]] = {}
        self._sending = threading.Lock()
        self._reader = threading.Thread(target=self._read, name="replies", daemon=True)
        self._reader.start()

    def call(self, method: str, **params: object) -> Any:
        """Raises RpcError or ConnectionLost."""
        id, waiting = next(self._ids), Future[Json]()
        self._replies[id] = waiting
        try:
            with self._sending:
                if not self.is_open:
                    raise ConnectionLost("the daemon closed the connection")
                self._connection.send({"id": id, "method": method, "params": params})
            reply = waiting.result()
        except ConnectionLost:
            self.is_open = False
            raise
        finally:
            self._replies.pop(id, None)
        if "error" in reply:
            raise RpcError(**reply["error"])
        return reply["result"]

    def close(self) -> None:
        with suppress(OSError):
            self._connection.peer.shutdown(socket.SHUT_RDWR)  # Which ends the reader.
        self._reader.join()
        self._connection.close()

    def _read(self) -> None:
        try:
            with suppress(ConnectionLost):
                while True:
                    self._deliver(self._connection.receive())
        finally:
            self.is_open = False
            for id in list(self._replies):
                if waiting := self._replies.pop(id, None):
                    waiting.set_exception(ConnectionLost("the daemon closed the connection"))

    def _deliver(self, message: Json) -> None:
        if message.get("method") == "model.changed":
            self._on_change()
        elif "id" in message:
            # An error about a request that could not be read has the id null, and may be anyone's.
            for id in list(self._replies) if message["id"] is None else [message["id"]]:
                if waiting := self._replies.pop(id, None):
                    waiting.set_result(message)
