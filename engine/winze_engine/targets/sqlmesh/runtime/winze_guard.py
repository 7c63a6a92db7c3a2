from sqlglot import exp
from sqlmesh import macro
from sqlmesh.utils.errors import SQLMeshError


@macro()
def winze_guard(evaluator, problems: exp.Query):
    """Stops the run if the query gives a row.

    Audits run after a write. This runs before it, so the table keeps its last good rows.
    """
    # A plan also creates tables that it leaves empty, and then names no snapshot.
    is_first_write = evaluator.runtime_stage == "creating" and "snapshot" in evaluator.locals
    if evaluator.runtime_stage != "evaluating" and not is_first_write:
        return
    found = evaluator.engine_adapter.fetchone(evaluator.resolve_tables(problems))
    if found:
        raise SQLMeshError(found[0])
    return
