"""What the benchmarks share."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    what: str
    seconds: float
    baseline_seconds: float
    limit: float

    @property
    def value(self) -> float:
        return self.seconds / self.baseline_seconds

    @property
    def is_met(self) -> bool:
        return self.value <= self.limit


def timed(action: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    action(*args)
    return time.perf_counter() - start
