"""Every archived row of one source, in the entity's columns. Each is read once for each mapping."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from winze_engine.model import names
from winze_engine.model.archives import archive_of
from winze_engine.model.entities.entities import Entity
from winze_engine.model.erasures import erasers_of
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.sources.fields import Reading
from winze_engine.model.sources.loaders import LOADERS
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING, TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.audits import required_columns, unless_plain
from winze_engine.sql.entities.branches import (
    RowValues,
    fatal_to_a_deletion,
    field_values,
    held_values,
    projections_of,
    row_values,
    with_conversions,
)
from winze_engine.sql.entities.columns import ROW_NO
from winze_engine.sql.entities.history.columns import (
    ARCHIVED_AT,
    BATCH,
    BUILD,
    CAME_FROM,
    ENDED_AT,
    INEXACT_MARK,
    IS_UNPLACED,
    KEY,
    LACKS,
    LACKS_INGESTION,
    PATCH,
    RECOVERED_BATCH,
    RESOLVED_BATCH,
    VERSION_ID,
)
from winze_engine.sql.entities.history.erasing import erasing_part
from winze_engine.sql.entities.history.repricing import (
    OUTDATED_ROW,
    outdated_stages,
    remembered_rates,
)
from winze_engine.sql.entities.history.rows import ArchivedRows
from winze_engine.sql.entities.ingestion import rows_of
from winze_engine.sql.keeping import archive, slots
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.scalars import archived_rows, raw_rows
from winze_engine.sql.scalars.expressions import render_expression
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.sources import first_lacking, type_guards
from winze_engine.sql.tables import Check, Patch, Table, compound_check_name
from winze_engine.sql.text.layout import call, case, either, named, where
from winze_selectors import Relation

_IS_UNDECIDED = names.WORKING_PREFIX + "is_undecided"


class Provenance(Struct, frozen=True):
    """What is known of a row besides its values. The defaults are a preview's."""

    patch: str = "1"
    batch: str = "1"
    row_no: str = "0"
    archived_at: str | None = None
    lacks: str | None = None
    lacks_place: str | None = None
    version_id: str | None = None
    ended_at: str | None = None


def mapped_table(pipeline: Pipeline, reader: Mapping, context: Context) -> Table:
    source, arrivals = reader.source, Relation.helper(reader.source.name, "arrivals")
    rows = ArchivedRows(source, source.name, context)
    extraction = rows.extraction()
    read = archived_values(pipeline, reader, rows, extraction, context)
    of_rejects = {archive.RECOVERED: RECOVERED_BATCH, archive.RESOLVED: RESOLVED_BATCH}
    batch = case([(f"kind = {kind}", number) for kind, number in of_rejects.items()], "batch")
    provenance = structs.replace(
        provenance_of(rows, extraction, batch, "row_no", _gaps(pipeline, reader, rows)),
        version_id=_version_id(reader, rows, extraction),
    )
    stages, read = with_conversions(reader, extraction.stages(source.name), read, context)
    stages += final_stages(pipeline, reader, read, provenance, stages[-1].name, context)
    kept = f"{slots.archive(arrivals, context)} AS kept"
    is_due, outdated = f"batch > {slots.since(context)}", []
    reads, load = [arrivals], Patch((arrivals,))
    if reader.rates:
        outdated = outdated_stages(reader, context)
        # With IN beside an OR, PostgreSQL could search them all for each archived row.
        kept += f" LEFT JOIN {outdated[-1].name} ON {OUTDATED_ROW} = row_no"
        is_due = f"({is_due} OR {OUTDATED_ROW} IS NOT NULL)"
        reads.append(reader.rates.relation)
        load = Patch((arrivals,), key=(ROW_NO, PATCH))
    conditions = [f"kind IN ({', '.join([archive.ROW, *of_rejects])})", is_due]
    if outdated and context.skips_blocks:
        comment = "Where the rows to map are."
        outdated.append(Stage.of("batches_due", comment, ["DISTINCT batch"], kept, where(is_due)))
        conditions.append(slots.among("batch", outdated[-1], context))
    stages = [*outdated, *rows.stages(kept, where(*conditions)), *stages]
    return Table(
        Relation.helper(reader.name, "mapped"),
        f"Every archived row of {source.name}, in the columns of {pipeline.entity.name}.",
        Query(stages, tuple(reads)),
        # These wait for the archive, so that they lose no row.
        guards=(
            *type_guards([Relation.source(source.name)], context),
            *_has_columns(reader, context),
        ),
        load=load,
        storage=pipeline.entity.storage,
    )


