"""The macros that a SQLMesh project's models call."""

import re
from collections.abc import Sequence
from functools import cache

from winze_engine.sql.dialects import Dialect
from winze_engine.sql.scalars.macro_library import calling, definitions
from winze_engine.sql.scalars.macros import Macro
from winze_engine.sql.text.layout import call, indent
from winze_engine.targets.artifacts import Artifacts, runtime_file, runtime_text, sealed

_VALUE_CALL = re.compile(r"@WINZE_(?!SLOT\()")


@cache
def with_macro_calls(dialect: Dialect) -> Dialect:
    return calling(dialect.plain, lambda name, args: call("@" + name.upper(), args))


def macro_files(dialect: Dialect) -> Artifacts:
    bodies = definitions(dialect.plain, _python_call)
    parts = [
        runtime_text("sqlmesh", "winze_values.py"),
        *map(_definition, bodies, bodies.values()),
        "TEMPLATES.update(templates_of(globals()))\n",
    ]
    values = sealed("macros/winze_values.py", "\n\n".join(parts))
    return runtime_file("sqlmesh", "winze_guard.py") | values


def reads_values(sql: str) -> bool:
    """With its macros written out, such a query is long, and so slow for SQLMesh to parse."""
    return _VALUE_CALL.search(sql) is not None


def deferred(sql: str) -> str:
    return f"JINJA_QUERY_BEGIN; {{{{ winze_deferred(snapshots) }}}}\n{sql}\nJINJA_END"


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
