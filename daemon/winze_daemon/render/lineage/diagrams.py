"""Lineage for other programs to lay out: Mermaid and Graphviz. Arrows follow the data."""

import re

from winze_daemon.render.lineage.wording import error_label, label, starts
from winze_protocol.messages import Lineage
from winze_protocol.text import printable

# Mermaid reads a label as Markdown and as HTML, so all but the plainest text becomes a code.
_NOT_PLAIN_IN_MERMAID = re.compile(r"[^\w ./]|\b_+|_+\b|\.(?= )|(?<=www)\.|^ | $")


def mermaid(lineage: Lineage) -> str:
    ids, arrows = _graph(lineage)
    lines = ["flowchart LR"]
    for selector, id in ids.items():
        lines.append(f'  {id}["{"<br>".join(map(_mermaid_text, _lines(selector)))}"]')
    for tail, head, name, is_indirect in arrows:
        lines.append(f'  {tail} {"-.->" if is_indirect else "-->"}|"{_mermaid_text(name)}"| {head}')
    if errors := error_label(lineage):
        lines.append(f'  errors["{"<br>".join(map(_mermaid_text, errors))}"]')
    lines += [f"  style {ids[start]} stroke-width:3px" for start in starts(lineage)]
    return "\n".join(lines) + "\n"


def dot(lineage: Lineage) -> str:
    ids, arrows = _graph(lineage)
    lines = ["digraph lineage {", "  rankdir=LR", "  node [shape=box, style=rounded]"]
    lines += [f"  {id} [label={_dot_text(*_lines(selector))}]" for selector, id in ids.items()]
    for tail, head, name, is_indirect in arrows:
        style = ", style=dotted" if is_indirect else ""
        lines.append(f"  {tail} -> {head} [label={_dot_text(name)}{style}]")
    if errors := error_label(lineage):
        lines.append(f"  label={_dot_text(*errors)}")
    lines += [f"  {ids[start]} [penwidth=3]" for start in starts(lineage)]
    return "\n".join([*lines, "}"]) + "\n"


def _graph(lineage: Lineage) -> tuple[dict[str, str], list[tuple[str, str, str, bool]]]:
    """Each object's id, and each arrow's tail, head and mapping, and whether it is indirect."""
    objects = dict.fromkeys([*starts(lineage), *(row.object for row in lineage.rows)])
    ids = {selector: f"n{number}" for number, selector in enumerate(objects)}
    arrows = []
    for row in lineage.rows:
        for nearer in row.via:
            tail, head = (
                (row.object, nearer) if row.direction == "upstream" else (nearer, row.object)
            )
            arrows.append((ids[tail], ids[head], printable(row.mapping), row.indirect))
    return ids, list(dict.fromkeys(arrows))


def _lines(selector: str) -> list[str]:
    parts = label(selector)
    return list(filter(None, (parts.origin, parts.place, parts.name)))


def _mermaid_text(text: str) -> str:
    return _NOT_PLAIN_IN_MERMAID.sub(lambda m: "".join(f"#{ord(c)};" for c in m[0]), text)


def _dot_text(*lines: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