def sampled_stages(pipeline: Pipeline, reader: Mapping, context: Context) -> list[Stage]:
    """The same columns from the rows that the source holds, as if they were its first batch."""
    erasers = [
        (built, erasing_part(built.entity, theirs))
        for built, theirs in erasers_of(context.index, reader.source.name)
    ]
    rows = rows_of(pipeline.entity, reader, context, *(part for _, part in erasers))
    extraction = rows.extraction()
    read = held_values(pipeline, reader, rows, extraction)
    erased = []
    for built, part in erasers:
        is_own = part.entity == reader.entity
        values = read.values | ({} if is_own else field_values(built, part, rows, extraction))
        erased += _met(built.entity, values, context)
    stages, read = with_conversions(reader, extraction.stages(reader.source.name), read, context)
    provenance = Provenance(row_no=ROW_NO if columns.has_skips(pipeline) else "0")
    # An archive would never have taken the other rows in.
    spared = f"WHERE NOT COALESCE({either(erased)}, FALSE)" if erased else ""
    last = stages[-1].name
    return stages + final_stages(pipeline, reader, read, provenance, last, context, spared)


def _met(erasing: Entity, values: dict[str, Value], context: Context) -> list[str]:
    read = {name: f"({value.sql})" for name, value in values.items()}
    return [f"({render_expression(one, context.dialect, read).sql})" for one in erasing.erase]


def archived_values(
    pipeline: Pipeline,
    reader: Mapping,
    rows: ArchivedRows,
    extraction: Extraction,
    context: Context,
) -> RowValues:
    def raw_row() -> str:
        """Redacted, or its hash would let anyone who has the rest of the row guess the secret."""
        kept, quarantine = archive_of(context.index, reader.source.name), pipeline.entity.quarantine
        assert kept
        spared = [
            path for path in (quarantine.redact if quarantine else ()) if path not in kept.redact
        ]
        raw = raw_rows.redacted(context.dialect, "raw", spared)
        return extraction.keep(columns.RAW, rows.restore(columns.RAW, raw))

    is_undecided = None
    if lacking := [rows.lacks_all([column]) for column in _selecting_columns(reader)]:
        is_undecided = extraction.keep(_IS_UNDECIDED, rows.restore(_IS_UNDECIDED, either(lacking)))
    read = row_values(pipeline, reader, rows, extraction, raw_row, is_undecided)
    if any(path.column in reader.older_rows_lack for path in reader.source.ingestion.row_id):
        row_id = [read.values[names.ROW_ID].sql, raw_rows.row_hash(context.dialect, raw_row())]
        read.values[names.ROW_ID] = Value(call("COALESCE", row_id))
    return read


def _selecting_columns(reader: Mapping) -> list[str]:
    """A row that never had one of these must not be left out for the NULL there."""
    excused = {*reader.source.optional, *reader.older_rows_lack}
    return sorted({path.column for path in reader.selecting_paths} - excused)


class Gap(Struct, frozen=True):
    """A way in which an archived row may not have what the mapping reads."""

    condition: str
    column: str
    # The row's key or its order depends on it.
    is_placing: bool


def _gaps(pipeline: Pipeline, reader: Mapping, rows: ArchivedRows) -> Iterator[Gap]:
    entity, source = pipeline.entity, reader.source
    placing = reader.per or entity.key
    needs: dict[tuple[str, ...], bool] = {
        (path.column,): True for path in (*source.ingestion.paths, *source.deletion_paths)
    }
    for name, field in reader.fields.items():
        read = [path.column for path in field.paths]
        for choices in [tuple(read)] if isinstance(field, Reading) else [(c,) for c in read]:
            needs[choices] = needs.get(choices) or name in (*placing, *entity.dedupe)
    for column in _selecting_columns(reader):
        needs.setdefault((column,), False)
    excused = {*source.optional, *reader.older_rows_lack}
    for choices, is_placing in needs.items():
        if excused.isdisjoint(choices):
            yield Gap(rows.lacks_all(choices), str(Path(choices[0])), is_placing)
    keys = dict.fromkeys((*entity.key, *placing))
    for path in (path for part in keys for path in reader.fields[part].paths):
        type = (source.columns or {}).get(path.column)
        if not path.steps and (type is None or type.family in ("any", "float")):
            yield Gap(
                rows.has_note(archived_rows.INEXACT, path.column), f"{INEXACT_MARK}{path}", True
            )


def provenance_of(
    rows: ArchivedRows, extraction: Extraction, batch: str, row_no: str, gaps: Iterable[Gap]
) -> Provenance:
    def carried(name: str, sql: str) -> str:
        return extraction.keep(name, rows.restore(name, sql))

    ordered = sorted(gaps, key=lambda gap: not gap.is_placing)
    provenance = Provenance(
        carried(PATCH, "batch"),
        carried(BATCH, batch),
        carried(ROW_NO, row_no),
        carried(ARCHIVED_AT, "archived_at"),
    )
    if not ordered:
        return provenance
    lacks = carried(
        LACKS, case([(gap.condition, rows.dialect.string(gap.column)) for gap in ordered])
    )
    placing = rows.dialect.strings(gap.column for gap in ordered if gap.is_placing)
    return structs.replace(
        provenance, lacks=lacks, lacks_place=placing and f"{lacks} IN ({placing})"
    )


