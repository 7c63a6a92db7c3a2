"""Where an object comes from and where it goes, as rows."""

from typing import Any

from msgspec import Struct

from winze_engine.diagnostics import BadRequest, nearest, suggest
from winze_engine.incremental.index import Index
from winze_engine.lineage.graph import Direction, Graph
from winze_engine.model.entities.entities import PRIVATE
from winze_engine.model.tables import exists, is_source, known_table, nearest_object
from winze_selectors import ENDS, WAREHOUSE, BadSelector, Ref, Relation, parse, parse_ref, table_of

MAX_DEPTH = 1000

_DIRECTIONS: dict[str, tuple[Direction, ...]] = {
    "upstream": ("upstream",),
    "downstream": ("downstream",),
    "both": ("upstream", "downstream"),
}
_LEVELS = ("table", "column")


class _Row(Struct):
    depth: int
    # Which input of which edge of its mapping it first is.
    order: tuple[int, int]
    via: set[str]
    paths: set[str]


def run(
    graph: Graph, selector: str, direction: str | None, level: str | None, max_depth: int | None
) -> dict[str, Any]:
    root = local_object(graph.index, selector)
    direction = "both" if direction is None else direction
    if level is None:
        level = "table" if root.startswith("table:") else "column"
    for noun, given, known in (("direction", direction, _DIRECTIONS), ("level", level, _LEVELS)):
        if given not in known:
            raise BadRequest(f"there is no {noun} `{given}`: {suggest(given, known)}")
    if max_depth is not None and not 1 <= max_depth <= MAX_DEPTH:
        raise BadRequest(f"the depth is from 1 to {MAX_DEPTH}, not {max_depth}")
    starts = [table_of(root)] if level == "table" else graph.columns_of(root) or [root]
    if level == "column":
        starts = [start for start in starts if not start.startswith("table:")]
    rows, is_truncated = [], False
    for way in _DIRECTIONS[direction]:
        found, has_more = _search(graph, starts, way, level == "table", max_depth)
        is_truncated |= has_more
        for (mapping, other), row in sorted(
            found.items(), key=lambda item: (item[1].depth, item[0][0], item[1].order)
        ):
            described = {"depth": row.depth, "direction": way, "mapping": mapping, "object": other}
            paths = {"paths": sorted(row.paths)} if row.paths else {}
            rows.append(described | {"via": sorted(row.via)} | paths)
    asked = {"direction": direction, "level": level, "root": root}
    return asked | {"rows": rows, "truncated": is_truncated, "version": 1}


def _search(
    graph: Graph, starts: list[str], direction: Direction, by_table: bool, max_depth: int | None
) -> tuple[dict[tuple[str, str], _Row], bool]:
    """Breadth first, so each object is expanded once, at its least depth."""
    rows: dict[tuple[str, str], _Row] = {}
    seen, frontier, depth = set(starts), starts, 0
    while frontier:
        graph.index.checkpoint()
        depth += 1
        previous, frontier = frontier, []
        for nearer in previous:
            for end in [nearer, *graph.columns_of(nearer)] if by_table else [nearer]:
                for other, edge, position in graph.neighbours(end, direction):
                    if edge.is_indirect:
                        continue
                    other = table_of(other) if by_table else other
                    order = edge.position, position
                    row = rows.get((edge.mapping, other))
                    if row is None and max_depth is not None and depth > max_depth:
                        return rows, True
                    if row is None:
                        row = rows[edge.mapping, other] = _Row(depth, order, set(), set())
                    if row.depth == depth:
                        row.order = min(row.order, order)
                        row.via.add(nearer)
                        row.paths.update(
                            edge.paths[position] if edge.paths and not by_table else ()
                        )
                    if other not in seen:
                        seen.add(other)
                        frontier.append(other)
    return rows, False


def local_object(index: Index, selector: str) -> str:
    """The selector in its one spelling, if it names something of this model."""
    kind, _, name = selector.partition(":")
    if kind in ENDS:
        if index.specs(kind, name):
            return selector
        meant = nearest(name, index.names(kind))
        raise _unknown(selector, meant and f"{kind}:{meant}")
    try:
        reference = parse_ref(selector)
    except BadSelector as error:
        if guess := _guess(index, selector):
            raise BadRequest(f"`{selector}` is not a selector: did you mean `{guess}`?") from None
        raise BadRequest(str(error)) from None
    if not reference.is_local:
        message = f"`{selector}` is in a library or another model, and a root must be local"
        raise BadRequest(f"{message}: ask that model, or start from what it feeds here")
    if not exists(index, reference):
        raise _unknown(selector, nearest_object(index, reference))
    return str(reference)


def _unknown(selector: str, meant: object) -> BadRequest:
    help = f"did you mean `{meant}`?" if meant else "`winze list` shows the tables and metrics"
    return BadRequest(f"the model has no `{selector}`: {help}")


def _guess(index: Index, text: str) -> object:
    """What was meant by a name with parts left out, a wrong prefix, or a dot left unescaped."""
    prefix, _, rest = text.replace("/", ":", 1).rpartition(":")
    for kind in ENDS:
        if index.specs(kind, rest) and prefix in (kind, ""):
            return f"{kind}:{rest}"
    built = Relation.mart(rest) if prefix == "mart" else Relation.entity(rest)
    for start in ([], [WAREHOUSE], [WAREHOUSE, built.layer]):
        whole = [*start, *built.name.split(".")]
        if len(whole) < 3 or not all(whole):
            continue
        reference = Ref(whole[0], whole[1], whole[2], ".".join(whole[3:]) or None)
        if meant := nearest_object(index, reference):
            return meant
    return None


def private_sources(graph: Graph, selector: str) -> list[dict[str, str]]:
    """The `pii` and `secret` fields that the object is downstream of."""
    found = []
    for source in sorted(graph.reach([selector, *graph.columns_of(selector)], "upstream")):
        reference = parse(source)
        if isinstance(reference, Ref) and reference.is_local and not is_source(reference):
            table = known_table(graph.index, reference.with_column(None))
            column = table.columns.get(reference.column or "") if table else None
            if column and column.classification in PRIVATE:
                found.append({"object": source, "classification": column.classification})
    return found
