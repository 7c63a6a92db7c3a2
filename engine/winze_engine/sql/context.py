"""The little that the lowering needs to know of a target."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.model.dependencies import behind_source
from winze_engine.model.entities.entities import Entity
from winze_engine.model.locations import Location, location_of
from winze_engine.model.privacy import private_columns
from winze_engine.model.values.types import TIMESTAMP
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.text.quoting import plain_stem, shorten
from winze_selectors import HELPER_SUFFIXES, Relation

# A hash, and a letter before it.
_SHORTEST = 12


class Sql(Struct, frozen=True):
    """An argument of a slot that is SQL, where the others are text or a model."""

    text: str


class Context(ABC):
    """How one target's SQL refers to other tables and to the time of the run."""

    run_time: str
    # A preview has no earlier runs, so it reads the sources themselves.
    keeps_history = True
    # What it stores may be read under a later version of the model.
    is_deployed = True
    # The database reads less if a condition names the batches that it needs.
    skips_blocks = False
    # A run stores each stage that `is_shared`, so a query is then several statements.
    stores_stages = False

    def __init__(self, index: Index, dialect: Dialect) -> None:
        self.index, self.dialect = index, dialect
        self.id = lru_cache(maxsize=4096)(dialect.identifier)
        self.now = dialect.cast(self.run_time, TIMESTAMP)

    @abstractmethod
    def name_overhead(self, schema: str) -> int:
        """The room that the tool needs, beyond a table's own name, within the database's limit."""

    @abstractmethod
    def spell(self, relation: Relation) -> str:
        """Never asked for a source that is an entity."""

    @abstractmethod
    def slot(self, kind: str, default: str, *args: str | Sql | Relation) -> str:
        """A part of a query that only a run can know: see `keeping/slots.py`."""

    def each_column(self, source: Relation, skipped: str, template: str) -> str:
        """The slot of that name. `skipped` is a JSON list."""
        return self.slot("each_column", "''", Sql(self.ref(source)), skipped, Sql(template))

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
        schema = self.schema_of(relation, found.schema)
        return Location(found.database, schema, self._fitted(found.table, schema, relation))

    def schema_of(self, relation: Relation, schema: str) -> str:
        """Where the tool is to build a table that the model puts in that schema."""
        return schema

    def _fitted(self, name: str, schema: str, relation: Relation) -> str:
        # People query every other table, so those names are refused when too long, never changed.
        room = self.max_table_bytes(schema)
        if not relation.is_helper or relation.role == "reject":
            return name
        suffix = HELPER_SUFFIXES[relation.role]
        stem = name.removesuffix(suffix)
        if relation.role in ("arrivals", "mapped"):
            stem = plain_stem(stem)
        return shorten(stem, room and max(room - len(suffix), _SHORTEST)) + suffix

    def masked_in(self, entity: str) -> frozenset[str]:
        """The columns whose values no message may show."""
        return private_columns(self.index, entity)

    def working(self, name: str) -> str:
        return self.id(shorten(name, self.dialect.max_name_bytes))

    def text_of(self, columns: Iterable[str], entity: Entity) -> str:
        texts = (self.dialect.text(self.id(column), entity.type_of(column)) for column in columns)
        return self.dialect.joined(", ", texts)
