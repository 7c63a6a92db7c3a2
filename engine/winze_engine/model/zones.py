"""Which times are not known to be in UTC, because nothing says in what zone they were written."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model import names
from winze_engine.model.dependencies import is_in_a_cycle
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.fields import Computation
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.step_inputs import made_from
from winze_engine.model.steps.steps import Step, find_entity, writer_of
from winze_engine.model.values.column_types import ANY, ColumnType, declared_at
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import TIMESTAMP
from winze_selectors import Relation

# The columns that hold a time, or may.
_TIMES = ("timestamp", "local_time", "zoned_time", "any")


class Unzoned(Struct, frozen=True):
    """Where a zone is lacking, and how to give it. That may be upstream of the field."""

    cause: str
    help: str


@query
def unzoned(index: Index, entity: str, field: str) -> Unzoned | None:
    if is_in_a_cycle(index, entity):
        return None
    if built := pipeline(index, entity):
        readers = (reader for reader in built.mappings if field in reader.fields)
        return _first(_in_mapping(index, reader, field) for reader in readers)
    writer = writer_of(index, entity)
    return _in_step(index, writer, entity, field) if writer else None


def _first(found: Iterable[Unzoned | None]) -> Unzoned | None:
    return next(filter(None, found), None)


def _in_mapping(index: Index, reader: Mapping, field: str) -> Unzoned | None:
    value = reader.fields[field]
    own = Unzoned(
        f"the mapping `{reader.name}` does not say in which zone `{field}` is written",
        "add `zone_in` to that field, such as `zone_in: UTC`",
    )

    def at(path: Path) -> Unzoned | None:
        return _in_source(index, reader.source, path, own)

    if value.chain and not value.chain.zone_is_guessed:
        return None
    if not isinstance(value, Computation):
        return _first(map(at, value.paths))
    if value.chain:
        return own
    if value.zone_in or value.recipe.type != TIMESTAMP:
        return None
    return _in_formula(value.recipe.expression.tree, lambda name: at(value.inputs[name]), own)


def _in_formula(
    node: Node, of_input: Callable[[str], Unzoned | None], own: Unzoned
) -> Unzoned | None:
    """Only the times count of which the result is made, and not those that a condition tests."""
    if node.op in ("constant", "null"):
        return None
    if node.op == "column":
        return of_input(node.text)
    times = [arg for arg in node.args if arg.type == TIMESTAMP]
    return _first(_in_formula(arg, of_input, own) for arg in times) if times else own


def _in_source(index: Index, source: Source, path: Path, own: Unzoned) -> Unzoned | None:
    family = _declared(source, path).family
    if source.entity and family == "local_time":
        return _in_entity(index, source.entity, path.column)
    return None if family == "zoned_time" else own


def _declared(source: Source, path: Path) -> ColumnType:
    """A path that only older rows have may lead to no declared column."""
    try:
        return declared_at(path, source.columns)
    except Invalid:
        return ANY


def _in_entity(index: Index, entity: str, column: str) -> Unzoned | None:
    owner = find_entity(index, entity)
    if owner and owner.keeps_versions and column in names.VERSION_COLUMNS:
        column = owner.versions_dated_by
    return unzoned(index, entity, column)


def _in_step(index: Index, wired: Step, entity: str, field: str) -> Unzoned | None:
    alias = next((name for name, output in wired.outputs.items() if output.name == entity), None)
    made = wired.outputs[alias].fields.get(field) if alias else None
    if not (alias and wired.manifest and made and made.type == TIMESTAMP):
        return None
    if (alias, field) in wired.manifest.in_utc:
        return None
    declare = (
        f"if the step gives UTC, add `zone_in: UTC` to `{field}` in the manifest `{wired.use}`"
    )
    own = Unzoned(f"the step `{wired.name}` makes `{field}` from values that have no zone", declare)
    read = made_from(index, wired, field)
    times = [(table, column) for table, column, type in read if type.family in _TIMES]
    # Text may be cast to a time. Of Python, `read` may be simply every column.
    has_text = wired.query and any(type.family in ("text", "any") for _, _, type in read)
    if read and (has_text or not times):
        return own
    found = _first(_in_input(index, table, column, own) for table, column in times)
    if found is None or found == own:
        return found
    return Unzoned(
        f"{found.cause}, and the step `{wired.name}` reads it", f"{found.help}; or, {declare}"
    )


def _in_input(index: Index, table: Relation, column: str, own: Unzoned) -> Unzoned | None:
    if table.is_source:
        return _in_source(index, source_named(index, table.name), Path(column), own)
    return _in_entity(index, table.name, column)
