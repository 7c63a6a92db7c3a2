"""A test's rows as the tables of the bronze schema."""

import json
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from winze_engine.diagnostics import Steps
from winze_engine.incremental.index import Index
from winze_engine.model.sources.sources import source_named
from winze_engine.model.testing.given import Given, Row
from winze_engine.model.values.paths import Path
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

# Every table has a column, whatever its rows give.
_FILLER = "_winze_row"


class Bronze(Struct, frozen=True):
    source: str
    table: str
    rows: Stored
    # From the test to where those are written. Empty for a source that it leaves empty.
    at: Steps


def bronze_tables(
    index: Index, script: Script, loads: Sequence[Sequence[Given]], number: int
) -> Iterator[Bronze]:
    """Those that the load of that number, from 1, writes. The first writes all that are read."""
    for name, sample in by_table(script.sources).items():
        its_names = (name.casefold(), sample.other_name)
        each = [[g for g in load if g.source.casefold() in its_names] for load in loads]
        if not each[number - 1] and number > 1:
            continue
        given = each[number - 1][0] if each[number - 1] else Given(name, (), ())
        # A table has the same columns at every run.
        named = {Path(c) for load in each for one in load for row in one.rows for c in row}
        stand_ins = {} if sample.step else sample_of(source_named(index, name), number).stand_ins
        sample = structs.replace(sample, paths=sample.paths | named, stand_ins=stand_ins)
        table = f'{script.bronze_schema}."{name}"'
        yield Bronze(name, table, _stored(sample, given.rows), given.at)


def _stored(sample: Sample, rows: Sequence[Row]) -> Stored:
    columns = sorted({column for row in rows for column in row})
    if not columns:
        return as_stored(sample, f"RANGE({len(rows)}) AS given({_FILLER})", [_FILLER])
    values = (", ".join(_cell(row.get(column)) for column in columns) for row in rows)
    names = ", ".join(map(quote_name, columns))
    return as_stored(sample, f"(VALUES ({'), ('.join(values)})) AS given({names})", columns)


def _cell(value: object) -> str:
    if value is None:
        return "CAST(NULL AS TEXT)"
    return quote_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
