"""Finding one's way around the model."""

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from winze.web.diagram import lay_out
from winze.web.rendering import KINDS
from winze.web.visit import PAGE_SIZE, Visit

_COUNTED = ("steps", "marts", "metrics")


def overview(visit: Visit) -> Response:
    model, around = visit.model, visit.query("around")
    names = [selector.removeprefix("entity/") for selector in model.find("entities")]
    diagram = lay_out(names, model.relationships(), around if around in names else None)
    return visit.show(
        "overview.html",
        counts={"entities": len(names)} | {kind: len(model.find(kind)) for kind in _COUNTED},
        diagnostics=visit.diagnostics,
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
    wanted, start = visit.query("q").strip(), visit.offset()
    if not wanted:
        return visit.show("search.html")
    found = visit.model.search(wanted, offset=start, limit=PAGE_SIZE)
    return visit.show("search.html", page=visit.page(found["matches"], start, found["total"]))


def diagnostics(visit: Visit) -> Response:
    found = sorted(visit.diagnostics, key=lambda one: one["severity"] != "error")
    return visit.show("diagnostics.html", page=visit.paged(found))


def revision(visit: Visit) -> Response:
    return JSONResponse(visit.model.poll())
