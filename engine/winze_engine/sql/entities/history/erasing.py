"""Which rows of a batch an entity's `erase` takes out."""

from collections.abc import Sequence
from hashlib import sha256

from msgspec import structs

from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.sources.mappings import Mapping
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
from winze_engine.sql.text.layout import either, named

_LACKS = names.WORKING_PREFIX + "lacks_{}"
_IS_UNKNOWN = names.WORKING_PREFIX + "is_unknown_{}"


def erasing_part(entity: Entity, reader: Mapping) -> Mapping:
    """As much of the mapping as its entity's `erase` needs, which judges whole rows."""
    wanted = (*(reader.per or entity.key), *entity.erased_by)
    fields = {name: reader.fields[name] for name in wanted if name in reader.fields}
    return structs.replace(reader, fields=fields, where=None, each=())


def erased_stages(
    entity: Entity,
    values: dict[str, Value],
    rows: ArchivedRows,
    extraction: Extraction,
    events: str,
    context: Context,
    is_unknown: dict[str, str] | None = None,
    prefix: str = "",
) -> list[Stage]:
    """The last has the `row_no` of each row that is to go.

    Where a column `is_unknown`, no condition that names it holds.
    """
    name, conditions = prefix + entity.name, entity.erase
    read = {column: context.id(column) for condition in conditions for column in condition.columns}
    row_no = extraction.keep(ROW_NO, rows.restore(ROW_NO, "row_no"))
    stages = extraction.stages(name)
    projections = [row_no, *(named(values[column].sql, alias) for column, alias in read.items())]
    met = [f"({render_expression(c, context.dialect, read).sql})" for c in conditions]
    if is_unknown:
        for number, condition in enumerate(conditions):
            flag = _IS_UNKNOWN.format(number)
            projections.append(named(either([is_unknown[c] for c in condition.columns]), flag))
            met[number] = f"({met[number]} AND NOT {flag})"
    comment = "What `erase` reads."
    keys = Stage.of(context.working(f"{name}__keys"), comment, projections, stages[-1].name)
    comment = f"The rows that {entity.name} erases."
    erased = Stage.of(
        context.working(f"{name}__erased"), comment, [row_no], keys.name, f"WHERE {either(met)}"
    )
    return [*rows.stages(events, f"WHERE kind <> {archive.LEFT}"), *stages, keys, erased]


def erased_upstream(origin: Entity, source: Source, events: str, context: Context) -> list[Stage]:
    """For a source that is an entity, whose archive has that entity's own columns."""
    rows = ArchivedRows(source, origin.name, context)
    extraction, values, is_unknown = rows.extraction(), {}, {}
    for number, column in enumerate(origin.erased_by):
        field = origin.fields.get(column)
        spellings = [column, *(field.former_names if field else ())]
        type = origin.type_of(column) if field else names.INGESTION_COLUMNS.get(column, STRING)
        paths = list(map(Path, spellings))
        values[column] = extraction.read_first(column, paths, cast_chain(type), False)
        is_unknown[column] = is_unread(number, spellings, values[column], rows, extraction)
    return erased_stages(origin, values, rows, extraction, events, context, is_unknown)


def is_unread(
    number: int, spellings: list[str], value: Value, rows: ArchivedRows, extraction: Extraction
) -> str:
    """A row from before the column had this type, or was there at all, would meet `IS NULL`."""
    alias = _LACKS.format(number)
    lacks = extraction.keep(alias, rows.restore(alias, rows.lacks_all(spellings)))
    return f"{lacks} OR COALESCE({value.failed}, FALSE)" if value.failed else lacks


def is_spared(erased: Stage) -> str:
    """A note that a row has left has that row's number, and goes with it."""
    return f"NOT EXISTS (SELECT 1 FROM {erased.name} WHERE {ROW_NO} = row_no)"


def fingerprint(*parts: Sequence[object]) -> str:
    return sha256(repr([list(map(str, part)) for part in parts]).encode()).hexdigest()[:16]
