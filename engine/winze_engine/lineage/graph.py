"""Every edge by its two ends, kept current from the declarations that changed.

Only which declarations touch which table is known throughout. A table's edges are made when a
query first comes to it.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Literal

from winze_engine.cancelling import checkpoint
from winze_engine.incremental.bags import Bag, toggle
from winze_engine.incremental.index import Index, Key
from winze_engine.incremental.memo import query
from winze_engine.lineage.edge import Edge
from winze_engine.lineage.edges import Touched, edges_of, tables_touched
from winze_engine.lineage.handwritten import ROWS_OF, HandwrittenEdges, Uses, handwritten_edges
from winze_engine.model.externals import readable_owner
from winze_engine.model.tables import known_table
from winze_selectors import parse_ref, table_of

Direction = Literal["upstream", "downstream"]


class Graph:
    def __init__(self, index: Index) -> None:
        self.index = index
        # By table, the declarations whose edges may lead that way from it.
        self._leading: dict[Direction, dict[str, Bag[Key]]] = {"upstream": {}, "downstream": {}}
        self._touched = index.for_each_declaration(tables_touched, self._apply)
        self.handwritten: HandwrittenEdges | None = None

    def refresh(self) -> None:
        self._touched.refresh()
        self.handwritten = handwritten_edges(self.index)

    def borrow(self, lender: "Graph") -> None:
        """Take what is the same in the graph of another version."""
        self._touched.borrow(lender._touched, self.index.differences(lender.index))

    def declarations_at(self, table: str, direction: Direction) -> list[Key]:
        self.index.depend_on(direction, table)
        return sorted(self._leading[direction].get(table, ()))

    def neighbours(self, selector: str, direction: Direction) -> Iterator[tuple[str, Edge, int]]:
        """Each object one step away, with the edge and the position of the source on it."""
        theirs, table = self.handwritten, table_of(selector)
        if direction == "downstream":
            ours = _out_of(self.index, self, table).get(selector, ())
            uses = chain(ours, theirs.out_of(selector) if theirs else ())
            return ((edge.target, edge, i) for edge, i in uses)
        own = _into(self.index, self, table).get(selector, ())
        edges = chain(own, theirs.into(selector) if theirs else ())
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

    def _apply(self, key: Key, old: Touched | None, new: Touched | None) -> None:
        old, new = old or Touched(), new or Touched()
        self._move(key, "upstream", {*old.targets} ^ {*new.targets})
        self._move(key, "downstream", {*old.sources} ^ {*new.sources})

    def _move(self, key: Key, direction: Direction, tables: set[str]) -> None:
        for table in tables:
            toggle(self._leading[direction], table, key)
            self.index.invalidate(direction, table)


@query
def _into(index: Index, graph: Graph, table: str) -> dict[str, list[Edge]]:
    """The edges that lead to a table or its columns, by their targets."""
    found: dict[str, list[Edge]] = {}
    for key in graph.declarations_at(table, "upstream"):
        for edge in edges_of(index, key).into.get(table, ()):
            found.setdefault(edge.target, []).append(edge)
    return found


@query
def _out_of(index: Index, graph: Graph, table: str) -> Uses:
    """Those that start there, by their sources."""
    found: Uses = {}
    for key in graph.declarations_at(table, "downstream"):
        for edge, position in edges_of(index, key).out_of.get(table, ()):
            found.setdefault(edge.sources[position], []).append((edge, position))
    return found
