"""What the handlers share."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Thread

from winze_daemon.errors import as_rpc_errors
from winze_daemon.rpc.job import Job
from winze_engine import BadRequest, cancellable


def resolved(start: Path, path: str) -> Path:
    if not path or "\0" in path:
        raise BadRequest(f"{path!r} is not a path")
    return Path(os.path.realpath(start / path))


def existing_folder(start: Path, path: str) -> Path:
    root = resolved(start, path)
    if not root.is_dir():
        problem = "is a file" if root.exists() else "does not exist"
        raise BadRequest(f"a model is a folder, and `{path}` {problem}")
    return root


def without_model(work: Callable[[], object]) -> Job:
    """On a thread of its own."""
    job = Job()

    def run() -> object:
        with as_rpc_errors(), cancellable(job.checkpoint):
            return work()

    Thread(target=job.run, args=[run]).start()
    return job


@cache
def winze_version() -> str:
    from importlib.metadata import version  # Slow to import, and seldom needed.

    return version("winze")
