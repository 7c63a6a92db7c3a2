"""The projects' nodes and the winze tables among them, and who may read whom."""

from msgspec import Struct

from winze_engine.model.handwritten.identities import Identities, OwnTable, dotted_names
from winze_engine.syntax.projects.nodes import Node, Project, Stored


class Table(Struct):
    selector: str
    # What a project says of it, unless winze builds it.
    node: Node | None = None
    own: OwnTable | None = None
    dialect: str | None = None
    places: list[Stored] = []
    # Those that the tool says it depends on.
    parents: list[str] = []
    # Also those whose names are in its SQL.
    may_read: list[str] = []
    may_be_read_by: list[str] = []
    # Another of winze's sources reads the same table, and names it.
    copy_of: str | None = None


def tables_of(
    projects: tuple[Project, ...], same: Identities
) -> tuple[dict[str, Table], dict[str, str]]:
    """With the selector for each id, and for each other name of a table."""
    tables = {s: Table(s, own=own, places=list(own.places)) for s, own in same.tables.items()}
    names: dict[str, str] = {}
    for project in projects:
        for node in _shown(project, same):
            selector, *copies = same.selectors.get(node.id) or (str(node.ref),)
            names |= dict.fromkeys((node.id, *map(str, (node.ref, *node.aliases))), selector)
            table = tables.setdefault(selector, Table(selector))
            if node.stored and node.stored not in table.places:
                table.places.append(node.stored)
            is_winzes = table.own.is_built if table.own else node.id in same.selectors
            # A table that one tool declares as a source may be the other's model.
            if not is_winzes and (table.node is None or table.node.kind == "source"):
                table.node, table.dialect = node, project.dialect
            for copy in copies:
                tables[copy].copy_of, tables[copy].parents = selector, [selector]
    _connect(tables, names)
    return tables, names


def _shown(project: Project, same: Identities) -> list[Node]:
    """winze's helpers count only where the team's own nodes read them."""
    hidden = set(same.helpers)
    waiting = [n for n in project.nodes.values() if n.id not in hidden and not _is_winzes(n, same)]
    while waiting:
        for parent in hidden.intersection(waiting.pop().parents):
            hidden.remove(parent)
            waiting.append(project.nodes[parent])
    return [node for node in project.nodes.values() if node.id not in hidden]


def _is_winzes(node: Node, same: Identities) -> bool:
    return node.id in same.selectors and (node.is_generated or node.is_end)


def _connect(tables: dict[str, Table], names: dict[str, str]) -> None:
    at: dict[tuple[str, str], list[Table]] = {}
    for table in tables.values():
        for place in table.places if not table.copy_of else ():
            at.setdefault((place.schema, place.table), []).append(table)
    for table in tables.values():
        named: list[str] = []
        if node := table.node:
            table.dialect = node.dialect or table.dialect
            ids = (*node.parents, *(read.parent for read in node.reads))
            table.parents = list(dict.fromkeys(s for id in ids for s in _named(id, names, at)))
            taken = {(p.schema, p.table) for s in table.parents for p in tables[s].places}
            pairs = dotted_names(node.sql) & at.keys() - taken if node.sql else ()
            named = [_likeliest(at[pair]).selector for pair in sorted(pairs)]
        table.may_read = [s for s in dict.fromkeys([*table.parents, *named]) if s != table.selector]
        for selector in table.may_read:
            tables[selector].may_be_read_by.append(table.selector)
    # A source that is declared where another node builds a table is that table.
    for same_place in at.values():
        builder = _likeliest(same_place)
        for table in same_place:
            is_source = table.node and table.node.kind == "source" and not table.copy_of
            if is_source and builder is not table and _are_one(table, builder):
                table.copy_of = builder.selector
                table.parents = table.may_read = [builder.selector]
                builder.may_be_read_by.append(table.selector)


def _named(id: str, names: dict[str, str], at: dict[tuple[str, str], list[Table]]) -> list[str]:
    """SQLMesh's id is a table's place, which may be that of one that winze builds."""
    if id in names:
        return [names[id]]
    schema, _, table = id.partition(".")
    return [found.selector for found in at.get((schema, table), ())]


def _likeliest(tables: list[Table]) -> Table:
    return min(tables, key=lambda table: bool(table.node and table.node.kind == "source"))


def _are_one(table: Table, other: Table) -> bool:
    return any(ours.may_be(theirs) for ours in table.places for theirs in other.places)
