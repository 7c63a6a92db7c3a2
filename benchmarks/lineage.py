"""Lineage in a large model: a warm query, the memory, and one column with very many edges."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import winze
from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, timed
from benchmarks.memory import Peak

ENTITIES, DECLARED = 10_000, 100_000
QUERIES = 101
MEGABYTES = 900
FEW_EDGES, MANY_EDGES = 5000, 20_000
ROOTS = {
    "a chain of declared mappings": "column:legacy.s5.t5.value",
    "an entity's table": "table:warehouse.silver.e54",
}


def run(scratch: Path) -> Iterator[Ratio]:
    yield from _large_model(scratch)
    few, many = (_hub(scratch / f"hub{edges}", edges) for edges in (FEW_EDGES, MANY_EDGES))
    what, limit = f"one column with {MANY_EDGES:,} edges / {FEW_EDGES:,}", 5
    yield Ratio(f"time for {what}", many[0], few[0], limit)
    yield Ratio(f"peak memory for {what}", many[1], few[1], limit, unit="MB")


def _large_model(scratch: Path) -> Iterator[Ratio]:
    write_model(scratch / "large", ENTITIES, declared_count=DECLARED)
    write_model(scratch / "small", ENTITIES // 100, declared_count=DECLARED // 100)
    # A daemon each, so that the small model does not pay for the large one's memory.
    with winze.connect(shared=False) as first, winze.connect(shared=False) as second:
        with Peak(first) as peak:
            large = first.open(scratch / "large")
            for root in ROOTS.values():
                large.lineage(root)
        small = second.open(scratch / "small")
        for what, root in ROOTS.items():
            assert large.lineage(root).rows == small.lineage(root).rows != []
            turns = [
                (timed(large.lineage, root), timed(small.lineage, root)) for _ in range(QUERIES)
            ]
            at_large, at_small = map(median, zip(*turns, strict=True))
            sizes = f"{ENTITIES:,} entities and {DECLARED:,} mappings / a hundredth"
            yield Ratio(f"lineage of {what}: {sizes}", at_large, at_small, limit=2)
        what = f"peak memory at {ENTITIES:,} entities and {DECLARED:,} mappings / a budget"
        yield Ratio(what, peak.megabytes(), MEGABYTES, limit=1, unit="MB")


def _hub(folder: Path, edges: int) -> tuple[float, float]:
    """The seconds to open it, query the column and lose its edges, and the megabytes for that."""
    column = "target legacy schema s table {} column value".format
    tables = "".join(f"table t{i} {{ column value string }}\n" for i in range(edges + 1))
    # Half of them lead into `t0`, and half out of it.
    ends = (("t0", f"t{i}") if i % 2 else (f"t{i}", "t0") for i in range(1, edges + 1))
    folder.mkdir()
    (folder / "tables.lineage").write_text(f"target legacy {{ schema s {{\n{tables}}} }}\n")
    (mappings := folder / "mappings.lineage").write_text(
        "".join(
            f"mapping {source}_{target} {{\ntarget {column(target)}\nsource {column(source)}\n}}\n"
            for target, source in ends
        )
    )

    def use(client: winze.Client) -> None:
        model, hub = client.open(folder), "column:legacy.s.t0.value"
        assert len(model.lineage(hub).rows) == edges
        mappings.unlink()
        assert not model.lineage(hub).rows

    with winze.connect(shared=False) as client:
        peak = Peak(client)
        empty = peak.megabytes()
        return timed(use, client), peak.megabytes() - empty
