"""Which sources another is made from, through helper tables and a team's own models.

This goes by tables alone. Unlike `joined`, it is not worked out again when a column changes.
"""

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.dependencies import tables_read_by
from winze_engine.model.handwritten.identities import (
    dotted_names,
    generated_table,
    projects_of,
    read_by_name,
)
from winze_engine.model.locations import (
    Location,
    has_location,
    location_of,
    owners_of_helper,
    same_table,
    sources_of_entity,
    stored_at,
)
from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.sources.sources import source_named
from winze_engine.syntax.projects.nodes import Node, Stored
from winze_selectors import Relation

# One of winze's, or the id of a node in a team's project.
_Table = Relation | str


@query
def ancestors_of(index: Index, source: str) -> list[str]:
    """Not itself, nor any that the model shows to be the same table or to lie behind an entity."""
    if source_named(index, source).entity:
        return []
    waiting: list[_Table] = [Relation.source(source)]
    found: set[_Table] = set()
    while waiting:
        if (table := waiting.pop()) not in found:
            found.add(table)
            waiting += _with_its_rows(index, table)
    sources = {table.owner for table in found if isinstance(table, Relation) and table.is_source}
    twins = same_table(index, source.casefold())
    return sorted(name for name in sources if name.casefold() not in twins)


@query
def _with_its_rows(index: Index, table: _Table) -> list[_Table]:
    """The tables that it is made from, and its other names."""
    if isinstance(table, str):
        return _of_node(index, _nodes(index).by_id[table])
    name = table.owner
    if table.is_source:
        return _of_source(index, table)
    if table.role == "calendar":
        return []
    if table.role != "mart":
        return [*tables_read_by(index, name), *map(Relation.source, sources_of_entity(index, name))]
    if grouped := rollup(index, name):
        return [Relation.mart(grouped.of)]
    flattened = mart(index, name)
    return list(map(Relation.entity, flattened.entities_read if flattened else ()))


def _of_source(index: Index, source: Relation) -> list[_Table]:
    declared = source_named(index, source.owner)
    if declared.entity:
        return [Relation.entity(declared.entity)]
    if has_location(index, source):
        location = location_of(index, source)
        return _stored_at(index, Stored.of(location.database, location.schema, location.table))
    owners = map(Relation.entity, owners_of_helper(index, declared))
    return [*owners, *_named(index).get(source, ())]


def _of_node(index: Index, node: Node) -> list[_Table]:
    if node.is_generated and (own := generated_table(index, node)):
        return list(own)
    known = _nodes(index).by_id
    places = [node.stored] if node.stored else []
    if node.sql and not node.is_generated:
        places += (Stored(None, *name) for name in sorted(dotted_names(node.sql)))
    if node.ref.target == "sqlmesh":
        # Its ids are places, which may be those of tables that winze builds.
        split = (parent.partition(".") for parent in node.parents)
        places += (Stored(None, schema, table) for schema, _, table in split)
    return [
        *(parent for parent in node.parents if parent in known),
        *(table for place in places for table in _stored_at(index, place)),
        *_named(index).get(node.id, ()),
    ]


def _stored_at(index: Index, place: Stored) -> list[_Table]:
    nodes = _nodes(index).by_table.get(place.table, ())
    return [
        *stored_at(index, Location(place.database, place.schema, place.table)),
        *(node.id for node in nodes if node.stored and node.stored.may_be(place)),
    ]


class _Nodes(Struct, frozen=True):
    by_id: dict[str, Node] = {}
    by_table: dict[str, list[Node]] = {}


@query
def _nodes(index: Index) -> _Nodes:
    nodes = _Nodes()
    for project in projects_of(index).read:
        nodes.by_id.update(project.nodes)
    for node in nodes.by_id.values():
        if node.stored:
            nodes.by_table.setdefault(node.stored.table, []).append(node)
    return nodes


@query
def _named(index: Index) -> dict[_Table, list[_Table]]:
    """For a source, the node that it names with `ref` or `source`. For a node, those sources."""
    named: dict[_Table, list[_Table]] = {}
    for project in projects_of(index).read:
        for id, source in read_by_name(index, project):
            named.setdefault(source, []).append(id)
            named.setdefault(id, []).append(source)
    return named
