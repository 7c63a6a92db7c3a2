"""Lets a model read the rows that an earlier run left, without depending on them.

SQLMesh keeps a table for each version of a model, and a revert or a promotion can point production
at one that was built before the last run. So a small log beside those tables records the order in
which they were built and which of them production has used. History is the latest of those.
"""

from sqlglot import exp
from sqlmesh import macro
from sqlmesh.utils.errors import SQLMeshError


@macro()
def winze_history(evaluator, name: str, *columns: exp.Cast):
    """There are no rows before the first run, and a column that is new is NULL."""
    is_running = evaluator.runtime_stage in ("creating", "evaluating")
    table = (
        latest_table(evaluator, exp.to_table(name, dialect=evaluator.dialect))
        if is_running
        else None
    )
    held = evaluator.engine_adapter.columns(table) if table else {}
    spellings = {column.lower(): column for column in held}
    refuse_a_lost_column(name, spellings, [column.this.name.lower() for column in columns])
    projections = []
    for column in columns:
        stored = spellings.get(column.this.name.lower())
        value = exp.Cast(
            this=exp.column(stored, quoted=True) if stored else exp.null(), to=column.to
        )
        if stored and held[stored].sql(evaluator.dialect) != column.to.sql(evaluator.dialect):
            refuse_a_changed_value(evaluator, name, table, value, held[stored])
        projections.append(exp.alias_(value, column.this.this))
    rows = exp.select(*projections)
    return (rows.from_(table) if table else rows.where(exp.false())).subquery()


@macro()
def winze_record(evaluator, name: str):
    """Logs that this table has been built, or has become production's."""
    if evaluator.runtime_stage not in ("creating", "evaluating", "promoting"):
        return
    adapter, dialect = evaluator.engine_adapter, evaluator.dialect
    model, table = (exp.to_table(text, dialect=dialect) for text in (name, evaluator.this_model))
    is_promotion = evaluator.runtime_stage == "promoting"
    if is_promotion:
        if (table.db, table.name.lower()) != (model.db, model.name.lower()):
            return
        table = exp.to_table(evaluator.get_snapshot(model).table_name())
    elif evaluator.runtime_stage == "creating" and not has_rows(adapter, table, exp.true()):
        # A plan that skips the backfill creates the table and leaves it empty.
        return
    log = log_of(model, table)
    types = {"stored_as": exp.DataType.build("text"), "build": exp.DataType.build("bigint")}
    adapter.create_table(log, types)
    build = 0 if is_promotion else 1 + max([0, *(build for _, build in entries(adapter, log))])
    adapter.execute(exp.insert(exp.values([(table.name, build)]), log))
    return


def log_of(model, beside):
    return exp.table_(
        f"winze_log__{model.name.lower()}", beside.db, beside.catalog or None, quoted=True
    )


def entries(adapter, log):
    """A build has a rising number, and a promotion has 0."""
    return adapter.fetchall(
        exp.select("stored_as", "MAX(build)").from_(log).group_by("stored_as", "build = 0")
    )


def latest_table(evaluator, model):
    adapter = evaluator.engine_adapter
    log = log_of(model, exp.to_table(evaluator.this_model, dialect=evaluator.dialect))
    logged = entries(adapter, log) if adapter.table_exists(log) else []
    builds = sorted(
        ((build, name) for name, build in logged if build and (name, 0) in map(tuple, logged)),
        reverse=True,
    )
    tables = [exp.table_(name, log.db, log.catalog or None, quoted=True) for _, name in builds]
    # An entity that has only now become incremental has no log yet.
    return next((table for table in [*tables, model] if adapter.table_exists(table)), None)


def has_rows(adapter, table, condition):
    return bool(adapter.fetchone(exp.select("1").from_(table).where(condition).limit(1)))


def refuse_a_lost_column(name, held, wanted):
    gone, new = (
        [
            column
            for column in ours
            if column not in theirs and column[0] != "_" and "__" not in column
        ]
        for ours, theirs in ((held, wanted), (wanted, held))
    )
    if gone and new:
        raise SQLMeshError(
            f"{name} would lose the history of `{gone[0]}` and start `{new[0]}` empty. If that is "
            "a rename, declare `renamed_from`; if not, deploy the two changes one after the other."
        )


def refuse_a_changed_value(evaluator, name, table, cast, old_type):
    back = exp.Cast(this=cast.copy(), to=old_type.copy())
    if has_rows(
        evaluator.engine_adapter, table, exp.NullSafeNEQ(this=back, expression=cast.this.copy())
    ):
        raise SQLMeshError(
            f"{name} holds values of `{cast.this.name}` that {cast.to.sql(evaluator.dialect)} "
            "would change. Keep its type, or add the new one as another field."
        )
