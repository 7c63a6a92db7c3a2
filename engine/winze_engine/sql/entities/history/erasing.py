"""Which rows of a batch an entity's `erase` takes out."""

from collections.abc import Sequence
from hashlib import sha256

from winze_engine.model.pipelines import Pipeline
from winze_engine.sql.context import Context
from winze_engine.sql.entities.columns import ROW_NO
from winze_engine.sql.entities.history.rows import ArchivedRows
from winze_engine.sql.keeping import archive
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars.expressions import render_expression
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.text.layout import either, named


def erased_stages(
    pipeline: Pipeline,
    values: dict[str, Value],
    rows: ArchivedRows,
    extraction: Extraction,
    events: str,
    context: Context,
) -> list[Stage]:
    """The last has the `row_no` of each row that is to go."""
    name, conditions = pipeline.entity.name, pipeline.entity.erase
    read = {column: context.id(column) for condition in conditions for column in condition.columns}
    row_no = extraction.keep(ROW_NO, rows.restore(ROW_NO, "row_no"))
    stages = extraction.stages(name)
    projections = [row_no, *(named(values[column].sql, alias) for column, alias in read.items())]
    keys = Stage.of(
        context.working(f"{name}__keys"), "What `erase` reads.", projections, stages[-1].name
    )
    matches = either([f"({render_expression(c, context.dialect, read).sql})" for c in conditions])
    comment = f"The rows that {name} erases."
    erased = Stage.of(
        context.working(f"{name}__erased"), comment, [row_no], keys.name, f"WHERE {matches}"
    )
    return [*rows.stages(events, f"WHERE kind <> {archive.LEFT}"), *stages, keys, erased]


def is_spared(erased: Stage) -> str:
    """A note that a row has left has that row's number, and goes with it."""
    return f"NOT EXISTS (SELECT 1 FROM {erased.name} WHERE {ROW_NO} = row_no)"


def fingerprint(*parts: Sequence[object]) -> str:
    return sha256(repr([list(map(str, part)) for part in parts]).encode()).hexdigest()[:16]
