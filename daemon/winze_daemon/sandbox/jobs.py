"""Work on samples runs beside the model's thread, which stays free for other requests."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from winze_daemon.errors import as_rpc_errors
from winze_daemon.rpc.job import Job
from winze_daemon.sandbox.sandbox import SECONDS_BETWEEN_CHECKPOINTS, Sandbox

# Each may take a sandbox's worth of memory.
_THREADS = ThreadPoolExecutor(max_workers=4, thread_name_prefix="preview")


def with_sandbox(root: Path, asked: Job, work: Callable[[Sandbox, Any], object]) -> Job:
    """`work` gets the result of `asked`, and a sandbox that started while that was worked out."""

    def run(job: Job) -> object:
        with Sandbox(root, job.checkpoint) as sandbox:
            result = _result_of(asked, job)
            sandbox.renew()  # The wait for the model's thread says nothing of the samples.
            return work(sandbox, result)

    return _following(asked, run)


def after(asked: Job, work: Callable[[Job, Any], object]) -> Job:
    """For work that may need no sandbox."""
    return _following(asked, lambda job: work(job, _result_of(asked, job)))


def _following(asked: Job, work: Callable[[Job], object]) -> Job:
    """Nobody wants `asked` once the work has ended."""

    def run(job: Job) -> object:
        try:
            return work(job)
        finally:
            asked.cancel()

    return aside(run)


def _result_of(asked: Job, waiting: Job) -> object:
    while not wait([asked], SECONDS_BETWEEN_CHECKPOINTS).done:
        waiting.checkpoint()
    return asked.result()


def aside(work: Callable[[Job], object]) -> Job:
    job = Job()
    _THREADS.submit(job.run, as_rpc_errors()(lambda: work(job)))
    return job
