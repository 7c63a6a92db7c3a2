"""A first compile, against only parsing the same YAML."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, compile_in_a_new_process, timed

ENTITIES = 1000
RUNS = 3


def run(scratch: Path) -> Iterator[Ratio]:
    model = scratch / "model"
    write_model(model, ENTITIES)
    texts = [path.read_bytes() for path in model.rglob("*.yaml")]
    compiles, loads = [], []
    for number in range(RUNS):
        compiles.append(timed(compile_in_a_new_process, model, scratch / f"out{number}"))
        loads.append(timed(_load, texts))
    what = f"cold compile of {ENTITIES:,} entities / yaml.load"
    yield Ratio(what, min(compiles), min(loads), limit=5)


def _load(texts: list[bytes]) -> None:
    for text in texts:
        yaml.load(text, yaml.CSafeLoader)
