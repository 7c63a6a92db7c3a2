"""Finding one's way around the model."""

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from winze.connection import Json
from winze.web.diagram import lay_out
from winze.web.rendering import KINDS
from winze.web.visit import Visit

_COUNTED = ("entities", "steps", "marts", "metrics")
# Search also finds manifests, templates and the like, which have no page.
_HAS_PAGE = {
    *("entity", "mapping", "relationship", "coverage", "reconcile", "canonical_field"),
    *("step", "metric", "mart", "exposure", "date_dimension"),
}


def overview(visit: Visit) -> Response:
    model, around = visit.model, visit.query("around")
    entities = model.listing("entities")
    is_known = any(entity["name"] == around for entity in entities)
    return visit.show(
        "overview.html",
        counts={kind: len(model.listing(kind)) for kind in _COUNTED},
        diagnostics=model.diagnostics(),
        diagram=lay_out(entities, model.listing("relationships"), around if is_known else None),
        is_unknown=bool(around) and not is_known,
    )


def listing(visit: Visit) -> Response:
    kind, wanted = visit.request.path_params["kind"], visit.query("q").casefold()
    if kind not in KINDS:
        raise HTTPException(404, f"there is no list of `{kind}`")
    items = [item for item in visit.model.listing(kind) if wanted in item["name"].casefold()]
    return visit.show("listing.html", kind=kind, page=visit.paged(items))


def search(visit: Visit) -> Response:
    wanted = visit.query("q").strip()
    symbols = visit.model.call("editor.symbols", query=wanted)["symbols"] if wanted else []
    found = [symbol | {"selector": _selector_of(symbol)} for symbol in symbols]
    found.sort(key=lambda symbol: symbol["name"].casefold() != wanted.casefold())
    return visit.show("search.html", found=found)


def diagnostics(visit: Visit) -> Response:
    found = sorted(visit.model.diagnostics(), key=lambda one: one["severity"] != "error")
    return visit.show("diagnostics.html", page=visit.paged(found))


def revision(visit: Visit) -> Response:
    return JSONResponse(visit.model.poll() | {"csrf": visit.csrf})


def _selector_of(symbol: Json) -> str | None:
    kind, name, container = symbol["kind"], symbol["name"], symbol.get("container")
    if kind == "field":
        return f"field/{container}.{name}"
    if kind in ("table", "column"):
        return f"table:{container or name}"
    return f"{kind}/{name}" if kind in _HAS_PAGE else None
