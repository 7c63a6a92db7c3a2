"""Taking turns on a model's thread, so that a slow request does not hold up the others.

Work that gives way is dropped, and later run again from its start. So it answers for one state of
the files, and it loses little, because the engine keeps what it has worked out.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from winze_daemon.rpc.job import GaveWay

_SHORTEST_SECONDS = 0.05
# A turn grows by this share of the earlier ones, so work ends even if others keep undoing it.
_GROWTH = 1 / 8


class Turn:
    """One run of some work. Its times are those of the processor."""

    def __init__(self, is_wanted: Callable[[], bool] = lambda: False, spent: float = 0) -> None:
        self._is_wanted = is_wanted
        self._length = _SHORTEST_SECONDS + spent * _GROWTH
        self._start = time.thread_time()
        self._end: float | None = None
        self._is_kept = False

    def elapsed(self) -> float:
        return time.thread_time() - self._start

    def keep(self) -> None:
        """Call it before doing what must not be done twice, such as a write."""
        self._is_kept = True

    def offer(self) -> None:
        """Give way now, if other work is waiting."""
        if not self._is_kept and self._is_wanted():
            raise GaveWay

    def offer_if_over(self) -> None:
        elapsed = self.elapsed()
        if self._end is None:
            # All up to here will be done again, so at least as much must be gained.
            self._end = 2 * elapsed + self._length
        if elapsed >= self._end:
            self.offer()
            self._end = elapsed + _SHORTEST_SECONDS


@dataclass
class Task:
    run: Callable[[Turn], None]
    client: object
    # It changes nothing, so its client cannot tell if another question overtakes it.
    is_question: bool
    spent: float = 0


class Turns:
    """Tasks start in the order in which they were added."""

    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix=name)
        self._waiting: deque[Task] = deque()
        self._lock = threading.Lock()

    def add(self, task: Task) -> None:
        """For any thread. Raises RuntimeError after `close`."""
        with self._lock:
            self._thread.submit(self._run_all)
            self._waiting.append(task)

    def close(self, last: Callable[[], None]) -> None:
        """It runs once every task has ended."""
        with self._lock:
            self._thread.submit(last)
            self._thread.shutdown(wait=False)

    def _run_all(self) -> None:
        while task := self._next():
            self._run(task)

    def _next(self) -> Task | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting else None

    def _run(self, task: Task) -> None:
        turn = Turn(lambda: self._is_in_the_way(task), task.spent)
        try:
            task.run(turn)
        except GaveWay:
            task.spent += turn.elapsed()
            with self._lock:
                ahead, behind = self._parted_by(task)
                self._waiting = deque([*ahead, task, *behind])

    def _is_in_the_way(self, task: Task) -> bool:
        with self._lock:
            return bool(self._parted_by(task)[0])

    def _parted_by(self, task: Task) -> tuple[list[Task], list[Task]]:
        """The waiting tasks that may overtake it, and those that must stay behind it."""
        ahead: list[Task] = []
        behind: list[Task] = []
        for other in self._waiting:
            are_questions = task.is_question and other.is_question and not behind
            (ahead if are_questions or other.client is not task.client else behind).append(other)
        return ahead, behind
