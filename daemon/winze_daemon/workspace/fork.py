"""A copy of this process that works out some values and sends them back. Nothing waits for it."""

import contextvars
import fcntl
import gc
import io
import os
import pickle
import signal
import struct
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Generic, NoReturn, TypeVar

R = TypeVar("R")

_PIPE_BYTES = 1 << 20
_LENGTH = struct.Struct("Q")
# What this many values in a row share there, they share here. Until then, pickle keeps its scraps.
_PICKLED_TOGETHER = 256


class Fork(Generic[R]):
    """It sends its values up to the first that fails. Raises OSError if there can be none."""

    def __init__(self, values: Iterable[R], most_seconds: int) -> None:
        reading, writing = os.pipe()
        try:
            with suppress(OSError):  # A user's pipes have a limit. A small one is only slower.
                fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            os.set_blocking(reading, False)
            self._pid = os.fork()
            if not self._pid:
                _send_and_exit(values, writing, most_seconds)
        except OSError:
            os.close(reading)
            raise
        finally:
            os.close(writing)
        self._pipe = io.FileIO(reading)
        self._received = bytearray()
        self._message = io.BytesIO()
        self._values = _unpickled(self._message)

    def results(self) -> Iterator[R]:
        """Those that have arrived whole since the last call."""
        received = self._received
        received += self._pipe.readall() or b""
        while len(received) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(received)[0]
            if len(received) < end:
                return
            self._message.seek(0)
            self._message.write(received[_LENGTH.size : end])
            self._message.seek(0)
            del received[:end]
            yield next(self._values)

    def close(self) -> None:
        self._pipe.close()
        os.kill(self._pid, signal.SIGKILL)
        try:
            # The kernel takes a while to free a large process.
            threading.Thread(target=os.waitpid, args=(self._pid, 0), name="reaper").start()
        except RuntimeError:  # The fork was the last task that this user may have.
            os.waitpid(self._pid, 0)


def _unpickled(message: io.BytesIO) -> Iterator[Any]:
    while True:
        unpickler = pickle.Unpickler(message)
        for _ in range(_PICKLED_TOGETHER):
            yield unpickler.load()


def _send_and_exit(values: Iterable[object], pipe: int, most_seconds: int) -> NoReturn:
    try:
        gc.disable()  # A collection would touch, and so copy, every page.
        signal.set_wakeup_fd(-1)
        # A client's socket or a folder's lock must end when the daemon lets go of it.
        os.closerange(0, pipe)
        os.closerange(pipe + 1, os.sysconf("SC_OPEN_MAX"))
        # In case it hangs, and the daemon is killed before it can end it.
        signal.alarm(most_seconds)
        # Outside of the request, whose checkpoints would run other requests here.
        contextvars.Context().run(_send, values, pipe)
    finally:
        os._exit(0)


def _send(values: Iterable[object], pipe: int) -> None:
    message = io.BytesIO()
    pickler = pickle.Pickler(message)
    with open(pipe, "wb") as out:
        for number, value in enumerate(values):
            if number % _PICKLED_TOGETHER == 0:
                pickler.clear_memo()
            pickler.dump(value)
            out.write(_LENGTH.pack(message.tell()) + message.getvalue())
            out.flush()
            message.seek(0)
            message.truncate()
