"""The rows that a test puts in the sources."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from winze_engine.diagnostics import Place, Steps, nearest, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.built_tables import built_table
from winze_engine.model.names import INGESTION_COLUMNS
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.sources.sources import source_named
from winze_engine.model.steps.steps import find_entity, writer_of
from winze_engine.syntax.specs.testing import LoadSpec, TestSpec
from winze_selectors import Relation

# What stands in for the output of a Python step goes by this and the entity's name.
STEP_OUTPUT = "steps/"
MAX_LOADS = 20

Row = dict[str, Any]


class Given(Struct, frozen=True):
    """All that one source holds at one run."""

    source: str
    rows: tuple[Row, ...]
    # From the test to its key.
    at: Steps


def as_text(value: object) -> str | None:
    """A list or a map stands for its JSON."""
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def written_loads(spec: TestSpec) -> Iterator[tuple[Steps, LoadSpec]]:
    if isinstance(spec.given, dict):
        yield ("given",), spec.given
    else:
        yield from ((("given", i), load) for i, load in enumerate(spec.given))


def read_loads(index: Index, spec: TestSpec, found: Findings) -> tuple[tuple[Given, ...], ...]:
    loads = tuple(
        tuple(Given(source, rows, (*at, source)) for source, rows in load.items())
        for at, load in written_loads(spec)
    )
    if not any(loads):
        help = "give a source its rows, as in `given: {orders: [{id: 1}]}`"
        found.add("bad-value", "this gives nothing", help, found.here.key("given"))
    if len(loads) > MAX_LOADS:
        message = f"a test has at most {MAX_LOADS} loads"
        found.add("too-large", message, "split it", found.here.key("given"))
    by_source: dict[str, list[Given]] = {}
    for given in (given for load in loads for given in load):
        by_source.setdefault(given.source, []).append(given)
    for source, of_source in by_source.items():
        known = _known_columns(index, source, found.here.key(*of_source[0].at), found)
        if known is not None:
            _check_columns(index, of_source, known, found)
    return loads


def _known_columns(index: Index, name: str, place: Place, found: Findings) -> set[str] | None:
    """None unless rows can be given under that name."""
    output = name.removeprefix(STEP_OUTPUT)
    writer, entity = writer_of(index, output), find_entity(index, output)
    is_python = writer is not None and writer.query is None
    if name != output and entity and is_python:
        return set(entity.fields)
    table = built_table(index, Relation.source(name).ref)
    if built_by := source_named(index, name).entity:
        message = f"`{name}` is the entity `{built_by}`, which a test builds"
        found.add("bad-value", message, f"give the rows of the sources of `{built_by}`", place)
    elif table:
        return set(table.columns)
    elif is_python:
        found.missing("source", name, place, help=f"write `{STEP_OUTPUT}{output}`")
    else:
        own = [reader.source.name for reader in mapping.linked(index, "mappings", output)]
        help = suggest(name, own or index.link_names("readers"))
        found.missing("source", name, place, help=help)
    return None


def _check_columns(index: Index, loads: list[Given], known: set[str], found: Findings) -> None:
    places: dict[str, Place] = {}
    for given in loads:
        for i, row in enumerate(given.rows):
            for column in row:
                places.setdefault(column, found.here.key(*given.at, i, column))
    name, spellings = loads[0].source, dict[str, str]()
    source = source_named(index, name)
    admitted = {column.lower() for column in (*known, *source.optional, *INGESTION_COLUMNS)}
    unused = known - places.keys()
    for column, place in places.items():
        if not column or "\0" in column:
            found.add("bad-name", "a table has no column of such a name", "rename it", place)
        elif (first := spellings.setdefault(column.lower(), column)) != column:
            message = f"`{column}` and `{first}` are one column of a table"
            found.add("duplicate-name", message, "spell it one way", place)
        elif column.lower() in admitted:
            continue
        elif source.columns is not None or name.startswith(STEP_OUTPUT):
            message = f"`{name}` has no column `{column}`"
            found.add("unknown-column", message, suggest(column, known), place)
        elif meant := nearest(column, unused, cutoff=0.8):
            message = f"nothing reads `{column}`, and `{meant}` is NULL in every row"
            help = f"did you mean `{meant}`?"
            found.add("unknown-column", message, help, place, severity="warning")
