"""How a mart differs."""

from collections.abc import Iterator

from msgspec import structs

from winze_engine.diagnostics import listed
from winze_engine.model import names
from winze_engine.model.metrics.flattening import BASE, MartColumn
from winze_engine.model.metrics.marts import Mart, mart, marts_serving
from winze_engine.model.metrics.measures import Measure
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.plan.differences import (
    Class,
    Difference,
    Versions,
    any_other,
    became,
    noted,
    retyped,
    storage_differences,
)


def mart_differences(versions: Versions, old: Mart, new: Mart) -> Iterator[Difference]:
    if old.base != new.base:
        rows = (new.table.selector,)
        yield Difference("breaking", became("base", old.base, new.base), ("base",), rows)
        return
    now = _columns_now(versions, old, new)
    yield from _column_differences(versions, old, new, now)
    yield from _measure_differences(old, new, now)
    yield from _flatten_differences(old, new)
    assertions = tuple(
        structs.replace(a, measure=now[a.measure], by=tuple(sorted(now[c] for c in a.by)))
        for a in old.assertions
    )
    if assertions != new.assertions:
        yield Difference("additive", "its assertions changed", ("assert",))
    notes = ("description", "owner", "grants", "partition_by")
    layout = tuple(structs.replace(p, column=now[p.column]) for p in old.partition_by)
    yield from noted(structs.replace(old, partition_by=layout), new, *notes)
    yield from storage_differences(versions, new.table, old.storage, new.storage)
    if old.reads_current != new.reads_current:
        # It follows the base's `scd`, and the current versions are the rows without that.
        detail = f"{'now' if new.reads_current else 'no longer'} chooses among its base's versions"
        yield Difference("additive", detail, ("reading",))
    if old.is_view != new.is_view:
        detail = "is now a view" if new.is_view else "is now a table"
        yield Difference("additive", detail, ("materialization",))
    handled = ("storage", "is_view", "columns", "joins", "roles", "measures", "assertions", *notes)
    yield from any_other(
        old, new, (new.table.selector,), "reads_current", "first_role", "derived", *handled
    )


def _column_differences(
    versions: Versions, old: Mart, new: Mart, now: dict[str, str]
) -> Iterator[Difference]:
    for name, column in old.columns.items():
        moves = (new.table.column(now[name]),)
        if now[name] not in new.columns:
            # These two come and go with the sources and the rules, whose changes say so.
            severity: Class = "restating" if name in (names.SOURCE, names.HAS_FLAGS) else "breaking"
            yield Difference(severity, f"loses the column `{name}`", (), moves)
            continue
        if now[name] != name:
            yield Difference("rename", f"`{name}` is now `{now[name]}`", concerns=moves)
        if _origin(old, column, versions) != _origin(new, new.columns[now[name]], None):
            # Lineage leads from a role's day to the metrics, and not from its week.
            moved = (*moves, *_served_by_both(old, new)) if column.unit == "week" else moves
            detail = _why_it_moves(column, new.columns[now[name]])
            yield Difference("restating", detail, ("flatten",), moved)
        if column.type != (type := new.columns[now[name]].type):
            yield retyped(f"`{name}`", column.type, type, moves)
    for name in sorted(new.columns.keys() - now.values()):
        yield Difference("additive", f"gains the column `{name}`")


def _measure_differences(old: Mart, new: Mart, now: dict[str, str]) -> Iterator[Difference]:
    for name in sorted({*old.measures, *old.derived} ^ {*new.measures, *new.derived}):
        detail = f"{'now' if new.serves(name) else 'no longer'} serves `{name}`"
        if new.serves(name):
            yield Difference("additive", detail, ("measures",))
        else:
            yield Difference("breaking", detail, ("measures",), (f"metric:{name}",))
    for name in sorted(old.measures.keys() & new.measures.keys()):
        timed_before, timed_now = (_periods(served.measures[name]) for served in (old, new))
        kept = {*now.values()} & new.columns.keys()
        differing = sorted(({now[column] for column in timed_before} ^ timed_now) & kept)
        if differing and timed_before and timed_now:
            detail = f"whether {listed(differing)} is a period of the balance `{name}` changed"
            yield Difference("restating", detail, (), (f"metric:{name}",))


