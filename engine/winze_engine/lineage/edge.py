"""What the graph is made of. Objects are named by their selectors."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

# How sources move a target to which they give no value. `table` is a mapping of whole tables,
# seen from a column, and `coarse` is SQL in which columns cannot be told apart.
Influence = Literal[
    "coarse", "date", "dedupe", "deletion", "each", "filter", "join", "key", "rows", "rule",
    "table", "version", "window",
]  # fmt: skip


class Edge(Struct, frozen=True, gc=False):
    """One that leads from columns to a table says which rows that table has."""

    mapping: str
    # Its place among the edges of its mapping.
    position: int
    target: str
    sources: tuple[str, ...]
    # None if the target's value is made from the sources.
    through: Influence | None = None
    # For each source, the paths that reach into its JSON. Empty if none do.
    paths: tuple[tuple[str, ...], ...] = ()


class Flow(NamedTuple):
    """An edge, before it is known whose it is."""

    target: str
    sources: Iterable[str]
    through: Influence | None = None
    paths: tuple[tuple[str, ...], ...] = ()


def numbered(mapping: str, flows: Iterable[Flow]) -> tuple[Edge, ...]:
    edges: list[Edge] = []
    for flow in flows:
        if sources := tuple(dict.fromkeys(flow.sources)):
            edges.append(Edge(mapping, len(edges), flow.target, sources, flow.through, flow.paths))
    return tuple(edges)
