"""Every table with its columns and what they are made from, for a data catalog."""

from collections.abc import Iterator

from msgspec import Struct

from winze_engine.cancelling import with_pauses
from winze_engine.lineage.edge import Influence
from winze_engine.lineage.graph import Graph
from winze_engine.model.built_tables import built_table
from winze_engine.model.dependencies import behind_source
from winze_engine.model.locations import has_location, location_of
from winze_engine.model.tables import known_table, named_tables
from winze_selectors import ENDS, Ref, Relation, column_of, parse_ref, table_of


class Input(Struct, frozen=True):
    # As `Dataset` names it.
    table: str
    # None for the whole table.
    column: str | None
    through: Influence | None


class Field(Struct, frozen=True):
    name: str
    type: str | None
    inputs: tuple[Input, ...]


class Dataset(Struct, frozen=True):
    # What the warehouse calls it, where that is known.
    name: str
    fields: tuple[Field, ...]
    # What it depends on as a whole.
    inputs: tuple[Input, ...]


def datasets_of(graph: Graph) -> Iterator[Dataset]:
    """Only what is in the warehouse."""
    for table in with_pauses(list(named_tables(graph.index))):
        if (known := known_table(graph.index, table)) is None:
            continue
        is_stored = graph.is_whole_table(str(table)) and not _is_unstored(graph, str(table))
        if is_stored and not _is_another(graph, table):
            passed: list[str] = []
            fields = tuple(
                Field(column, about.type, _inputs(graph, [str(table.with_column(column))], passed))
                for column, about in known.columns.items()
            )
            # What picks the rows of an ephemeral model picks those of its readers.
            inputs = _inputs(graph, [str(table), *dict.fromkeys(passed)], None)
            yield Dataset(_stored_name(graph, table), fields, inputs)


def _inputs(graph: Graph, selectors: list[str], passed: list[str] | None) -> tuple[Input, ...]:
    """A rollup's figure comes by way of its metric, and a column by way of ephemeral models.

    Those models are added to `passed`. Without it, what picks their rows is followed too.
    """
    inputs = []
    waiting: list[tuple[str, Influence | None]] = [(selector, None) for selector in selectors]
    seen = set(waiting)
    for target, outer in waiting:
        for source, edge, _ in graph.neighbours(target, "upstream"):
            through, table, further = outer or edge.through, table_of(source), []
            if source.partition(":")[0] in ENDS:
                further = [source]
            elif _is_unstored(graph, table):
                further = [source, *(_columns(graph, table) if source == table else ())]
                (further if passed is None else passed).append(table)
            else:
                ref = parse_ref(source)
                inputs.append(
                    Input(_stored_name(graph, ref.with_column(None)), ref.column, through)
                )
            waiting += [(one, through) for one in further if (one, through) not in seen]
            seen.update((one, through) for one in further)
    return tuple(dict.fromkeys(inputs))


def _is_unstored(graph: Graph, table: str) -> bool:
    """Whether it is an ephemeral model, a semantic model, a metric or an exposure."""
    tables = graph.handwritten.projects.tables if graph.handwritten else {}
    theirs = tables.get(table)
    node = tables[theirs.copy_of or table].node if theirs else None
    return node is not None and node.stored is None


def _columns(graph: Graph, table: str) -> list[str]:
    names = graph.handwritten.projects.columns(table).values() if graph.handwritten else ()
    return [column_of(table, name) for name in names]


def _is_another(graph: Graph, table: Ref) -> bool:
    """Whether it is only another name for a table that the graph has too."""
    theirs = graph.handwritten.projects.tables.get(str(table)) if graph.handwritten else None
    return bool(theirs and theirs.copy_of) or _entity_behind(graph, table) is not None


def _entity_behind(graph: Graph, table: Ref) -> Relation | None:
    relation = Relation.of(table)
    behind = relation and behind_source(graph.index, relation)
    return behind if behind != relation else None


def _stored_name(graph: Graph, table: Ref) -> str:
    if not table.is_local:
        return str(table)
    if entity := _entity_behind(graph, table):
        table = entity.ref
    tables = graph.handwritten.projects.tables if graph.handwritten else {}
    theirs = tables.get(str(table))
    if theirs and (places := tables[theirs.copy_of or theirs.selector].places):
        # The last is the tool's own, which knows the database.
        return ".".join(filter(None, (places[-1].database, places[-1].schema, places[-1].table)))
    relation = Relation.of(table)
    if relation and built_table(graph.index, table) and has_location(graph.index, relation):
        return str(location_of(graph.index, relation))
    return f"{table.target}.{table.schema}.{table.table}"
