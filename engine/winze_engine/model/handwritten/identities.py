"""Which of a project's nodes are winze's own objects, and which of its tables the SQL may read."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.built_tables import built_table
from winze_engine.model.locations import Location, has_location, location_of, stored_at
from winze_engine.model.sources.sources import DbtSource, TheirModel, source_named
from winze_engine.syntax.projects.dbt_paths import GENERATED_YAML
from winze_engine.syntax.projects.nodes import Node, Project, Projects, Stored
from winze_selectors import Named, Ref, Relation

GIVEN = "projects"

_DOTTED = re.compile(r"""\b(\w++)["`\]]?\.["`\[]?(?=(\w+))""")


class OwnTable(Struct, frozen=True):
    """One that winze builds or reads."""

    places: tuple[Stored, ...]
    # Of a source, these are only the columns that the model reads or declares.
    columns: tuple[str, ...]
    is_built: bool


class Identities(Struct, frozen=True):
    # By a node's id, the selector of each of winze's objects that it is. The first names it.
    selectors: dict[str, tuple[str, ...]]
    # The ids of what winze generated for its own use.
    helpers: frozenset[str]
    tables: dict[str, OwnTable]


def projects_of(index: Index) -> Projects:
    return index.given(GIVEN) or Projects()


@lru_cache(maxsize=1 << 16)
def dotted_names(sql: str) -> frozenset[tuple[str, str]]:
    """Every schema and table that it could name, found without parsing it."""
    return frozenset(_DOTTED.findall(sql.casefold()))


@query
def _places_named(index: Index) -> dict[str, set[Stored]]:
    """By table. SQL may name one of winze's tables without going through `ref`."""
    places: dict[str, set[Stored]] = {}
    for node in (node for project in projects_of(index).read for node in project.nodes.values()):
        for schema, table in dotted_names(node.sql) if node.sql and not node.is_generated else ():
            places.setdefault(table, set()).add(Stored(None, schema, table))
        for parent in node.parents if node.ref.target == "sqlmesh" else ():
            schema, _, table = parent.partition(".")
            places.setdefault(table, set()).add(Stored(None, schema, table))
    return places


@query
def identities(index: Index) -> Identities:
    own_names = {*index.link_names("stored"), *index.link_names("readers")}

    def own_tables_at(place: Stored) -> list[Relation]:
        if place.table not in own_names and place.table.removesuffix("__reject") not in own_names:
            return []
        found = stored_at(index, Location(place.database, place.schema, place.table))
        return [relation for relation in found if built_table(index, relation.ref)]

    relations: dict[str, list[Relation]] = {}
    selectors: dict[str, tuple[str, ...]] = {}
    helpers: set[str] = set()
    for project in projects_of(index).read:
        for id, relation in read_by_name(index, project):
            relations.setdefault(id, []).append(relation)
        first_readers = {reader: same[0] for same in relations.values() for reader in same}
        for node in project.nodes.values():
            if node.is_generated and node.kind == "source":
                # It holds the freshness of the team's source, and is named after a reader of that.
                first = first_readers.get(Relation.source(node.name.partition(".")[2]))
                relations[node.id] = [first] if first else []
            elif node.is_generated:
                relations[node.id] = generated_table(index, node)
            elif node.stored and (stored := own_tables_at(node.stored)):
                relations.setdefault(node.id, []).extend(stored)
            elif (end := _generated_end(index, node)) is not None:
                selectors |= {node.id: (end,)} if end else {}
                helpers |= set() if end else {node.id}
            if node.is_generated and not relations[node.id]:
                helpers.add(node.id)
    selectors |= {id: tuple(r.selector for r in same) for id, same in relations.items() if same}
    named = (place for places in _places_named(index).values() for place in places)
    read = {relation for same in relations.values() for relation in same}
    read.update(relation for place in named for relation in own_tables_at(place))
    tables = {relation.selector: _own_table(index, relation) for relation in sorted(read)}
    return Identities(selectors, frozenset(helpers), tables)


def read_by_name(index: Index, project: Project) -> Iterator[tuple[str, Relation]]:
    """The nodes that a source names with `ref` or `source`."""
    origins = [(name, source_named(index, name).origin) for name in index.names("source")]
    wanted = [
        (name, origin) for name, origin in origins if isinstance(origin, DbtSource | TheirModel)
    ]
    by_name: dict[str, list[Node]] = {}
    for node in project.nodes.values() if wanted else ():
        if node.stored or node.cte:
            by_name.setdefault(node.name.casefold(), []).append(node)
    for name, origin in wanted:
        if isinstance(origin, DbtSource):
            found = by_name.get(f"{origin.source}.{origin.table}".casefold(), [])
        else:
            found = [
                n for n in by_name.get(origin.parts[-1].casefold(), ()) if _is_meant(n, origin)
            ]
        yield from ((node.id, Relation.source(name)) for node in found[:1])


def _is_meant(node: Node, origin: TheirModel) -> bool:
    if node.ref.target == "dbt":
        return origin.package in (None, node.ref.schema)
    return not origin.parts[1:] or origin.parts[-2].casefold() == node.ref.schema


def generated_table(index: Index, node: Node) -> list[Relation]:
    """winze writes each model into the folder of its layer."""
    layer = node.file.rpartition("/")[0].rpartition("/")[2]
    ref = Ref("warehouse", layer, node.name)
    relation = Relation.of(ref)
    return [relation] if relation and not relation.is_source and built_table(index, ref) else []


def _generated_end(index: Index, node: Node) -> str | None:
    """Its selector, or empty text for a part of one. None if it is the team's."""
    file = GENERATED_YAML.search(node.file) if node.file.endswith(".yml") else None
    if not (file and node.stored is None and index.specs(file[1], file[2])):
        return None
    is_declared = node.is_end and index.specs(node.kind, node.name)
    return Named(node.kind, node.name).as_end if is_declared else ""


def _own_table(index: Index, relation: Relation) -> OwnTable:
    table = built_table(index, relation.ref)
    stored = [location_of(index, relation)] if has_location(index, relation) else []
    places = tuple(Stored.of(at.database, at.schema, at.table) for at in stored)
    return OwnTable(places, tuple(table.columns if table else ()), not relation.is_source)