def _version_id(reader: Mapping, rows: ArchivedRows, extraction: Extraction) -> str | None:
    if not (reader.source.loader and reader.source.keeps_versions):
        return None
    parts = [rows.text(Path(column)) for column in LOADERS[reader.source.loader].version_id]
    return extraction.keep(VERSION_ID, call("COALESCE", parts))


def final_stages(
    pipeline: Pipeline,
    reader: Mapping,
    read: RowValues,
    provenance: Provenance,
    previous: str,
    context: Context,
    *clauses: str,
) -> list[Stage]:
    no_text = context.dialect.cast("NULL", STRING)
    projections = [
        *projections_of(pipeline, read, context, source_as=CAME_FROM),
        named(provenance.patch, PATCH),
        named(provenance.batch, BATCH),
        named(provenance.row_no, ROW_NO),
        named(
            provenance.archived_at or context.dialect.literal("2000-01-01", TIMESTAMP), ARCHIVED_AT
        ),
        named(provenance.lacks or no_text, LACKS),
        named(_is_unplaced(pipeline, read, provenance, context), IS_UNPLACED),
        *remembered_rates(pipeline, reader, context),
    ]
    if columns.has_marks(pipeline):
        projections.append(named(provenance.version_id or no_text, VERSION_ID))
    if pipeline.entity.keeps_versions:
        never = context.dialect.cast("NULL", TIMESTAMP)
        projections.append(named(provenance.ended_at or never, ENDED_AT))
    name = context.working(f"{reader.source.name}__mapped")
    mapped = Stage.of(name, "The rows in the entity's columns.", projections, previous, *clauses)
    added = [
        named(_judged_with(pipeline, context), KEY),
        named(_lacks_ingestion(pipeline, reader), LACKS_INGESTION),
        named(slots.build(context), BUILD),
    ]
    name, comment = context.working(f"{reader.source.name}__keyed"), "With the key as one text."
    return [mapped, Stage.of(name, comment, ["*", *added], mapped.name)]


def _judged_with(pipeline: Pipeline, context: Context) -> str:
    """A text that a row shares with every row which could take its place."""
    entity = pipeline.entity
    parent = context.text_of(pipeline.per or entity.key, entity)
    flat = context.dialect.strings(m.source.name for m in pipeline.mappings if not m.per)
    if not (flat and pipeline.keys_may_move):
        return parent
    return case([(f"{CAME_FROM} IN ({flat})", context.text_of(entity.key, entity))], parent)


def _is_unplaced(
    pipeline: Pipeline, read: RowValues, provenance: Provenance, context: Context
) -> str:
    causes = [condition for condition, _ in fatal_to_a_deletion(pipeline, read, context)]
    for name in pipeline.entity.dedupe:
        value = read.values.get(name) if name in pipeline.entity.fields else None
        if value and (failed := value.failed):
            is_deletion = read.deletion.is_deletion
            if read.selection.skip:
                failed = f"{read.selection.skip} IS NULL AND {failed}"
            causes.append(failed if is_deletion == "FALSE" else f"NOT {is_deletion} AND {failed}")
    causes += filter(None, [provenance.lacks_place])
    return f"COALESCE({either(causes)}, FALSE)" if causes else "FALSE"


def _lacks_ingestion(pipeline: Pipeline, reader: Mapping) -> str:
    excused = any(path.column in reader.older_rows_lack for path in reader.source.ingestion.paths)
    if excused or not pipeline.entity.tracks_rows:
        return "FALSE"
    return unless_plain(reader.source, [f"{c} IS NULL" for c in required_columns(reader.source)])


def _has_columns(reader: Mapping, context: Context) -> list[Check]:
    """Older rows may lack a column, but the source may not, or a misspelt name would be NULL."""
    if not reader.older_rows_lack:
        return []
    source = Relation.source(reader.source.name)
    remedy = "mend its name or, if the source has dropped it, read a view that has it as NULL"
    return [
        Check(
            compound_check_name(reader.entity, reader.source.name, suffix="_newer_columns"),
            "The source has the columns that older rows lack.",
            first_lacking(source, reader.older_rows_lack, "_lost", context),
            (),
            ("WHERE _lost IS NOT NULL",),
            f"'the newest rows lack `' || _lost || '` too; {remedy}'",
            also_reads=(source,),
            needs_the_warehouse=True,
        )
    ]
