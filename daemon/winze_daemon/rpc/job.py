"""Work that answers a request later, on another thread."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from pyls_jsonrpc.exceptions import JsonRpcRequestCancelled

from winze_protocol.messages import Step

_SECONDS_BETWEEN_REPORTS = 0.25


class GaveWay(BaseException):
    """The work has stopped for other work, and is to be run again. This is no failure."""


class Job(Future[object]):
    """A future that can be cancelled while it runs, and that reports its progress.

    Cancelling makes it fail with the protocol's error. It never enters a future's own cancelled
    state, in which `Endpoint` sends no reply.
    """

    def __init__(self) -> None:
        super().__init__()
        self.on_progress: Callable[[Step], None] = lambda _: None
        self._last_report = time.monotonic()
        self._unwanted = self._must_finish = False
        self._claim = threading.Lock()  # Taken by whichever of `run` and `cancel` is first.

    def run(self, work: Callable[[], object]) -> None:
        if not self._claim.acquire(blocking=False):
            return
        try:
            result = work()
        except GaveWay:
            self._claim.release()
            raise
        except Exception as error:
            self._fail(error)
        else:
            self.set_result(result)

    def cancel(self) -> bool:
        self._unwanted = True
        if self._claim.acquire(blocking=False):
            self._fail(JsonRpcRequestCancelled())
        return False

    def checkpoint(self) -> None:
        if self._unwanted and not self._must_finish:
            raise JsonRpcRequestCancelled()

    def must_finish(self) -> None:
        """From here on a cancel comes too late."""
        self._must_finish = True

    def progress(self, message: str, done: int, total: int) -> None:
        """Also a checkpoint. Work that ends quickly reports nothing."""
        self.checkpoint()
        now = time.monotonic()
        if now - self._last_report >= _SECONDS_BETWEEN_REPORTS:
            self._last_report = now
            self.on_progress(Step(message, done, total))

    def _fail(self, error: Exception) -> None:
        self.set_exception(error)
        # Its frames refer back to this job, so all that they hold would wait for a rare collection.
        error.__traceback__ = error.__context__ = None
