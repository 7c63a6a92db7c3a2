"""A first compile by winze and by bloomery, each as a whole process."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, compile_in_a_new_process, timed

ENTITIES = 100
# `make bench` installs it there, since it needs a later Python than winze does.
BLOOMERY = Path(__file__).parent.parent / ".venv/bloomery/bin/bloomery"


def run(scratch: Path) -> Iterator[Ratio]:
    model = scratch / "model"
    write_model(model, ENTITIES, one_file=True)
    ours = min(timed(compile_in_a_new_process, model, scratch / f"out{n}") for n in range(3))
    options = ["--target", "sqlmesh", "--dialect", "duckdb", "--out", scratch / "theirs"]
    command = [BLOOMERY, "compile", model, *options]
    theirs = timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    yield Ratio(f"cold compile of {ENTITIES} entities / bloomery", ours, theirs, limit=1 / 100)
