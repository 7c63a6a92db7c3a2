from sqlglot import exp
from sqlmesh import macro
from sqlmesh.utils.errors import SQLMeshError


@macro()
def winze_guard(evaluator, problems: exp.Query):
    """Stops the run if the query gives a row.

    Audits run after a write. This runs before it, so the table keeps its last good rows.
    """
    if evaluator.runtime_stage not in ("creating", "evaluating"):
        return
    for table in list(problems.find_all(exp.Table)):
        stored = exp.to_table(evaluator.resolve_table(table), dialect=evaluator.dialect)
        stored.set("alias", table.args.get("alias"))
        table.replace(stored)
    found = evaluator.engine_adapter.fetchone(problems)
    if found:
        raise SQLMeshError(found[0])
    return
