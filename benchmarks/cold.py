"""A first compile, against only parsing the same YAML."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, compile_in_a_new_process, load_yaml, timed

ENTITIES = 1000
RUNS = 5


def run(scratch: Path) -> Iterator[Ratio]:
    model = scratch / "model"
    write_model(model, ENTITIES)
    compiles, loads = [], []
    for number in range(RUNS):
        compiles.append(timed(compile_in_a_new_process, model, scratch / f"out{number}"))
        loads.append(load_yaml(model))
    what = f"cold compile of {ENTITIES:,} entities / yaml.load"
    yield Ratio(what, min(compiles), min(loads), limit=2.5)
