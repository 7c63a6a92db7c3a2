"""Selectors by the words in them. Unlike a listing, it resolves next to nothing."""

import re
from collections.abc import Iterable, Iterator
from heapq import nlargest

from msgspec.structs import replace

from winze_engine.incremental.index import Index
from winze_engine.model.externals import libraries
from winze_engine.model.steps.steps import entity_names
from winze_engine.model.tables import known_table, named_tables
from winze_engine.views.objects import LISTED
from winze_selectors import Ref

FINDABLE = LISTED | {"columns": "column", "library_objects": "library"}

# A table's columns are known only by resolving it.
_MOST_TABLES_OPENED = 300


def selectors_with(index: Index, kind: str, query: str) -> Iterator[str]:
    words = query.casefold().split()
    if kind in ("table", "column", "library"):
        selectors = map(str, _references(index, kind, query))
        return (s for s in selectors if _holds(s, words))
    return (f"{kind}/{name}" for name in _names(index, kind) if _holds(name, words))


def _holds(text: str, words: list[str]) -> bool:
    return all(word in text.casefold() for word in words)


def _names(index: Index, kind: str) -> Iterable[str]:
    if kind == "mapping":
        return dict.fromkeys([*index.names("declared"), *index.names("mapping")])
    return entity_names(index) if kind == "entity" else index.names(kind)


def _references(index: Index, kind: str, query: str) -> Iterator[Ref]:
    if kind == "table":
        yield from named_tables(index)
    elif kind == "column":
        yield from _columns(index, query)
    else:
        for alias, library in libraries(index).items():
            found = [*named_tables(library), *_columns(library, query)] if library else []
            yield from (replace(reference, library=alias) for reference in found)


def _columns(index: Index, query: str) -> Iterator[Ref]:
    parts = re.split(r"[\s.:]+", query.casefold())

    def likeness(table: Ref) -> int:
        name = table.table_name.casefold()
        return sum(part in name for part in parts) + (table.table.casefold() in parts)

    for table in nlargest(_MOST_TABLES_OPENED, named_tables(index), key=likeness):
        if known := known_table(index, table):
            yield from map(table.with_column, known.columns)
