"""The macros that a dbt project's models call."""

from winze_engine.sql.dialect import Dialect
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


def with_macro_calls(dialect: Dialect) -> Dialect:
    return dialect


def macro_files(dialect: Dialect) -> Artifacts:
    files = sealed("macros/generate_schema_name.sql", _SCHEMA_MACRO)
    return files | sealed("macros/winze.sql", _MACROS)
