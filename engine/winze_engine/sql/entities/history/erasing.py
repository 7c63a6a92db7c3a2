"""Which rows of a batch an entity's `erase` takes out."""

from collections.abc import Sequence
from hashlib import sha256

from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.chains import cast_chain
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.entities.columns import ROW_NO
from winze_engine.sql.entities.history.rows import ArchivedRows
from winze_engine.sql.keeping import archive
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars.expressions import render_expression
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.text.layout import either, named, where

_IS_OLDER = names.WORKING_PREFIX + "is_older"


def erased_stages(
    entity: Entity,
    values: dict[str, Value],
    rows: ArchivedRows,
    extraction: Extraction,
    events: str,
    context: Context,
    is_exempt: str | None = None,
) -> list[Stage]:
    """The last has the `row_no` of each row that is to go."""
    name, conditions = entity.name, entity.erase
    read = {column: context.id(column) for condition in conditions for column in condition.columns}
    row_no = extraction.keep(ROW_NO, rows.restore(ROW_NO, "row_no"))
    stages = extraction.stages(name)
    projections = [row_no, *(named(values[column].sql, alias) for column, alias in read.items())]
    judged = [where(f"NOT {is_exempt}")] if is_exempt else []
    comment = "What `erase` reads."
    keys = Stage.of(
        context.working(f"{name}__keys"), comment, projections, stages[-1].name, *judged
    )
    matches = either([f"({render_expression(c, context.dialect, read).sql})" for c in conditions])
    comment = f"The rows that {name} erases."
    erased = Stage.of(
        context.working(f"{name}__erased"), comment, [row_no], keys.name, f"WHERE {matches}"
    )
    return [*rows.stages(events, f"WHERE kind <> {archive.LEFT}"), *stages, keys, erased]


def erased_upstream(origin: Entity, source: Source, events: str, context: Context) -> list[Stage]:
    """For a source that is an entity, whose archive has that entity's own columns."""
    rows = ArchivedRows(source, origin.name, context)
    extraction, values, lacking = rows.extraction(), {}, []
    for column in sorted({column for condition in origin.erase for column in condition.columns}):
        field = origin.fields.get(column)
        spellings = [column, *(field.former_names if field else ())]
        type = origin.type_of(column) if field else names.INGESTION_COLUMNS.get(column, STRING)
        paths = list(map(Path, spellings))
        values[column] = extraction.read_first(column, paths, cast_chain(type), False)
        lacking.append(rows.lacks_all(spellings))
    # A row from before the entity had the column would meet `IS NULL`, and be lost for good.
    is_older = extraction.keep(_IS_OLDER, rows.restore(_IS_OLDER, either(lacking)))
    return erased_stages(origin, values, rows, extraction, events, context, is_older)


def is_spared(erased: Stage) -> str:
    """A note that a row has left has that row's number, and goes with it."""
    return f"NOT EXISTS (SELECT 1 FROM {erased.name} WHERE {ROW_NO} = row_no)"


def fingerprint(*parts: Sequence[object]) -> str:
    return sha256(repr([list(map(str, part)) for part in parts]).encode()).hexdigest()[:16]
