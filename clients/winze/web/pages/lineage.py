"""Lineage queries, their reports, and selectors to suggest."""

from base64 import b64decode
from collections.abc import Iterator
from itertools import islice

from markupsafe import Markup
from starlette.responses import JSONResponse, Response

from winze.connection import Json
from winze.errors import RpcError
from winze.web.model import ServedModel
from winze.web.selectors import lineage_root, provenance
from winze.web.visit import Visit, status_of

REPORTS = {
    "lineage.html": "HTML",
    "lineage.csv": "CSV",
    "lineage.md": "Markdown",
    "lineage.txt": "Text",
    "lineage.xlsx": "Excel",
    "lineage.pdf": "PDF",
}
MOST_SUGGESTIONS = 20


def show(visit: Visit) -> Response:
    asked = _asked(visit)
    if not asked["selector"]:
        ends = (end for kind in ("exposures", "metrics") for end in visit.model.listing(kind))
        starts = [lineage_root(end["selector"]) for end in islice(ends, 8)]
        return visit.show("lineage.html", starts=starts)
    try:
        result = visit.model.call("lineage.run", **asked)
        svg = visit.model.call(
            "lineage.draw", format="svg", link_prefix="/object?selector=", **asked
        )
    except RpcError as error:
        return visit.show("lineage.html", status_of(error), error=error)
    return visit.show(
        "lineage.html",
        asked=asked,
        result=result,
        page=visit.paged(result["rows"]),
        drawing=Markup(svg["text"]),  # The daemon has escaped every name in it.
        reports=REPORTS,
    )


def report(visit: Visit) -> Response:
    name = visit.query("report")
    made = visit.model.call("report.run", report=name, **_asked(visit))
    # The daemon has accepted the name, so it is one of the six and safe in a header.
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(b64decode(made["base64"]), media_type=made["media_type"], headers=headers)


def suggestions(visit: Visit) -> Response:
    words = visit.query("q").casefold().split()
    candidates = _selectors(visit.model, visit.query("role"))
    fitting = (s for s in candidates if all(word in s.casefold() for word in words))
    return JSONResponse(list(islice(fitting, MOST_SUGGESTIONS)))


def _asked(visit: Visit) -> Json:
    return {
        "selector": visit.query("selector"),
        "direction": visit.query("direction") or None,
        "level": visit.query("level") or None,
        "max_depth": visit.number("max_depth"),
    }


def _selectors(model: ServedModel, role: str) -> Iterator[str]:
    """What may be a query's `root`, or a mapping's `source` or `target`."""
    if role == "root":
        for kind in ("exposure", "metric"):
            yield from (f"{kind}:{item['name']}" for item in model.listing(f"{kind}s"))
    tables = model.listing("tables")
    yield from (table["selector"] for table in tables)
    yield from (column["selector"] for table in tables for column in table["columns"])
    if role == "source":
        used = (i["source"] for m in model.listing("mappings") for i in m.get("inputs", ()))
        yield from sorted(set(filter(provenance, used)))
