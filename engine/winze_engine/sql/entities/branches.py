"""One arm of an entity's UNION ALL: a source's rows in the entity's columns and types."""

from msgspec import Struct

from winze_engine.model import names
from winze_engine.model.pipelines import OnField, Pipeline
from winze_engine.model.sources.mappings import Mapping, Reading
from winze_engine.model.values.transforms import cast_chain
from winze_engine.model.values.types import STRING, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.ingestion import Deletion, deletion_of, ingestion_values, rows_of
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.text.layout import case, either, named


class Branch(Struct, frozen=True):
    stages: list[Stage]
    select: Select
    # Over the last stage. None for an entity that tracks no rows.
    row_id: str | None


def cast_markers(pipeline: Pipeline, context: Context) -> dict[str, str]:
    """For each column that `coercible` judges, the working column that holds its verdict."""
    return {
        rule.subject.column: columns.fired(rule, context)
        for rule in pipeline.rules
        if isinstance(rule.subject, OnField) and rule.subject.rule.test == "coercible"
    }


def bronze_rows(pipeline: Pipeline, context: Context) -> str:
    counts = [f"(SELECT COUNT(*) FROM {context.source(m.source.name)})" for m in pipeline.mappings]
    return (" + " if len(counts) < 3 else "\n  + ").join(counts)


def branch(pipeline: Pipeline, reader: Mapping, context: Context, *added: str) -> Branch:
    """The rows that the source holds now."""
    rows = rows_of(pipeline.entity, reader, context)
    extraction = Extraction(context.dialect, rows.sql, rows.types)
    values = field_values(pipeline, reader, extraction)
    if pipeline.entity.tracks_rows:
        values |= ingestion_values(pipeline.entity, reader, rows, extraction)
    elif reader.source.marker and (loaded_at := reader.source.ingestion.loaded_at):
        # A table may lack the marker. Without this too it is not the loader's, and that must show.
        extraction.keep(names.WORKING_PREFIX + "loaded_at", rows.text(loaded_at))
    deletion = deletion_of(reader.source, extraction, rows.path)
    values |= _without_defaults(pipeline, reader, values, deletion, extraction)
    projections = projections_of(pipeline, values, deletion, context)
    stages = extraction.stages(reader.source.name)
    row_id = values[names.ROW_ID].sql if pipeline.entity.tracks_rows else None
    return Branch(stages, Select([*projections, *added], stages[-1].name), row_id)


def _without_defaults(
    pipeline: Pipeline,
    reader: Mapping,
    values: dict[str, Value],
    deletion: Deletion,
    extraction: Extraction,
) -> dict[str, Value]:
    """A deletion that lacks a value of the dedupe order must not be ranked by a default for it."""
    plain = {}
    for name in pipeline.entity.dedupe if reader.source.has_deletions else ():
        field = reader.fields.get(name)
        if field is None or (isinstance(field, Reading) and field.chain.keeps_null):
            continue
        given = (extraction.read(f"{name}__given", p, cast_chain(STRING)) for p in field.paths)
        is_lacking = " AND ".join([deletion.is_deletion, *(f"{v.sql} IS NULL" for v in given)])
        plain[name] = Value(case([(is_lacking, "NULL")], values[name].sql), values[name].failed)
    return plain


def field_values(pipeline: Pipeline, reader: Mapping, extraction: Extraction) -> dict[str, Value]:
    assert reader.is_whole, f"a field of {reader.name} was dropped without a diagnostic"
    values = {names.SOURCE: Value(extraction.dialect.string(reader.source.name))}
    for name, field in reader.fields.items():
        if isinstance(field, Reading):
            is_key = name in pipeline.entity.key
            values[name] = extraction.read(name, field.path, field.chain, is_key)
            continue
        values[name] = extraction.compute(name, field.recipe, field.inputs)
        if field.direct:
            chain = cast_chain(pipeline.entity.type_of(name))
            values[name + names.DIRECT] = extraction.read(name + names.DIRECT, field.direct, chain)
    return values


def projections_of(
    pipeline: Pipeline, values: dict[str, Value], deletion: Deletion, context: Context
) -> list[str]:
    """The same columns for every source: the entity's, then the working ones."""
    dialect = context.dialect
    projections = [
        named(values[name].sql if name in values else dialect.cast("NULL", type), context.id(name))
        for name, type in columns.row_columns(pipeline).items()
    ]
    if columns.stopping_casts(pipeline):
        failed_cast = _failed_cast(pipeline, values, deletion, dialect)
        projections.append(named(failed_cast, columns.FAILED_CAST))
    # A source that does not map a column offers no evidence of a failed cast.
    for name, marker in cast_markers(pipeline, context).items():
        projections.append(named((name in values and values[name].failed) or "FALSE", marker))
    if columns.keeps_raw(pipeline):
        raw = values[columns.RAW].sql if columns.RAW in values else dialect.cast("NULL", VARIANT)
        projections.append(named(raw, columns.RAW))
    if pipeline.has_deletions:
        projections.append(named(deletion.is_deletion, columns.IS_DELETION))
    if columns.has_marks(pipeline):
        projections.append(named(deletion.is_marked, columns.IS_MARKED))
        projections.append(named(deletion.keeps_versions, columns.KEEPS_VERSIONS))
    return projections


def _failed_cast(
    pipeline: Pipeline, values: dict[str, Value], deletion: Deletion, dialect: Dialect
) -> str:
    """What stops the run at this row, if anything."""
    entity = pipeline.entity
    causes = [
        (failed, dialect.string(name))
        for name in columns.stopping_casts(pipeline)
        if name in values and (failed := values[name].failed)
    ]
    if deletion.is_deletion != "FALSE":
        # A deletion needs only its key and its time, and one marked in place is its own row.
        fatal = [(deletion.failed, dialect.string(columns.DELETED_WHEN))] if deletion.failed else []
        fatal += [cause for cause in causes if cause[1] == dialect.string(names.INGESTED_AT)]
        if entity.dedupe or entity.is_incremental:
            lacks_key = either([f"({values[part].sql}) IS NULL" for part in entity.key])
            if deletion.is_marked != "FALSE":
                lacks_key = f"({lacks_key}) AND NOT {deletion.is_marked}"
            fatal.append((f"{deletion.is_deletion} AND ({lacks_key})", "'the key of a deletion'"))
        others = [cause for cause in causes if cause not in fatal]
        causes = [*fatal, (deletion.is_deletion, "NULL"), *others] if others else fatal
    return case(causes) if causes else dialect.cast("NULL", STRING)
