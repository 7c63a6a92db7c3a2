"""The macros that a dbt project's models call."""

import re
from functools import cache

from winze_engine.sql.dialect import Dialect
from winze_engine.sql.layout import call, indent
from winze_engine.sql.macro_library import calling, definitions
from winze_engine.sql.macros import Macro
from winze_engine.targets.artifacts import Artifacts, sealed

_SCHEMA_MACRO = """\
{# Only the target `prod` writes `silver` and `gold`. Any other gets its own schema in front. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
  {%- if custom_schema_name is none -%}
    {{ target.schema }}
  {%- elif target.name == 'prod' -%}
    {{ custom_schema_name | trim }}
  {%- else -%}
    {{ target.schema }}_{{ custom_schema_name | trim }}
  {%- endif -%}
{%- endmacro %}
"""

_MACROS = """\
{# Stops the run if the query gives a row. Tests run after a write, and never under `dbt run`.
   This runs before it, so the table keeps its last good rows. #}
{% macro winze_guard() -%}
  {%- set problems = caller() -%}
  {%- for row in (run_query(problems) if execute else []) -%}
    {{ exceptions.raise_compiler_error(row[0]) }}
  {%- endfor -%}
{%- endmacro %}

{# The rows that a table beside this one holds now, without making this model depend on it.
   Before the first run there are none, and a column that is new there is NULL. #}
{% macro winze_published(name, columns, resettable=false) -%}
  {%- set relation = none -%}
  {%- set present = {} -%}
  {%- if execute and not (resettable and should_full_refresh()) -%}
    {%- set relation = adapter.get_relation(this.database, this.schema, name) -%}
  {%- endif -%}
  {%- for held in (adapter.get_columns_in_relation(relation) if relation else []) -%}
    {%- do present.update({held.name | lower: adapter.quote(held.name)}) -%}
  {%- endfor -%}
  (
    SELECT
    {%- for column, type in columns.items() %}
      CAST({{ present.get(column | lower, 'NULL') }} AS {{ type }}) AS {{ adapter.quote(column) }}
      {{- ',' if not loop.last }}
    {%- endfor %}
    {% if relation %}FROM {{ relation }}{% else %}WHERE FALSE{% endif %}
  )
{%- endmacro %}
"""

_VALUES_HEADER = """\
{# How winze reads values. A cast that fails gives NULL, and `winze_failed` reports it. #}
"""

# A model's text never holds `{{`, so each one opens a call of ours.
_CALL = re.compile(r"""\{\{ ((?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'"}])*) \}\}""")
_SMALL_NUMBER = re.compile("0|[1-9][0-9]{0,8}")


@cache
def with_macro_calls(dialect: Dialect) -> Dialect:
    return calling(
        dialect.plain, lambda name, args: f"{{{{ {call(name, list(map(_argument, args)))} }}}}"
    )


def macro_files(dialect: Dialect) -> Artifacts:
    bodies = definitions(dialect.plain, lambda name, args: f"{name}({', '.join(args)})")
    values = "\n".join([_VALUES_HEADER, *map(_definition, bodies, bodies.values())])
    return (
        sealed("macros/generate_schema_name.sql", _SCHEMA_MACRO)
        | sealed("macros/winze.sql", _MACROS)
        | sealed("macros/winze_values.sql", values)
    )


def _argument(sql: str) -> str:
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
