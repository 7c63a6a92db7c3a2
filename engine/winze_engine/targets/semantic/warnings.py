"""How a model is told what a tool lacks."""

from winze_engine.diagnostics import Place, Problem
from winze_engine.model.metrics.marts import Mart
from winze_engine.targets.semantic.readings import LeftOut


def left_out(tool: str, what: str, why: LeftOut, place: Place) -> Problem:
    message = f"{tool} does not get {what}: {why.message}"
    return Problem("engine-limit", message, why.help, place, severity="warning")


def other_weeks(tool: str, served: Mart, help: str) -> list[Problem]:
    """`help` has a place for the column's name."""
    place = Place("mart", served.name).at("flatten")
    return [
        Problem(
            "engine-limit",
            f"{tool}'s own weeks start on Monday, and those of `{column.name}` on "
            f"{column.week_start.title()}",
            help.format(column.name),
            place,
            severity="warning",
        )
        for column in served.columns.values()
        if served.measures and column.week_start != "monday"
    ]