def _flatten_differences(old: Mart, new: Mart) -> Iterator[Difference]:
    joins = [[(j.relationship, j.reads_current) for j in mart.joins] for mart in (old, new)]
    if joins[0] != joins[1] or old.roles.keys() != new.roles.keys():
        yield Difference("additive", "its `flatten` changed", ("flatten",))
    if old.first_role and old.first_role != new.first_role:
        detail = became("first date role", old.first_role, new.first_role)
        yield Difference("restating", detail, ("flatten",), _served_by_both(old, new))
    for before, after in zip(old.joins, new.joins, strict=True) if joins[0] == joins[1] else ():
        if before.role_of != after.role_of:
            detail = became(f"`role_of` for `{after.relationship}`", before.role_of, after.role_of)
            yield Difference("breaking" if before.role_of else "additive", detail, ("flatten",))


def _served_by_both(old: Mart, new: Mart) -> tuple[str, ...]:
    return tuple(f"metric:{name}" for name in new.measures if name in old.measures)


def rollup_differences(versions: Versions, old: Rollup, new: Rollup) -> Iterator[Difference]:
    """How a figure is computed is reported on its metric."""
    rows, marts = (new.table.selector,), (mart(versions.old, old.of), mart(versions.new, new.of))
    if old.of != new.of or not (marts[0] and marts[1]):
        yield Difference("breaking", became("mart", old.of, new.of), ("of",), rows)
        return
    now = _columns_now(versions, marts[0], marts[1]) | {column: column for column in old.figures}
    if {now[column] for column in old.keep} != set(new.keep):
        yield Difference("breaking", became("grain", old.keep, new.keep), ("keep",), rows)
    for name, type in old.columns.items():
        moves = (new.table.column(now[name]),)
        if now[name] not in new.columns:
            yield Difference("breaking", f"loses the column `{name}`", (), moves)
        elif now[name] != name:
            yield Difference("rename", f"`{name}` is now `{now[name]}`", concerns=moves)
        elif type != new.columns[name]:
            yield retyped(f"`{name}`", type, new.columns[name], moves)
    for name in sorted(new.figures.keys() - old.figures.keys()):
        yield Difference("additive", f"gains the column `{name}`", ("measures",))
    notes = ("description", "grants", "partition_by")
    layout = tuple(structs.replace(p, column=now[p.column]) for p in old.partition_by)
    yield from noted(structs.replace(old, partition_by=layout), new, *notes)
    yield from any_other(old, new, rows, "keep", "measures", "figures", "columns", *notes)


def _periods(measure: Measure) -> set[str]:
    return {column for part in measure.aggregates() for column in part.periods}


def _why_it_moves(old: MartColumn, new: MartColumn) -> str:
    if old.zone != new.zone:
        return f"the days of `{old.name}` now begin in {new.zone}, not in {old.zone}"
    if old.week_start != new.week_start:
        return f"`{old.name}` now starts on {new.week_start.title()}"
    return f"`{old.name}` comes from elsewhere"


def _origin(mart: Mart, column: MartColumn, versions: Versions | None) -> object:
    """The field that it holds and the joins that lead there, in today's names."""

    def now(entity: str, field: str) -> str:
        return versions.name_now(entity, field) if versions else field

    joins, alias, way = {join.alias: join for join in mart.joins}, column.alias, []
    while alias != BASE:
        join = joins[alias]
        pairs = sorted((now(join.from_entity, a), now(join.entity, b)) for a, b in join.pairs)
        way.append((join.entity, *pairs, join.as_of and _origin(mart, join.as_of, versions)))
        alias = join.from_alias
    return now(column.entity, column.field), column.unit, column.zone, column.week_start, *way


def _columns_now(versions: Versions, old: Mart, new: Mart) -> dict[str, str]:
    """What each old column is called now: it follows its field's name."""
    arrived = {
        _origin(new, column, None): name
        for name, column in new.columns.items()
        if name not in old.columns
    }
    now = {}
    for name, column in old.columns.items():
        is_renamed = column.field in versions.renames(column.entity) and name not in new.columns
        now[name] = arrived.pop(_origin(old, column, versions), name) if is_renamed else name
    return now


def dimension_now(versions: Versions, metric: str, grain: str, name: str) -> str:
    """A metric's dimension is a field of its grain, or another column of its marts."""
    for old in marts_serving(versions.old, metric):
        if name in old.columns and (new := mart(versions.new, old.name)):
            return _columns_now(versions, old, new)[name]
    return versions.name_now(grain, name)
