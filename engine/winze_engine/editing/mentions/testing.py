"""What a test names."""

from collections.abc import Iterator

from winze_engine.diagnostics import Place
from winze_engine.editing.mentions.serving import mart_column, rollup_column
from winze_engine.editing.mentions.symbols import Mention, field_symbol, source_symbol
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.metrics.marts import mart, marts_read_by
from winze_engine.model.metrics.metrics import metric
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.testing.given import STEP_OUTPUT, written_loads
from winze_engine.model.testing.tests import Subject
from winze_engine.syntax.specs.testing import TestSpec


def in_test(index: Index, spec: TestSpec, here: Place) -> Iterator[Mention]:
    for at, load in written_loads(spec):
        for source, rows in load.items():
            output = source.removeprefix(STEP_OUTPUT)
            if output == source:
                yield Mention(source_symbol(index, source), here.key(*at, source))
                continue
            yield Mention(f"entity/{output}", here.key(*at, source), _ending(source, output))
            for column, place in _cells(rows, here.at(*at, source)):
                yield Mention(field_symbol(output, column), place)
    for key, rows in spec.expect.items():
        subject = Subject.written_as(key)
        kind, name = subject.kind.replace("rejects", "entity"), subject.name
        yield Mention(f"{kind}/{name}", here.key("expect", key), _ending(key, name))
        for column, place in _cells(rows, here.at("expect", key)):
            yield from _expected_column(index, subject, column, place)


def _ending(text: str, name: str) -> tuple[int, int]:
    return len(text) - len(name), len(text)


def _cells(rows: object, place: Place) -> Iterator[tuple[str, Place]]:
    for i, row in enumerate(rows if isinstance(rows, list | tuple) else ()):
        yield from ((name, place.key(i, name)) for name in (row if isinstance(row, dict) else ()))


def _expected_column(index: Index, of: Subject, column: str, place: Place) -> Iterator[Mention]:
    owner, marts = of.name, [mart(index, of.name)] if of.kind == "mart" else []
    if of.kind == "rollup":
        yield from rollup_column(index, of.name, column, place)
        return
    if of.kind == "metric":
        wanted = metric(index, of.name)
        owner, marts = (wanted and wanted.grain) or "", [*marts_read_by(index, of.name)]
        if column == of.name:
            yield Mention(f"metric/{column}", place)
            return
    for served in marts:
        yield from mart_column(served, column, place)
    found, field = find_entity(index, owner), column.removesuffix(names.DIRECT)
    if not marts and found and field in found.fields:
        yield Mention(field_symbol(owner, field), place, (0, len(field)))
