"""One arm of an entity's UNION ALL: a source's rows in the entity's columns and types."""

from collections.abc import Callable, Iterable
from functools import partial

from msgspec import Struct, structs

from winze_engine.model import names
from winze_engine.model.pipelines import OnField, Pipeline, Unreadable
from winze_engine.model.sources.fields import FieldValue, Reading
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.chains import Chain, cast_chain, check_chain
from winze_engine.model.values.number_formats import ANY_CURRENCY
from winze_engine.model.values.types import INT, STRING, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.conversions import Converting
from winze_engine.sql.entities.ingestion import (
    Deletion,
    deletion_of,
    if_without_id,
    ingestion_values,
    raw_notes_of,
    raw_without_id,
    rows_of,
)
from winze_engine.sql.entities.selection import Selection, selection_of
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars.converting import before_rates
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.local_numbers import names_another_currency
from winze_engine.sql.scalars.scope import Value, any_of
from winze_engine.sql.sources import SourceRows
from winze_engine.sql.text.layout import case, either, named

# A condition, and what to say of the rows that meet it.
Cause = tuple[str, str]


class Branch(Struct, frozen=True):
    stages: list[Stage]
    select: Select


class RowValues(Struct, frozen=True):
    """What a mapping makes of a row, over the last stage of an extraction."""

    values: dict[str, Value]
    deletion: Deletion
    selection: Selection = Selection()
    # The fields that identify what a deletion deletes, if not the key.
    per: tuple[str, ...] = ()


def cast_markers(pipeline: Pipeline, context: Context) -> dict[str, str]:
    """For each column that `coercible` judges, the working column that holds its verdict."""
    return {
        rule.subject.column: columns.fired(rule, context)
        for rule in pipeline.rules
        if isinstance(rule.subject, OnField) and rule.subject.rule.test == "coercible"
    }


def selection_markers(pipeline: Pipeline, context: Context) -> dict[str, str]:
    """The same for `each` and `where`."""
    return {
        rule.subject.key: columns.fired(rule, context)
        for rule in pipeline.rules
        if isinstance(rule.subject, Unreadable)
    }


def bronze_rows(pipeline: Pipeline, context: Context) -> str:
    counts = [f"(SELECT COUNT(*) FROM {context.source(m.source.name)})" for m in pipeline.mappings]
    return (" + " if len(counts) < 3 else "\n  + ").join(counts)


def branch(pipeline: Pipeline, reader: Mapping, context: Context) -> Branch:
    rows = rows_of(pipeline.entity, reader, context)
    extraction = rows.extraction()
    read = held_values(pipeline, reader, rows, extraction)
    stages, read = with_conversions(reader, extraction.stages(reader.source.name), read, context)
    projections = projections_of(pipeline, read, context)
    if pipeline.has_lists:
        projections.append(columns.ROW_NO)
    return Branch(stages, Select(projections, stages[-1].name))


def held_values(
    pipeline: Pipeline, reader: Mapping, rows: SourceRows, extraction: Extraction
) -> RowValues:
    """Of the rows that the source holds now."""
    context = rows.context
    raw_row = partial(raw_without_id, pipeline.entity, reader, rows, extraction)
    read = row_values(pipeline, reader, rows, extraction, raw_row)
    if columns.keeps_raw(pipeline) and reader.source.may_lack_id:
        notes = if_without_id(rows, raw_notes_of(reader, context))
        read.values[columns.RAW_NOTES] = Value(extraction.keep(columns.RAW_NOTES, notes))
    if pipeline.has_lists or (pipeline.has_filters and pipeline.entity.is_incremental):
        extraction.keep(columns.ROW_NO, context.dialect.cast(context.dialect.row_number, INT))
    return read


def with_conversions(
    reader: Mapping, stages: list[Stage], read: RowValues, context: Context
) -> tuple[list[Stage], RowValues]:
    """`row_values` leaves an amount as it is before its first `convert`."""
    if reader.rates is None:
        return stages, read
    converting = Converting(reader, read.values, context)
    converted = structs.replace(read, values=read.values | converting.converted)
    return stages + converting.stages(stages[-1].name), converted


