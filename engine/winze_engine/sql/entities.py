"""The tables of one entity: staged, published and, under quarantine, its rejects."""

from msgspec import structs

from winze_engine.index import Index
from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline, pipeline
from winze_engine.model.types import BOOL
from winze_engine.sql import columns
from winze_engine.sql.audits import entity_audits
from winze_engine.sql.layout import named, select, where
from winze_engine.sql.rejects import reject_tables
from winze_engine.sql.staged import staged_select
from winze_engine.sql.tables import Column, Context, Table, TableName

_ADDED_COLUMNS = {
    names.SOURCE: "The bronze table that the row came from.",
    names.FLAGS: "The rules that flagged the row.",
    names.QUALITY_OK: "Whether no rule flagged the row.",
}


def entity_tables(index: Index, name: str, context: Context) -> list[Table]:
    built = pipeline(index, name)
    if built is None:
        return []
    audits = tuple(entity_audits(built, context))
    sql = staged_select(index, built, context)
    staged = Table(
        context.helper(name, names.STAGED),
        f"Every row on its way to {name}. Blocking checks read it before that table is replaced.",
        sql,
        audits=audits,
    )
    tables = [staged, _published(built, staged, context)]
    if built.entity.quarantine:
        ledger, rejects = reject_tables(built, context)
        tables += [ledger, structs.replace(rejects, is_history=True)]
    return tables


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
        TableName("silver", entity.name),
        entity.grain if entity.description is None else entity.description,
        select(projections, f"FROM {context.ref(staged.name)}", where(*columns.kept_only(built))),
        tuple(Column(name, type, described.get(name)) for name, type in types.items()),
        guards=staged.audits,
        # A parent that is held back holds its children back, or they would be orphans after all.
        after=tuple(TableName("silver", parent) for parent in built.parents),
        is_history=entity.is_incremental,
        owner=entity.owner,
        grants=entity.grants,
        partition_by=entity.partition_by,
    )
