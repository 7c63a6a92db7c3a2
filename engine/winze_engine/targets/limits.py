"""What a sound model may still ask that one engine or tool cannot do."""

from winze_engine.diagnostics import Place, Problem
from winze_engine.index import Index, Key
from winze_engine.model import names
from winze_engine.model.entities import Entity, entity
from winze_engine.model.mappings import Computation, Mapping, mapping
from winze_engine.model.marts import mart
from winze_engine.model.resolving import Findings
from winze_engine.model.steps import Step, step
from winze_engine.sql.raw_rows import redacted
from winze_engine.sql.steps import query_of
from winze_engine.sql.tables import Context


def limits_of(index: Index, key: Key, context: Context) -> list[Problem]:
    kind, name = key
    found = Findings(Place(kind, name))
    if kind == "entity" and (target := entity(index, name)):
        _entity_limits(target, context, found)
    elif kind == "mapping" and (source := mapping(index, name)):
        _mapping_limits(source, context, found)
    elif kind == "step" and (wired := step(index, name)):
        _step_limits(wired, context, found)
    elif kind == "mart" and (flattened := mart(index, name)):
        name_fits(flattened.table.name, context.max_table_bytes, found.here, context, found)
        # The base's and the joined entities' own fields are refused where they are declared.
        for column in flattened.columns.values():
            if column.name != column.field:
                place = found.here.at("flatten")
                name_fits(column.name, context.dialect.max_name_bytes, place, context, found)
    elif kind == "date_dimension":
        name_fits(name, context.max_table_bytes, found.here.at("name"), context, found)
    return found.problems


def _step_limits(wired: Step, context: Context, found: Findings) -> None:
    for name, output in wired.outputs.items():
        place = found.here.at("outputs", name)
        name_fits(output.name, context.max_table_bytes, place, context, found)
        for column in output.fields:
            name_fits(column, context.dialect.max_name_bytes, place, context, found)
    if wired.query:
        found.attempt(found.here.at("use"), query_of, wired, context)


def _entity_limits(target: Entity, context: Context, found: Findings) -> None:
    longest = target.name + names.REJECT * bool(target.quarantine)
    name_fits(longest, context.max_table_bytes, found.here, context, found)
    for field in target.fields:
        place = found.here.key("fields", field)
        name_fits(field, context.dialect.max_name_bytes, place, context, found)
    if target.quarantine:
        place = found.here.at("quarantine", "redact")
        found.attempt(place, redacted, context.dialect, "raw", target.quarantine.redact)


def _mapping_limits(source: Mapping, context: Context, found: Findings) -> None:
    dialect, here = context.dialect, found.here
    if limit := dialect.max_name_bytes:
        name_fits(source.source, limit, here.at("source"), context, found)
        for field, value in source.fields.items():
            place = here.at("fields", field)
            for column in sorted({path.column for path in value.paths}):
                name_fits(column, limit, place, context, found)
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
