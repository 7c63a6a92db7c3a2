"""A test's rows as the tables of the bronze schema."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from msgspec import Struct, structs

from winze_engine.diagnostics import Steps
from winze_engine.incremental.index import Index
from winze_engine.model.names import ROW_ID
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.testing.given import Given, as_text
from winze_engine.preview.samples import (
    Sample,
    Stored,
    as_stored,
    by_table,
    quote_name,
    quote_text,
    sample_of,
)
from winze_engine.preview.script import Script

_NULL = "CAST(NULL AS TEXT)"
# SQL for each value, by its column.
_Cells = dict[str, str]


class Bronze(Struct, frozen=True):
    source: str
    table: str
    rows: Stored
    # From the test to where those are written. None for a source that it leaves empty.
    given_at: Steps | None


def bronze_tables(
    index: Index, script: Script, loads: Sequence[Sequence[Given]]
) -> list[list[Bronze]]:
    """Those that each load writes. The first writes all that the script reads."""
    tables: list[list[Bronze]] = [[] for _ in loads]
    for name, sample in by_table(script.sources).items():
        its_names = (name.casefold(), sample.other_name)
        given = {
            number: one
            for number, load in enumerate(loads, 1)
            for one in load
            if one.source.casefold() in its_names
        }
        source = None if sample.step else source_named(index, name)
        rows = {1: list[_Cells]()} | dict(_as_loaded(source, given))
        # A table has the same columns at every run, and at least one.
        columns = sorted({column for held in rows.values() for row in held for column in row})
        for number, held in rows.items():
            stored = _stored(sample, held, columns or ["_winze_row"])
            at = given[number].at if number in given else None
            tables[number - 1].append(Bronze(name, f'{script.bronze_schema}."{name}"', stored, at))
    return tables


def _as_loaded(
    source: Source | None, given: dict[int, Given]
) -> Iterator[tuple[int, list[_Cells]]]:
    """With what a loader adds. A row that the last load had too has stayed, and keeps that."""
    every = {column.lower() for load in given.values() for row in load.rows for column in row}
    # Invented ids would settle a tie that stops the run of a plain table.
    has_loader = source is not None and (source.is_declared or ROW_ID in every)
    ids, before = count(1), defaultdict[frozenset[tuple[str, str]], list[_Cells]](list)
    for number, load in given.items():
        named = {column.lower() for row in load.rows for column in row}
        rows, now = [], defaultdict[frozenset[tuple[str, str]], list[_Cells]](list)
        for row in load.rows:
            cells = {column: _cell(value) for column, value in row.items()}
            content = frozenset(cell for cell in cells.items() if cell[1] != _NULL)
            if before[content]:
                cells = before[content].pop(0)
            elif source and has_loader:
                added = sample_of(source, number, f"'{next(ids)}'").stand_ins
                cells |= {name: sql for name, sql in added.items() if name.lower() not in named}
            rows.append(cells)
            now[content].append(cells)
        before = now
        yield number, rows


def _stored(sample: Sample, rows: Sequence[_Cells], columns: Sequence[str]) -> Stored:
    values = (", ".join(row.get(column, _NULL) for column in columns) for row in rows or [{}])
    listed = f"(VALUES ({'), ('.join(values)})) AS given({', '.join(map(quote_name, columns))})"
    if sample.may_be_plain:
        sample = structs.replace(sample, stand_ins={})
    return as_stored(sample, f"(FROM {listed} LIMIT {len(rows)})", columns)


def _cell(value: object) -> str:
    text = as_text(value)
    return _NULL if text is None else quote_text(text)
