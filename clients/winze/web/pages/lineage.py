"""Lineage queries, their reports, and selectors to suggest."""

from base64 import b64decode
from collections.abc import Iterator
from itertools import islice

from markupsafe import Markup
from starlette.responses import JSONResponse, Response

from winze.connection import Json
from winze.errors import RpcError
from winze.web.model import ServedModel
from winze.web.selectors import lineage_root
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
# What may be a query's root, or a mapping's target or source.
_SUGGESTED: dict[str, tuple[str, ...]] = {
    "root": ("exposures", "metrics", "tables", "columns"),
    "target": ("tables", "columns"),
    "source": ("tables", "columns", "library_objects"),
}


def show(visit: Visit) -> Response:
    asked = _asked(visit)
    if not asked["selector"]:
        starts = [*islice(_selectors(visit.model, _SUGGESTED["root"], ""), 8)]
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
    found = _selectors(visit.model, _SUGGESTED.get(visit.query("role"), ()), visit.query("q"))
    return JSONResponse(list(islice(found, MOST_SUGGESTIONS)))


def _asked(visit: Visit) -> Json:
    return {
        "selector": visit.query("selector"),
        "direction": visit.query("direction") or None,
        "level": visit.query("level") or None,
        "max_depth": visit.number("max_depth"),
    }


def _selectors(model: ServedModel, kinds: tuple[str, ...], typed: str) -> Iterator[str]:
    # `model.find` matches a metric or an exposure by its name alone.
    typed = typed.removeprefix("metric:").removeprefix("exposure:")
    for kind in kinds:
        yield from (lineage_root(s) or s for s in model.find(kind, typed, MOST_SUGGESTIONS))
