"""Which sources another is made from, through helper tables and a team's own models.

This goes by tables alone. Unlike `joined`, it is not worked out again when a column changes.
"""

from collections.abc import Iterable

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
    helper_named,
    location_of,
    same_table,
    sources_of_entity,
    stored_at,
)
from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.sources.sources import TheirModel, source_named
from winze_engine.syntax.projects.nodes import Node, Stored
from winze_selectors import Relation

# One of winze's, or the id of a node in a team's project.
_Table = Relation | str


class _Links(Struct, frozen=True):
    """Of one table."""

    # Those whose rows it may hold.
    tables: list[_Table] = []
    # The sources that are this table, or one that it reads. They lead no further.
    sources: list[str] = []


@query
def ancestors_of(index: Index, source: str) -> list[str]:
    """The sources that read a table which this one is, or is made from, case-folded.

    Less those whose columns can be followed: its `same_table`, and what is behind an `entity`.
    """
    if entity := source_named(index, source).entity:
        sources = set(_links(index, Relation.entity(entity)).sources)
    else:
        sources = _sources_above(index, Relation.source(source))
    return sorted({name.casefold() for name in sources} - same_table(index, source.casefold()))


def _sources_above(index: Index, start: _Table) -> set[str]:
    waiting, seen, sources = [start], set[_Table](), set[str]()
    while waiting:
        if (table := waiting.pop()) not in seen:
            seen.add(table)
            links = _links(index, table)
            waiting += links.tables
            sources.update(links.sources)
    return sources


@query
def _links(index: Index, table: _Table) -> _Links:
    if isinstance(table, str):
        return _of_node(index, _nodes(index).by_id[table])
    return _of_source(index, table) if table.is_source else _of_built_table(index, table)


def _of_source(index: Index, source: Relation) -> _Links:
    declared = source_named(index, source.owner)
    if has_location(index, source):
        return _stored_at(index, [_place_of(index, source)])
    if declared.entity:
        return _Links([Relation.entity(declared.entity)])
    nodes = _names(index).nodes_by_source.get(source.owner, ())
    origin = declared.origin
    helpers = helper_named(index, origin.parts[-1]) if isinstance(origin, TheirModel) else []
    return _Links([*helpers, *nodes], sorted(same_table(index, source.owner.casefold())))


def _of_built_table(index: Index, table: Relation) -> _Links:
    name = table.owner
    made_from: list[_Table] = []
    sources = [
        *_stored_at(index, [_place_of(index, table)]).sources,
        *_names(index).sources_by_ref.get(table.name.casefold(), ()),
    ]
    if table.role == "mart":
        if grouped := rollup(index, name):
            made_from.append(Relation.mart(grouped.of))
        elif flattened := mart(index, name):
            made_from += map(Relation.entity, flattened.entities_read)
    elif table.role != "calendar":
        made_from += tables_read_by(index, name)
        sources += sources_of_entity(index, name)
    return _Links(made_from, sources)


def _of_node(index: Index, node: Node) -> _Links:
    if node.is_generated and (
        own := generated_table(index, node) or helper_named(index, node.name)
    ):
        return _Links(list(own))
    known = _nodes(index).by_id
    parents = [known[id] for id in node.parents if id in known]
    named = set(dotted_names(node.sql)) if node.sql and not node.is_generated else set()
    if node.ref.target == "sqlmesh":
        # Its ids are places, which may be those of tables that winze builds.
        named |= {id.partition(".")[::2] for id in node.parents}
    # A parent has its database too, which tells it from others of that name.
    named -= {(parent.stored.schema, parent.stored.table) for parent in parents if parent.stored}
    places = [Stored(None, schema, table) for schema, table in sorted(named)]
    there = _stored_at(index, [node.stored, *places] if node.stored else places)
    return _Links(
        [*(parent.id for parent in parents), *there.tables],
        [*there.sources, *_names(index).sources_by_node.get(node.id, ())],
    )


def _place_of(index: Index, table: Relation) -> Stored:
    location = location_of(index, table)
    return Stored.of(location.database, location.schema, location.table)


def _stored_at(index: Index, places: Iterable[Stored]) -> _Links:
    there = _Links()
    for place in places:
        for table in stored_at(index, Location(place.database, place.schema, place.table)):
            if table.is_source:
                there.sources.append(table.owner)
            else:
                there.tables.append(table)
        nodes = _nodes(index).by_table.get(place.table, ())
        there.tables.extend(node.id for node in nodes if node.stored and node.stored.may_be(place))
    return there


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


class _Names(Struct, frozen=True):
    """What the sources name with `ref` or `source`."""

    nodes_by_source: dict[str, list[str]] = {}
    sources_by_node: dict[str, list[str]] = {}
    # By the model's name, which needs no project.
    sources_by_ref: dict[str, list[str]] = {}


@query
def _names(index: Index) -> _Names:
    names = _Names()
    for project in projects_of(index).read:
        for id, source in read_by_name(index, project):
            names.nodes_by_source.setdefault(source.owner, []).append(id)
            names.sources_by_node.setdefault(id, []).append(source.owner)
    for _, name in index.linked("refs", ""):
        if isinstance(origin := source_named(index, name).origin, TheirModel):
            names.sources_by_ref.setdefault(origin.parts[-1].casefold(), []).append(name)
    return names
