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
        try:
            with Sandbox(root, job.checkpoint) as sandbox:
                while not wait([asked], SECONDS_BETWEEN_CHECKPOINTS).done:
                    job.checkpoint()
                return work(sandbox, asked.result())
        finally:
            asked.cancel()

    return aside(run)


def aside(work: Callable[[Job], object]) -> Job:
    job = Job()
    _THREADS.submit(job.run, as_rpc_errors()(lambda: work(job)))
    return job
