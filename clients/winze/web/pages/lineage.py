"""Lineage queries, their reports, and selectors to suggest."""

import re
from base64 import b64decode
from collections.abc import Iterable
from urllib.parse import quote, unquote

from markupsafe import Markup
from starlette.responses import JSONResponse, RedirectResponse, Response

from winze.connection import Json
from winze.errors import RpcError
from winze.web.model import ServedModel
from winze.web.selectors import address, lineage_root, read
from winze.web.visit import Visit, status_of
from winze_selectors import ENDS, Ref

REPORTS = {
    "lineage.html": "HTML",
    "lineage.csv": "CSV",
    "lineage.md": "Markdown",
    "lineage.txt": "Text",
    "lineage.xlsx": "Excel",
    "lineage.pdf": "PDF",
}
MOST_SUGGESTIONS = 20
_MOST_STARTS = 8
_LONGEST_FILE_NAME = 60
_TABLES_AND_COLUMNS = ["field", "table", "column"]
# How to search for a query's root, or a mapping's target or source.
_SOUGHT: dict[str, Json] = {
    "root": {
        "kinds": [*ENDS, "entity", "source", "mart", "rollup", *_TABLES_AND_COLUMNS],
        "external": True,
    },
    "target": {"kinds": _TABLES_AND_COLUMNS, "external": False},
    "source": {"kinds": _TABLES_AND_COLUMNS, "external": True},
}


def show(visit: Visit) -> Response:
    model, asked = visit.model, _asked(visit)
    typed = asked["selector"]
    if not typed.strip():
        kinds = "exposures", "metrics", "tables"
        found = [selector for kind in kinds for selector in model.find(kind, "", _MOST_STARTS)]
        return visit.show("lineage.html", starts=[*map(_root, found[:_MOST_STARTS])])
    meant, is_certain = _meant(model, typed)
    if is_certain and meant[0] != typed:
        query = {**visit.request.query_params, "selector": meant[0]}
        return RedirectResponse(address("/lineage", **query), 303)
    try:
        result = model.call("lineage.run", **asked)
        svg = model.call("lineage.draw", format="svg", link_prefix="/object?selector=", **asked)
    except RpcError as error:
        choices = [] if is_certain else meant or map(_root, model.objects_in(error.message))
        shown = {"error": error, "asked": asked, "choices": [*choices], "is_known": is_certain}
        return visit.show("lineage.html", status_of(error), **shown)
    return visit.show(
        "lineage.html",
        asked=asked,
        result=result,
        page=visit.paged(result["rows"]),
        drawing=Markup(svg["text"]),  # The daemon has escaped every name in it.
        reports=REPORTS,
    )


def report(visit: Visit) -> Response:
    name, asked = visit.query("report"), _asked(visit)
    made = visit.model.call("report.run", report=name, **asked)
    disposition = f"attachment; filename*=UTF-8''{quote(_file_name(asked['selector'], name))}"
    headers = {"Content-Disposition": disposition}
    return Response(b64decode(made["base64"]), media_type=made["media_type"], headers=headers)


def suggestions(visit: Visit) -> Response:
    role = visit.query("role")
    matches = _search(visit.model, role, visit.query("q")) if role in _SOUGHT else []
    return JSONResponse(_roots(matches))


def _asked(visit: Visit) -> Json:
    return {
        "selector": visit.query("selector"),
        "direction": visit.query("direction") or None,
        "level": visit.query("level") or None,
        "max_depth": visit.number("max_depth"),
        **({"direct_only": True} if visit.query("direct_only") else {}),
    }


def _meant(model: ServedModel, typed: str) -> tuple[list[str], bool]:
    """The roots that the text may stand for, and whether it can only be the first."""
    if found := model.get_if_any(typed) or model.get_if_any(typed.strip()):
        return [_root(found["selector"])], True
    matches = _search(model, "root", typed)
    # A full selector that is wrong in any way is not taken for another.
    is_name = not isinstance(read(typed.strip()), Ref)
    return _roots(matches), is_name and len(_roots(m for m in matches if m["exact"])) == 1


def _search(model: ServedModel, role: str, typed: str) -> list[Json]:
    # A selector's `%2E` is a dot of the name.
    found = model.search(unquote(typed), limit=MOST_SUGGESTIONS, **_SOUGHT[role])
    return list(found["matches"])


def _roots(matches: Iterable[Json]) -> list[str]:
    """An entity and its table are one root."""
    return list(dict.fromkeys(_root(match["selector"]) for match in matches))


def _root(selector: str) -> str:
    return lineage_root(selector) or selector


def _file_name(selector: str, report: str) -> str:
    """Such as `order.email.lineage.csv`, in characters that any file system takes."""
    root = read(selector)
    parts = [root.table, root.column] if isinstance(root, Ref) else [root.name]
    name = ".".join(re.sub(r"[^\w-]+", "_", part) for part in parts if part)
    return f"{name[:_LONGEST_FILE_NAME]}.{report}"
