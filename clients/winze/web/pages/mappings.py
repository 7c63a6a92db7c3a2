"""Listing, saving and deleting mappings. The daemon validates them and writes the files."""

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from winze.connection import Json
from winze.errors import RpcError, WinzeError
from winze.web.draft import Draft
from winze.web.gate import NEEDS_EDIT
from winze.web.pages.objects import get_or_404
from winze.web.selectors import address
from winze.web.visit import Visit, status_of
from winze_protocol import codes


def listing(visit: Visit) -> Response:
    return visit.show("mappings.html", page=visit.paged_objects("mappings"))


def form(visit: Visit) -> Response:
    if not visit.member.may_edit:
        raise HTTPException(403, NEEDS_EDIT)
    # Before the mapping is read, or a change in between would be overwritten unseen.
    base, name = visit.model.fingerprint(), visit.query("name")
    draft = Draft(target=visit.query("target"))
    if name:
        mapping = get_or_404(visit.model, f"mapping/{name}")
        if "declared" not in mapping:
            path = mapping["anchor"]["path"]
            raise HTTPException(400, f"`{name}` is written in YAML, so edit it in `{path}`")
        draft = Draft.of_mapping(mapping)
    return visit.show("mapping_form.html", draft=draft, replaces=name, base=base)


def save(visit: Visit) -> Response:
    draft, base = Draft.of_form(visit.form), visit.form.get("base", "")
    # Empty for a new mapping. Null would let it replace one that already has its name.
    replaces = visit.form.get("replaces", "")

    def again(status: int, **values: object) -> Response:
        kept = {"draft": draft, "replaces": replaces, "base": base}
        return visit.show("mapping_form.html", status, **(kept | values))

    if errors := draft.errors():
        return again(422, errors=errors)
    try:
        mapping = draft.as_mapping()
        visit.model.call("mapping.put", mapping=mapping, replaces=replaces, base_fingerprint=base)
    except RpcError as error:
        if error.code == codes.STALE:
            return again(409, **_conflict(visit, error, replaces or draft.name))
        if error.code == codes.REJECTED:
            return again(422, errors=error.data["errors"])
        return again(status_of(error), failure=error.message)
    except WinzeError as error:
        return again(503, failure=str(error))
    return RedirectResponse(address("/object", selector=f"mapping/{draft.name}", saved=1), 303)


def delete(visit: Visit) -> Response:
    name, base = visit.form.get("name", ""), visit.form.get("base", "")
    try:
        visit.model.call("mapping.delete", name=name, base_fingerprint=base)
    except RpcError as error:
        if error.code != codes.STALE:
            raise
        return visit.show("delete_conflict.html", 409, name=name, **_conflict(visit, error, name))
    return RedirectResponse(address("/mappings", deleted=1), 303)


def _conflict(visit: Visit, stale: RpcError, name: str) -> Json:
    """With the present fingerprint: having seen what changed, the person may try again."""
    current = visit.model.get_if_any(f"mapping/{name}")
    conflict = {"changes": stale.data["changes"], "current": current}
    return {"base": stale.data["fingerprint"], "conflict": conflict}
