"""A lineage result cut down to what a drawing can show. What is left out is counted."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from winze_daemon.render.lineage.wording import only_indirect, starts
from winze_protocol.messages import Lineage, LineageRow

MOST_AT_A_DEPTH = 12
MOST_DEPTHS = 8

UPSTREAM, CENTRE, DOWNSTREAM = -1, 0, 1


class Node(Struct, frozen=True):
    """An object, a fold of several, or a junction where each of many feeds each of many."""

    kind: Literal["object", "fold", "junction"]
    side: int
    depth: int
    name: str = ""


class Folded(Struct, frozen=True):
    centre: list[Node]
    # From the node nearer the centre to the one further out, with the mappings that join them.
    # Within the centre, from source to target.
    links: dict[tuple[Node, Node], list[str]]
    # How many objects each fold stands for.
    hidden: dict[Node, int]
    indirect: set[Node]


def fold(lineage: Lineage) -> Folded:
    hidden: dict[Node, int] = defaultdict(int)
    centre = _nodes_at(CENTRE, 0, dict.fromkeys(starts(lineage), True), hidden)
    links: dict[tuple[Node, Node], dict[str, None]] = defaultdict(dict)
    indirect: set[Node] = set()
    for side, direction in ((UPSTREAM, "upstream"), (DOWNSTREAM, "downstream")):
        rows = [row for row in lineage.rows if row.direction == direction]
        nodes = _nodes(side, rows, centre, hidden)
        boxes = (nodes[selector] for selector in only_indirect(rows))
        indirect.update(node for node in boxes if node.kind == "object")
        for (near, far), mapping in _links(side, rows, nodes):
            is_reversed = side == UPSTREAM and near.side == far.side == CENTRE
            links[(far, near) if is_reversed else (near, far)][mapping] = None
    named = {ends: list(mappings) for ends, mappings in links.items()}
    return Folded(list(dict.fromkeys(centre.values())), named, dict(hidden), indirect)


def _nodes(
    side: int, rows: list[LineageRow], centre: dict[str, Node], hidden: dict[Node, int]
) -> dict[str, Node]:
    by_depth = defaultdict(list)
    for row in rows:
        by_depth[row.depth].append(row)
    nodes = dict(centre)
    for depth, arrivals in by_depth.items():
        may_show: dict[str, bool] = defaultdict(bool)
        for row in arrivals:
            if row.object not in nodes:
                follows_shown = any(nodes[nearer].kind == "object" for nearer in row.via)
                may_show[row.object] |= follows_shown and depth <= MOST_DEPTHS
        nodes |= _nodes_at(side, min(depth, MOST_DEPTHS + 1), may_show, hidden)
    return nodes


def _nodes_at(
    side: int, depth: int, may_show: dict[str, bool], hidden: dict[Node, int]
) -> dict[str, Node]:
    room = MOST_AT_A_DEPTH - (len(may_show) > MOST_AT_A_DEPTH)
    shown = [name for name in may_show if may_show[name]][:room]
    rest = Node("fold", side, depth)
    if len(shown) < len(may_show):
        hidden[rest] += len(may_show) - len(shown)
    return dict.fromkeys(may_show, rest) | {n: Node("object", side, depth, n) for n in shown}


def _links(
    side: int, rows: list[LineageRow], nodes: dict[str, Node]
) -> list[tuple[tuple[Node, Node], str]]:
    bundles: dict[tuple[str, tuple[Node, ...]], dict[Node, None]] = defaultdict(dict)
    for row in rows:
        nearer = tuple(dict.fromkeys(nodes[name] for name in row.via))
        bundles[row.mapping, nearer][nodes[row.object]] = None
    links = []
    for number, ((mapping, nearer), further) in enumerate(bundles.items()):
        if min(len(nearer), len(further)) > 2:
            junction = Node("junction", side, nearer[0].depth, str(number))
            pairs = [*((near, junction) for near in nearer), *((junction, far) for far in further)]
        else:
            pairs = [(near, far) for near in nearer for far in further]
        links += [(pair, mapping) for pair in pairs]
    return links
