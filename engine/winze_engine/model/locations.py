"""Where each relation is stored. Nothing else turns a layer into a schema."""

from collections.abc import Callable

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_selectors import Relation


class Location(Struct, frozen=True):
    # None for the one that the tool is connected to.
    database: str | None
    schema: str
    table: str

    def spelled(self, identifier: Callable[[str], str] = str) -> str:
        return ".".join(map(identifier, filter(None, (self.database, self.schema, self.table))))


def location_of(index: Index, relation: Relation) -> Location:
    return Location(None, relation.layer, relation.name)
