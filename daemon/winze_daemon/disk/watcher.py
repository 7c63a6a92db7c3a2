"""Says when some folders are worth another look. What changed is for `Tree` to find out."""

import threading
from collections.abc import Callable, Set
from pathlib import Path

_LONGEST_SILENCE_MS = 1000


class Watcher:
    """Calls `wake` soon after a write, and every second regardless, in case an event is lost."""

    def __init__(self, roots: Callable[[], Set[Path]], wake: Callable[[], None]) -> None:
        self._roots, self._wake = roots, wake
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name="watcher").start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._watch(self._roots())
            except (OSError, RuntimeError):  # A folder is missing, or the system out of watches.
                if not self._stopped.wait(_LONGEST_SILENCE_MS / 1000):
                    self._wake()

    def _watch(self, roots: Set[Path]) -> None:
        """Until other folders are wanted."""
        import watchfiles  # Slow to import, and most commands subscribe to nothing.

        for _ in watchfiles.watch(
            *roots,
            watch_filter=None,
            debounce=50,
            step=5,
            stop_event=self._stopped,
            rust_timeout=_LONGEST_SILENCE_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            self._wake()
            if self._roots() != roots:
                return
