"""A first compile, against only parsing the same YAML."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, timed

ENTITIES = 1000
RUNS = 3


def run(scratch: Path) -> Iterator[Ratio]:
    model = scratch / "model"
    write_model(model, ENTITIES)
    texts = [path.read_bytes() for path in model.rglob("*.yaml")]
    compiles, loads = [], []
    for number in range(RUNS):
        compiles.append(timed(_compile, model, scratch / f"out{number}"))
        loads.append(timed(_load, texts))
    what = f"cold compile of {ENTITIES:,} entities / yaml.load"
    yield Ratio(what, min(compiles), min(loads), limit=5)


def _compile(model: Path, out: Path) -> None:
    command = [sys.executable, "-m", "winze", "compile", model, "--out", out, "--no-daemon"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _load(texts: list[bytes]) -> None:
    for text in texts:
        yaml.load(text, yaml.CSafeLoader)
