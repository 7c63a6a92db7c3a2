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
    found = evaluator.engine_adapter.fetchone(over_stored_tables(evaluator, problems))
    if found:
        raise SQLMeshError(found[0])
    return


def over_stored_tables(evaluator, query):
    """SQLMesh does this for a model's query, but not for what a macro runs."""
    for table in [table for table in query.find_all(exp.Table) if table.db]:
        name = exp.table_(table.this, table.args["db"], table.args.get("catalog"))
        snapshot = evaluator.get_snapshot(name)
        if snapshot and snapshot.is_embedded:
            embedded = over_stored_tables(evaluator, snapshot.model.render_query_or_raise().copy())
            table.replace(embedded.subquery(table.alias_or_name))
            continue
        stored = exp.to_table(evaluator.resolve_table(table), dialect=evaluator.dialect)
        stored.set("alias", table.args.get("alias"))
        table.replace(stored)
    return query
