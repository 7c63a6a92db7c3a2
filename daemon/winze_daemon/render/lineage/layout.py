"""Where a drawing's boxes and lines go: in columns, with data flowing from left to right."""

from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate, pairwise
from statistics import fmean

from msgspec import Struct

from winze_daemon.render.lineage.folding import CENTRE, Folded, Node

_COLUMN_GAP, _ROW_GAP, _MARGIN = 36, 14, 28
# Lines fan out to a tall column, and need room to be told apart.
_GAP_FOR_EACH_SLOT = 5

Point = tuple[float, float]


class Box(Struct, frozen=True):
    x: float
    y: float
    width: float
    height: float

    @property
    def left(self) -> Point:
        return self.x, self.y + self.height / 2

    @property
    def right(self) -> Point:
        return self.x + self.width, self.y + self.height / 2


class Line(Struct, frozen=True):
    """`points` is empty for one that closes a cycle, and so cannot run from left to right."""

    source: Node
    target: Node
    mappings: list[str]
    points: list[Point]


class Layout(Struct, frozen=True):
    width: float
    height: float
    boxes: dict[Node, Box]
    lines: list[Line]


class _Lane(Struct, frozen=True):
    """Room for the lines from a node to pass through a column."""

    start: Node
    column: int


_Slot = Node | _Lane


def lay_out(graph: Folded, size_of: Callable[[Node], Point]) -> Layout:
    column_of = _columns(graph)
    routes: dict[tuple[Node, Node], list[_Slot]] = {}
    for near, far in graph.links:
        if abs(column_of[far]) > abs(column_of[near]):
            between = range(column_of[near] + far.side, column_of[far], far.side)
            routes[near, far] = [near, *(_Lane(near, column) for column in between), far]
    nearer: dict[_Slot, list[_Slot]] = {node: [] for node in graph.centre}
    for route in routes.values():
        for inner, outer in pairwise(route):
            nearer.setdefault(outer, []).append(inner)
    columns: dict[int, list[_Slot]] = defaultdict(list)
    for slot in nearer:
        columns[slot.column if isinstance(slot, _Lane) else column_of[slot]].append(slot)
    sizes = {slot: (0, 0) if isinstance(slot, _Lane) else size_of(slot) for slot in nearer}
    boxes = _boxes(columns, sizes, _tops(columns, nearer, sizes))

    lines = []
    for (near, far), mappings in graph.links.items():
        side = far.side or near.side or 1
        source, target = (near, far)[::side]
        passed = [boxes[slot] for slot in routes.get((near, far), [])[::side]]
        points = [point for box in passed for point in (box.left, box.right)][1:-1]
        # Between folds, a line that runs backwards need not mean a cycle.
        if points or "fold" not in (near.kind, far.kind):
            lines.append(Line(source, target, mappings, points))
    return Layout(
        width=max(box.x + box.width for box in boxes.values()) + _MARGIN,
        height=max(box.y + box.height for box in boxes.values()) + _MARGIN,
        boxes={slot: box for slot, box in boxes.items() if isinstance(slot, Node)},
        lines=lines,
    )


def _columns(graph: Folded) -> dict[Node, int]:
    """By the longest way from the centre, so that every line but a cycle's points outwards."""
    further = defaultdict(list)
    for near, far in graph.links:
        if far.side != CENTRE:
            further[near].append(far)
    seen, finished = set(), []

    def visit(node: Node) -> None:
        if node not in seen:
            seen.add(node)
            for far in further[node]:
                visit(far)
            finished.append(node)

    for node in graph.centre:
        visit(node)
    distance = dict.fromkeys(finished, 0)
    for node in reversed(finished):
        seen.remove(node)
        for far in seen.intersection(further[node]):
            distance[far] = max(distance[far], distance[node] + 1)
    return {node: steps * node.side for node, steps in distance.items()}


def _tops(
    columns: dict[int, list[_Slot]], nearer: dict[_Slot, list[_Slot]], sizes: dict[_Slot, Point]
) -> dict[_Slot, float]:
    """Outwards from the centre, each slot as level as it can be with those that lead to it."""
    tops: dict[_Slot, float] = {}
    for column in sorted(columns, key=abs):
        wishes = {
            slot: fmean([tops[inner] + sizes[inner][1] / 2 for inner in nearer[slot]] or [0])
            for slot in columns[column]
        }
        slots = sorted(wishes, key=lambda s: (isinstance(s, Node) and s.kind == "fold", wishes[s]))
        stacked = _stack([(wishes[slot], sizes[slot][1]) for slot in slots])
        tops.update(zip(slots, stacked, strict=True))
    return tops


def _stack(wishes: list[tuple[float, float]]) -> list[float]:
    """Tops for (middle, height) pairs. Neighbours that would overlap share the move equally."""
    offsets = list(accumulate((height + _ROW_GAP for _, height in wishes[:-1]), initial=0.0))
    groups: list[list[float]] = []
    for (middle, height), offset in zip(wishes, offsets, strict=True):
        groups.append([middle - height / 2 - offset])
        while len(groups) > 1 and fmean(groups[-2]) > fmean(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    shifts = [fmean(group) for group in groups for _ in group]
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]


def _boxes(
    columns: dict[int, list[_Slot]], sizes: dict[_Slot, Point], tops: dict[_Slot, float]
) -> dict[_Slot, Box]:
    boxes = {}
    x, highest = float(_MARGIN), min(tops.values())
    for column, slots in sorted(columns.items()):
        width = max(sizes[slot][0] for slot in slots)
        for slot in slots:
            boxes[slot] = Box(x, tops[slot] - highest + _MARGIN, width, sizes[slot][1])
        tallest = max(len(slots), len(columns.get(column + 1, ())))
        x += width + _COLUMN_GAP + tallest * _GAP_FOR_EACH_SLOT
    return boxes
