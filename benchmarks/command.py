"""A command that the daemon answers warm, against starting Python at all."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, timed

ENTITIES = 10_000
RUNS = 21


def run(scratch: Path) -> Iterator[Ratio]:
    write_model(scratch / "model", ENTITIES)
    environment = os.environ | {"WINZE_SOCKET": str(scratch / "socket"), "CI": ""}

    def execute(*command: object) -> None:
        subprocess.run(map(str, command), env=environment, check=True, stdout=subprocess.DEVNULL)

    winze = Path(sys.executable).with_name("winze")
    lineage = winze, "lineage", scratch / "model", "table:warehouse.silver.e54"
    try:
        execute(*lineage)
        bare = sys.executable, "-c", "pass"
        turns = [(timed(execute, *lineage), timed(execute, *bare)) for _ in range(RUNS)]
    finally:
        execute(winze, "daemon", "stop")
    what = f"warm `winze lineage` at {ENTITIES:,} entities / python -c pass"
    yield Ratio(what, *map(median, zip(*turns, strict=True)), limit=6)
