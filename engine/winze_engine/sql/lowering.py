"""The tables that each declaration gives."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from winze_engine.incremental.index import Index, Key
from winze_engine.model.agreements import agreements_of
from winze_engine.model.dependencies import declaration_of, held_back_by
from winze_engine.model.kinds import KINDS, per_kind
from winze_engine.model.sources.sources import OurEntity, TheirModel, source_named
from winze_engine.sql.context import Context
from winze_engine.sql.entities.agreements import agreement_check
from winze_engine.sql.entities.tables import arrivals_tables, entity_tables
from winze_engine.sql.selfcheck.gate import gated, results_table
from winze_engine.sql.serving.marts import calendar_table, mart_table
from winze_engine.sql.serving.quality_mart import quality_mart
from winze_engine.sql.serving.rollups import rollup_table
from winze_engine.sql.steps import step_tables
from winze_engine.sql.tables import Table
from winze_selectors import Relation

# Stands for the quality mart, which nothing declares.
QUALITY: Key = ("project", "quality")
# Likewise for the table of the check that a database makes of itself.
SELFCHECK: Key = ("project", "selfcheck")


def tables_of(key: Key, context: Context) -> list[Table]:
    """Only for a model without errors."""
    tables = [
        _with_agreements(table, context) if table.relation.role == "entity" else table
        for table in _own_tables(key, context)
    ]
    return [gated(_after_guarded_models(table, context.index), context) for table in tables]


def _after_guarded_models(table: Table, index: Index) -> Table:
    """A guard can find a model only if its table depends on that itself."""
    reads = {read for check in table.guards for read in check.reads}
    models = [
        read
        for read in sorted(reads - {*table.after, *(table.query.reads if table.query else ())})
        if read.role in ("mapped", "opening")
        or (
            read.is_source
            and isinstance(source_named(index, read.owner).origin, TheirModel | OurEntity)
        )
    ]
    return structs.replace(table, after=(*table.after, *models)) if models else table


def _own_tables(key: Key, context: Context) -> list[Table]:
    kind, name = key
    if key == QUALITY:
        return list(filter(None, [quality_mart(context)]))
    if key == SELFCHECK:
        return list(filter(None, [results_table(context)]))
    tables = arrivals_tables(key, context) if context.keeps_history else []
    if kind in _LOWERINGS:
        tables += _LOWERINGS[kind](KINDS[kind].resolver(context.index, name), context)
    return tables


_LOWERINGS: dict[str, Callable[[Any, Context], list[Table]]] = per_kind(
    {
        "entity": lambda declared, context: entity_tables(declared.name, context),
        "step": step_tables,
        "mart": lambda flattened, context: [mart_table(flattened, context)],
        "rollup": lambda grouped, context: [rollup_table(grouped, context)],
        "date_dimension": lambda dates, context: [calendar_table(dates, context)],
    },
    without="source mapping table declared relationship coverage reconcile canonical_field metric "
    "exposure manifest step_file rate_table template exports settings test",
)


def _with_agreements(table: Table, context: Context) -> Table:
    """An entity's published table, with the checks that compare it with other entities."""
    index, name = context.index, table.relation.owner
    guards, audits, after = list(table.guards), list(table.audits), set(table.after)
    for agreement in agreements_of(index, name):
        last = held_back_by(index, agreement)
        if name not in last:
            continue
        check = agreement_check(agreement, context)
        if name == last[0]:
            audits.append(check)
        after.update(check.reads)
        if check.blocking:
            guards.append(check)
            # If the other side is held back by its own checks, new rows here would not match it.
            for other in (_published(party, context) for party in last if party != name):
                guards += other.guards
                after.update(read for read in other.after if read.role == "staged")
    after.discard(Relation.helper(name, "staged"))
    return structs.replace(
        table,
        guards=tuple(dict.fromkeys(guards)),
        audits=tuple(audits),
        after=tuple(sorted(after, key=str)),
    )


def _published(entity: str, context: Context) -> Table:
    tables = _own_tables(declaration_of(context.index, entity), context)
    return next(table for table in tables if table.relation == Relation.entity(entity))
