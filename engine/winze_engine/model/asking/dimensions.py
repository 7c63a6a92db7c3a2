"""The names by which a question calls a mart's columns, and the choice among marts."""

from collections.abc import Collection, Sequence

from winze_engine.diagnostics import BadRequest, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.metrics.flattening import BASE, MartColumn
from winze_engine.model.metrics.marts import Mart, marts_read_by
from winze_engine.model.metrics.metrics import Simple, metric
from winze_engine.model.metrics.needs import made_of
from winze_engine.model.metrics.periods import DATE_UNITS
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.types import VARIANT

METRIC_TIME = {f"metric_time_{unit}": unit for unit in DATE_UNITS}


def dimensions_of(served: Mart) -> dict[str, str]:
    """The mart's column for each name. A column's own name always stands for itself."""
    names = {name: roles[0] for name, roles in _roles_by_name(served).items() if len(roles) == 1}
    if served.first_role:
        names |= {name: f"{served.first_role}_{unit}" for name, unit in METRIC_TIME.items()}
    return names | {name: name for name in served.columns}


def shared_dimensions(index: Index, name: str) -> list[str]:
    """Those that a metric can be grouped by, which every part of it has."""
    parts = (metric(index, part) for part in made_of(index, name))
    first, *others = [_groupable(index, p) for p in parts if isinstance(p, Simple)] or [{}]
    return [dimension for dimension in first if all(dimension in other for other in others)]


def _groupable(index: Index, part: Simple) -> dict[str, None]:
    types = {
        name: served.columns[column].type
        for served in marts_read_by(index, part.name)
        for name, column in dimensions_of(served).items()
    }
    if not types and (grain := find_entity(index, part.grain or "")):
        types = {field.name: field.type for field in grain.fields.values()}
    return dict.fromkeys(name for name, type in types.items() if type != VARIANT)


def _roles_by_name(served: Mart) -> dict[str, list[str]]:
    """`<role_of>_<field>`, with the column of each join that is a role of that dimension."""
    dimensions = {join.alias: join.role_of for join in served.joins if join.role_of}
    roles: dict[str, list[str]] = {}
    for column in served.columns.values():
        if column.alias in dimensions and not column.unit:
            roles.setdefault(f"{dimensions[column.alias]}_{column.field}", []).append(column.name)
    return roles


def marts_with(metric: str, marts: Sequence[Mart], wanted: Collection[str]) -> list[Mart]:
    known = [dimensions_of(served) for served in marts]
    for name in wanted:
        if not any(name in names for names in known):
            raise BadRequest(_why_unknown(metric, marts, name))
    able = [served for served, names in zip(marts, known, strict=True) if names.keys() >= {*wanted}]
    if not able:
        raise BadRequest(f"no one mart that serves `{metric}` has all of {listed(wanted)}")
    return able


def _why_unknown(metric: str, marts: Sequence[Mart], name: str) -> str:
    for served in marts:
        if roles := _roles_by_name(served).get(name):
            return f"`{name}` has several roles in `{served.name}`: use one of {listed(roles)}"
    if name in METRIC_TIME:
        return f"`{metric}` has no `{name}`: add it to the `measures` of a mart with a date role"
    known = {other for served in marts for other in dimensions_of(served)}
    return f"`{metric}` has no dimension `{name}`: {suggest(name, known)}"


def meaning_of(served: Mart, column: MartColumn) -> tuple[object, ...]:
    """The same for columns of two marts on one base only if they hold the same values."""
    joins, alias, way = {join.alias: join for join in served.joins}, column.alias, []
    while alias != BASE:
        join = joins[alias]
        way.append((join.entity, join.pairs, join.as_of and meaning_of(served, join.as_of)))
        alias = join.from_alias
    return column.field, column.unit, column.zone, column.week_start, *way
