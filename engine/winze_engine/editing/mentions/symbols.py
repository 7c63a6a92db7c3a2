"""A mention, and the symbols for things that several kinds of declaration name."""

import re
from collections.abc import Iterator

from msgspec import Struct

from winze_engine.diagnostics import Place
from winze_engine.incremental.index import Index
from winze_selectors import Relation


class Mention(Struct, frozen=True):
    symbol: str
    place: Place
    # Where the name is in the text at that place, if it is not all of it.
    within: tuple[int, int] | None = None
    declares: bool = False


def field_symbol(entity_name: str, field: str) -> str:
    return f"field/{entity_name}.{field}"


def each_named(kind: str, listed: tuple[str, ...] | None, place: Place) -> Iterator[Mention]:
    return (Mention(f"{kind}/{name}", place.at(i)) for i, name in enumerate(listed or ()))


def in_sql(sql: str, fields: dict[str, str], owner: str, place: Place) -> Iterator[Mention]:
    from winze_engine.editing.sql_names import names_in_sql

    folded = {name.lower(): field for name, field in fields.items()}
    for name, within in names_in_sql(sql):
        if name in folded:
            yield Mention(field_symbol(owner, folded[name]), place, within)


def partition_columns(texts: tuple[str, ...]) -> Iterator[tuple[int, re.Match[str]]]:
    matches = enumerate(re.search(r"\w+(?= *\)?$)", text) for text in texts)
    return ((i, match) for i, match in matches if match)


def source_symbol(index: Index, name: str) -> str:
    return f"source/{name}" if index.specs("source", name) else Relation.source(name).selector


def element_symbol(mapping: Place, name: str) -> str:
    return f"element/{mapping.name}.{name}"


def element_declared(index: Index, symbol: str) -> tuple[str, str] | None:
    """The mapping and the name, if the symbol is one under that mapping's `each`."""
    kind, _, rest = symbol.partition("/")
    mapping, _, name = rest.rpartition(".")
    spec = index.spec("mapping", mapping) if kind == "element" else None
    return (mapping, name) if spec and name in spec.each else None
