"""The reject table, and the ledger in the archive schema that remembers across runs for it."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.privacy import MASK, private_columns, private_paths
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.entities.history import archive, slots
from winze_engine.sql.entities.history.columns import NO_SOURCE
from winze_engine.sql.entities.ledger import REJECT_COLUMNS, reject_types
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.scalars.raw_rows import masked, raw_column
from winze_engine.sql.tables import Column, Patch, Table
from winze_engine.sql.text.layout import named, where
from winze_selectors import Relation


def reject_table(pipeline: Pipeline, context: Context) -> Table:
    entity, dialect = pipeline.entity, context.dialect
    ledger = Relation.helper(entity.name, "ledger")
    shown = {name: context.id(name) for name in REJECT_COLUMNS}
    shown |= {"raw": _raw(pipeline, context), "key_values": _key_values(pipeline, context)}
    types = reject_types(context)
    conditions = [f"kind = {archive.ROW}"]
    if entity.is_incremental:
        # As with its rows, those of a source that it no longer reads wait for that to come back.
        sources = dialect.strings(reader.source.name for reader in pipeline.mappings)
        conditions.append(f"source_relation IN ({sources}, {NO_SOURCE})")
    for name in private_columns(context.index, entity.name) & names.INGESTION_COLUMNS.keys():
        is_text = names.INGESTION_COLUMNS[name] == STRING
        shown[name] = dialect.string(MASK) if is_text else f"CAST(NULL AS {types[name]})"
        if name == names.ROW_ID:
            # It is a hash of that id.
            shown["reject_id"] = (
                f"MD5({dialect.cast('ROW_NUMBER() OVER (ORDER BY first_seen, reject_id)', STRING)})"
            )
    projections = [named(sql, context.id(name)) for name, sql in shown.items()]
    rows = Stage.of(
        "", "", projections, f"{slots.archive(ledger, context)} AS ledger", where(*conditions)
    )
    return Table(
        Relation.helper(entity.name, "reject"),
        f"The rows that were kept out of {entity.name}.",
        Query([rows], (ledger,)),
        tuple(Column(name, types[name], doc) for name, (_, doc) in REJECT_COLUMNS.items()),
        load=Patch(),
        owner=entity.owner,
        storage=entity.storage,
    )


def _raw(pipeline: Pipeline, context: Context) -> str:
    """One source's private paths are masked in all, since a source may be renamed or removed."""
    index, entity = context.index, pipeline.entity
    paths = set()
    for source in (reader.source for reader in pipeline.mappings):
        paths.update(private_paths(index, source.name.casefold()))
        paths.update(map(Path, private_columns(index, source.entity) if source.entity else ()))
    assert entity.quarantine
    paths -= set(entity.quarantine.redact)
    if entity.is_incremental:
        # An opening row has the fields' own names.
        private = private_columns(index, entity.name)
        fields = [field for field in entity.fields.values() if field.name in private]
        paths.update(Path(name) for f in fields for name in filter(None, (f.name, f.renamed_from)))
    return masked(context.dialect, "raw", sorted(paths, key=str), MASK)


def _key_values(pipeline: Pipeline, context: Context) -> str:
    entity, dialect = pipeline.entity, context.dialect
    private = private_columns(context.index, entity.name)
    if private.isdisjoint(entity.key):
        return "key_values"
    pairs = (
        f"{dialect.string(part)}, {dialect.string(MASK) if part in private else raw_column(dialect, 'key_values', part)}"
        for part in entity.key
    )
    return dialect.cast(dialect.json_object.format(", ".join(pairs)), VARIANT)
