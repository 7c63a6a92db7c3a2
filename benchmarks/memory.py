"""How much memory a daemon takes, with the forks that share its work."""

import threading
from contextlib import suppress
from pathlib import Path

import winze

_SECONDS_BETWEEN_SAMPLES = 0.05


class Peak:
    """Forks are looked for only within `with`, since that slows the daemon down."""

    def __init__(self, client: winze.Client) -> None:
        self._pid = client.status().pid
        self._with_forks = 0.0
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)

    def __enter__(self) -> "Peak":
        self._sampler.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._sampler.join()

    def megabytes(self) -> float:
        return max(_megabytes(self._pid, "status", "VmHWM"), self._with_forks)

    def _sample(self) -> None:
        while not self._done.wait(_SECONDS_BETWEEN_SAMPLES):
            with suppress(OSError, IndexError):  # The fork has ended.
                forks = _children(self._pid)
                own = sum(_megabytes(fork, "smaps_rollup", "Private_Dirty") for fork in forks)
                total = _megabytes(self._pid, "status", "VmRSS") + own
                self._with_forks = max(self._with_forks, total)


def _children(pid: int) -> list[int]:
    files = Path("/proc").glob("[0-9]*/status")
    return [int(file.parent.name) for file in files if f"\nPPid:\t{pid}\n" in file.read_text()]


def _megabytes(pid: int, file: str, field: str) -> float:
    text = Path(f"/proc/{pid}/{file}").read_text()
    return int(text.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6
