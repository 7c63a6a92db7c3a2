{# Stops the run if the query gives a row. Tests run after a write, and never under `dbt run`.
   This runs before it, so the table keeps its last good rows. #}
{% macro winze_guard() -%}
  {%- set problems = caller() -%}
  {%- if execute and model.extra_ctes -%}
    {#- The ephemeral models that it reads. -#}
    {%- set ctes = model.extra_ctes | selectattr('sql') | map(attribute='sql') | join(',') -%}
    {%- set problems = 'WITH ' ~ ctes ~ ' SELECT * FROM (' ~ problems ~ ') AS problems' -%}
  {%- endif -%}
  {%- for row in (run_query(problems) if execute else []) -%}
    {{ exceptions.raise_compiler_error(row[0]) }}
  {%- endfor -%}
{%- endmacro %}
