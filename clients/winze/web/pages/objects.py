"""The page of one object."""

from collections.abc import Callable
from math import inf

from starlette.responses import Response

from winze.connection import Json
from winze.errors import RpcError
from winze.web import selectors
from winze.web.draft import Draft
from winze.web.pages.metrics import question
from winze.web.visit import Visit
from winze_protocol import codes
from winze_selectors import table_of


def show(visit: Visit) -> Response:
    model, selector = visit.model, visit.query("selector")
    kind = selectors.read(selector).kind
    base = model.fingerprint()  # Before the object, so that it is never the newer.
    try:
        found = model.get(selector)
    except RpcError as error:
        if error.code != codes.INVALID_PARAMS:
            raise
        return visit.show("missing.html", 404, error=error, meant=model.objects_in(error.message))
    details = _DETAILS[kind](visit, found) if kind in _DETAILS else {}
    diagnostics = _diagnostics_in(visit, [found, *details.get("sources", ())])
    return visit.show(
        f"objects/{kind}.html",
        kind=kind,
        object=found,
        base=base,
        diagnostics=visit.paged(diagnostics, "diagnostics"),
        private=visit.paged(found.get("downstream_of", []), "private"),
        **details,
    )


def _entity(visit: Visit, entity: Json) -> Json:
    model, name = visit.model, entity["name"]
    mappings = (model.get_if_any(f"mapping/{name}.{s}") for s in entity.get("sources", ()))
    return {
        "sources": list(filter(None, mappings)),
        "relationships": [r for r in model.relationships() if name in (r["from"], r["to"])],
        **_compiled(visit, entity),
    }


def _mapping(visit: Visit, mapping: Json) -> Json:
    return {"original": Draft.of_mapping(mapping)} if "declared" in mapping else {}


def _table(visit: Visit, table: Json) -> Json:
    selector = selectors.builder_of(table["selector"])
    builder = visit.model.get_if_any(selector) if selector else None
    if selector and selector.startswith("mart/") and not builder:
        # The tables of the two kinds are named alike.
        builder = visit.model.get_if_any(selector.replace("mart/", "rollup/", 1))
    is_built = builder and not builder["selector"].startswith("source/")
    return {"builder": builder, **(_compiled(visit, builder) if builder and is_built else {})}


def _column(visit: Visit, column: Json) -> Json:
    details: Json = {"table": visit.model.get(table_of(column["selector"]))}
    rows = visit.model.call("lineage.run", selector=column["selector"], max_depth=1)["rows"]
    for direction in ("upstream", "downstream"):
        that_way = [row for row in rows if row["direction"] == direction]
        details[direction] = visit.paged(that_way, direction)
    return details


def _metric(visit: Visit, metric: Json) -> Json:
    mart = visit.model.get(f"mart/{metric['marts'][0]}") if "marts" in metric else None
    return {"mart": mart, **question(visit, metric), **(_compiled(visit, mart) if mart else {})}


def _test(visit: Visit, test: Json) -> Json:
    try:
        [result] = visit.model.call("test", names=[test["name"]], cached=True)["tests"]
    except RpcError as error:
        return {"why_not_run": error.message}
    return {"failures": result["failures"]}


def _compiled(visit: Visit, built: Json) -> Json:
    try:
        return {"artifacts": visit.model.call("model.sql", selector=built["selector"])["artifacts"]}
    except RpcError as error:
        return {"why_no_sql": error.message}


_DETAILS: dict[str, Callable[[Visit, Json], Json]] = {
    "entity": _entity,
    "mapping": _mapping,
    "table": _table,
    "column": _column,
    "metric": _metric,
    "mart": _compiled,
    "rollup": _compiled,
    "step": _compiled,
    "test": _test,
}


def _diagnostics_in(visit: Visit, objects: list[Json]) -> list[Json]:
    """A declaration is taken to reach from its anchor to the next one in its file."""
    model, diagnostics = visit.model, visit.diagnostics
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
