"""Each path in a mapping as it is written, whatever mistakes there are around it."""

from collections.abc import Iterator

from msgspec import Struct

from winze_engine.diagnostics import Place
from winze_engine.model.sources.formulas import paths_in
from winze_engine.syntax.specs.mappings import KeyMappingSpec, MappingDocument


class WrittenPath(Struct, frozen=True):
    text: str
    place: Place
    # Where it is in the value at that place.
    start: int = 0


def paths_read(spec: MappingDocument, here: Place) -> Iterator[WrittenPath]:
    for section, fields in (("key", spec.key), ("fields", spec.fields)):
        for name, written in fields.items():
            yield from _of_field(written, here.at(section, name))
    yield from _of_sql(spec.where, here.at("where"))
    yield from (WrittenPath(text, here.at("each", name)) for name, text in spec.each.items())


def _of_field(spec: KeyMappingSpec, place: Place) -> Iterator[WrittenPath]:
    for key, given in (("from", spec.path), ("hash", spec.hash), ("direct", spec.direct)):
        if isinstance(given, str):
            yield WrittenPath(given, place.at(key))
        elif isinstance(given, dict):
            yield from (WrittenPath(text, place.at(key, alias)) for alias, text in given.items())
        elif given:
            yield from (WrittenPath(text, place.at(key, i)) for i, text in enumerate(given))
    yield from _of_sql(spec.expr, place.at("expr"))


def _of_sql(sql: str | None, place: Place) -> Iterator[WrittenPath]:
    return (WrittenPath(path[0], place, path.start()) for path in paths_in(sql or ""))
