"""The daemon's life: serving clients until it is stopped or idle."""

import asyncio
import logging
import signal
import time
from functools import partial

import anyio
from anyio.abc import ByteStream, SocketListener, TaskGroup

from winze_daemon.handlers import handle
from winze_daemon.listening import Listening
from winze_daemon.rpc.connection import Connection
from winze_daemon.rpc.stdio import StdioStream
from winze_daemon.session import Session
from winze_daemon.workspace.models import Models
from winze_protocol.address import is_upgraded

# How long requests that are under way get to finish, once the daemon is told to stop.
_GRACE_SECONDS = 5
# How long they then get to notice that they are cancelled, and to end the processes they started.
_CANCELLING_SECONDS = 2

log = logging.getLogger(__name__)


class Server:
    def __init__(self, build: str) -> None:
        self._build = build
        self._loop = asyncio.get_running_loop()
        self._models = Models()
        self._connections: set[Connection] = set()
        self._last_seen = time.monotonic()
        self._stopping = anyio.Event()

    async def serve_stdio(self) -> None:
        async def serve_then_stop() -> None:
            await self.serve_client(StdioStream())
            self._stopping.set()

        async with anyio.create_task_group() as clients:
            clients.start_soon(serve_then_stop)
            await self._until_stopped()
            self._finish(clients)

    async def serve_socket(self, listening: Listening, idle_seconds: float) -> None:
        listener = await SocketListener.from_socket(listening.socket)
        async with listener, anyio.create_task_group() as clients:
            async with anyio.create_task_group() as chores:
                chores.start_soon(self._accept, listener, clients)
                chores.start_soon(self._let_go_when_idle, idle_seconds)
                await self._until_stopped()
                chores.cancel_scope.cancel()
            listening.withdraw()
            self._finish(clients)

    async def serve_client(self, stream: ByteStream) -> None:
        connection = Connection(stream)

        def stop() -> None:
            self._stopping.set()
            connection.hold_open()

        session = Session(self._models, connection.notify, stop, self._retire_if_upgraded)
        self._connections.add(connection)
        try:
            async with stream:
                if self._stopping.is_set() or self._retire_if_upgraded():
                    connection.finish(0)
                await connection.serve(partial(handle, session))
        except Exception:
            log.exception("a connection failed")
        finally:
            session.end()
            self._connections.remove(connection)
            self._last_seen = time.monotonic()

    def _retire_if_upgraded(self) -> bool:
        """For any thread. Clients that connect again then start a daemon of the new code."""
        if upgraded := is_upgraded(self._build):
            log.warning("stopping, since winze has been upgraded")
            self._loop.call_soon_threadsafe(self._stopping.set)
        return upgraded

    async def _accept(self, listener: SocketListener, clients: TaskGroup) -> None:
        while True:
            try:
                clients.start_soon(self.serve_client, await listener.accept())
            except anyio.BrokenResourceError as error:  # Out of descriptors, until a client leaves.
                log.warning("cannot accept a client: %s", error.__cause__)
                await anyio.sleep(1)

    async def _let_go_when_idle(self, seconds: float) -> None:
        while self._connections or time.monotonic() - self._last_seen < seconds:
            await anyio.sleep(seconds / 30)
            self._models.close_idle(seconds)
        self._stopping.set()

    async def _until_stopped(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._stop_on_signal)
            await self._stopping.wait()
            tasks.cancel_scope.cancel()

    async def _stop_on_signal(self) -> None:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            await anext(signals)
        self._stopping.set()

    def _finish(self, clients: TaskGroup) -> None:
        for connection in self._connections:
            connection.finish(_GRACE_SECONDS)
        clients.cancel_scope.deadline = anyio.current_time() + _GRACE_SECONDS + _CANCELLING_SECONDS
