"""Taking turns on a model's thread, so that a slow request does not hold up the others.

At a milestone, work gives way: it is dropped, and later run again from its start. That loses
little, because the engine keeps what it has worked out. At a pause, the others run while it waits,
and it starts again only if they changed the model. So it answers for one state of the files.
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

    def __init__(
        self,
        others: Callable[[], list["Task"]] = list,
        run_others: Callable[[], None] = lambda: None,
        spent: float = 0,
    ) -> None:
        self._others, self._run_others, self._spent = others, run_others, spent
        self._length = _SHORTEST_SECONDS + spent * _GROWTH
        self._start = time.thread_time()
        self._end: float | None = None
        self._is_kept = False

    def elapsed(self) -> float:
        return time.thread_time() - self._start

    def keep(self) -> None:
        """Call it before doing what must not be done twice, such as a write."""
        self._is_kept = True

    def is_wanted(self) -> bool:
        return not self._is_kept and bool(self._others())

    def is_over(self) -> bool:
        elapsed = self.elapsed()
        if self._end is None:
            # All up to here may be done again, so at least as much must be gained.
            self._end = 2 * elapsed + self._length
        if elapsed < self._end:
            return False
        self._end = elapsed + _SHORTEST_SECONDS
        # Not for work that is slower still, whose turns are longer.
        spent = self._spent + elapsed
        return not self._is_kept and any(other.spent < spent for other in self._others())

    def let_others_run(self) -> None:
        self._run_others()
        self._end = self.elapsed() + self._length


@dataclass(eq=False)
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
        self._paused: Task | None = None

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
        turn = Turn(lambda: self._held_up_by(task), lambda: self._pause(task), task.spent)
        try:
            task.run(turn)
        except GaveWay:
            task.spent += turn.elapsed()
            with self._lock:
                ahead, behind = self._parted_by(task)
                self._waiting = deque([*ahead, task, *behind])

    def _pause(self, task: Task) -> None:
        """Only one task at a time, since the others run on top of its stack."""
        if self._paused:
            raise GaveWay
        self._paused = task
        try:
            for _ in self._ahead_of(task):
                first = self._ahead_of(task)[0]  # Anew, since one that gives way goes back in line.
                with self._lock:
                    self._waiting.remove(first)
                self._run(first)
        finally:
            self._paused = None

    def _held_up_by(self, task: Task) -> list[Task]:
        """With the one in whose pause it runs, which cannot go on until it stops."""
        return [*self._ahead_of(task), *filter(None, [self._paused])]

    def _ahead_of(self, task: Task) -> list[Task]:
        with self._lock:
            return self._parted_by(task)[0]

    def _parted_by(self, task: Task) -> tuple[list[Task], list[Task]]:
        """The waiting tasks that may overtake it, and those that must stay behind it."""
        ahead: list[Task] = []
        behind: list[Task] = []
        for other in self._waiting:
            are_questions = task.is_question and other.is_question and not behind
            (ahead if are_questions or other.client is not task.client else behind).append(other)
        return ahead, behind
