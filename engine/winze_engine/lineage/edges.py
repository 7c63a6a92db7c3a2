"""The edges that each declaration puts into the graph."""

from collections.abc import Callable, Iterator
from sys import intern

from msgspec import Struct

from winze_engine.incremental.index import Index, Key
from winze_engine.incremental.memo import query
from winze_engine.lineage import building, cleaning, serving
from winze_engine.lineage.edge import Edge, Flow, numbered
from winze_engine.model.kinds import per_kind
from winze_selectors import Named, table_of

_FLOWS: dict[str, Callable[[Index, str], Iterator[Flow]]] = per_kind(
    {
        "mapping": building.mapping_flows,
        "source": building.source_flows,
        "declared": building.declared_flows,
        "step": building.step_flows,
        "entity": cleaning.entity_flows,
        "mart": serving.mart_flows,
        "rollup": serving.rollup_flows,
        "metric": serving.metric_flows,
        "exposure": serving.exposure_flows,
    },
    without="table relationship coverage reconcile canonical_field date_dimension manifest "
    "step_file rate_table template exports settings test",
)
# These have most of the edges, and can tell which tables they touch without making them.
_TABLES = {"mapping": building.mapping_tables, "entity": cleaning.entity_tables}


class Touched(Struct, frozen=True, gc=False):
    """The tables at the two ends of a declaration's edges, and perhaps a few more."""

    targets: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


class Edges(Struct, frozen=True):
    """One declaration's, by table, since it may read thousands of them."""

    into: dict[str, list[Edge]] = {}
    # With the position of each source that is in the table.
    out_of: dict[str, list[tuple[Edge, int]]] = {}


def tables_touched(index: Index, key: Key) -> Touched | None:
    kind, name = key
    if kind not in _FLOWS:
        return None
    if kind in _TABLES:
        targets, sources = _TABLES[kind](index, name)
    else:
        targets, sources = set(), set()
        for flow in _FLOWS[kind](index, name):
            targets.add(table_of(flow.target))
            sources.update(map(table_of, flow.sources))
    return Touched(tuple(map(intern, sorted(targets))), tuple(map(intern, sorted(sources))))


@query
def edges_of(index: Index, key: Key) -> Edges:
    kind, name = key
    label = name if kind in ("mapping", "declared") else str(Named(kind, name))
    edges = Edges()
    for edge in numbered(label, _FLOWS[kind](index, name)):
        edges.into.setdefault(table_of(edge.target), []).append(edge)
        for position, source in enumerate(edge.sources):
            edges.out_of.setdefault(table_of(source), []).append((edge, position))
    if kind in _TABLES:
        targets, sources = _TABLES[kind](index, name)
        assert edges.into.keys() <= targets and edges.out_of.keys() <= sources
    return edges
