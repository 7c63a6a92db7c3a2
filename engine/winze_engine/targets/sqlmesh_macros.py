"""The macros that a SQLMesh project's models call."""

from collections.abc import Sequence
from functools import cache

from winze_engine.sql.dialect import Dialect
from winze_engine.sql.layout import call, indent
from winze_engine.sql.macro_library import calling, definitions
from winze_engine.sql.macros import Macro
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

_VALUES_HEADER = """\
# How winze reads values. A cast that fails gives NULL, and `winze_failed` reports it.
# `exp.var` hands SQL over unparsed, which is faster: SQLMesh parses the whole query again anyway.
from sqlglot import exp
from sqlmesh.core.macros import SQL, macro
"""


@cache
def with_macro_calls(dialect: Dialect) -> Dialect:
    return calling(dialect.plain, lambda name, args: call("@" + name.upper(), args))


def macro_files(dialect: Dialect) -> Artifacts:
    bodies = definitions(dialect.plain, _python_call)
    values = "\n\n".join([_VALUES_HEADER, *map(_definition, bodies, bodies.values())])
    return sealed("macros/winze.py", _MACROS) | sealed("macros/winze_values.py", values)


def _python_call(name: str, args: Sequence[str]) -> str:
    return f"{name}(evaluator, {', '.join(args)})"


def _definition(macro: Macro, pieces: list[str]) -> str:
    body = "".join(
        f"{{{piece}}}" if index % 2 else piece.replace("{", "{{").replace("}", "}}")
        for index, piece in enumerate(pieces)
    )
    head = _python_call(macro.name, [f"{parameter}: SQL" for parameter in macro.parameters])
    return (
        f'@macro()\ndef {head}:\n    """{macro.comment}"""\n'
        f'    return exp.var(rf"""\n{indent(body, " " * 8)}\n    """)\n'
    )
