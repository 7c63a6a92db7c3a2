"""Listing, saving and deleting mappings. The daemon validates them and writes the files."""

from contextlib import suppress
from functools import partial

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from winze.errors import RpcError, WinzeError
from winze.web import selectors
from winze.web.conflict import declared, merge, successor
from winze.web.draft import Draft
from winze.web.gate import NEEDS_EDIT
from winze.web.model import ServedModel
from winze.web.selectors import address
from winze.web.visit import Visit, status_of
from winze_protocol import codes
from winze_selectors import Ref


def listing(visit: Visit) -> Response:
    return visit.show("mappings.html", page=visit.paged_objects("mappings"))


def form(visit: Visit) -> Response:
    if not visit.member.may_edit:
        raise HTTPException(403, NEEDS_EDIT)
    # Before the mapping is read, or a change in between would be overwritten unseen.
    base, name = visit.model.fingerprint(), visit.query("name")
    mapping = visit.model.get_if_any(f"mapping/{name}") if name else None
    if mapping is None:
        # Even for a mapping that has gone, since the browser may hold input for it.
        draft = Draft(name=name, target=visit.query("target"))
        return _form(visit, 404 if name else 200, draft, Draft(), base, is_gone=bool(name))
    if "declared" not in mapping:
        path = mapping["anchor"]["path"]
        raise HTTPException(400, f"`{name}` is written in YAML, so edit it in `{path}`")
    original = Draft.of_mapping(mapping)
    return _form(visit, 200, original, original, base)


def save(visit: Visit) -> Response:
    original, base = Draft.original_of(visit.form), visit.form.get("base", "")
    draft = Draft.of_form(visit.form, original, partial(_tidy, visit.model, original))
    again = partial(_form, visit, draft=draft, original=original, base=base)
    if errors := draft.errors():
        return again(422, errors=errors)
    try:
        # Empty for a new mapping. Null would let it replace one that already has its name.
        asked = {"mapping": draft.as_mapping(), "replaces": original.name}
        visit.model.call("mapping.put", base_fingerprint=base, **asked)
    except RpcError as error:
        if error.code == codes.REJECTED:
            return again(422, errors=error.data["errors"])
        if error.code != codes.STALE:
            return again(status_of(error), failure=error.message)
        if not _is_saved(visit.model, draft, original):
            return _conflict(visit, draft, original, error)
    except WinzeError as error:
        return again(503, failure=str(error))
    return RedirectResponse(address("/object", selector=f"mapping/{draft.name}", saved=1), 303)


def delete(visit: Visit) -> Response:
    original, base = Draft.original_of(visit.form), visit.form.get("base", "")
    try:
        visit.model.call("mapping.delete", name=original.name, base_fingerprint=base)
    except RpcError as error:
        if error.code != codes.STALE:
            raise
        current = successor(visit.model, original, error.data["changes"])
        if current or _may_be_unread(visit):
            return visit.show(
                "delete_conflict.html",
                409,
                name=original.name,
                original=current and Draft.of_mapping(current),
                base=error.data["fingerprint"],
                conflict={"changes": error.data["changes"], "current": current},
            )
    return RedirectResponse(address("/mappings", deleted=1), 303)


def back_from_delete(visit: Visit) -> Response:
    mapping = declared(visit.model, visit.query("name"))
    return RedirectResponse(selectors.page_of(mapping["selector"]) if mapping else "/mappings", 303)


def _tidy(model: ServedModel, original: Draft, text: str) -> str:
    """Without spaces around it, unless they are part of a name that is already there."""
    if text != text.strip() and text not in original.names():
        is_known = False
        with suppress(WinzeError):  # Saving will report it, and keep the input.
            is_known = model.get_if_any(text) is not None
        text = text if is_known else text.strip()
    found = selectors.read(text)
    return str(found) if isinstance(found, Ref) else text


def _is_saved(model: ServedModel, draft: Draft, original: Draft) -> bool:
    """As it is for the second half of a double click."""
    saved = declared(model, draft.name)
    has_old_name_too = original.name != draft.name and declared(model, original.name)
    return saved is not None and Draft.of_mapping(saved) == draft and not has_old_name_too


def _may_be_unread(visit: Visit) -> bool:
    """Whether the file that the form's mapping was in has an error, which may hide it."""
    return any(found["path"] == visit.form.get("path") for found in visit.errors)


def _conflict(visit: Visit, draft: Draft, original: Draft, stale: RpcError) -> Response:
    """With the present fingerprint: having seen what changed, the person may try again."""
    changes, base = stale.data["changes"], stale.data["fingerprint"]
    current = successor(visit.model, original, changes) if original.name else None
    if current is None and original.name and _may_be_unread(visit):
        # The form stays as it was, so that it still edits the mapping once the file is mended.
        failure = (
            f"`{original.name}` is not in what can be read of `{visit.form['path']}`. "
            "Save again once that file is mended."
        )
        return _form(visit, 409, draft, original, visit.form.get("base", ""), failure=failure)
    if current is None:
        conflict = {"changes": changes, "current": declared(visit.model, draft.name)}
        is_gone = bool(original.name)
        return _form(visit, 409, draft, Draft(), base, conflict=conflict, is_gone=is_gone)
    theirs = Draft.of_mapping(current)
    merged = merge(original, draft, theirs)
    conflict = {"changes": changes, "current": current}
    return _form(visit, 409, merged.draft, theirs, base, conflict=conflict, merged=merged)


def _form(
    visit: Visit, status: int, draft: Draft, original: Draft, base: str, **values: object
) -> Response:
    saved = None
    with suppress(WinzeError):  # The input must come back, whatever else fails.
        saved = declared(visit.model, original.name)
    path = saved["anchor"]["path"] if saved else visit.form.get("path", "")
    values |= {"draft": draft, "original": original, "base": base, "saved": saved, "path": path}
    return visit.show("mapping_form.html", status, **values)
