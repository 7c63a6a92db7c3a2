"""The columns from which a step makes one of its own."""

from collections.abc import Iterable

from winze_engine.incremental.index import Index
from winze_engine.model.dependencies import behind_source
from winze_engine.model.sources.sources import entity_columns, source_named
from winze_engine.model.steps.steps import Step, find_entity
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_selectors import Relation

# Stands for the columns of a source that nothing lists.
EVERY_COLUMN = "*"


def made_from(index: Index, wired: Step, field: str) -> list[tuple[Relation, str, ColumnType]]:
    """The columns of a step's inputs from which it may make the field."""
    assert wired.manifest
    columns = {
        name: _columns_of(index, table, wired.manifest.inputs[name])
        for name, table in wired.inputs.items()
    }
    every = [(name, column) for name in columns for column in columns[name]]
    read = None
    if wired.query:
        from winze_engine.model.steps.queries import columns_behind

        read = columns_behind(wired.query, field, {name: list(of) for name, of in columns.items()})
    if read is None:
        # Nothing shows what Python does, so a column is taken to be its namesake, if it has one.
        read = [(name, column) for name, column in every if column == field] or every
    tables = {name: behind_source(index, table) for name, table in wired.inputs.items()}
    return [(tables[name], column, columns[name][column]) for name, column in read]


def _columns_of(index: Index, table: Relation, required: Iterable[str]) -> dict[str, ColumnType]:
    if table.is_source:
        listed = source_named(index, table.name).columns
        return listed or dict.fromkeys([*required] or [EVERY_COLUMN], ANY)
    owner = find_entity(index, table.name)
    return entity_columns(index, owner) if owner else {}
