from sqlglot import exp
from sqlmesh import macro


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
