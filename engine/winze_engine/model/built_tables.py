"""The tables that the specs build or read, and their columns."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.accounting import (
    QUALITY_COLUMNS,
    QUALITY_MART,
    REJECT_COLUMNS,
    counted_entities,
)
from winze_engine.model.dependencies import declaration_of
from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.periods import DATE_UNITS
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.rates import rate_table
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.sources.written import paths_read
from winze_engine.model.steps.steps import find_entity, step
from winze_engine.model.values.column_types import ANY
from winze_engine.model.values.paths import parse_path
from winze_engine.model.values.types import Type
from winze_engine.syntax.declarations import RATE_TABLE
from winze_engine.syntax.specs.mappings import MappingDocument
from winze_selectors import Ref, Relation


class KnownColumn(Struct, frozen=True, gc=False):
    place: Place
    type: str | None = None
    classification: str | None = None


class KnownTable(Struct, frozen=True):
    place: Place
    # An OrderedDict wherever an edit can change the order alone, which a dict's `==` would miss.
    columns: dict[str, KnownColumn]


def built_table(index: Index, table: Ref) -> KnownTable | None:
    """What the specs say of it."""
    match Relation.of(table):
        case Relation(role="source", owner=name):
            return _source(index, name)
        case Relation(role="entity", owner=name):
            return _entity(index, name)
        case Relation(role="reject", owner=name):
            return _rejects(index, name)
        case relation if relation == QUALITY_MART:
            return _quality_mart(index)
        case Relation(role="mart", owner=name):
            return _calendar(index, table.table) or _mart(index, name) or _rollup(index, name)
        case Relation(role="calendar", owner=name):
            return _calendar(index, name)
    return None


def is_source(table: Ref) -> bool:
    relation = Relation.of(table)
    return relation is not None and relation.is_source


def may_be_declared(table: Ref) -> bool:
    """Whether a `.lineage` file may describe it, although the specs know it too."""
    relation = Relation.of(table)
    return relation is not None and (
        relation.role in ("source", "reject") or relation == QUALITY_MART
    )


def _source(index: Index, source: str) -> KnownTable | None:
    places: list[Place] = []
    columns: dict[str, KnownColumn] = {}
    if (declared := source_named(index, source)).is_declared:
        places.append(Place("source", source))
        columns = _declared_columns(declared, places[0])
    for kind, name in index.linked("readers", source.casefold()):
        here = Place(kind, name)
        if kind == "step" and (wired := step(index, name)) and wired.manifest:
            for input, table in wired.inputs.items():
                if table == Relation.source(source):
                    places.append(here.at("inputs", input))
                    for column in wired.manifest.inputs[input]:
                        columns.setdefault(column, KnownColumn(places[-1]))
        elif kind == "mapping" and (spec := index.specs(kind, name)[0]).source == source:
            places.append(here.at("source"))
            for column, place in _columns_read(spec, here):
                columns.setdefault(column, KnownColumn(place))
    for rates in rate_table.linked(index, "rates", source):
        if not rates.entity:
            places.append(Place(*RATE_TABLE, ("relation",)))
            for key, column in rates.columns.items():
                columns.setdefault(column, KnownColumn(Place(*RATE_TABLE, (key,))))
    return KnownTable(places[0], dict(sorted(columns.items()))) if places else None


def _declared_columns(declared: Source, here: Place) -> dict[str, KnownColumn]:
    """The columns that it lists, and those by which it dates, tells apart or deletes its rows."""
    paths = [*declared.ingestion.paths, *declared.deletion_paths]
    if declared.loader is None:
        paths = [path for path in paths if path.column not in declared.optional]
    columns = {path.column: KnownColumn(here) for path in paths}
    for name, type in (declared.columns or {}).items():
        if type != ANY:
            columns[name] = KnownColumn(here.key("columns", name), str(type))
        elif name not in declared.optional:
            columns[name] = KnownColumn(here.key("columns", name))
    return columns


def _columns_read(spec: MappingDocument, here: Place) -> Iterator[tuple[str, Place]]:
    """As written, so that a mistake elsewhere in a field does not make its column unknown."""
    for written in paths_read(spec, here):
        with suppress(Invalid):
            yield parse_path(written.text).column, written.place


def _entity(index: Index, name: str) -> KnownTable | None:
    found = find_entity(index, name)
    if found is None:
        return None
    place = Place(*declaration_of(index, name))
    columns = {
        field.name: KnownColumn(
            place.key("fields", field.name), _spelled(field.type), field.classification
        )
        for field in found.fields.values()
    }
    built = pipeline(index, name)
    for added in built.added_columns if built else ():
        unwritten = KnownColumn(place, _spelled(names.VERSION_COLUMNS.get(added)))
        columns[added] = columns.get(added.removesuffix(names.DIRECT), unwritten)
    return KnownTable(place, OrderedDict(columns))


def _rejects(index: Index, name: str) -> KnownTable | None:
    built = pipeline(index, name)
    if not (built and built.entity.quarantine):
        return None
    place = Place("entity", name).key("quarantine")
    types = {column: type for column, (type, _) in REJECT_COLUMNS.items()}
    return KnownTable(place, {c: KnownColumn(place, _spelled(type)) for c, type in types.items()})


def _quality_mart(index: Index) -> KnownTable | None:
    """Nothing declares it, so it has the place of the first entity that it counts."""
    counted = counted_entities(index)
    if not counted:
        return None
    place = Place("entity", counted[0])
    return KnownTable(place, {c: KnownColumn(place, str(t)) for c, t in QUALITY_COLUMNS.items()})


def _calendar(index: Index, name: str) -> KnownTable | None:
    if not index.specs("date_dimension", name):
        return None
    place = Place("date_dimension", name)
    return KnownTable(place, {f"date_{unit}": KnownColumn(place, "date") for unit in DATE_UNITS})


def _mart(index: Index, name: str) -> KnownTable | None:
    flattened = mart(index, name)
    if flattened is None:
        return None
    place = Place("mart", flattened.name)
    columns = flattened.columns.values()
    return KnownTable(
        place, OrderedDict((c.name, KnownColumn(place, _spelled(c.type))) for c in columns)
    )


def _rollup(index: Index, name: str) -> KnownTable | None:
    grouped, place = rollup(index, name), Place("rollup", name)
    if grouped is None:
        return None
    columns = grouped.columns.items()
    return KnownTable(place, OrderedDict((c, KnownColumn(place, _spelled(t))) for c, t in columns))


def _spelled(type: Type | None) -> str | None:
    return str(type) if type else None
