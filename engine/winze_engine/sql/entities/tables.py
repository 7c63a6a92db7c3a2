"""The tables of one entity: staged, published and, under quarantine, its rejects."""

from msgspec import structs

from winze_engine.incremental.index import Key
from winze_engine.model import names
from winze_engine.model.archives import Archive, archive_of, first_read_by
from winze_engine.model.pipelines import Pipeline, pipeline
from winze_engine.model.values.types import BOOL, STRING
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.audits import Audits
from winze_engine.sql.entities.bronze_ledger import BronzeLedger
from winze_engine.sql.entities.history.arrivals import Arrivals
from winze_engine.sql.entities.history.audits import HistoryAudits
from winze_engine.sql.entities.history.columns import KEY, PATCH
from winze_engine.sql.entities.history.erasing import fingerprint
from winze_engine.sql.entities.history.ledger import ArchiveLedger
from winze_engine.sql.entities.history.mapped import mapped_table
from winze_engine.sql.entities.history.opening import Opening
from winze_engine.sql.entities.history.scope import Scope
from winze_engine.sql.entities.history.staged import HistoryStaging
from winze_engine.sql.entities.rejects import reject_table
from winze_engine.sql.entities.staged import Staging
from winze_engine.sql.keeping import slots
from winze_engine.sql.query import copy_of
from winze_engine.sql.sources import type_guards
from winze_engine.sql.tables import Column, Patch, Table
from winze_engine.sql.text.layout import named, where
from winze_selectors import Relation

_ADDED_COLUMNS = {
    names.SOURCE: "The bronze table that the row came from.",
    names.VALID_FROM: "When this version began to hold.",
    names.VALID_TO: "When it ceased to. NULL while it is current.",
    names.FLAGS: "The rules that flagged the row.",
    names.QUALITY_OK: "Whether no rule flagged the row.",
}


def staging_of(built: Pipeline, context: Context) -> Staging:
    return (HistoryStaging if built.entity.is_incremental else Staging)(built, context)


def entity_tables(name: str, context: Context) -> list[Table]:
    built = pipeline(context.index, name)
    if built is None:
        return []
    tables = (
        _from_archives(built, context)
        if built.entity.is_incremental
        else _from_bronze(built, context)
    )
    if built.entity.quarantine:
        tables.append(reject_table(built, context))
    return tables


def arrivals_tables(key: Key, context: Context) -> list[Table]:
    """For the sources that this declaration is the first to read."""
    archives = (archive_of(context.index, name) for name in first_read_by(context.index, key))
    return [_arrivals(kept, context) for kept in archives if kept]


def _arrivals(kept: Archive, context: Context) -> Table:
    """To deploy a change to an entity also loads what is new in its sources, as with a full one."""
    tables = (table for built, _ in kept.readers for table in _from_archives(built, context))
    stamp = fingerprint([table.query.sql for table in tables if table.query])
    return structs.replace(Arrivals(kept, context).table(), stamp=stamp)


def _from_bronze(built: Pipeline, context: Context) -> list[Table]:
    audits = Audits(built, context)
    staged = structs.replace(
        _staged(built, audits, context), guards=type_guards(built.sources, context)
    )
    tables = [staged, _published(built, staged, context)]
    if built.entity.quarantine:
        # It finds a reject's row again by its id.
        has_ids = audits.ingestion_columns()
        guards = (has_ids,) if has_ids in staged.audits else ()
        tables.append(BronzeLedger(built, context).table(guards))
    return tables


def _from_archives(built: Pipeline, context: Context) -> list[Table]:
    staged = _staged(built, HistoryAudits(built, context), context)
    staged = structs.replace(staged, load=Patch(Scope(built, context).inputs, (KEY,)))
    patch = Patch((staged.relation,), tuple(map(context.id, built.entity.key)))
    published = _published(built, staged, context, f"{PATCH} > {slots.since(context)}")
    tables = [staged, structs.replace(published, load=patch)]
    if not context.keeps_history:
        return tables
    opening = Opening(built, context)
    tables += [mapped_table(built, reader, context) for reader in built.mappings]
    tables += [opening.found_table(), opening.opening_table()]
    if built.entity.quarantine:
        tables.append(ArchiveLedger(built, context).table(guards=()))
    return tables


def _staged(built: Pipeline, audits: Audits, context: Context) -> Table:
    name = built.entity.name
    return Table(
        Relation.helper(name, "staged"),
        f"Every row on its way to {name}. Blocking checks read it before that table is replaced.",
        staging_of(built, context).query(),
        audits=tuple(audits.checks()),
        storage=built.entity.storage,
    )


def _published(built: Pipeline, staged: Table, context: Context, *conditions: str) -> Table:
    entity, dialect = built.entity, context.dialect
    shown = columns.value_columns(built)
    if entity.keeps_versions:
        shown |= names.VERSION_COLUMNS
    if built.shows_source:
        shown[names.SOURCE] = STRING
    if entity.tracks_rows:
        shown |= names.INGESTION_COLUMNS
    types = {name: dialect.type_name(type) for name, type in shown.items()}
    projections = list(map(context.id, types))
    if built.has_rules:
        types |= {names.FLAGS: dialect.text_list, names.QUALITY_OK: dialect.type_name(BOOL)}
        projections.append(named(dialect.split_list.format(columns.FAILED_RULES), names.FLAGS))
        projections.append(named(f"{columns.FAILED_RULES} = ''", names.QUALITY_OK))
    described = _ADDED_COLUMNS | {field.name: field.description for field in entity.fields.values()}
    # A parent that is held back holds its children back, or they would be orphans after all.
    after = [Relation.entity(parent) for parent in built.parents]
    if entity.quarantine:
        # A run that selects the entity must not leave its bad rows nowhere.
        after.append(Relation.helper(entity.name, "reject"))
    return Table(
        Relation.entity(entity.name),
        entity.grain if entity.description is None else entity.description,
        copy_of(
            staged.relation, projections, context, where(*columns.kept_only(built), *conditions)
        ),
        tuple(Column(name, type, described.get(name)) for name, type in types.items()),
        guards=staged.audits,
        after=tuple(after),
        owner=entity.owner,
        grants=entity.grants,
        partition_by=entity.partition_by,
        storage=entity.storage,
    )
