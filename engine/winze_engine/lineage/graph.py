"""Every edge by its two ends, kept current from the declarations that changed."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Literal

from winze_engine.cancelling import checkpoint
from winze_engine.incremental.index import Index, Key
from winze_engine.lineage.edge import Edge
from winze_engine.lineage.edges import edges_of
from winze_engine.lineage.handwritten import ROWS_OF, HandwrittenEdges, handwritten_edges
from winze_engine.model.externals import readable_owner
from winze_engine.model.tables import known_table
from winze_selectors import parse_ref, table_of

Direction = Literal["upstream", "downstream"]


class Graph:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._into: dict[str, list[Edge]] = {}
        # With the position of the object among the edge's sources.
        self._out_of: dict[str, list[tuple[Edge, int]]] = {}
        self._edges = index.for_each_declaration(edges_of, self._apply)
        self.handwritten: HandwrittenEdges | None = None

    def refresh(self) -> None:
        self._edges.refresh()
        self.handwritten = handwritten_edges(self.index)

    def neighbours(self, selector: str, direction: Direction) -> Iterator[tuple[str, Edge, int]]:
        """Each object one step away, with the edge and the position of the source on it."""
        theirs = self.handwritten
        if direction == "downstream":
            uses = chain(self._out_of.get(selector, ()), theirs.out_of(selector) if theirs else ())
            return ((edge.target, edge, i) for edge, i in uses)
        edges = chain(self._into.get(selector, ()), theirs.into(selector) if theirs else ())
        return ((source, edge, i) for edge in edges for i, source in enumerate(edge.sources))

    def is_whole_table(self, selector: str) -> bool:
        """A dbt metric or exposure has a table's selector, and takes values as a column does."""
        is_end = self.handwritten and self.handwritten.is_end(selector)
        return selector.startswith("table:") and not is_end

    def columns_of(self, selector: str) -> list[str]:
        """Empty for anything but a table."""
        if selector.startswith(("column:", "metric:", "exposure:")):
            return []
        reference = parse_ref(selector)
        owner = None if reference.column else readable_owner(self.index, reference)
        table = known_table(owner, reference.local) if owner else None
        return [str(reference.with_column(column)) for column in (table.columns if table else ())]

    def ends_of(self, selector: str) -> list[str]:
        """Whose edges concern an object: a table stands for its columns, and a column is in one."""
        rows = [ROWS_OF + selector] if self.handwritten and selector.startswith("table:") else []
        return list(
            dict.fromkeys([selector, table_of(selector), *self.columns_of(selector), *rows])
        )

    def reach(
        self,
        roots: Iterable[str],
        direction: Direction,
        follows: Callable[[Edge], bool] = lambda edge: True,
    ) -> dict[str, str]:
        """All that lies that way, each with the mapping that first led there.

        These are the objects of a query at column level, and the columns of the tables among them.
        """
        reached: dict[str, str] = {}
        frontier = sorted(roots)
        expanded: set[str] = set()
        while frontier:
            checkpoint()
            ends = {end for selector in frontier for end in self.ends_of(selector)} - expanded
            expanded |= ends
            found = sorted(
                (edge.mapping, other)
                for end in ends
                for other, edge, _ in self.neighbours(end, direction)
                if follows(edge)
            )
            frontier = []
            for mapping, other in found:
                if other not in reached:
                    frontier.append(other)
                    for selector in (other, *self.columns_of(other)):
                        reached.setdefault(selector, mapping)
        return reached

    def _apply(self, key: Key, old: tuple[Edge, ...] | None, new: tuple[Edge, ...] | None) -> None:
        gone = set(map(id, old or ()))
        for target in {edge.target for edge in old or ()}:
            if kept := [edge for edge in self._into.pop(target) if id(edge) not in gone]:
                self._into[target] = kept
        for source in {source for edge in old or () for source in edge.sources}:
            if uses := [use for use in self._out_of.pop(source) if id(use[0]) not in gone]:
                self._out_of[source] = uses
        for edge in new or ():
            self._into.setdefault(edge.target, []).append(edge)
            for position, source in enumerate(edge.sources):
                self._out_of.setdefault(source, []).append((edge, position))
