# How winze reads values. A cast that fails gives NULL, and `winze_failed` reports it.
# `exp.var` hands SQL over unparsed, which is faster: SQLMesh parses the whole query again anyway.
import re

from sqlglot import exp
from sqlmesh.core.macros import SQL, macro
from sqlmesh.utils.errors import ParsetimeAdapterCallError

# By name, the SQL of each value macro below, with `\0` and a number for each argument. SQLMesh
# copies into a model all that its macros name, and is far quicker at that with text than with code.
TEMPLATES = {}


@macro()
def winze_deferred(evaluator, snapshots):
    """Has SQLMesh read a query when it runs or renders it, and not whenever it loads the project.

    Such a model lists what it depends on, as SQLMesh cannot find that out.
    """
    if evaluator.runtime_stage == "loading" and not snapshots:
        raise ParsetimeAdapterCallError("this query is read when it runs")

    def filling(template):
        def fill(evaluator, *args):
            texts = [arg.sql(evaluator.dialect) for arg in args]
            return exp.var(re.sub("\0([0-9])", lambda hole: texts[int(hole[1])], template))

        return fill

    evaluator.macros["@WINZE_SLOT"] = winze_slot
    evaluator.macros.update({f"@{name.upper()}": filling(sql) for name, sql in TEMPLATES.items()})
    return ""


@macro()
def winze_slot(evaluator, kind: str, default, *args):
    """A part of a query that only a run can know. winze's materializations say how to fill it."""
    fill = evaluator.locals.get("winze_fill")
    found = fill(evaluator, kind, args) if fill else None
    if found is not None:
        return exp.var(found)
    if kind == "archive":
        # As a table, so that SQLMesh finds the model.
        return exp.to_table(default.sql(evaluator.dialect), dialect=evaluator.dialect)
    return default


def templates_of(macros):
    """The value macros are those that take nothing but SQL."""
    templates = {}
    for name, function in macros.items():
        types = list(getattr(function, "__annotations__", {}).values())
        if name.startswith("winze_") and set(types) == {SQL}:
            templates[name] = function(None, *(f"\0{n}" for n in range(len(types)))).name
    return templates
