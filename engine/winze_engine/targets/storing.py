"""What a model asks of a table's storage, and what its database can give of that."""

from collections.abc import Callable

from winze_engine.diagnostics import Invalid, Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity, Partition
from winze_engine.model.kinds import KINDS
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.model.resolving import Findings
from winze_engine.model.values.types import BOOL, DATE, TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.entities.history.columns import BATCH, KEY, PATCH
from winze_engine.sql.tables import Patch, Table
from winze_engine.targets.layouts import Layout, Part, Wanted
from winze_engine.targets.platforms import PLATFORMS

_OF_A_HELPER = (Part(PATCH, "int"), Part(BATCH, "int"), Part(KEY, "string"))


def layout_of(table: Table, context: Context) -> Layout:
    dialect = context.dialect
    kinds, found_by = _kinds(table, dialect), list[Part]()
    if isinstance(patch := table.load, Patch) and patch.inputs and table.relation.is_helper:
        found_by += _OF_A_HELPER
    elif isinstance(patch, Patch) and patch.inputs:
        if dated_by(table, context) == names.INGESTED_AT:
            found_by.append(Part(names.INGESTED_AT, "timestamp"))
        found_by += (Part(c, kind) for c, kind in kinds.items() if context.id(c) in patch.key)
    partitions = [_part(one, kinds[one.column]) for one in table.partition_by]
    return PLATFORMS[dialect.name].layout(Wanted(dialect, partitions, found_by, list(kinds)))


def dated_by(table: Table, context: Context) -> str | None:
    """The time by which a patch tells the database where an entity's rows are that it replaces.

    Its days then stand in a statement, and so in logs, which is no place for a private one.
    """
    kinds = _kinds(table, context.dialect)
    for column in (*(one.column for one in table.partition_by), names.INGESTED_AT):
        is_time = kinds.get(column) in ("date", "timestamp")
        if is_time and column not in context.masked_in(table.relation.owner):
            return context.id(column)
    return None


def storage_limits(
    index: Index, key: Key, dialect: Dialect, check_role: Callable[[str], None]
) -> list[Problem]:
    kind, name = key
    if kind not in ("entity", "mart", "rollup") or KINDS[kind].resolver.problems(index, name):
        return []
    stored: Entity | Mart | Rollup | None = KINDS[kind].resolver(index, name)
    if stored is None:
        return []
    found = Findings(Place(kind, name))
    type_of = stored.columns.get if isinstance(stored, Rollup) else stored.type_of
    parts = [_part(one, type.kind) for one in stored.partition_by if (type := type_of(one.column))]
    found.attempt(
        found.here.at("partition_by"), PLATFORMS[dialect.name].layout, Wanted(dialect, parts)
    )
    for role in stored.grants or ():
        try:
            check_role(role)
        except Invalid as why:
            message = f"`{role}` gets no grant: {why.message}"
            found.add(why.code, message, why.help, found.here.at("grants"), severity="warning")
    return found.problems


def _kinds(table: Table, dialect: Dialect) -> dict[str, str]:
    named = {dialect.type_name(type): type.kind for type in (BOOL, DATE, TIMESTAMP)}
    return {column.name: named.get(column.type, "other") for column in table.columns}


def _part(partition: Partition, kind: str) -> Part:
    unit = partition.unit and partition.unit.removesuffix("s")
    return Part(partition.column, kind, "day" if kind == "date" and unit == "hour" else unit)
