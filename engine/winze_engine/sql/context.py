"""The little that the lowering needs to know of a target."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from winze_engine.incremental.index import Index
from winze_engine.model.dependencies import behind_source
from winze_engine.model.locations import Location, location_of
from winze_engine.model.values.types import STRING, TIMESTAMP
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.text.quoting import shorten
from winze_selectors import SUFFIXES, Relation

# A hash, and a letter before it.
_SHORTEST = 12


class Context(ABC):
    """How one target's SQL refers to other tables and to the time of the run."""

    run_time: str

    def __init__(self, index: Index, dialect: Dialect) -> None:
        self.index, self.dialect = index, dialect
        self.id = dialect.identifier
        self.now = dialect.cast(self.run_time, TIMESTAMP)

    @abstractmethod
    def name_overhead(self, schema: str) -> int:
        """The room that the tool needs, beyond a table's own name, within the database's limit."""

    @abstractmethod
    def spell(self, relation: Relation) -> str:
        """Never asked for a source that is an entity."""

    @abstractmethod
    def published(self, table: Relation, columns: Mapping[str, str], resettable: bool) -> str:
        """The rows that the last run left in a table, with no dependency on it.

        It has the columns and types asked for: no rows before the first run, and NULL in a column
        that is new. A user who asks for a full refresh gets no rows if it is `resettable`.
        """

    def max_table_bytes(self, schema: str) -> int | None:
        limit = self.dialect.max_name_bytes
        return limit and limit - self.name_overhead(schema)

    def ref(self, relation: Relation) -> str:
        return self.spell(behind_source(self.index, relation))

    def before_alias(self, relation: Relation) -> str:
        """What `ref` gives, where `AS <alias>` is to follow."""
        return self.ref(relation)

    def source(self, name: str) -> str:
        return self.ref(Relation.source(name))

    def name_of(self, relation: Relation) -> str:
        """What its files are called."""
        return self._fitted(relation.name, relation.layer, relation)

    def location(self, relation: Relation) -> Location:
        found = location_of(self.index, relation)
        return Location(
            found.database, found.schema, self._fitted(found.table, found.schema, relation)
        )

    def _fitted(self, name: str, schema: str, relation: Relation) -> str:
        # People query every other table, so those names are refused when too long, never changed.
        room = self.max_table_bytes(schema)
        if not room or relation.role not in ("staged", "ledger"):
            return name
        suffix = SUFFIXES[relation.role]
        return shorten(name.removesuffix(suffix), max(room - len(suffix), _SHORTEST)) + suffix

    def working(self, name: str) -> str:
        return self.id(shorten(name, self.dialect.max_name_bytes))

    def text_of(self, columns: Iterable[str]) -> str:
        texts = ", ".join(self.dialect.cast(self.id(column), STRING) for column in columns)
        return f"{self.dialect.concat_ws}(', ', {texts})"
