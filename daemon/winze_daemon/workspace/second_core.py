"""The daemon works through a long list from its start, and a fork of it from the end.

A fork of a process with threads may hang on a lock that another thread held. So the daemon never
waits for it: it takes the results that have arrived, and does all the rest itself.
"""

import contextvars
import fcntl
import gc
import io
import os
import pickle
import signal
import struct
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Generic, NoReturn, TypeVar

from winze_engine import Shares

T = TypeVar("T")
R = TypeVar("R")

# The daemon works alone for this long, which shows how much there is to do.
_TRIAL_SECONDS = 0.003
# Less than either is not worth a fork, or the sending of a result.
_LEAST_SECONDS, _LEAST_SECONDS_EACH = 0.15, 0.0001
# Each page that either process touches is copied, so a long-lived fork would double the memory.
_SHIFT_SECONDS = 1
_PIPE_BYTES = 1 << 20
_LENGTH = struct.Struct("Q")


def with_a_second_core(items: list[T], work: Callable[[T], R]) -> Shares[T, R]:
    waiting = deque(items)
    while waiting:
        start, count = time.monotonic(), len(waiting)
        yield from _alone(waiting, _TRIAL_SECONDS)
        each = (time.monotonic() - start) / max(count - len(waiting), 1)
        if each >= _LEAST_SECONDS_EACH and each * len(waiting) >= _LEAST_SECONDS and _has_one():
            yield from _together(waiting, work)


def _has_one() -> bool:
    """On macOS, system libraries are not safe in a fork."""
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def _alone(waiting: deque[T], seconds: float) -> Iterator[tuple[T, None]]:
    end = time.monotonic() + seconds
    while waiting and time.monotonic() < end:
        yield waiting.popleft(), None


def _together(waiting: deque[T], work: Callable[[T], R]) -> Shares[T, R]:
    try:
        fork = Fork(map(work, reversed(waiting)))
    except OSError:  # No process or descriptor is to be had.
        yield from _alone(waiting, _SHIFT_SECONDS)
        return
    with closing(fork), _without_collections():
        for own in _alone(waiting, _SHIFT_SECONDS):
            yield own
            for result in fork.results():
                if not waiting:
                    return
                yield waiting.pop(), result


@contextmanager
def _without_collections() -> Iterator[None]:
    """A collection would touch, and so copy, every page."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Fork(Generic[R]):
    """A process that sends the values of an iterator, up to the first that fails."""

    def __init__(self, values: Iterable[R]) -> None:
        reading, writing = os.pipe()
        self._pipe = io.FileIO(reading)
        with io.FileIO(writing, "w"):
            with suppress(OSError):  # A user's pipes have a limit. A small one is only slower.
                fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            os.set_blocking(reading, False)
            self._pid = os.fork()
            if not self._pid:
                _send_and_exit(values, writing)
        self._received = bytearray()
        self._message = io.BytesIO()
        # One for all the messages, so that what values share there they share here.
        self._unpickler = pickle.Unpickler(self._message)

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
            yield self._unpickler.load()

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        self._pipe.close()
        # The kernel takes a while to free a large process.
        threading.Thread(target=os.waitpid, args=(self._pid, 0), daemon=True).start()


def _send_and_exit(values: Iterable[object], pipe: int) -> NoReturn:
    try:
        gc.disable()  # A collection would touch, and so copy, every page.
        signal.set_wakeup_fd(-1)
        # A client's socket or a folder's lock must end when the daemon lets go of it.
        os.closerange(0, pipe)
        os.closerange(pipe + 1, os.sysconf("SC_OPEN_MAX"))
        # In case it hangs, and the daemon is killed before it can end it.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(2 * _SHIFT_SECONDS)
        # Outside of the request, whose checkpoints would run other requests here.
        contextvars.Context().run(_send, values, pipe)
    finally:
        os._exit(0)


def _send(values: Iterable[object], pipe: int) -> None:
    message = io.BytesIO()
    pickler = pickle.Pickler(message)
    with open(pipe, "wb") as out:
        for value in values:
            pickler.dump(value)
            out.write(_LENGTH.pack(message.tell()) + message.getvalue())
            out.flush()
            message.seek(0)
            message.truncate()
