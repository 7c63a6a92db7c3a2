"""Plans against a Git ref: the first, what it does to other requests, and those after an edit."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import winze
from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, git, timed, without_a_daemon

SMALL, LARGE = 1000, 10_000
RUNS, EDITS = 5, 11
SECONDS_BETWEEN_QUESTIONS = 0.1
MAPPING = "d5/mapping_erp_e50.yaml"


def run(scratch: Path) -> Iterator[Ratio]:
    yield from _first(_committed(scratch / "small", SMALL))
    yield from _in_a_daemon(_committed(scratch / "large", LARGE), scratch / "socket")


def _committed(folder: Path, entities: int) -> Path:
    write_model(folder, entities)
    git(folder, "init -q", "add .", "commit -qm Base")
    return folder


def _edit(folder: Path, original: str, number: int) -> None:
    chain = f"[to_string, {{concat: x{number}}}]"
    (folder / MAPPING).write_text(original.replace("[to_string]", chain, 1))


def _first(folder: Path) -> Iterator[Ratio]:
    def compare(change: str) -> Ratio:
        plan = partial(without_a_daemon, "plan", folder, "--base", "HEAD")
        turns = [(timed(plan), timed(without_a_daemon, "check", folder)) for _ in range(RUNS)]
        what = f"first plan of {change}, at {SMALL:,} entities / cold check"
        return Ratio(what, *map(min, zip(*turns, strict=True)), limit=1.3)

    _edit(folder, (folder / MAPPING).read_text(), 0)
    yield compare("a changed mapping")
    # What read them is only in the base's graph.
    for name in ("marts", "metrics"):
        (folder / f"d5/{name}.yaml").unlink()
    yield compare("removed marts")


def _in_a_daemon(folder: Path, socket: Path) -> Iterator[Ratio]:
    original = (folder / MAPPING).read_text()
    with winze.connect(socket=socket) as client, winze.connect(socket=socket) as other:
        try:
            cold = timed(client.open, folder)
            model, same = client.open(folder), other.open(folder)

            def save_and_plan(number: int) -> None:
                _edit(folder, original, number)
                assert model.plan(ref="HEAD").changes

            same.check()
            with ThreadPoolExecutor() as thread:
                first, waits = thread.submit(timed, save_and_plan, EDITS), []
                while not first.done():
                    waits.append(timed(same.check))
                    time.sleep(SECONDS_BETWEEN_QUESTIONS)
            what = f"longest `check` during a first plan, at {LARGE:,} entities / that plan"
            yield Ratio(what, max(waits), first.result(), limit=0.25)
            warm = median(timed(save_and_plan, number) for number in range(EDITS))
            yield Ratio(
                f"save, then plan again, at {LARGE:,} entities / cold load", warm, cold, 0.1
            )
        finally:
            client.shutdown()
