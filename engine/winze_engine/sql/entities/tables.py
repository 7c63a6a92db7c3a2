"""The tables of one entity: staged, published and, under quarantine, its rejects."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline, pipeline
from winze_engine.model.values.types import BOOL
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.audits import Audits
from winze_engine.sql.entities.history import HistoryAudits, HistoryStaging
from winze_engine.sql.entities.rejects import reject_tables
from winze_engine.sql.entities.staged import Staging
from winze_engine.sql.query import copy_of
from winze_engine.sql.sources import type_guards
from winze_engine.sql.tables import Column, Load, Table
from winze_engine.sql.text.layout import named, where
from winze_selectors import Relation

_ADDED_COLUMNS = {
    names.SOURCE: "The bronze table that the row came from.",
    names.FLAGS: "The rules that flagged the row.",
    names.QUALITY_OK: "Whether no rule flagged the row.",
}


def staging_of(built: Pipeline, context: Context) -> Staging:
    return (HistoryStaging if built.entity.is_incremental else Staging)(built, context)


def entity_tables(name: str, context: Context) -> list[Table]:
    built = pipeline(context.index, name)
    if built is None:
        return []
    audits = (HistoryAudits if built.entity.is_incremental else Audits)(built, context)
    staged = Table(
        Relation.helper(name, "staged"),
        f"Every row on its way to {name}. Blocking checks read it before that table is replaced.",
        staging_of(built, context).query(),
        audits=tuple(audits.checks()),
        guards=type_guards(built.sources, context),
        storage=built.entity.storage,
    )
    rejects = reject_tables(built, context) if built.entity.quarantine else []
    return [staged, _published(built, staged, context), *rejects]


def _published(built: Pipeline, staged: Table, context: Context) -> Table:
    entity, dialect = built.entity, context.dialect
    types = {name: dialect.type_name(type) for name, type in columns.row_columns(built).items()}
    if not built.shows_source:
        del types[names.SOURCE]
    projections = list(map(context.id, types))
    if built.has_rules:
        types |= {names.FLAGS: dialect.text_list, names.QUALITY_OK: dialect.type_name(BOOL)}
        projections.append(named(dialect.split_list.format(columns.FAILED_RULES), names.FLAGS))
        projections.append(named(f"{columns.FAILED_RULES} = ''", names.QUALITY_OK))
    described = _ADDED_COLUMNS | {field.name: field.description for field in entity.fields.values()}
    return Table(
        Relation.entity(entity.name),
        entity.grain if entity.description is None else entity.description,
        copy_of(staged.relation, projections, context, where(*columns.kept_only(built))),
        tuple(Column(name, type, described.get(name)) for name, type in types.items()),
        guards=staged.audits,
        # A parent that is held back holds its children back, or they would be orphans after all.
        after=tuple(Relation.entity(parent) for parent in built.parents),
        load=Load.HISTORY if entity.is_incremental else Load.REPLACE,
        owner=entity.owner,
        grants=entity.grants,
        partition_by=entity.partition_by,
        storage=entity.storage,
    )
