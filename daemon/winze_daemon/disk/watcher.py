"""Says when a folder is worth another look. What changed is for `Tree` to find out."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import watchfiles

_LONGEST_SILENCE_MS = 1000


class Watcher:
    """Calls `wake` soon after a write, and every second regardless, in case an event is lost."""

    def __init__(self, root: Path, wake: Callable[[], None]) -> None:
        self._root, self._wake = root, wake
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name=f"watch {root}").start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            # The folder may be missing, or the system out of watches.
            with suppress(OSError, RuntimeError):
                for _ in watchfiles.watch(
                    self._root,
                    watch_filter=None,
                    debounce=50,
                    step=5,
                    stop_event=self._stopped,
                    rust_timeout=_LONGEST_SILENCE_MS,
                    yield_on_timeout=True,
                    ignore_permission_denied=True,
                ):
                    self._wake()
            if not self._stopped.wait(_LONGEST_SILENCE_MS / 1000):
                self._wake()
