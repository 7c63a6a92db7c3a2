"""Compile time and output size against the number of cleaned entities."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, compile_in_a_new_process, timed

SMALL, LARGE = 1000, 10_000


def run(scratch: Path) -> Iterator[Ratio]:
    (small_time, small_size), (large_time, large_size) = (_cost(scratch, n) for n in (SMALL, LARGE))
    what = f"cold compile of {LARGE:,} entities / {SMALL:,}"
    yield Ratio(what, large_time, small_time, limit=11)
    yield Ratio(f"output of {LARGE:,} entities / {SMALL:,}", large_size, small_size, 11, unit="MB")


def _cost(scratch: Path, entities: int) -> tuple[float, float]:
    model = scratch / f"model{entities}"
    write_model(model, entities)
    times = []
    for _ in range(2):
        with tempfile.TemporaryDirectory(dir=scratch) as out:
            times.append(timed(compile_in_a_new_process, model, Path(out)))
            size = sum(path.stat().st_size for path in Path(out).rglob("*.sql"))
    return min(times), size / 1e6
