"""Refuses a table whose statement would be longer than the database takes."""

from winze_engine.diagnostics import Invalid, Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.sources import source_named
from winze_engine.sql.asking.warehouse import Warehouse
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.lowering import QUALITY, tables_of
from winze_engine.syntax.documents import SETTINGS_FILE
from winze_selectors import Relation

# For the tools' quotes and their longer names, and for the statement around the query.
_HEADROOM = 1.1
# A source that does not declare its columns has at least one.
_SOME_COLUMN = ("column",)
_NARROW_IT = "read the source through a view of fewer columns"


class AsRun(Warehouse):
    """Its queries are as long as those that a run sends, and are never run."""

    def spell(self, relation: Relation) -> str:
        return relation.name

    def each_column(self, source: Relation, skipped: str, template: str) -> str:
        columns = source_named(self.index, source.name).columns or _SOME_COLUMN
        if (limit := self.dialect.max_list_length) and len(columns) > limit:
            message = (
                f"`{source.name}` has {len(columns)} columns, and {self.dialect.name} can keep "
                f"{limit} of a row"
            )
            raise Invalid("engine-limit", message, _NARROW_IT)
        return ", ".join([template] * len(columns))


def oversized(dialect: Dialect, index: Index, key: Key) -> list[Problem] | None:
    """Only for a model without errors."""
    limit = dialect.max_statement_length
    if limit is None:
        return None
    found = Findings(Place("settings", SETTINGS_FILE) if key == QUALITY else Place(*key))
    for table in found.attempt(found.here, tables_of, key, AsRun(index, dialect)) or ():
        if table.query and (length := round(len(table.query.sql) * _HEADROOM)) > limit:
            message = (
                f"the statement for {table.relation} has about {length:,} characters, and "
                f"{dialect.name} takes {limit:,}"
            )
            found.add("engine-limit", message, f"split the entity, or {_NARROW_IT}", found.here)
    return found.problems or None
