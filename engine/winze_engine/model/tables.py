"""Every table that the model knows: from its specs, a `.lineage` file or a team's own project."""

from collections import OrderedDict
from collections.abc import Iterator
from urllib.parse import unquote

from winze_engine.diagnostics import OUTSIDE, Place, nearest
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.accounting import (
    QUALITY_MART,
)
from winze_engine.model.built_tables import (
    KnownColumn,
    KnownTable,
    built_table,
    is_source,
    may_be_declared,
)
from winze_engine.model.handwritten.identities import projects_of
from winze_engine.model.handwritten.joined import joined
from winze_engine.model.steps.steps import entity_names, step
from winze_engine.syntax.lineage.parser import DeclaredTable
from winze_selectors import LAYERS, TOOLS, WAREHOUSE, Ref, Relation, escape, parse_ref


@query
def known_table(index: Index, table: Ref) -> KnownTable | None:
    built = built_table(index, table)
    if (table.target in TOOLS or is_source(table)) and (theirs := _handwritten(index, table)):
        columns = OrderedDict(theirs.columns | (_typed(built, theirs) if built else {}))
        built = KnownTable((built or theirs).place, columns)
    declared: DeclaredTable | None = index.spec("table", table.table_name)
    if declared is None or (built and not may_be_declared(table)):
        return built
    place = Place("table", table.table_name)
    own = {name: KnownColumn(place.at(name), type) for name, type in declared.columns.items()}
    return KnownTable(place, dict(sorted(((built.columns if built else {}) | own).items())))


def _handwritten(index: Index, table: Ref) -> KnownTable | None:
    projects, selector = joined(index), str(table)
    found = projects.tables.get(selector) if projects else None
    if not (projects and found and (node := projects.tables[found.copy_of or selector].node)):
        return None
    node = found.node or node
    place, types = Place(OUTSIDE, node.file), {n.casefold(): t for n, t in node.columns.items()}
    columns = projects.columns(selector).items()
    return KnownTable(place, OrderedDict((n, KnownColumn(place, types.get(k))) for k, n in columns))


def _typed(built: KnownTable, theirs: KnownTable) -> dict[str, KnownColumn]:
    """A source's own columns, but for those of which only the project knows the type."""
    return {n: c for n, c in built.columns.items() if c.type or n not in theirs.columns}


@query
def _handwritten_names(index: Index) -> dict[tuple[str, str], set[str]]:
    projects = joined(index)
    names: dict[tuple[str, str], set[str]] = {}
    for table in projects.tables.values() if projects else ():
        if table.node and not table.own:
            ref = table.node.ref
            names.setdefault((ref.target, ref.schema), set()).add(ref.table)
    return names


def is_handwritten(index: Index, reference: Ref) -> bool:
    names = _handwritten_names(index) if reference.target in TOOLS and reference.is_local else {}
    return reference.table in names.get((reference.target, reference.schema), ())


def is_unread(index: Index, reference: Ref) -> bool:
    """Whether it would be in a project of which nothing could be read."""
    lacking = projects_of(index).shortcomings if reference.target in TOOLS else ()
    return any(found.is_total and found.setting[0] == reference.target for found in lacking)


def own_name(index: Index, reference: Ref) -> Ref:
    """A project's table may have several, and may be one of winze's."""
    projects = joined(index) if reference.target in TOOLS and reference.is_local else None
    selector = projects.names.get(str(reference.with_column(None))) if projects else None
    if selector is None or not selector.startswith("table:"):
        return reference
    return parse_ref(selector).with_column(reference.column)


def schemas(index: Index) -> list[tuple[str, str]]:
    declared = (name.split(".") for name in index.link_names("schema"))
    built = {(WAREHOUSE, layer) for layer in LAYERS} | _handwritten_names(index).keys()
    return sorted(built | {(unquote(target), unquote(schema)) for target, schema in declared})


def table_names(index: Index, target: str, schema: str) -> list[str]:
    """With a few that only a declaration with mistakes would have given."""
    declared = index.linked("schema", f"{escape(target)}.{escape(schema)}")
    found = {unquote(name.rpartition(".")[2]) for _, name in declared}
    found.update(_handwritten_names(index).get((target, schema), ()))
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
    if reference.target != WAREHOUSE and reference.target not in TOOLS:
        # Only a `.lineage` file knows it, and there may be too many to keep a `KnownTable` each.
        declared: DeclaredTable | None = index.spec("table", reference.table_name)
        return declared is not None and (
            reference.column is None or reference.column in declared.columns
        )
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