def row_values(
    pipeline: Pipeline,
    reader: Mapping,
    rows: SourceRows,
    extraction: Extraction,
    raw_row: Callable[[], str],
    is_undecided: str | None = None,
) -> RowValues:
    """`is_undecided` holds of a row that lacks a column which would say if it is left out."""
    lists = [extraction.unnest(rows.path(element)) for element in reader.each]
    values = field_values(pipeline, reader, rows, extraction)
    if pipeline.entity.reads_ingestion:
        values |= ingestion_values(reader, rows, extraction, raw_row)
    elif reader.source.marker and (loaded_at := reader.source.ingestion.loaded_at):
        # A table may lack the marker. Without this too it is not the loader's, and that must show.
        extraction.keep(names.WORKING_PREFIX + "loaded_at", rows.text(loaded_at))
    deletion = deletion_of(reader.source, extraction, rows.path)
    values |= _without_defaults(pipeline, reader, RowValues(values, deletion), rows, extraction)
    exempt = [sql for sql in (deletion.is_deletion, is_undecided) if sql and sql != "FALSE"]
    selection = selection_of(reader, lists, extraction, rows.path, exempt)
    return RowValues(values, deletion, selection, reader.per)


def _without_defaults(
    pipeline: Pipeline,
    reader: Mapping,
    read: RowValues,
    rows: SourceRows,
    extraction: Extraction,
) -> dict[str, Value]:
    """A deletion that lacks a value of the dedupe order must not be ranked by a default for it."""
    plain = {}
    for name in pipeline.entity.dedupe if reader.source.has_deletions else ():
        field = reader.fields.get(name)
        if not (field and field.paths) or (isinstance(field, Reading) and field.chain.keeps_null):
            continue
        paths = map(rows.path, field.paths)
        given = (extraction.read(f"{name}__given", path, cast_chain(STRING)) for path in paths)
        is_lacking = " AND ".join([read.deletion.is_deletion, *(f"{v.sql} IS NULL" for v in given)])
        value = read.values[name]
        plain[name] = structs.replace(value, sql=case([(is_lacking, "NULL")], value.sql))
    return plain


def field_values(
    pipeline: Pipeline, reader: Mapping, rows: SourceRows, extraction: Extraction
) -> dict[str, Value]:
    assert reader.is_whole, f"a field of {reader.name} was dropped without a diagnostic"
    values = {names.SOURCE: Value(extraction.dialect.string(reader.source.name))}
    for name, field in reader.fields.items():
        is_key = name in pipeline.entity.key or name in reader.per
        if isinstance(field, Reading):
            paths = list(map(rows.path, field.paths))
            values[name] = extraction.read_first(
                name, paths, _first_part(reader, name, field.chain), is_key
            )
            continue
        inputs = {alias: rows.path(path) for alias, path in field.inputs.items()}
        then = field.chain and _first_part(reader, name, field.chain)
        values[name] = extraction.compute(
            name, field.recipe, inputs, then, is_key, field.local_zone
        )
        if field.direct:
            chain = check_chain((), pipeline.entity.type_of(name), field.local_zone)
            values[name + names.DIRECT] = extraction.read(name + names.DIRECT, field.direct, chain)
    for name, amount in reader.amounts.items():
        if name in values and (currency := values.get(amount.given.field or "")):
            values[name] = _held_to(
                currency, values[name], name, reader.fields[name], rows, extraction
            )
    return values


def _held_to(
    currency: Value,
    amount: Value,
    name: str,
    field: FieldValue,
    rows: SourceRows,
    extraction: Extraction,
) -> Value:
    """`parse_number` has let any currency pass, since only another field says which is right."""
    if not (field.chain and field.chain.parses_a_number):
        return amount
    name, chain = f"{name}__written", field.chain.before_its_number()
    if isinstance(field, Reading):
        text = extraction.read_first(name, list(map(rows.path, field.paths)), chain, False)
    else:
        inputs = {alias: rows.path(path) for alias, path in field.inputs.items()}
        text = extraction.compute(name, field.recipe, inputs, chain, zone=field.local_zone)
    differs = names_another_currency(extraction.dialect, text.sql, currency.sql)
    failed = any_of(filter(None, [amount.failed, differs]))
    return structs.replace(amount, sql=case([(f"NOT {differs}", amount.sql)]), failed=failed)


def _first_part(reader: Mapping, field: str, chain: Chain) -> Chain:
    """What can be done to a value before any rate is known."""
    amount = reader.amounts.get(field)
    if amount:
        chain = chain.in_currency(amount.given.code or ANY_CURRENCY)
    return before_rates(chain)


