"""What a sound model may still ask that one database or tool cannot do."""

import re
from collections.abc import Callable
from typing import Any

from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.kinds import KINDS, per_kind
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.fields import Computation
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.sources import InTable, Source
from winze_engine.model.steps.steps import Step
from winze_engine.sql.context import Context
from winze_engine.sql.scalars.raw_rows import redacted
from winze_engine.sql.steps import query_of
from winze_engine.syntax.specs.metrics import DateDimensionSpec
from winze_selectors import Relation

_ALIASES = """
all_versions balance_rows dated_rows departed_rows earlier in_scope joined_rows laid lasting mapped
mart numbered placed_rows rate_rows referring_row staged upcoming_rows whole_months
"""
# Of the tables beside which the SQL names a field without saying whose it is.
ALIASES = frozenset(_ALIASES.split())


def limits_of(index: Index, key: Key, context: Context) -> list[Problem]:
    kind, name = key
    found = Findings(Place(kind, name))
    if kind in _LIMITS and (resolved := KINDS[kind].resolver(index, name)):
        _LIMITS[kind](resolved, context, found)
    return found.problems


def _mart_limits(flattened: Mart, context: Context, found: Findings) -> None:
    _table_fits(flattened.table, found.here, context, found)
    # The base's and the joined entities' own fields are refused where they are declared.
    for column in flattened.columns.values():
        if column.name != column.field:
            place = found.here.at("flatten")
            _is_a_field(column.name, place, context, found)


def _rollup_limits(grouped: Rollup, context: Context, found: Findings) -> None:
    _table_fits(grouped.table, found.here, context, found)
    for column in grouped.figures:
        _is_a_column(column, found.here.at("measures"), context, found)


def _source_limits(declared: Source, context: Context, found: Findings) -> None:
    limit = context.dialect.max_name_bytes
    if isinstance(origin := declared.origin, InTable):
        for name in filter(None, (origin.database, origin.schema, origin.table)):
            name_fits(name, limit, found.here, context, found)
    for column, type in (declared.columns or {}).items():
        place = found.here.at("columns", column)
        _is_a_column(column, place, context, found)
        if type.family in ("struct", "map") and type.family not in context.dialect.type_names:
            message = f"{context.dialect.name} has no type `{type.family}`"
            found.add("engine-limit", message, "declare the column as `any`", place)


def _calendar_limits(dates: DateDimensionSpec, context: Context, found: Findings) -> None:
    _table_fits(Relation.calendar(dates.name), found.here.at("name"), context, found)


def _table_fits(relation: Relation, at: Place, context: Context, found: Findings) -> None:
    if context.dialect.max_name_bytes:
        stored = context.location(relation)
        name_fits(stored.table, context.max_table_bytes(stored.schema), at, context, found)


def _step_limits(wired: Step, context: Context, found: Findings) -> None:
    for name, output in wired.outputs.items():
        place = found.here.at("outputs", name)
        _table_fits(Relation.entity(output.name), place, context, found)
        for field in output.fields.values():
            _field_limits(field, place, context, found)
    if wired.query:
        found.attempt(found.here.at("use"), query_of, wired, context)


def _entity_limits(target: Entity, context: Context, found: Findings) -> None:
    name = target.name
    longest = Relation.helper(name, "reject") if target.quarantine else Relation.entity(name)
    _table_fits(longest, found.here, context, found)
    if target.quarantine or target.is_incremental:
        # It is cut to fit, but a long name for the archive's schema may leave it no room.
        _table_fits(Relation.helper(name, "arrivals"), found.here, context, found)
    for field in target.fields.values():
        _field_limits(field, found.here.key("fields", field.name), context, found)
    if target.quarantine:
        place = found.here.at("quarantine", "redact")
        found.attempt(place, redacted, context.dialect, "raw", target.quarantine.redact)


def _field_limits(field: Field, at: Place, context: Context, found: Findings) -> None:
    _is_a_field(field.name, at, context, found)
    if field.type and field.type.scale > (most := context.dialect.max_scale):
        message = f"on {context.dialect.name}, a decimal has at most {most} places"
        found.add("engine-limit", message, "give it a smaller scale", at)


def _mapping_limits(source: Mapping, context: Context, found: Findings) -> None:
    dialect, here = context.dialect, found.here
    if limit := dialect.max_name_bytes:
        if not source.source.is_declared:
            name_fits(source.source.name, limit, here.at("source"), context, found)
        for path in source.selecting_paths:
            place = here.at("each" if path in source.each else "where")
            _is_a_column(path.column, place, context, found)
        for field, value in source.fields.items():
            place = here.at("fields", field)
            for column in sorted({path.column for path in value.paths}):
                _is_a_column(column, place, context, found)
            if isinstance(value, Computation) and value.direct and len(field.encode()) <= limit:
                name_fits(field + names.DIRECT, limit, place.at("direct"), context, found)
    for field, rules in source.rules.items():
        if dialect.is_not_nfc is None and any(rule.test == "normalize" for rule in rules):
            message = f"{dialect.name} has no function that the rule `normalize` could use"
            help = "remove the rule, or limit the text with `charset`"
            found.add("engine-limit", message, help, here.at("fields", field, "quality"))


def name_fits(name: str, limit: int | None, at: Place, context: Context, found: Findings) -> None:
    if limit and len(name.encode()) > limit:
        message = f"{context.dialect.name} would cut `{name}` short: here a name has {limit} bytes"
        found.add("name-too-long", message, "use a shorter name", at)


def _is_a_column(name: str, at: Place, context: Context, found: Findings) -> None:
    dialect = context.dialect
    name_fits(name, dialect.max_name_bytes, at, context, found)
    if dialect.bad_in_a_name and (bad := re.search(dialect.bad_in_a_name, name)):
        message = f"{dialect.name} has no column with `{bad[0]}` where `{name}` has it"
        found.add("engine-limit", message, "use another name", at)


def _is_a_field(name: str, at: Place, context: Context, found: Findings) -> None:
    _is_a_column(name, at, context, found)
    if context.dialect.prefers_tables and name.lower() in ALIASES:
        message = f"{context.dialect.name} would take `{name}` for a table in winze's SQL"
        found.add("engine-limit", message, "use another name", at)


_LIMITS: dict[str, Callable[[Any, Context, Findings], None]] = per_kind(
    {
        "entity": _entity_limits,
        "source": _source_limits,
        "mapping": _mapping_limits,
        "step": _step_limits,
        "mart": _mart_limits,
        "rollup": _rollup_limits,
        "date_dimension": _calendar_limits,
    },
    without="table declared relationship coverage reconcile canonical_field metric exposure "
    "manifest step_file rate_table template exports settings test",
)
