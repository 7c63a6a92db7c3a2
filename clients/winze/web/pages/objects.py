"""The page of one object, and its preview."""

from collections.abc import Callable
from math import inf

from starlette.exceptions import HTTPException
from starlette.responses import Response

from winze.connection import Json
from winze.errors import RpcError
from winze.web import selectors
from winze.web.model import ServedModel
from winze.web.visit import Visit, status_of
from winze_protocol import codes
from winze_selectors import table_of


def show(visit: Visit) -> Response:
    selector = visit.query("selector")
    kind = selectors.read(selector).kind
    base = visit.model.fingerprint()  # Before the object, so that it is never the newer.
    found = get_or_404(visit.model, selector)
    details = _DETAILS[kind](visit.model, found) if kind in _DETAILS else {}
    return visit.show(
        f"objects/{kind if kind in _DETAILS else 'any'}.html",
        kind=kind,
        object=found,
        base=base,
        diagnostics=_diagnostics_in(visit.model, [found, *details.get("sources", ())]),
        **details,
    )


def preview(visit: Visit) -> Response:
    """It never asks to reveal private values."""
    asked = {"selector": visit.query("selector"), "by": visit.query("by").strip() or None}
    try:
        return visit.show("preview.html", preview=visit.model.call("preview", **asked))
    except RpcError as error:
        return visit.show("preview.html", status_of(error), error=error)


def get_or_404(model: ServedModel, selector: str) -> Json:
    try:
        return model.get(selector)
    except RpcError as error:
        if error.code == codes.INVALID_PARAMS:
            raise HTTPException(404, error.message) from None
        raise


def _entity(model: ServedModel, entity: Json) -> Json:
    name, relationships = entity["name"], model.relationships()
    mappings = (model.get_if_any(f"mapping/{name}.{s}") for s in entity.get("sources", ()))
    return {
        "sources": list(filter(None, mappings)),
        "relationships": [r for r in relationships if name in (r.get("from"), r.get("to"))],
        **_compiled(model, entity),
    }


def _table(model: ServedModel, table: Json) -> Json:
    selector = selectors.builder_of(table["selector"])
    builder = model.get_if_any(selector) if selector else None
    is_built = builder and not builder["selector"].startswith("source/")
    return {"builder": builder, **(_compiled(model, builder) if builder and is_built else {})}


def _column(model: ServedModel, column: Json) -> Json:
    return {"table": model.get(table_of(column["selector"]))}


def _metric(model: ServedModel, metric: Json) -> Json:
    """A metric has no SQL of its own: it is a measure of a mart."""
    mart = model.get(f"mart/{metric['marts'][0]}") if "marts" in metric else None
    return {"mart": mart, **(_compiled(model, mart) if mart else {})}


def _compiled(model: ServedModel, built: Json) -> Json:
    try:
        return {"artifacts": model.call("model.sql", selector=built["selector"])["artifacts"]}
    except RpcError as error:
        return {"why_no_sql": error.message}


_DETAILS: dict[str, Callable[[ServedModel, Json], Json]] = {
    "entity": _entity,
    "table": _table,
    "column": _column,
    "metric": _metric,
    "mart": _compiled,
    "step": _compiled,
    "source": lambda model, source: {},
    "mapping": lambda model, mapping: {},
}


def _diagnostics_in(model: ServedModel, objects: list[Json]) -> list[Json]:
    """A declaration is taken to reach from its anchor to the next one in its file."""
    diagnostics = model.diagnostics()
    paths = {diagnostic["path"] for diagnostic in diagnostics}
    extents = []
    for anchor in (found["anchor"] for found in objects if found["anchor"]["path"] in paths):
        symbols = model.call("editor.symbols", path=anchor["path"])["symbols"]
        starts = (symbol["span"]["line"] for symbol in symbols if not symbol.get("container"))
        end = min((line for line in starts if line > anchor["line"]), default=inf)
        extents.append((anchor["path"], anchor["line"], end))
    return [
        d
        for d in diagnostics
        if any(d["path"] == path and start <= d["line"] < end for path, start, end in extents)
    ]
