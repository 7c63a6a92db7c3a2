"""Every edge by its two ends, kept current from the declarations that changed."""

from collections.abc import Iterable, Iterator
from typing import Literal

from winze_engine.incremental.index import Index, Key
from winze_engine.lineage.edges import Edge, edges_of
from winze_engine.model.tables import known_table
from winze_selectors import escape, parse_ref, table_of

Direction = Literal["upstream", "downstream"]


class Graph:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._into: dict[str, list[Edge]] = {}
        # With the position of the object among the edge's sources.
        self._out_of: dict[str, list[tuple[Edge, int]]] = {}
        self._edges = index.for_each_declaration(edges_of, self._apply)

    def refresh(self) -> None:
        self._edges.refresh()

    def neighbours(self, selector: str, direction: Direction) -> Iterator[tuple[str, Edge, int]]:
        """Each object one step away, with the edge and the position of the source on it."""
        if direction == "downstream":
            return ((edge.target, edge, i) for edge, i in self._out_of.get(selector, ()))
        edges = self._into.get(selector, ())
        return ((source, edge, i) for edge in edges for i, source in enumerate(edge.sources))

    def columns_of(self, selector: str) -> list[str]:
        """None for anything but a local table."""
        table = known_table(self.index, parse_ref(selector)) if selector[:6] == "table:" else None
        return [
            f"column:{selector[6:]}.{escape(column)}" for column in (table.columns if table else ())
        ]

    def reach(
        self, roots: Iterable[str], direction: Direction, with_indirect: bool = False
    ) -> dict[str, str]:
        """All that a value can come from or go to, each with the mapping that first led there.

        Unlike a query it mixes levels: a mapping of tables may carry any of their columns.
        """
        reached: dict[str, str] = {}
        frontier = sorted(roots)
        seen = set(frontier)
        while frontier:
            self.index.checkpoint()
            found = sorted(
                (edge.mapping, other)
                for selector in frontier
                for end in {selector, table_of(selector)}
                for other, edge, _ in self.neighbours(end, direction)
                if with_indirect or not edge.is_indirect
            )
            frontier = []
            for mapping, other in found:
                for selector in [other, *self.columns_of(other)] if other not in reached else ():
                    reached.setdefault(selector, mapping)
                    if selector not in seen:
                        frontier.append(selector)
                    seen.add(selector)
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
