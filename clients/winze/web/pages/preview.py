"""A run over the samples. It never asks to reveal private values."""

from starlette.responses import Response

from winze.errors import RpcError
from winze.web import selectors
from winze.web.model import ServedModel
from winze.web.visit import PAGE_SIZE, Visit, status_of
from winze_selectors import Named


def show(visit: Visit) -> Response:
    selector, by = visit.query("selector"), visit.query("by").strip() or None
    subject = selectors.read(selector)
    if not (isinstance(subject, Named) and subject.name):
        subject = Named("", selector)
    about = {"subject": subject, "dimensions": _dimensions(visit.model, subject)}
    start, bad_start = visit.offset("rows"), visit.offset("bad")
    part = {"limit": PAGE_SIZE, "offset": start, "bad_offset": bad_start}
    try:
        preview = visit.model.call("preview", selector=selector, by=by, **part)
    except RpcError as error:
        return visit.show("preview.html", status_of(error), error=error, **about)
    return visit.show(
        "preview.html",
        200,
        preview=preview,
        rows=visit.page(preview["rows"], start, preview["total"], "rows"),
        bad_rows=visit.page(preview["bad_rows"], bad_start, preview["bad_total"], "bad"),
        **about,
    )


def _dimensions(model: ServedModel, subject: Named) -> list[str]:
    metric = model.get_if_any(str(subject)) if subject.kind == "metric" else None
    return list((metric or {}).get("dimensions", ()))
