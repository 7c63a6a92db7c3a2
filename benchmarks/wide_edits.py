"""Edits that touch more than one mapping does, each against a cold compile of its model."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import winze
from benchmarks.make_model import write_model
from benchmarks.measure import Ratio, git, timed

ENTITIES = 1000
MARTS, SWITCHED_FILES, EDITS = 200, 100, 5

Edit = Callable[[int], object]


def run(scratch: Path) -> Iterator[Ratio]:
    for what, prepare in (
        (f"edit an entity that {MARTS} marts use", _shared_entity),
        (f"edit a file of {ENTITIES:,} entities", _one_file),
        (f"switch to a branch with {SWITCHED_FILES} other mappings", _branches),
    ):
        folder = scratch / prepare.__name__
        yield _measure(what, folder, prepare(folder / "model"))


def _measure(what: str, folder: Path, edit: Edit) -> Ratio:
    with winze.connect(shared=False) as client:

        def compile_model() -> None:
            assert client.open(folder / "model").compile(folder / "out").written

        cold = timed(compile_model)
        warm = median(timed(lambda n: (edit(n), compile_model()), n) for n in range(EDITS))
    return Ratio(f"{what} / cold compile of {ENTITIES:,} entities", warm, cold, limit=0.5)


def _shared_entity(model: Path) -> Edit:
    write_model(model, ENTITIES)
    marts = (f"  m{n}: {{base: e0, grain: e0}}\n" for n in range(MARTS))
    (model / "marts.yaml").write_text("marts_version: 1\nmarts:\n" + "".join(marts))
    return _add_a_field(model / "d0/entity_model.yaml")


def _one_file(model: Path) -> Edit:
    write_model(model, ENTITIES, one_file=True)
    return _add_a_field(model / "entity_model.yaml")


def _add_a_field(file: Path) -> Edit:
    text, fields = file.read_text(), "    fields:\n"
    return lambda n: file.write_text(
        text.replace(fields, f"{fields}      x{n}: {{type: int}}\n", 1)
    )


def _branches(model: Path) -> Edit:
    write_model(model, ENTITIES)
    git(model, "init -qb b0", "add .", "commit -qm Base", "checkout -qb b1")
    for file in sorted(model.glob("*/mapping_*"))[:SWITCHED_FILES]:
        file.write_text(file.read_text().replace("[to_string]", "[to_string, trim]", 1))
    git(model, "commit -qam Trim")
    return lambda n: git(model, f"checkout -q b{n % 2}")
