"""Refuses a table whose statement would be longer than the database takes."""

from functools import partial

from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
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


class AsRun(Warehouse):
    """Its queries are as long as those that a run sends, and are never run."""

    def spell(self, relation: Relation) -> str:
        return relation.name

    def each_column(self, source: Relation, skipped: str, template: str) -> str:
        columns = source_named(self.index, source.name).columns or _SOME_COLUMN
        return ", ".join([template] * len(columns))


def oversized(dialect: Dialect, index: Index, key: Key) -> list[Problem] | None:
    """Only for a model without errors."""
    limit = dialect.max_statement_length
    if limit is None:
        return None
    place = Place("settings", SETTINGS_FILE) if key == QUALITY else Place(*key)
    problem = partial(Problem, "engine-limit", place=place)
    return [
        problem(
            f"the statement for {table.relation} has about {length:,} characters, and "
            f"{dialect.name} takes {limit:,}",
            "split the entity, or read its source through a view of fewer columns",
        )
        for table in tables_of(key, AsRun(index, dialect))
        if table.query and (length := round(len(table.query.sql) * _HEADROOM)) > limit
    ] or None
