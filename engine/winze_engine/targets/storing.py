"""What a model asks of a table's storage, and what its database can give of that."""

from collections.abc import Callable, Iterable

from winze_engine.diagnostics import Invalid, Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.entities.entities import Entity, Partition
from winze_engine.model.kinds import KINDS
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.model.resolving import Findings
from winze_engine.model.values.types import BOOL, DATE, TIMESTAMP
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.entities.history.columns import BATCH, KEY, PATCH
from winze_engine.sql.tables import Patch, Table
from winze_engine.targets.layouts import Layout, Part, Wanted
from winze_engine.targets.warehouses import WAREHOUSES

_OF_A_HELPER = (Part(PATCH, "int"), Part(BATCH, "int"), Part(KEY, "string"))


def layout_of(table: Table, dialect: Dialect) -> Layout:
    kinds = _kinds(table, dialect)
    found_by: Iterable[Part] = ()
    if isinstance(patch := table.load, Patch) and patch.inputs:
        key = (Part(c, kind) for c, kind in kinds.items() if dialect.identifier(c) in patch.key)
        found_by = _OF_A_HELPER if table.relation.is_helper else key
    partitions = [_part(one, kinds[one.column]) for one in table.partition_by]
    wanted = Wanted(dialect, partitions, tuple(found_by), list(kinds))
    return WAREHOUSES[dialect.name].layout(wanted)


def dated_by(table: Table, dialect: Dialect) -> str | None:
    """The time by which a patch can tell the database which partitions it touches."""
    kinds = _kinds(table, dialect)
    times = (one.column for one in table.partition_by if kinds[one.column] in ("date", "timestamp"))
    return next(map(dialect.identifier, times), None)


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
        found.here.at("partition_by"), WAREHOUSES[dialect.name].layout, Wanted(dialect, parts)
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
