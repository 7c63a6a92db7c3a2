"""Lineage as a tree, for a terminal."""

from collections import defaultdict, deque
from collections.abc import Iterator

from winze_daemon.render.lineage.wording import directions, error_lines, summary
from winze_protocol.messages import Lineage, LineageRow
from winze_protocol.text import printable

# A deeper branch starts again at the margin, so that a long chain stays on the screen.
_MOST_LEVELS = 10


def draw(lineage: Lineage) -> str:
    lines: list[str] = []
    for direction in directions(lineage):
        if rows := [row for row in lineage.rows if row.direction == direction]:
            lines += _Forest(rows).lines(direction)
    lines.append(summary(lineage))
    lines += [f"  {table}: {why}" for table, why in lineage.coarse.items()]
    return "\n".join(map(printable, [*lines, *error_lines(lineage)])) + "\n"


class _Forest:
    """The rows of one direction. An object is expanded once, at its least depth."""

    def __init__(self, rows: list[LineageRow]) -> None:
        self._starts = sorted({nearer for row in rows if row.depth == 1 for nearer in row.via})
        self._below: dict[str, list[LineageRow]] = defaultdict(list)
        for row in rows:
            for nearer in row.via:
                self._below[nearer].append(row)
        self._expanded = set(self._starts)
        self._put_off: deque[LineageRow] = deque()

    def lines(self, direction: str) -> Iterator[str]:
        for start in self._starts:
            yield f"{direction.capitalize()} of {start}"
            yield from self._branches(start, "")
            yield ""
        while self._put_off:
            row = self._put_off.popleft()
            yield f"{direction.capitalize()} of {row.object}, continued from depth {row.depth}"
            yield from self._branches(row.object, "")
            yield ""

    def _branches(self, nearer: str, indent: str) -> Iterator[str]:
        rows = self._below[nearer]
        for row in rows:
            twig, stem = ("└─ ", "   ") if row is rows[-1] else ("├─ ", "│  ")
            paths = f" at {', '.join(row.paths)}" if row.paths else ""
            line = f"{indent}{twig}{row.object}{paths}  [{row.mapping}]"
            if row.indirect:
                line += f"  (indirect: {', '.join(row.through)})" if row.through else "  (indirect)"
            further = self._below.get(row.object)
            if not further:
                yield line
            elif row.object in self._expanded or further[0].depth <= row.depth:
                yield f"{line}  (expanded elsewhere)"
            elif row.depth % _MOST_LEVELS == 0:
                self._expanded.add(row.object)
                self._put_off.append(row)
                yield f"{line}  (continued below)"
            else:
                self._expanded.add(row.object)
                yield line
                yield from self._branches(row.object, indent + stem)
