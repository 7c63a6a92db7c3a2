"""The plan against a Git ref."""

from starlette.responses import Response

from winze.errors import RpcError
from winze.web.visit import Visit, status_of

_LISTS = (
    "exposures",
    "changes",
    "handwritten",
    "downstream_impact",
    "backfill_scope",
    "replay_scope",
)


def show(visit: Visit) -> Response:
    ref = visit.query("ref").strip() or "HEAD"
    try:
        # Always a ref. As a `path`, it would let a visitor read any model on this machine.
        plan = visit.model.call("plan", base={"ref": ref})
    except RpcError as error:
        return visit.show("changes.html", status_of(error), ref=ref, error=error)
    pages = {name: visit.paged(plan.get(name, []), name) for name in _LISTS}
    return visit.show("changes.html", ref=ref, pages=pages, warnings=plan.get("warnings", []))
