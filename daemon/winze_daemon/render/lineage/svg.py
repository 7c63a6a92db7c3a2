"""Lineage as an SVG drawing.

It has no style sheet or script, so a page with a strict content policy can hold it. Text and lines
take the page's text colour, and fills are translucent, so it suits a light or a dark page.
"""

from collections import defaultdict
from collections.abc import Callable
from html import escape
from itertools import pairwise

from msgspec import Struct

from winze_daemon.render.lineage.folding import CENTRE, MOST_DEPTHS, Folded, Node, fold
from winze_daemon.render.lineage.layout import Box, Layout, Line, Point, lay_out
from winze_daemon.render.lineage.wording import error_label, label, title
from winze_protocol.messages import Lineage
from winze_protocol.text import printable, width

# The address of an object's own page, if it has one.
Link = Callable[[str], str | None]

_LOCAL, _OTHER, _ALARM = "#6474e5", "#8a93a6", "#d6453d"
COLOURS = {
    "table or column": _LOCAL,
    "metric": "#16a085",
    "exposure": "#d98a1f",
    "library or sibling model": _OTHER,
}

# Text cannot be measured here, so it is set in a font whose every letter is 0.6 em wide.
_FONT, _EM = "ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace", 0.61
_LONGEST_TEXT, _PADDING, _LEADING = 34, 10, 16
_ARROWHEAD = (
    '<marker id="winze-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" '
    'markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" fill="currentColor"/></marker>'
)


class _Text(Struct, frozen=True):
    text: str
    is_name: bool = False

    @property
    def size(self) -> int:
        return 13 if self.is_name else 11


def draw(lineage: Lineage, link: Link = lambda selector: None) -> str:
    graph = fold(lineage)
    texts = _texts(graph)
    layout = lay_out(graph, lambda node: _size(texts[node]))
    errors = error_label(lineage)
    across = round(max([layout.width, *(_size([_Text(line, is_name=True)])[0] for line in errors)]))
    down = round(layout.height) + _LEADING * len(errors)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="lineage" width="{across}" '
        f'height="{down}" viewBox="0 0 {across} {down}" font-family="{_FONT}" '
        f'fill="currentColor" role="group" aria-label="{escape(title(lineage))}">',
        _ARROWHEAD,
        *(_line(line, layout, graph.indirect) for line in layout.lines),
        *(_node(node, box, texts[node], link) for node, box in layout.boxes.items()),
        *(
            f'<text x="{_PADDING}" y="{layout.height + number * _LEADING + 8:.0f}" font-size="13" '
            f'font-weight="700" fill="{_ALARM}">{escape(line)}</text>'
            for number, line in enumerate(errors)
        ),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


def _texts(graph: Folded) -> dict[Node, list[_Text]]:
    mappings: dict[Node, dict[str, None]] = defaultdict(dict)
    for (_, far), names in graph.links.items():
        mappings[far] |= dict.fromkeys(names)
    texts: dict[Node, list[_Text]] = {}
    for node in [*graph.centre, *mappings]:
        if node.kind == "object":
            parts = label(node.name)
            above = [_Text(_clipped(text)) for text in (parts.origin, parts.place) if text]
            below = [] if node.side == CENTRE else [_Text(_by(*mappings[node]))]
            below += [_Text("indirect")] if node in graph.indirect else []
            texts[node] = [*above, _Text(_clipped(parts.name), is_name=True), *below]
        elif node.kind == "fold":
            where = f"at depth {node.depth}{' or more' if node.depth > MOST_DEPTHS else ''}"
            count = _Text(f"{graph.hidden[node]:,} more", is_name=True)
            texts[node] = [count, _Text("columns" if node.side == CENTRE else where)]
        else:
            texts[node] = [_Text(_clipped(printable(name))) for name in mappings[node]]
    return texts


def _by(mapping: str, *others: str) -> str:
    return f"by {_clipped(printable(mapping))}" + (f" +{len(others)}" if others else "")


def _clipped(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[: half - 1]}…{text[-half:]}"


def _size(texts: list[_Text]) -> Point:
    widest = max(width(text.text) * text.size * _EM for text in texts)
    return round(widest) + 2 * _PADDING, len(texts) * _LEADING + _PADDING + 2


def _node(node: Node, box: Box, texts: list[_Text], link: Link) -> str:
    colour, is_dashed, is_root = _OTHER, node.kind == "fold", node.side == CENTRE
    if node.kind == "object" and not (parts := label(node.name)).origin:
        colour = COLOURS.get(parts.kind, _LOCAL)
    shapes = [
        f'<rect x="{box.x:.0f}" y="{box.y:.0f}" width="{box.width:.0f}" height="{box.height:.0f}" '
        f'rx="{14 if node.kind == "junction" else 7}" fill="{colour}" '
        f'fill-opacity="{0.26 if is_root else 0.1}" stroke="{colour}" '
        f'stroke-width="{2.5 if is_root else 1}" stroke-dasharray="{"4 3" if is_dashed else 0}"/>'
    ]
    for number, text in enumerate(texts, 1):
        weight = 'font-weight="700"' if text.is_name else 'opacity="0.72"'
        shapes.append(
            f'<text x="{box.x + _PADDING:.0f}" y="{box.y + number * _LEADING + 2:.0f}" '
            f'font-size="{text.size}" {weight}>{escape(text.text)}</text>'
        )
    if node.kind != "object":
        return f'<g class="{node.kind}">{"".join(shapes)}</g>'
    group = f'<g class="object"><title>{escape(printable(node.name))}</title>{"".join(shapes)}</g>'
    address = link(node.name)
    return f'<a href="{escape(address)}">{group}</a>' if address else group


def _line(line: Line, layout: Layout, indirect: set[Node]) -> str:
    dashes = "0" if indirect.isdisjoint((line.source, line.target)) else "1 3"
    if line.points:
        path = "M{:.0f} {:.0f}".format(*line.points[0])
        for (x0, y0), (x1, y1) in pairwise(line.points):
            middle = (x0 + x1) / 2
            path += f"C{middle:.0f} {y0:.0f} {middle:.0f} {y1:.0f} {x1 - 6:.0f} {y1:.0f}h6"
    else:
        source, target = layout.boxes[line.source], layout.boxes[line.target]
        x0, x1 = source.x + source.width / 2 + 14, target.x + target.width / 2 - 14
        top = min(source.y, target.y) - 30
        path = f"M{x0:.0f} {source.y:.0f}C{x0:.0f} {top:.0f} {x1:.0f} {top:.0f} "
        path += f"{x1:.0f} {target.y:.0f}"
    return (
        f'<path class="arrow" d="{path}" fill="none" stroke="currentColor" stroke-width="1.25" '
        f'opacity="0.45" stroke-dasharray="{dashes if line.points else "4 3"}" '
        f'marker-end="url(#winze-arrow)"><title>{escape(_some(line.mappings))}</title></path>'
    )


def _some(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return printable(", ".join(names[:most])) + rest
