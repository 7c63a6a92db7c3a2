"""Places entities and their relationships for a drawing.

An entity's column is its distance from the first of its group, so a line joins neighbouring columns
or stays beside one, and never crosses a box.
"""

from collections import defaultdict
from typing import NamedTuple

from winze.connection import Json

MOST_ENTITIES = 24

WIDTH, HEIGHT = 200, 62
_ACROSS, _DOWN, _MARGIN = WIDTH + 110, HEIGHT + 22, 4
_LONE_ACROSS, _LONE_IN_A_ROW = WIDTH + 22, 4
_BULGE = 60


class Box(NamedTuple):
    name: str
    x: int
    y: int
    width: int = WIDTH
    height: int = HEIGHT


class Line(NamedTuple):
    relationship: Json
    path: str


class Diagram(NamedTuple):
    boxes: list[Box]
    lines: list[Line]
    width: int
    height: int
    left_out: int


def lay_out(entities: list[str], relationships: list[Json], around: str | None = None) -> Diagram:
    """With `around`, only that entity and those related to it, however distantly."""
    known = set(entities)
    whole = [r for r in relationships if r.get("from") in known and r.get("to") in known]
    neighbours: dict[str, list[str]] = defaultdict(list)
    for relationship in whole:
        neighbours[relationship["from"]].append(relationship["to"])
        neighbours[relationship["to"]].append(relationship["from"])

    boxes: dict[str, Box] = {}
    lone: list[str] = []
    top = _MARGIN
    for first in [around] if around else sorted(entities, key=lambda n: -len(neighbours[n])):
        room = MOST_ENTITIES - len(boxes) - len(lone)
        if room == 0:
            break
        if not neighbours[first]:
            lone.append(first)
        elif first not in boxes:
            columns = _columns(first, neighbours, room)
            tallest = max(map(len, columns))
            for across, column in enumerate(columns):
                start = top + (tallest - len(column)) * _DOWN // 2
                for down, name in enumerate(column):
                    boxes[name] = Box(name, _MARGIN + across * _ACROSS, start + down * _DOWN)
            top += tallest * _DOWN
    for number, name in enumerate(lone):
        down, across = divmod(number, _LONE_IN_A_ROW)
        boxes[name] = Box(name, _MARGIN + across * _LONE_ACROSS, top + down * _DOWN)

    lines = _lines([r for r in whole if r["from"] in boxes and r["to"] in boxes], boxes)
    width = max((box.x for box in boxes.values()), default=0) + WIDTH + _BULGE
    height = max((box.y for box in boxes.values()), default=0) + HEIGHT + _MARGIN
    return Diagram(list(boxes.values()), lines, width, height, len(entities) - len(boxes))


def _columns(first: str, neighbours: dict[str, list[str]], room: int) -> list[list[str]]:
    columns, seen = [[first]], {first}
    while True:
        reached = dict.fromkeys(n for near in columns[-1] for n in neighbours[near])
        further = [name for name in reached if name not in seen][: room - len(seen)]
        if not further:
            return columns
        columns.append(further)
        seen.update(further)


def _lines(relationships: list[Json], boxes: dict[str, Box]) -> list[Line]:
    # The ends on one side of a box are spread along it, in the order of where they lead.
    sides: dict[tuple[int, int], list[tuple[int, int, str]]] = defaultdict(list)
    for number, relationship in enumerate(relationships):
        for end, other_end in (("from", "to"), ("to", "from")):
            box, other = boxes[relationship[end]], boxes[relationship[other_end]]
            edge = box.x + WIDTH if box.x <= other.x else box.x
            sides[edge, box.y].append((other.y, number, end))
    points = {
        (number, end): (x, top + HEIGHT * place // (len(ends) + 1))
        for (x, top), ends in sides.items()
        for place, (_, number, end) in enumerate(sorted(ends), 1)
    }
    lines = []
    for number, relationship in enumerate(relationships):
        (x0, y0), (x1, y1) = points[number, "from"], points[number, "to"]
        bend = x0 + _BULGE if x0 == x1 else (x0 + x1) // 2
        lines.append(Line(relationship, f"M{x0} {y0}C{bend} {y0} {bend} {y1} {x1} {y1}"))
    return lines
