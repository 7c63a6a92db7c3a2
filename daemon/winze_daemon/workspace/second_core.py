"""The daemon works through a long list from its start, and a fork of it from the end.

A fork of a process with threads may hang on a lock that another thread held. So the daemon never
waits for it: it takes the results that have arrived, and does all the rest itself.
"""

import gc
import os
import resource
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import TypeVar

from winze_daemon.workspace.fork import Fork
from winze_engine import Shares

T = TypeVar("T")
R = TypeVar("R")

# The daemon does this many alone, which shows how much there is to do.
_TRIED = 12
# Less than either is not worth a fork, or the sending of a result.
_LEAST_SECONDS, _LEAST_SECONDS_EACH = 0.15, 0.00006
# Each page that either process touches is copied, so a fork that stayed would double the memory.
# The next takes over once the daemon has touched this much, which is about what a fork then holds.
_SHIFT_BYTES, _SHIFT_SECONDS = 55_000_000, 2
# The least that an item takes once it is done. Until then, the fork may have that too.
_BYTES_EACH = 2000
_SECONDS_BETWEEN_LOOKS = 0.002


def with_a_second_core(items: list[T], work: Callable[[T], R]) -> Shares[T, R]:
    waiting = deque(items)
    while waiting:
        seconds = []
        for _ in range(min(_TRIED, len(waiting))):
            start = time.monotonic()
            yield waiting.popleft(), None
            seconds.append(time.monotonic() - start)
        # The slowest may have had to import something, or to wait for a collection.
        each = (sum(seconds) - max(seconds)) / len(seconds)
        if (
            each >= _LEAST_SECONDS_EACH
            and each * len(waiting) >= _LEAST_SECONDS
            and _has_a_second_core()
        ):
            yield from _together(waiting, work)


def _has_a_second_core() -> bool:
    """On macOS, system libraries are not safe in a fork."""
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def _alone(waiting: deque[T], seconds: float) -> Iterator[tuple[T, None]]:
    end = time.monotonic() + seconds
    while waiting and time.monotonic() < end:
        yield waiting.popleft(), None


def _together(waiting: deque[T], work: Callable[[T], R]) -> Shares[T, R]:
    try:
        fork = Fork(map(work, reversed(waiting)), 2 * _SHIFT_SECONDS)
    except OSError:  # No process or descriptor is to be had.
        yield from _alone(waiting, _SHIFT_SECONDS)
        return
    end, most = time.monotonic() + _SHIFT_SECONDS, _bytes_touched() + _SHIFT_BYTES
    with _without_collections(), closing(fork):
        while waiting and time.monotonic() < end:
            yield from _alone(waiting, _SECONDS_BETWEEN_LOOKS)
            for result in islice(fork.results(), len(waiting)):
                yield waiting.pop(), result
            if _bytes_touched() > most + _BYTES_EACH * len(waiting):
                return


def _bytes_touched() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt * resource.getpagesize()


@contextmanager
def _without_collections() -> Iterator[None]:
    """A collection would touch, and so copy, far more pages than the work does."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
