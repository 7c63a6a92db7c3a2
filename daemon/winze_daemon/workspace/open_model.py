"""A workspace on a thread of its own, and the clients that wait for it to change."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pyls_jsonrpc.exceptions import JsonRpcException, JsonRpcRequestCancelled

from winze_daemon.disk.committed_folders import History
from winze_daemon.disk.watcher import Watcher
from winze_daemon.errors import as_rpc_errors
from winze_daemon.rpc.job import GaveWay, Job
from winze_daemon.workspace.second_core import with_a_second_core
from winze_daemon.workspace.turns import Task, Turn, Turns
from winze_daemon.workspace.workspace import Workspace
from winze_engine import cancellable, sharing

Work = Callable[[Workspace], object]

# Time for a command that compiled to ask its last question first.
_SETTLE_AFTER_SECONDS = 0.1

log = logging.getLogger(__name__)


class OpenModel:
    """Its methods are for the event loop. Work starts in the order in which it was submitted."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.name = str(root)
        self.holders = 0
        self.released_at = time.monotonic()
        self._workspace = Workspace(root)
        self._turns = Turns(self.name)
        self._history = History(root)
        self._git = ThreadPoolExecutor(max_workers=1, thread_name_prefix="git")
        # Each has a job, to stop what it is doing when it leaves. Replaced whole, for the thread.
        self._listeners: dict[Work, Job] = {}
        self._watcher: Watcher | None = None
        self._is_woken = False

    def submit(self, work: Work, client: object = None, *, is_question: bool = False) -> Job:
        """The work may be stopped and run again, until it calls `workspace.turn.keep`."""
        job = Job()

        def run(turn: Turn) -> None:
            job.run(lambda: self._run(job, work, turn))

        self._turns.add(Task(run, client, is_question))
        return job

    def read_at(self, ref: str) -> Job:
        """The model's files at a Git ref. On a thread of its own, since Git can take any time."""
        job = Job()

        def read() -> object:
            with as_rpc_errors(), cancellable(job.checkpoint):
                return self._history.at(ref)

        self._git.submit(job.run, read)
        return job

    def listen(self, listener: Work) -> None:
        """Run `listener` whenever the model, a library or a sibling may have changed."""
        self._listeners = {**self._listeners, listener: Job()}
        self._watcher = self._watcher or Watcher(self._workspace.locations, self._wake)

    def unlisten(self, listener: Work) -> None:
        listeners = dict(self._listeners)
        listeners.pop(listener).cancel()
        self._listeners = listeners
        if self._watcher and not self._listeners:
            self._watcher.stop()
            self._watcher = None

    def close(self) -> None:
        """Work that was already submitted still runs."""
        self._turns.close(self._workspace.close)
        self._git.shutdown(wait=False)

    def _run(self, job: Job, work: Work, turn: Turn) -> object:
        def at_milestone() -> None:
            job.checkpoint()
            if turn.is_over():
                raise GaveWay

        def at_pause() -> None:
            job.checkpoint()
            if turn.is_over():
                before = workspace.state()
                turn.let_others_run()
                if workspace.state() != before:
                    raise GaveWay

        workspace = self._workspace
        paused = workspace.job, workspace.turn
        workspace.job, workspace.turn = job, turn
        try:
            with as_rpc_errors(), cancellable(job.checkpoint, at_milestone, at_pause):
                with suppress(MemoryError), sharing(with_a_second_core):
                    return work(workspace)
                # It may have stopped anywhere, and the other models need the room.
                workspace.forget()
                raise MemoryError
        finally:
            workspace.job, workspace.turn = paused
            if workspace.has_written:
                workspace.has_written = False
                threading.Timer(_SETTLE_AFTER_SECONDS, self._settle).start()

    def _settle(self) -> None:
        with suppress(RuntimeError):  # Closed since.
            self.submit(Workspace.settle, client=object())  # So that it gives way to all others.

    def _wake(self) -> None:
        if not self._is_woken:
            self._is_woken = True
            with suppress(RuntimeError):  # Closed while the watcher was stopping.
                self._turns.add(Task(self._call_listeners, self, is_question=False))

    def _call_listeners(self, turn: Turn) -> None:
        self._is_woken = False
        for listener, job in self._listeners.items():
            try:
                with suppress(JsonRpcRequestCancelled):
                    self._run(job, listener, turn)
            except JsonRpcException as error:
                log.error("a subscriber of %s missed a change: %s", self.name, error.message)
