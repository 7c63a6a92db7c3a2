"""The macros that a dbt project's models call."""

import re
from functools import cache
from hashlib import sha256

from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.scalars.macro_library import calling, definitions
from winze_engine.sql.scalars.macros import PREFIX, Macro
from winze_engine.sql.text.layout import call, indent
from winze_engine.targets.artifacts import Artifacts, runtime_file, runtime_text, sealed

_VALUES_HEADER = """\
{# How winze reads values. A cast that fails gives NULL, and `winze_failed` reports it. #}
"""
_DEFERRED = """\
{# Has dbt read a query when it compiles it, and not whenever it parses the project. Such a model
   lists what it depends on, as dbt cannot find that out. #}
{% macro winze_deferred() -%}
  {#- So that `state:modified` sees a change to the macros that such a query calls: DIGEST #}
  {{- render(caller()) if execute -}}
{%- endmacro %}
"""
_MACRO_CALL = f"{{{{ {PREFIX}"

# A model's text never holds `{{`, so each one opens a call of ours.
_CALL = re.compile(r"""\{\{ ((?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'"}])*) \}\}""")
_SMALL_NUMBER = re.compile("0|[1-9][0-9]{0,8}")


class Variable(str):
    """The name of a Jinja variable, among values that are written with `repr`."""

    def __repr__(self) -> str:
        return str(self)


@cache
def with_macro_calls(dialect: Dialect) -> Dialect:
    return calling(
        dialect.plain, lambda name, args: f"{{{{ {call(name, list(map(as_jinja, args)))} }}}}"
    )


def macro_files(dialect: Dialect) -> Artifacts:
    bodies = definitions(dialect.plain, lambda name, args: f"{name}({', '.join(args)})")
    values = "\n".join([_VALUES_HEADER, *map(_definition, bodies, bodies.values())])
    called = values + runtime_text("dbt", "winze_slots.sql")
    values += "\n" + _DEFERRED.replace("DIGEST", sha256(called.encode()).hexdigest()[:12])
    return runtime_file("dbt", "winze_guard.sql") | sealed("macros/winze_values.sql", values)


def calls_macros(sql: str) -> bool:
    return _MACRO_CALL in sql


def deferred(sql: str) -> str:
    return f"{{% call winze_deferred() %}}{{% raw -%}}\n{sql}\n{{%- endraw %}}{{% endcall %}}"


def guard_variable(name: Variable, sql: str) -> str:
    """Sets the variable to a hook, which dbt renders when it runs it."""
    hook = f"{{% call winze_guard() %}}\n{sql}\n{{% endcall %}}"
    return f"{{% set {name} %}}{{% raw %}}{hook}{{% endraw %}}{{% endset %}}"


def runtime_files(dialect: Dialect) -> Artifacts:
    """The materializations, and what they need to know of the dialect."""
    spelling = {
        "quote": dialect.quote,
        "escapes": {chr(code): escape for code, escape in dialect.escapes.items()},
        "text_type": dialect.type_name(STRING),
    }
    body = f"{{% macro winze_spelling() %}}\n  {{% do return({spelling!r}) %}}\n{{% endmacro %}}\n"
    files = sealed("macros/winze_spelling.sql", body)
    for name in ("tables", "slots", "stages", "replace", "keep", "patch"):
        files |= runtime_file("dbt", f"winze_{name}.sql")
    return files


def as_jinja(sql: str) -> str:
    """SQL, which may hold calls, as a Jinja expression."""
    if _SMALL_NUMBER.fullmatch(sql):
        return sql
    pieces = enumerate(_CALL.split(sql))
    return " ~ ".join(piece if index % 2 else _string(piece) for index, piece in pieces if piece)


def _string(text: str) -> str:
    quote = '"' if "'" in text else "'"
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def _definition(macro: Macro, pieces: list[str]) -> str:
    body = "".join(f"{{{{ {piece} }}}}" if i % 2 else piece for i, piece in enumerate(pieces))
    return (
        f"{{# {macro.comment} #}}\n"
        f"{{% macro {macro.name}({', '.join(macro.parameters)}) -%}}\n"
        f"{indent(body)}\n{{%- endmacro %}}\n"
    )
