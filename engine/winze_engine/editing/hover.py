"""What an editor shows about a symbol, in Markdown."""

import re
from typing import Any

from winze_engine.lineage.graph import Graph
from winze_selectors import table_of

_MOST_LISTED = 8
_FACTS = (
    "type",
    "stored_as",
    "database",
    "schema",
    "ref",
    "entity",
    "loader",
    "deleted_when",
    "arrival_lag_hours",
    "renamed_from",
    "grain",
    "scd",
    "erase",
    "erase_covers",
    "opening_keys_match",
    "base",
    "reading",
    "kind",
    "agg",
    "expr",
    "expression",
    "owner",
    "file",
    "coarse",
    "classification",
)


def as_markdown(title: str, described: dict[str, Any], graph: Graph, vertex: str | None) -> str:
    facts = [f"{key}: {_fact(described[key])}" for key in _FACTS if key in described]
    paragraphs = [f"**{_text(title)}**", " · ".join(facts)]
    paragraphs += [_text(described.get(key, "")) for key in ("description", "notes")]
    if vertex:
        starts = [vertex, *graph.columns_of(vertex)]
        lift = table_of if vertex.startswith("table:") else str
        sources = {
            lift(source)
            for start in starts
            for source, edge, _ in graph.neighbours(start, "upstream")
            if edge.through is None
        }
        reached = set(map(lift, graph.reach(starts, "downstream"))) - {vertex}
        # Dashboards and metrics first, since those are what people ask about.
        downstream = sorted(
            reached, key=lambda name: (not name.startswith(("exposure:", "metric:")), name)
        )
        paragraphs += [_listed("From", sorted(sources)), _listed("Feeds", downstream)]
    return "\n\n".join(filter(None, paragraphs))


def _fact(value: object) -> str:
    if isinstance(value, list):
        more = len(value[_MOST_LISTED:])
        return ", ".join(map(_code, value[:_MOST_LISTED])) + (f" and {more} more" if more else "")
    return _code("true" if value is True else value)


def _listed(heading: str, selectors: list[str]) -> str:
    lines = [f"- {_code(selector)}" for selector in selectors[:_MOST_LISTED]]
    if more := len(selectors[_MOST_LISTED:]):
        lines.append(f"- and {more} more")
    return "\n".join([f"{heading}:", *lines]) if lines else ""


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|~&!])", r"\\\1", " ".join(text.split()))


def _code(value: object) -> str:
    text = " ".join(str(value).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
