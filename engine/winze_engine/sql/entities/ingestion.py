"""What a source's row says of itself: when it arrived, which it is, and if it is a deletion."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.sources.fields import Reading
from winze_engine.model.sources.formulas import Formula
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING, TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.keeping import archive, slots
from winze_engine.sql.scalars import archived_rows, raw_rows
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value, any_of
from winze_engine.sql.sources import NO_ID, SourceRows
from winze_engine.sql.text.layout import case
from winze_selectors import Relation

IS_HASH = f"{names.ROW_ID} LIKE '{raw_rows.HASH_PREFIX}%'"


def rows_of(entity: Entity, reader: Mapping, context: Context, *others: Mapping) -> SourceRows:
    """`others` read the same rows."""
    source = reader.source
    read = source.deletion_paths + (source.ingestion.paths if entity.reads_ingestion else [])
    return SourceRows(source, read, context, set().union(*map(former_columns, (reader, *others))))


def former_columns(reader: Mapping) -> set[str]:
    """Those that a field falls back on, and that nothing else needs."""
    readings = (field for field in reader.fields.values() if isinstance(field, Reading))
    fallen_back_on = {path.column for field in readings for path in field.fallbacks}
    if not fallen_back_on:
        return fallen_back_on
    source = reader.source
    needed = [*source.ingestion.paths, *source.deletion_paths, *reader.selecting_paths]
    for field in reader.fields.values():
        needed += [field.path] if isinstance(field, Reading) else field.paths
    return fallen_back_on - {path.column for path in needed}


def ingestion_values(
    reader: Mapping, rows: SourceRows, extraction: Extraction, raw_row: Callable[[], str]
) -> dict[str, Value]:
    """The three ingestion columns, and the raw row if it is needed to make one of them."""
    dialect, ingestion = extraction.dialect, reader.source.ingestion
    arrival = Value(dialect.cast("NULL", TIMESTAMP))
    if ingestion.loaded_at:
        path = rows.path(ingestion.loaded_at)
        arrival = extraction.read(names.INGESTED_AT, path, ingestion.time_chain)
    load_id = dialect.text(arrival.sql, TIMESTAMP)
    if ingestion.load_id:
        load_id = extraction.keep(names.LOAD_ID, rows.id_text(ingestion.load_id))
    values = {names.LOAD_ID: Value(load_id), names.INGESTED_AT: arrival}
    if not reader.source.may_lack_id:
        return values | {names.ROW_ID: Value(extraction.keep(names.ROW_ID, rows.own_id or ""))}
    raw = raw_row()
    row_id = raw_rows.row_hash(dialect, raw)
    if reader.each:
        # Once for the row, and not for each of its elements.
        row_id = extraction.derive("row_hash", raw, partial(raw_rows.row_hash, dialect))
    if rows.own_id:
        own = extraction.keep(names.ROW_ID, rows.own_id)
        row_id = case([(f"{own} = {NO_ID}", row_id)], own)
    return values | {names.ROW_ID: Value(row_id), columns.RAW: Value(raw)}


def raw_without_id(
    entity: Entity, reader: Mapping, rows: SourceRows, extraction: Extraction
) -> str:
    """Redacted, or its hash would let anyone who has the rest of the row guess the secret."""
    dialect = extraction.dialect
    kept = extraction.keep(columns.RAW, if_without_id(rows, raw_row_of(reader, rows.context)))
    if not (entity.quarantine and entity.quarantine.redact):
        return kept
    paths = entity.quarantine.redact
    return extraction.derive("redacted", kept, lambda row: raw_rows.redacted(dialect, row, paths))


def if_without_id(rows: SourceRows, sql: str) -> str:
    """NULL for a row that has an id, since the ledger finds that one again in its source."""
    return case([(f"{rows.own_id} = {NO_ID}", sql)]) if rows.own_id else sql


def raw_row_of(reader: Mapping, context: Context) -> str:
    """The row `src`, as an archive would have it, since a later mapping may read it otherwise."""
    listed = []
    if context.dialect.lists_columns:
        source = Relation.source(reader.source.name)
        templates = (slots.NAME, archive.text_template(context))
        listed = [slots.each_column(source, (), template, context) for template in templates]
    return raw_rows.raw_row(context.dialect, "src", _columns_read(reader), listed)


def raw_notes_of(reader: Mapping, context: Context) -> str:
    """The notes that an archive needs to read `raw_row_of`, of the columns not yet mapped too."""
    if not context.is_deployed:
        return context.dialect.cast("NULL", STRING)
    if context.dialect.unpacks_columns:
        return archive.joined_notes(archived_rows.row_notes(context.dialect, "src"), context)
    source, template = Relation.source(reader.source.name), archive.note_template(context)
    return archive.joined_notes(slots.each_column(source, (), template, context), context)


def _columns_read(reader: Mapping) -> set[str]:
    return {path.column for path in reader.paths} - former_columns(reader)


class Deletion(Struct, frozen=True):
    """Conditions on a row, none of which is ever NULL."""

    is_deletion: str = "FALSE"
    is_marked: str = "FALSE"
    keeps_versions: str = "FALSE"
    # None if they can always be evaluated.
    failed: str | None = None


def deletion_of(source: Source, extraction: Extraction, place: Callable[[Path], Path]) -> Deletion:
    """`place` gives the path at which the extraction finds one of the source's."""
    failures: list[str] = []

    def holds(name: str, condition: Formula | None) -> str:
        if condition is None:
            return "FALSE"
        inputs = {alias: place(path) for alias, path in condition.inputs.items()}
        value = extraction.compute(name, condition.recipe, inputs)
        failures.extend(filter(None, [value.failed]))
        return f"COALESCE({value.sql}, FALSE)"

    marker, own = holds("marker", source.marker), holds("deleted", source.deleted_when)
    either_one = any_of(sql for sql in (marker, own) if sql != "FALSE") or "FALSE"
    is_marked = marker if source.keeps_versions else "FALSE"
    keeps_versions = holds("versions", source.keeps_versions)
    return Deletion(either_one, is_marked, keeps_versions, any_of(failures))


def has_arbitrary_id(source: Source) -> str:
    """Whether a row's id is random or a hash, and so cannot settle a tie."""
    if not source.ingestion.ids_are_ordered:
        return "TRUE"
    return IS_HASH if source.may_lack_id else "FALSE"
