"""Every table that the model knows, whether a spec builds it or a `.lineage` file describes it."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place, nearest
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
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
from winze_engine.model.steps.steps import entity_names, find_entity, step
from winze_engine.model.values.column_types import ANY
from winze_engine.model.values.paths import parse_path
from winze_engine.model.values.types import Type
from winze_engine.syntax.declarations import RATE_TABLE
from winze_engine.syntax.lineage.parser import DeclaredTable
from winze_engine.syntax.specs.mappings import MappingDocument
from winze_selectors import LAYERS, WAREHOUSE, Ref, Relation, escape


class KnownColumn(Struct, frozen=True):
    place: Place
    type: str | None = None
    classification: str | None = None


class KnownTable(Struct, frozen=True):
    place: Place
    # An OrderedDict wherever an edit can change the order alone, which a dict's `==` would miss.
    columns: dict[str, KnownColumn]


@query
def known_table(index: Index, table: Ref) -> KnownTable | None:
    built = built_table(index, table)
    declared: DeclaredTable | None = index.spec("table", table.table_name)
    if declared is None or (built and not may_be_declared(table)):
        return built
    place = Place("table", table.table_name)
    columns = {name: KnownColumn(place.at(name), type) for name, type in declared.columns.items()}
    return KnownTable(place, dict(sorted(((built.columns if built else {}) | columns).items())))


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


def schemas(index: Index) -> list[tuple[str, str]]:
    declared = (name.split(".") for name in index.link_names("schema"))
    built = {(WAREHOUSE, layer) for layer in LAYERS}
    return sorted(built | {(unquote(target), unquote(schema)) for target, schema in declared})


def table_names(index: Index, target: str, schema: str) -> list[str]:
    """With a few that only a declaration with mistakes would have given."""
    declared = index.linked("schema", f"{escape(target)}.{escape(schema)}")
    found = {unquote(name.rpartition(".")[2]) for _, name in declared}
    if (target, schema) == (WAREHOUSE, "bronze"):
        found.update(index.names("source"), index.link_names("rates"))
        found.update(name.partition(".")[2] for name in index.names("mapping"))
        read = (
            table for wired in step.linked(index, "kind", "step") for table in wired.inputs.values()
        )
        found.update(table.name for table in read if table.is_source)
    elif (target, schema) == (WAREHOUSE, "silver"):
        found.update(entity_names(index))
        found.update(
            Relation.helper(name, "reject").name
            for _, name in index.linked("history", "")
            if index.specs("entity", name)[0].quarantine
        )
    elif (target, schema) == (WAREHOUSE, "gold"):
        found.update(
            index.names("date_dimension"),
            (Relation.mart(name).name for name in (*index.names("mart"), *index.names("rollup"))),
            [QUALITY_MART.name] if index.linked("rules", "") else [],
        )
    return sorted(found)


def named_tables(index: Index) -> Iterator[Ref]:
    """Without resolving any, so one of them may have a mistake."""
    return (Ref(*where, name) for where in schemas(index) for name in table_names(index, *where))


def all_tables(index: Index) -> list[Ref]:
    return [table for table in named_tables(index) if known_table(index, table)]


def exists(index: Index, reference: Ref) -> bool:
    table = known_table(index, reference.with_column(None))
    return table is not None and (reference.column is None or reference.column in table.columns)


@query
def nearest_object(index: Index, wanted: Ref) -> Ref | None:
    """Part by part, so that the search is never among all the tables."""
    known = schemas(index)
    target = nearest(wanted.target, {target for target, _ in known}, cutoff=0.4)
    schema = nearest(wanted.schema, [s for t, s in known if t == target], cutoff=0.4)
    if target is None or schema is None:
        return None
    # The right name in the wrong schema is nearer than another name in this one.
    elsewhere = (
        Ref(target, s, wanted.table) for t, s in [(target, schema), *known[:50]] if t == target
    )
    table = next((table for table in elsewhere if known_table(index, table)), None)
    if table is None and (name := nearest(wanted.table, table_names(index, target, schema))):
        table = Ref(target, schema, name)
    found = table and known_table(index, table)
    if not (table and found) or wanted.column is None:
        return table if found else None
    column = (
        wanted.column if wanted.column in found.columns else nearest(wanted.column, found.columns)
    )
    return table.with_column(column) if column else None
