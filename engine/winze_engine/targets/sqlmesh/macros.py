"""The macros that a SQLMesh project's models call."""

from collections.abc import Sequence
from functools import cache

from winze_engine.sql.dialects import Dialect
from winze_engine.sql.scalars.macro_library import calling, definitions
from winze_engine.sql.scalars.macros import Macro
from winze_engine.sql.text.layout import call, indent
from winze_engine.targets.artifacts import Artifacts, runtime_file, sealed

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
    return runtime_file("sqlmesh", "winze_guard.py") | sealed("macros/winze_values.py", values)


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
