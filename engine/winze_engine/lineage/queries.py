"""Where an object comes from and where it goes, as rows."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from winze_engine.cancelling import with_pauses
from winze_engine.diagnostics import BadRequest, suggest
from winze_engine.lineage.edge import Edge, Influence
from winze_engine.lineage.graph import Direction, Graph
from winze_engine.lineage.roots import known_object
from winze_engine.model.built_tables import is_source
from winze_engine.model.entities.entities import PRIVATE
from winze_engine.model.tables import known_table
from winze_selectors import Ref, Relation, parse, parse_ref, table_of

MAX_DEPTH = 1000

_DIRECTIONS: dict[str, tuple[Direction, ...]] = {
    "upstream": ("upstream",),
    "downstream": ("downstream",),
    "both": ("upstream", "downstream"),
}
_LEVELS = ("table", "column")


class _Step(Struct, frozen=True):
    nearer: str
    further: str
    edge: Edge
    # Which of the edge's sources it starts or ends at.
    position: int
    paths: tuple[str, ...]
    through: Influence | None


class _Row(Struct):
    depth: int
    # Which input of which edge of its mapping it first is.
    order: tuple[int, int]
    via: set[str] = set()
    paths: set[str] = set()
    through: set[Influence | None] = set()

    @property
    def influences(self) -> list[Influence]:
        """Only if no value flows along any of its steps."""
        return [] if None in self.through else sorted(filter(None, self.through))


def run(
    graph: Graph,
    selector: str,
    direction: str | None,
    level: str | None,
    max_depth: int | None,
    direct_only: bool,
) -> dict[str, Any]:
    root = known_object(graph.index, selector)
    found = parse(root)
    direction = "both" if direction is None else direction
    if level is None:
        level = found.kind if isinstance(found, Ref) else "column"
    for noun, given, known in (("direction", direction, _DIRECTIONS), ("level", level, _LEVELS)):
        if given not in known:
            raise BadRequest(f"there is no {noun} `{given}`: {suggest(given, known)}")
    if max_depth is not None and not 1 <= max_depth <= MAX_DEPTH:
        raise BadRequest(f"the depth is from 1 to {MAX_DEPTH}, not {max_depth}")
    if isinstance(found, Ref) and not found.is_local:
        if direction == "upstream":
            raise BadRequest(f"only its own model knows what feeds `{root}`: ask that one")
        direction = "downstream"
    searches = [
        _Search(graph, root, way, level == "table", max_depth) for way in _DIRECTIONS[direction]
    ]
    for search in searches:
        search.follow_values()
        if not direct_only:
            search.follow_the_rest()
    rows = [row for search in searches for row in search.rows()]
    coarse = {table: why for search in searches for table, why in search.coarse()}
    return {
        "direction": direction,
        "level": level,
        "root": root,
        "rows": rows,
        "truncated": any(search.is_truncated for search in searches),
        "version": 1,
    } | ({"coarse": coarse} if coarse else {})


class _Search:
    """Breadth first, so each object is expanded once, at its least depth.

    Values are followed first. What only an indirect edge leads to is then added around them, and
    so never changes a direct row.
    """

    def __init__(
        self, graph: Graph, root: str, direction: Direction, by_table: bool, max_depth: int | None
    ) -> None:
        self._graph, self._root, self._direction = graph, root, direction
        self._by_table, self._max_depth = by_table, max_depth
        starts = [table_of(root)] if by_table else graph.columns_of(root) or [root]
        self._at_depth = [starts]
        self._seen = {root, *starts}
        # By whether it is indirect, its mapping and its object.
        self._rows: dict[tuple[bool, str, str], _Row] = {}
        self.is_truncated = False

    def follow_values(self) -> None:
        def steps(nearer: str) -> Iterator[_Step]:
            if self._by_table:
                ends = self._graph.ends_of(nearer)
            else:
                ends = [] if self._graph.is_whole_table(nearer) else [nearer]
            return (s for end in ends for s in self._steps(nearer, end) if s.through is None)

        self._spread(steps, is_indirect=False)

    def follow_the_rest(self) -> None:
        # Another part of one column's JSON is another dependency.
        direct: dict[str, set[str]] = {selector: set() for selector in self._seen}
        for (_, _, further), row in self._rows.items():
            direct[further] |= row.paths

        def is_new(step: _Step) -> bool:
            if step.further not in direct:
                return True
            return self._direction == "upstream" and not direct[step.further].issuperset(step.paths)

        # A table's edges are followed from one of its columns, or each would meet every other.
        expanded: set[str] = set()

        def steps(nearer: str) -> Iterator[_Step]:
            for end in self._graph.ends_of(nearer):
                if end not in expanded:
                    expanded.add(end)
                    start = end if end == self._root and not self._by_table else nearer
                    yield from filter(is_new, self._steps(start, end))

        self._spread(steps, is_indirect=True)

    def rows(self) -> Iterator[dict[str, Any]]:
        for (is_indirect, mapping, further), row in sorted(
            self._rows.items(), key=lambda item: (item[1].depth, item[0][:2], item[1].order)
        ):
            described = {"depth": row.depth, "direction": self._direction, "mapping": mapping}
            optional = {"paths": sorted(row.paths), "through": row.influences}
            yield {
                **described,
                "object": further,
                "via": sorted(row.via),
                **{key: values for key, values in optional.items() if values},
                **({"indirect": True} if is_indirect else {}),
            }

    def coarse(self) -> Iterator[tuple[str, str]]:
        """Each table on the way whose columns cannot be told apart, even if no row shows it."""
        theirs = self._graph.handwritten
        if theirs is None:
            return
        for table in sorted({table_of(selector) for selector in self._seen}):
            for _, edge, _ in self._graph.neighbours(table, self._direction):
                if edge.through == "coarse":
                    yield edge.target, theirs.projects.why_coarse(edge.target)

    def _steps(self, nearer: str, end: str) -> Iterator[_Step]:
        for further, edge, position in self._graph.neighbours(end, self._direction):
            if self._by_table:
                yield _Step(nearer, table_of(further), edge, position, (), edge.through)
            elif edge.through is None and self._graph.is_whole_table(edge.target):
                yield _Step(nearer, further, edge, position, (), "table")
            else:
                paths = edge.paths[position] if edge.paths else ()
                yield _Step(nearer, further, edge, position, paths, edge.through)

    def _spread(self, steps: Callable[[str], Iterator[_Step]], is_indirect: bool) -> None:
        # The list grows as the search goes. Sorted, or the order of edits would show.
        for depth, objects in enumerate(self._at_depth, 1):
            for step in (step for nearer in with_pauses(sorted(objects)) for step in steps(nearer)):
                is_new = (is_indirect, step.edge.mapping, step.further) not in self._rows
                if is_new and self._max_depth is not None and depth > self._max_depth:
                    self.is_truncated = True
                    return
                self._take(step, depth, is_indirect)

    def _take(self, step: _Step, depth: int, is_indirect: bool) -> None:
        key = is_indirect, step.edge.mapping, step.further
        order = step.edge.position, step.position
        row = self._rows.setdefault(key, _Row(depth, order))
        row.paths.update(step.paths)
        if row.depth == depth:
            row.order = min(row.order, order)
            row.via.add(step.nearer)
            row.through.add(step.through)
        if step.further not in self._seen:
            self._seen.add(step.further)
            if depth == len(self._at_depth):
                self._at_depth.append([])
            self._at_depth[depth].append(step.further)


def private_sources(graph: Graph, selector: str) -> list[dict[str, str]]:
    """The `pii` and `secret` fields that the object is downstream of."""
    found = []
    for source in sorted(graph.reach([selector], "upstream", _may_disclose)):
        reference = parse(source)
        if isinstance(reference, Ref) and reference.is_local and not is_source(reference):
            table = known_table(graph.index, reference.with_column(None))
            column = table.columns.get(reference.column or "") if table else None
            if column and column.classification in PRIVATE:
                found.append({"object": source, "classification": column.classification})
    return found


def _may_disclose(edge: Edge) -> bool:
    """A figure for the rows with one value tells of that value."""
    return edge.through in (None, "filter", "coarse")


def private_in_source(graph: Graph, source: str) -> list[str]:
    """The columns that the team's own SQL makes from private fields. `source` is case-folded."""
    tables = graph.handwritten.projects.tables if graph.handwritten else {}
    names = [name for _, name in graph.index.linked("source", source)] or [source]
    table = Relation.source(names[0]).selector
    columns = graph.columns_of(table) if table in tables else []
    return [parse_ref(column).column or "" for column in columns if private_sources(graph, column)]
