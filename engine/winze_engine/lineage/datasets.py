"""Every table with its columns and what they are made from, for a data catalog."""

from collections.abc import Iterator

from msgspec import Struct

from winze_engine.cancelling import with_checkpoints
from winze_engine.lineage.edge import Influence
from winze_engine.lineage.graph import Graph
from winze_engine.model.built_tables import built_table
from winze_engine.model.dependencies import behind_source
from winze_engine.model.locations import has_location, location_of
from winze_engine.model.tables import all_tables, known_table
from winze_selectors import ENDS, Ref, Relation, parse_ref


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
    """Metrics and dashboards are no tables, and are left out."""
    for table in with_checkpoints(all_tables(graph.index)):
        known, name = known_table(graph.index, table), _stored_name(graph, table)
        if known and graph.is_whole_table(str(table)) and not _is_another(graph, table):
            fields = (
                Field(column, about.type, _inputs(graph, str(table.with_column(column))))
                for column, about in known.columns.items()
            )
            yield Dataset(name, tuple(fields), _inputs(graph, str(table)))


def _inputs(graph: Graph, selector: str) -> tuple[Input, ...]:
    """A rollup's figure comes by way of its metric."""
    inputs = []
    waiting: list[tuple[str, Influence | None]] = [(selector, None)]
    for target, outer in waiting:
        for source, edge, _ in graph.neighbours(target, "upstream"):
            through = outer or edge.through
            if source.partition(":")[0] in ENDS:
                waiting.append((source, through))
            else:
                ref = parse_ref(source)
                inputs.append(
                    Input(_stored_name(graph, ref.with_column(None)), ref.column, through)
                )
    return tuple(dict.fromkeys(inputs))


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
