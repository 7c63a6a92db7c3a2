"""The edges that each declaration puts into the graph."""

from collections.abc import Callable, Iterator

from winze_engine.incremental.index import Index, Key
from winze_engine.lineage import building, cleaning, serving
from winze_engine.lineage.edge import Edge, Flow, numbered
from winze_engine.model.kinds import per_kind
from winze_selectors import Named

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


def edges_of(index: Index, key: Key) -> tuple[Edge, ...] | None:
    kind, name = key
    if kind not in _FLOWS:
        return None
    label = name if kind in ("mapping", "declared") else str(Named(kind, name))
    return numbered(label, _FLOWS[kind](index, name)) or None
