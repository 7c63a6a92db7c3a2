"""The macros that a SQLMesh project's models call."""

from winze_engine.sql.dialect import Dialect
from winze_engine.targets.artifacts import Artifacts, sealed

_MACROS = '''\
from sqlglot import exp
from sqlmesh import macro
from sqlmesh.utils.errors import SQLMeshError


@macro()
def winze_guard(evaluator, problems: exp.Query):
    """Stops the run if the query gives a row.

    Audits run after a write. This runs before it, so the table keeps its last good rows.
    """
    if evaluator.runtime_stage not in ("creating", "evaluating"):
        return None
    for table in list(problems.find_all(exp.Table)):
        stored = exp.to_table(evaluator.resolve_table(table), dialect=evaluator.dialect)
        stored.set("alias", table.args.get("alias"))
        table.replace(stored)
    found = evaluator.engine_adapter.fetchone(problems)
    if found:
        raise SQLMeshError(found[0])
    return None


@macro()
def winze_published(evaluator, name: str, *columns: exp.Cast):
    """The rows that production holds now, without making the model depend on them.

    Before the first run there are none, and a column that is new there is NULL.
    """
    table = exp.to_table(name, dialect=evaluator.dialect)
    is_running = evaluator.runtime_stage in ("creating", "evaluating")
    exists = is_running and evaluator.engine_adapter.table_exists(table)
    held_columns = evaluator.engine_adapter.columns(table) if exists else ()
    present = {held.lower(): held for held in held_columns}
    projections = []
    for column in columns:
        held = present.get(column.this.name.lower())
        value = exp.column(held, quoted=True) if held else exp.null()
        projections.append(exp.alias_(exp.Cast(this=value, to=column.to), column.this.this))
    rows = exp.select(*projections)
    return (rows.from_(table) if exists else rows.where(exp.false())).subquery()
'''


def with_macro_calls(dialect: Dialect) -> Dialect:
    return dialect


def macro_files(dialect: Dialect) -> Artifacts:
    return sealed("macros/winze.py", _MACROS)
