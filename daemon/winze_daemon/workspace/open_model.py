"""A workspace on a thread of its own, and the clients that wait for it to change."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from winze_daemon.disk.watcher import Watcher
from winze_daemon.errors import as_rpc_errors
from winze_daemon.rpc.job import Job
from winze_daemon.workspace.workspace import Workspace

Work = Callable[[Workspace], object]

log = logging.getLogger(__name__)


class OpenModel:
    """Its methods are for the event loop. Work runs in the order in which it was submitted."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.name = str(root)
        self.holders = 0
        self.released_at = time.monotonic()
        self._workspace = Workspace(root)
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix=self.name)
        self._listeners: tuple[Work, ...] = ()
        self._watcher: Watcher | None = None
        self._is_woken = False

    def submit(self, work: Work) -> Job:
        job = Job()
        self._thread.submit(job.run, lambda: self._run(job, work))
        return job

    def listen(self, listener: Work) -> None:
        """Run `listener` whenever the model, a library or a sibling may have changed."""
        self._listeners += (listener,)
        self._watcher = self._watcher or Watcher(self._workspace.locations, self._wake)

    def unlisten(self, listener: Work) -> None:
        self._listeners = tuple(other for other in self._listeners if other != listener)
        if self._watcher and not self._listeners:
            self._watcher.stop()
            self._watcher = None

    def close(self) -> None:
        """Work that was already submitted still runs."""
        self._thread.submit(self._workspace.close)
        self._thread.shutdown(wait=False)

    def _run(self, job: Job, work: Work) -> object:
        self._workspace.job = job
        try:
            with as_rpc_errors():
                return work(self._workspace)
        finally:
            self._workspace.job = Job()  # Or the finished job would keep its result alive.

    def _wake(self) -> None:
        if not self._is_woken:
            self._is_woken = True
            with suppress(RuntimeError):  # Closed while the watcher was stopping.
                self._thread.submit(self._call_listeners)

    def _call_listeners(self) -> None:
        self._is_woken = False
        for listener in self._listeners:
            try:
                listener(self._workspace)
            except Exception:
                log.exception("a subscriber of %s was not told of a change", self.name)
