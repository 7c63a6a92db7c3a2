"""One client's byte stream. Nothing that happens to it reaches another client."""

import asyncio
import math
import os
import select
from collections.abc import Callable
from contextlib import suppress

import anyio
from anyio.abc import ByteStream, SocketAttribute

from winze_daemon.rpc.dispatcher import Dispatcher, Handler, error_reply, notification
from winze_daemon.rpc.stdio import StdioStream
from winze_protocol import codes
from winze_protocol.framing import MAX_REQUEST_BYTES, BadFrame, FrameReader, frame

# A client that leaves this much unread has stopped reading, and is dropped.
MAX_UNREAD_BYTES = 256 * 1024 * 1024
_SECONDS_BETWEEN_LOOKS = 0.05
_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Connection:
    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._loop = asyncio.get_running_loop()
        self._outbox, self._outgoing = anyio.create_memory_object_stream[bytes](math.inf)
        self._unread_bytes = 0
        self._unanswered = 0
        self._reading = anyio.CancelScope()
        self._serving = anyio.CancelScope()
        self._is_finishing = False
        self._cancel_at = math.inf

    async def serve(self, handle: Handler) -> None:
        """Returns when the client has gone, or has sent its last request and been answered."""
        dispatcher = Dispatcher(handle, self.notify)
        try:
            with self._serving, self._outbox, self._outgoing:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._write)
                    with self._reading, suppress(*_GONE):
                        await self._read(dispatcher)
                    self._is_finishing = True
                    self._close_if_done()
                    await self._wind_down(dispatcher)
        finally:
            dispatcher.close()

    def finish(self, grace_seconds: float) -> None:
        """Take no more requests, and cancel those that are still under way after that time."""
        self._reading.cancel()
        self._cancel_at = anyio.current_time() + grace_seconds

    def hold_open(self) -> None:
        """Until the process ends, which is how the client learns that it has."""
        os.dup(self._output())

    def notify(self, method: str, params: object) -> None:
        """For any thread."""
        self._on_loop(self._send, notification(method, params))

    async def _read(self, dispatcher: Dispatcher) -> None:
        frames = FrameReader(MAX_REQUEST_BYTES)
        try:
            async for data in self._stream:
                frames.feed(data)
                while (body := frames.next_body()) is not None:
                    self._unanswered += 1
                    dispatcher.receive(body, lambda reply: self._on_loop(self._answer, reply))
                    await anyio.lowlevel.checkpoint()
        except BadFrame as error:
            self._send(error_reply(codes.PARSE_ERROR, str(error)))

    async def _wind_down(self, dispatcher: Dispatcher) -> None:
        while self._unanswered:
            if self._has_hung_up() or anyio.current_time() >= self._cancel_at:
                dispatcher.cancel_all()
            await anyio.sleep(_SECONDS_BETWEEN_LOOKS)

    def _has_hung_up(self) -> bool:
        """The end of its requests does not tell: a client may send that and wait for answers."""
        poll = select.poll()
        poll.register(self._output(), select.POLLOUT)
        return any(events & (select.POLLHUP | select.POLLERR) for _, events in poll.poll(0))

    def _output(self) -> int:
        if isinstance(self._stream, StdioStream):
            return self._stream.output
        return self._stream.extra(SocketAttribute.raw_socket).fileno()

    async def _write(self) -> None:
        with suppress(*_GONE):
            async for body in self._outgoing:
                self._unread_bytes -= len(body)
                await self._stream.send(frame(body))
        self._serving.cancel()

    def _on_loop(self, action: Callable[[bytes | None], None], body: bytes | None) -> None:
        with suppress(RuntimeError):  # The daemon has stopped, and the loop with it.
            self._loop.call_soon_threadsafe(action, body)

    def _answer(self, body: bytes | None) -> None:
        self._send(body)
        self._unanswered -= 1
        self._close_if_done()

    def _send(self, body: bytes | None) -> None:
        if self._unread_bytes > MAX_UNREAD_BYTES:
            self._serving.cancel()
        elif body is not None:
            self._unread_bytes += len(body)
            with suppress(*_GONE):
                self._outbox.send_nowait(body)

    def _close_if_done(self) -> None:
        if self._is_finishing and not self._unanswered:
            self._outbox.close()
