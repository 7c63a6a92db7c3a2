"""A repeated plan against an unchanged Git ref, after one edit, against a cold load."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

import winze
from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, git, timed

ENTITIES = 10_000
EDITS = 11


def run(scratch: Path) -> Iterator[Ratio]:
    write_model(scratch, ENTITIES)
    git(scratch, "init -q", "add .", "commit -qm Base")
    file = scratch / "d5/mapping_erp_e50.yaml"
    text = file.read_text()
    with winze.connect(shared=False) as client:
        cold = timed(client.open, scratch)
        model = client.open(scratch)

        def save_and_plan(number: int) -> None:
            file.write_text(text.replace("[to_string]", f"[to_string, {{concat: x{number}}}]", 1))
            assert model.plan(ref="HEAD").changes

        save_and_plan(EDITS)  # Loads the base.
        warm = median(timed(save_and_plan, number) for number in range(EDITS))
    yield Ratio(f"save, then plan again, at {ENTITIES:,} entities / cold load", warm, cold, 0.1)
