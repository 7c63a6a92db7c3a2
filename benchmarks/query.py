"""A warm question to metrics, compiled to SQL, in a large model and in a small one."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import winze
from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, timed

ENTITIES = 10_000
QUESTIONS = 101
_MOST_SECONDS = 0.02


def run(scratch: Path) -> Iterator[Ratio]:
    write_model(scratch / "large", ENTITIES)
    write_model(scratch / "small", ENTITIES // 100)
    with winze.connect(shared=False) as first, winze.connect(shared=False) as second:
        large, small = first.open(scratch / "large"), second.open(scratch / "small")
        one, other = (metric["name"] for metric in small.list("metrics")[:2])
        inputs = {"a": {"metric": one}, "b": {"metric": one, "offset": {"window": "1 year"}}}
        metrics = {"growth": {"derived": {"expr": "(a - b) / b", "inputs": inputs}}}
        growth = json.dumps({"metrics_version": 1, "metrics": metrics})
        years = count(1900)

        def ask(model: winze.Model) -> None:
            # A new filter each time, so that none is answered from memory.
            where = f"metric_time_day >= '{next(years)}-01-01'"
            assert model.query("growth", other, by=["metric_time_month"], where=where, sql=True).sql

        for model in (large, small):
            model.overlay("growth.yaml", growth)
            ask(model)
        turns = [(timed(partial(ask, large)), timed(partial(ask, small))) for _ in range(QUESTIONS)]
    at_large, at_small = map(median, zip(*turns, strict=True))
    what = f"a question's SQL at {ENTITIES:,} entities"
    yield Ratio(f"{what} / at a hundredth", at_large, at_small, limit=2)
    yield Ratio(f"{what} / 20 ms", at_large, _MOST_SECONDS, limit=1)
