"""One saved mapping through to written output, in a large model against a small one."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import winze
from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, load_yaml, timed
from benchmarks.memory import Peak

SMALL, PARSED, LARGE = 100, 1000, 10_000
EDITS = 31
MEGABYTES = 500


class Subject:
    """A compiled model, of which one mapping keeps changing."""

    def __init__(self, client: winze.Client, folder: Path, entities: int) -> None:
        write_model(folder / "model", entities)
        self.out = folder / "out"
        self.model = client.open(folder / "model")
        self.model.compile(self.out)
        self._file = folder / "model/d5/mapping_erp_e50.yaml"
        self._text = self._file.read_text()
        self._numbers = itertools.count()

    def save_and_compile(self) -> None:
        self._save()
        assert self.model.compile(self.out).written

    def save_and_wait(self) -> None:
        self._save()
        assert self.model.next_change(timeout=60).written

    def _save(self) -> None:
        chain = f"[to_string, {{concat: x{next(self._numbers)}}}]"
        draft = self._file.with_suffix(".draft")
        draft.write_text(self._text.replace("[to_string]", chain, 1))
        draft.replace(self._file)


def run(scratch: Path) -> Iterator[Ratio]:
    # A daemon each, so that the small model does not pay for the large one's memory.
    with winze.connect(shared=False) as first, winze.connect(shared=False) as second:
        small = Subject(first, scratch / "small", SMALL)
        with Peak(second) as peak:
            large = Subject(second, scratch / "large", LARGE)
        edit = _compare("save, then compile", Subject.save_and_compile, large, small)
        yield edit
        write_model(scratch / "parsed", PARSED)
        parsing = min(load_yaml(scratch / "parsed") for _ in range(3))
        what = f"that edit / yaml.load of {PARSED:,} entities"
        yield Ratio(what, edit.measured, parsing, limit=1 / 30)
        what = f"peak memory at {LARGE:,} entities, compiled / a budget"
        yield Ratio(what, peak.megabytes(), MEGABYTES, limit=1, unit="MB")
        for subject in (small, large):
            subject.model.subscribe(subject.out)
        yield _compare("save while subscribed", Subject.save_and_wait, large, small)


def _compare(what: str, edit: Callable[[Subject], None], large: Subject, small: Subject) -> Ratio:
    # In turns, so that other work on the machine weighs on both alike.
    turns = [(timed(edit, large), timed(edit, small)) for _ in range(EDITS)]
    at_large, at_small = map(median, zip(*turns, strict=True))
    return Ratio(f"{what}: {LARGE:,} entities / {SMALL}", at_large, at_small, limit=1.5)
