"""A connection to the daemon for an event loop, with many requests under way at once."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import Any, Self

import msgspec

from winze.connection import Connection, Json
from winze.errors import ConnectionLost, RpcError
from winze.launch import open_connection
from winze_protocol.canonical import canonical_json
from winze_protocol.framing import FrameReader, frame


class Link(asyncio.Protocol):
    """`on_change` is called when the model changes on disk, and when the daemon goes away."""

    _transport: asyncio.Transport

    def __init__(self, connection: Connection, on_change: Callable[[], None]) -> None:
        self.is_open = True
        self._connection, self._on_change = connection, on_change
        self._frames = FrameReader()
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json | None]] = {}

    @classmethod
    async def open(cls, on_change: Callable[[], None]) -> Self:
        connection = await asyncio.to_thread(open_connection)
        link = cls(connection, on_change)
        loop = asyncio.get_running_loop()
        link._transport, _ = await loop.create_unix_connection(lambda: link, sock=connection.peer)
        return link

    async def call(self, method: str, **params: object) -> Any:
        """Raises RpcError or ConnectionLost."""
        id = next(self._ids)
        self._send({"id": id, "method": method, "params": params})
        self._replies[id] = asyncio.get_running_loop().create_future()
        try:
            reply = await self._replies[id]
        except asyncio.CancelledError:
            with suppress(ConnectionLost):
                self.notify("$/cancelRequest", id=id)
            raise
        finally:
            del self._replies[id]
        if reply is None:
            raise ConnectionLost("the daemon closed the connection")
        if "error" in reply:
            raise RpcError(**reply["error"])
        return reply["result"]

    def notify(self, method: str, **params: object) -> None:
        self._send({"method": method, "params": params})

    def close(self) -> None:
        self.is_open = False
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        self._frames.feed(data)
        while (body := self._frames.next_body()) is not None:
            message = msgspec.json.decode(body)
            if message.get("method") == "model.changed":
                self._on_change()
            elif (waiting := self._replies.get(message.get("id"))) and not waiting.done():
                waiting.set_result(message)

    def connection_lost(self, error: Exception | None) -> None:
        was_open, self.is_open = self.is_open, False
        for waiting in self._replies.values():
            if not waiting.done():
                waiting.set_result(None)
        # Closing waits for a private daemon to exit.
        Thread(target=self._connection.close).start()
        if was_open:
            self._on_change()

    def _send(self, message: Json) -> None:
        if not self.is_open:
            raise ConnectionLost("the daemon closed the connection")
        self._transport.write(frame(canonical_json({"jsonrpc": "2.0", **message})))
