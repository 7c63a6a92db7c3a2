"""Finding one's way around the model."""

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from winze.connection import Json
from winze.web.diagram import lay_out
from winze.web.rendering import KINDS
from winze.web.visit import Visit

_COUNTED = ("steps", "marts", "metrics")
# Search also finds manifests, templates and the like, which have no page.
_HAS_PAGE = {
    *("entity", "mapping", "relationship", "coverage", "reconcile", "canonical_field"),
    *("source", "step", "metric", "mart", "exposure", "date_dimension"),
}


def overview(visit: Visit) -> Response:
    model, around = visit.model, visit.query("around")
    names = [selector.removeprefix("entity/") for selector in model.find("entities")]
    diagram = lay_out(names, model.relationships(), around if around in names else None)
    return visit.show(
        "overview.html",
        counts={"entities": len(names)} | {kind: len(model.find(kind)) for kind in _COUNTED},
        diagnostics=model.diagnostics(),
        diagram=diagram,
        entities={box.name: model.get_if_any(f"entity/{box.name}") or {} for box in diagram.boxes},
        is_unknown=bool(around) and around not in names,
    )


def listing(visit: Visit) -> Response:
    kind = visit.request.path_params["kind"]
    if kind not in KINDS:
        raise HTTPException(404, f"there is no list of `{kind}`")
    return visit.show("listing.html", kind=kind, page=visit.paged_objects(kind))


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
    if kind == "source_column":
        return f"source/{container}"
    if kind in ("table", "column"):
        return f"table:{container or name}"
    return f"{kind}/{name}" if kind in _HAS_PAGE else None
