"""A warm lineage query in a large model, against the same query in one a hundredth the size."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import winze
from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, timed

ENTITIES, DECLARED = 10_000, 100_000
QUERIES = 101
ROOTS = {
    "a chain of declared mappings": "column:legacy.s5.t5.value",
    "an entity's table": "table:warehouse.silver.e54",
}


def run(scratch: Path) -> Iterator[Ratio]:
    write_model(scratch / "large", ENTITIES, declared_count=DECLARED)
    write_model(scratch / "small", ENTITIES // 100, declared_count=DECLARED // 100)
    # A daemon each, so that the small model does not pay for the large one's memory.
    with winze.connect(shared=False) as first, winze.connect(shared=False) as second:
        large, small = first.open(scratch / "large"), second.open(scratch / "small")
        for what, root in ROOTS.items():
            assert large.lineage(root).rows == small.lineage(root).rows != []
            turns = [
                (timed(large.lineage, root), timed(small.lineage, root)) for _ in range(QUERIES)
            ]
            at_large, at_small = map(median, zip(*turns, strict=True))
            sizes = f"{ENTITIES:,} entities and {DECLARED:,} mappings / a hundredth"
            yield Ratio(f"lineage of {what}: {sizes}", at_large, at_small, limit=2)
