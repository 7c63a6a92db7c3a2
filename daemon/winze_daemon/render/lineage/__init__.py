"""A lineage result in every form but JSON. Each is a function of the result alone."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from msgspec import Struct

from winze_daemon.render.lineage import diagrams, page, pdf, svg, tables, tree, workbook
from winze_engine import BadRequest
from winze_engine.diagnostics import listed
from winze_protocol.messages import Lineage

T = TypeVar("T")


class ReportKind(Struct, frozen=True):
    media_type: str
    write: Callable[[Lineage], bytes]


REPORTS = {
    "lineage.html": ReportKind("text/html; charset=utf-8", page.write),
    "lineage.csv": ReportKind("text/csv; charset=utf-8", tables.write_csv),
    "lineage.md": ReportKind("text/markdown; charset=utf-8", tables.write_markdown),
    "lineage.txt": ReportKind("text/plain; charset=utf-8", tables.write_text),
    "lineage.xlsx": ReportKind(workbook.MEDIA_TYPE, workbook.write),
    "lineage.pdf": ReportKind("application/pdf", pdf.write),
}

DRAWINGS: dict[str, Callable[[Lineage], str]] = {
    "tree": tree.draw,
    "mermaid": diagrams.mermaid,
    "dot": diagrams.dot,
    "svg": svg.draw,
}


def choose(choices: Mapping[str, T], name: str, noun: str) -> T:
    if name not in choices:
        raise BadRequest(f"there is no {noun} `{name}`, only {listed(choices)}")
    return choices[name]
