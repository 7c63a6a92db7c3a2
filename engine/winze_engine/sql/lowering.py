"""The tables that each declaration gives."""

from msgspec import structs

from winze_engine.index import Index, Key
from winze_engine.model import names
from winze_engine.model.dependencies import declaration_of, waits_for_published
from winze_engine.model.marts import date_dimension, mart
from winze_engine.model.names import TableName
from winze_engine.model.relationships import agreements_of
from winze_engine.model.steps import step
from winze_engine.sql.agreements import agreement_check
from winze_engine.sql.entities import entity_tables
from winze_engine.sql.marts import calendar_table, mart_table
from winze_engine.sql.quality_mart import quality_mart
from winze_engine.sql.steps import step_tables
from winze_engine.sql.tables import Context, Table

# Stands for the quality mart, which nothing declares.
QUALITY: Key = ("project", "quality")


def tables_of(index: Index, key: Key, context: Context) -> list[Table]:
    """Only for a model without errors."""
    return [
        _with_agreements(index, table, context) if table.name.schema == "silver" else table
        for table in _own_tables(index, key, context)
    ]


def _own_tables(index: Index, key: Key, context: Context) -> list[Table]:
    kind, name = key
    if key == QUALITY and (counts := quality_mart(index, context)):
        return [counts]
    if kind == "entity":
        return entity_tables(index, name, context)
    if kind == "step" and (wired := step(index, name)):
        return step_tables(wired, context)
    if kind == "mart" and (flattened := mart(index, name)):
        return [mart_table(flattened, context)]
    if kind == "date_dimension" and (dates := date_dimension(index, name)):
        return [calendar_table(dates, context)]
    return []


def _with_agreements(index: Index, table: Table, context: Context) -> Table:
    """An entity's published table, with the checks that compare it with other entities."""
    name = table.name.name
    guards, audits, after = list(table.guards), list(table.audits), set(table.after)
    for agreement in agreements_of(index, name):
        parties = agreement.parties
        check = agreement_check(index, agreement, context)
        # A step's input has to be published before the step's output can be compared with it.
        last = [a for a in parties if not any(waits_for_published(index, b, a) for b in parties)]
        if name not in (last if check.blocking else last[:1]):
            continue
        audits += [check] * (name == last[0])
        after |= {context.helper(party, names.STAGED) for party in parties if party != name}
        if check.blocking:
            guards.append(check)
            # If the other side is held back by its own checks, new rows here would not match it.
            for other in (_published(index, party, context) for party in last if party != name):
                guards += other.guards
                after.update(read for read in other.after if read.name.endswith(names.STAGED))
    after.discard(context.helper(name, names.STAGED))
    return structs.replace(
        table, guards=tuple(dict.fromkeys(guards)), audits=tuple(audits), after=tuple(sorted(after))
    )


def _published(index: Index, entity: str, context: Context) -> Table:
    tables = _own_tables(index, declaration_of(index, entity), context)
    return next(table for table in tables if table.name == TableName("silver", entity))
