"""The question on a metric's page. It never asks to reveal private values."""

from contextlib import suppress

from winze.connection import Json
from winze.errors import RpcError
from winze.web.chart import chart_of
from winze.web.visit import Visit

_TIME = "metric_time_"


def question(visit: Visit, metric: Json) -> Json:
    dimensions: list[str] = metric.get("dimensions", [])
    periods = [name.removeprefix(_TIME) for name in dimensions if name.startswith(_TIME)]
    if "period" in visit.request.query_params:
        by = visit.request.query_params.getlist("by")
        period = visit.query("period") if visit.query("period") in periods else ""
    else:
        by = metric.get("currency", {}).get("columns", [])
        period = _first_period(visit, metric, by) if periods else ""
    by = [name for name in by if not name.startswith(_TIME)]
    asked = _asked(metric, period, by) | {"where": visit.query("where").strip() or None}
    shown: Json = {
        "periods": periods,
        "groups": [name for name in dimensions if not name.startswith(_TIME)],
        "period": period,
        "by": by,
    }
    try:
        shown["sql"] = visit.model.call("metric.query", sql=True, **asked)["sql"]
    except RpcError as error:
        shown["why_no_query"] = error.message
    try:
        answer = visit.model.call("metric.query", **asked)
    except RpcError as error:
        return shown | {"why_no_answer": error.message}
    is_masked = any(column["masked"] for column in answer["columns"])
    chart = chart_of(answer["rows"], period) if period and not is_masked else None
    return shown | {"answer": answer, "rows": visit.paged(answer["rows"], "rows"), "chart": chart}


def _asked(metric: Json, period: str, by: list[str]) -> Json:
    return {"metrics": [metric["name"]], "by": [_TIME + period, *by] if period else by}


def _first_period(visit: Visit, metric: Json, by: list[str]) -> str:
    """One that compares days or weeks cannot be asked by month."""
    with suppress(RpcError):
        visit.model.call("metric.query", sql=True, **_asked(metric, "month", by))
        return "month"
    return "day"