def projections_of(
    pipeline: Pipeline, read: RowValues, context: Context, source_as: str = names.SOURCE
) -> list[str]:
    """The same columns for every source: the entity's, then the working ones."""
    dialect, values, deletion = context.dialect, read.values, read.deletion
    projections = [
        named(
            values[name].sql if name in values else dialect.cast("NULL", type),
            source_as if name == names.SOURCE else context.id(name),
        )
        for name, type in columns.row_columns(pipeline).items()
    ]
    if columns.stopping_casts(pipeline):
        projections.append(named(_failed_cast(pipeline, read, context), columns.FAILED_CAST))
    if unread := columns.blocking_casts(pipeline):
        causes = _causes(pipeline, unread, values, context)
        projections.append(named(_first(causes, dialect), columns.UNREAD))
    # A source that does not map a column offers no evidence of a failed cast.
    for name, marker in cast_markers(pipeline, context).items():
        projections.append(named((name in values and values[name].failed) or "FALSE", marker))
    if columns.keeps_raw(pipeline):
        raw = values[columns.RAW].sql if columns.RAW in values else dialect.cast("NULL", VARIANT)
        if read.selection.element:
            raw = case([(read.selection.is_head, raw)])
        notes = values.get(columns.RAW_NOTES, Value(dialect.cast("NULL", STRING)))
        projections += [named(raw, columns.RAW), named(notes.sql, columns.RAW_NOTES)]
    if pipeline.has_deletions:
        projections.append(named(deletion.is_deletion, columns.IS_DELETION))
    if columns.has_marks(pipeline):
        projections.append(named(deletion.is_marked, columns.IS_MARKED))
        projections.append(named(deletion.keeps_versions, columns.KEEPS_VERSIONS))
    if columns.has_skips(pipeline):
        projections += _selected(pipeline, read, context)
    return projections


def _selected(pipeline: Pipeline, read: RowValues, context: Context) -> list[str]:
    selection, no_text = read.selection, context.dialect.cast("NULL", STRING)
    projections = [named(selection.skip or no_text, columns.SKIP)]
    for key, marker in selection_markers(pipeline, context).items():
        projections.append(named(selection.failed.get(key, "FALSE"), marker))
    if pipeline.entity.dedupe:
        ordering = [name for name in pipeline.entity.dedupe if name in pipeline.entity.fields]
        causes = _causes(pipeline, ordering, read.values, context) if selection.skip else []
        unordered = case([(f"{selection.skip} IS NULL", "NULL"), *causes]) if causes else no_text
        projections.append(named(unordered, columns.UNORDERED))
    if pipeline.has_lists:
        projections.append(named(selection.element or no_text, columns.ELEMENT))
        projections.append(named(selection.is_head, columns.IS_HEAD))
    return projections


def _causes(
    pipeline: Pipeline, fallible: Iterable[str], values: dict[str, Value], context: Context
) -> list[Cause]:
    private, string = context.masked_in(pipeline.entity.name), context.dialect.string
    causes = []
    for name in fallible:
        if name in values and (failed := values[name].failed):
            cause, given = string(name), values[name].given
            if given and name not in private:
                cause = f"{string(name + columns.BEFORE_VALUE)} || COALESCE({given}, '')"
            causes.append((failed, cause))
    return causes


def _first(causes: list[Cause], dialect: Dialect) -> str:
    return case(causes) if causes else dialect.cast("NULL", STRING)


def _failed_cast(pipeline: Pipeline, read: RowValues, context: Context) -> str:
    """What stops the run at this row, if anything."""
    stopping, deletion = columns.stopping_casts(pipeline), read.deletion
    unjudged = [] if deletion.is_deletion == "FALSE" else [deletion.is_deletion]
    if read.selection.skip:
        unjudged.append(f"{read.selection.skip} IS NOT NULL")
    if not unjudged:
        return _first(_causes(pipeline, stopping, read.values, context), context.dialect)
    causes, others = fatal_to_a_deletion(pipeline, read, context), []
    if not pipeline.has_rules:
        others = [(failed, f"'{key}'") for key, failed in read.selection.failed.items()]
    of_fields = [name for name in stopping if name != names.INGESTED_AT]
    if others := others + _causes(pipeline, of_fields, read.values, context):
        causes += [(" OR ".join(unjudged), "NULL"), *others]
    return _first(causes, context.dialect)


def fatal_to_a_deletion(pipeline: Pipeline, read: RowValues, context: Context) -> list[Cause]:
    """A deletion needs only its key and its time, and one marked in place is its own row."""
    entity, deletion = pipeline.entity, read.deletion
    causes = []
    if deletion.failed:
        causes.append((deletion.failed, context.dialect.string(columns.DELETED_WHEN)))
    if entity.reads_ingestion:
        causes += _causes(pipeline, [names.INGESTED_AT], read.values, context)
    if deletion.is_deletion != "FALSE" and entity.picks_latest:
        lacks_key = either(
            [f"({read.values[part].sql}) IS NULL" for part in read.per or entity.key]
        )
        if deletion.is_marked != "FALSE":
            lacks_key = f"({lacks_key}) AND NOT {deletion.is_marked}"
        causes.append((f"{deletion.is_deletion} AND ({lacks_key})", "'the key of a deletion'"))
    return causes
