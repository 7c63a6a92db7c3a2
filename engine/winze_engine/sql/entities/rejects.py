"""The reject table, and the ledger in the archive schema that remembers across runs for it."""

from winze_engine.model import names
from winze_engine.model.accounting import REJECT_COLUMNS
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.privacy import MASK, private_columns
from winze_engine.model.values.types import STRING, TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.entities.history.columns import NO_SOURCE
from winze_engine.sql.entities.ledger import masked_paths, reject_types
from winze_engine.sql.keeping import archive, slots
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.scalars.raw_rows import raw_column
from winze_engine.sql.tables import Column, Patch, Table
from winze_engine.sql.text.layout import named, where
from winze_selectors import Relation


def reject_table(pipeline: Pipeline, context: Context) -> Table:
    entity, dialect = pipeline.entity, context.dialect
    ledger, types = Relation.helper(entity.name, "ledger"), reject_types(context)
    shown = {name: context.id(name) for name in REJECT_COLUMNS}
    shown["raw"] = "shown"
    if masked_paths(pipeline, context.index):
        shown |= _masked_beside_raw(pipeline, context)
    conditions = [f"kind = {archive.ROW}"]
    if entity.is_incremental:
        # As with its rows, those of a source that it no longer reads wait for that to come back.
        sources = dialect.strings(reader.source.name for reader in pipeline.mappings)
        conditions.append(f"source_relation IN ({sources}, {NO_SOURCE})")
    projections = [named(sql, context.id(name)) for name, sql in shown.items()]
    rows = f"{slots.archive(ledger, context)} AS ledger"
    return Table(
        Relation.helper(entity.name, "reject"),
        f"The rows that were kept out of {entity.name}.",
        Query([Stage.of("", "", projections, rows, where(*conditions))], (ledger,)),
        tuple(Column(name, types[name], doc) for name, (_, doc) in REJECT_COLUMNS.items()),
        load=Patch(),
        owner=entity.owner,
        storage=entity.storage,
    )


def _masked_beside_raw(pipeline: Pipeline, context: Context) -> dict[str, str]:
    dialect, private = context.dialect, private_columns(context.index, pipeline.entity.name)
    mask, shown, key = dialect.string(MASK), {}, pipeline.key_and_parent
    if not private.isdisjoint(key):
        values = {p: mask if p in private else raw_column(dialect, "key_values", p) for p in key}
        shown["key_values"] = dialect.json_object(values)
    for name, type in names.INGESTION_COLUMNS.items():
        if name in private:
            shown[name] = mask if type == STRING else dialect.cast("NULL", type)
    if names.ROW_ID in private:
        # A hash of that id would confirm a guess at it.
        number = "ROW_NUMBER() OVER (PARTITION BY first_seen ORDER BY reject_id)"
        texts = [dialect.text("first_seen", TIMESTAMP), dialect.cast(number, STRING)]
        shown["reject_id"] = dialect.basics.md5.format(" || ".join(texts))
    return shown
