{# The rows that a model's table holds now, without making this model depend on it.
   There are none before the first run, and a column that is new is NULL. #}
{% macro winze_history(name, columns, resettable=false) -%}
  {%- set relation = none -%}
  {%- if execute and not (resettable and should_full_refresh()) -%}
    {%- set node = graph.nodes['model.' ~ model.package_name ~ '.' ~ name] -%}
    {%- set relation = adapter.get_relation(node.database, node.schema, node.alias) -%}
  {%- endif -%}
  {%- set held = {} -%}
  {%- for column in (adapter.get_columns_in_relation(relation) if relation else []) -%}
    {%- do held.update({column.name | lower: column}) -%}
  {%- endfor -%}
  {%- do winze_refuse_a_lost_column(name, held | list, columns | map('lower') | list) -%}
  (
    SELECT
    {%- for column, type in columns.items() %}
      {%- set stored = held.get(column | lower) %}
      {%- do winze_refuse_a_changed_value(relation, stored, type) if stored else none %}
      CAST({{ adapter.quote(stored.name) if stored else 'NULL' }} AS {{ type }}) AS {{ adapter.quote(column) }}
      {{- ',' if not loop.last }}
    {%- endfor %}
    {% if relation %}FROM {{ relation }}{% else %}WHERE FALSE{% endif %}
  )
{%- endmacro %}

{% macro winze_refuse_a_lost_column(name, held, wanted) %}
  {% for gone in held if gone not in wanted and gone[0] != '_' and '__' not in gone %}
    {% for new in wanted if new not in held and new[0] != '_' and '__' not in new %}
      {% do exceptions.raise_compiler_error(
        name ~ " would lose the history of `" ~ gone ~ "` and start `" ~ new ~ "` empty. If that is "
        ~ "a rename, declare `renamed_from`; if not, deploy the two changes one after the other."
      ) %}
    {% endfor %}
  {% endfor %}
{% endmacro %}

{% macro winze_refuse_a_changed_value(relation, stored, type) %}
  {% set column, old = adapter.quote(stored.name), stored.data_type %}
  {% set old_name = old | upper | replace('NUMERIC', 'DECIMAL') | replace(',', ', ') %}
  {% if stored.name[0] != '_' and old_name != type and not (stored.is_string() and type == 'TEXT') %}
    {% set changed %}
      SELECT 1 FROM {{ relation }}
      WHERE CAST(CAST({{ column }} AS {{ type }}) AS {{ old }}) IS DISTINCT FROM {{ column }}
      LIMIT 1
    {% endset %}
    {% do exceptions.raise_compiler_error(
      relation.identifier ~ " holds values of `" ~ stored.name ~ "` that " ~ type ~ " would change. "
      ~ "Keep its type, or add the new one as another field."
    ) if old_name != 'ARRAY' and run_query(changed) | length else none %}
  {% endif %}
{% endmacro %}

{# `--empty` rebuilds a table with no rows, and the next run would take that for its history. #}
{% macro winze_keep_history() -%}
  {%- set any_row = "SELECT 1 FROM " ~ this ~ " LIMIT 1" -%}
  {%- if execute and flags.EMPTY and load_relation(this) and run_query(any_row) | length -%}
    {{ exceptions.raise_compiler_error("--empty would erase the history in " ~ this.identifier) }}
  {%- endif -%}
{%- endmacro %}
