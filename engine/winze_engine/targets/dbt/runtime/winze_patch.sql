{# A table that is built whole if its SQL or an input's old rows have changed, and otherwise takes
   only what its inputs have gained. `_winze_build` names the whole build, and `_winze_patch` counts
   on from it. An entity has no room for those two, so it has them in a table beside it. #}
{% materialization winze_patch, default %}
  {% set options = model.config.meta.winze %}
  {% set state = winze_beside(this, this.identifier ~ '__done') if options.is_published else this %}
  {% set builds = [] %}
  {% for name in options.inputs %}
    {% do builds.append(winze_archive(name).build if options.reads_archive else winze_progress(winze_table_of(name)).build) %}
  {% endfor %}
  {% set recipe = local_md5(sql ~ tojson(model.config) ~ builds) %}
  {% set done = winze_progress(state) %}
  {% set patches = done.build.startswith(recipe) and not should_full_refresh() and not flags.EMPTY
    and (not options.is_published or winze_is_intact(state)) %}
  {% set build = done.build if patches else recipe ~ invocation_id %}

  {% if options.is_published and not patches %}
    {% do dbt.get('materialization_table_' ~ adapter.type(), dbt.materialization_table_default)() %}
    {% do winze_record(state, build, options) %}
    {% do adapter.commit() %}
  {% else %}
    {% set rows = winze_filled(sql, {
      'previous': this if patches else none,
      'since': done.patch if patches else none,
      'build': "'" ~ build ~ "'",
    }) %}
    {% do run_hooks(pre_hooks, inside_transaction=false) %}
    {% do run_hooks(pre_hooks, inside_transaction=true) %}
    {% do winze_apply_patch(rows, done.patch, options) if patches else winze_replace_this(rows) %}
    {% if options.is_published %}
      {% do winze_record(state, build, options) %}
      {% do apply_grants(this, config.get('grants'), should_revoke=true) %}
      {% do persist_docs(this.incorporate(type='table'), model) %}
    {% endif %}
    {% do run_hooks(post_hooks, inside_transaction=true) %}
    {% do adapter.commit() %}
    {% do run_hooks(post_hooks, inside_transaction=false) %}
  {% endif %}
  {% do return({'relations': [this.incorporate(type='table')]}) %}
{% endmaterialization %}

{% macro winze_apply_patch(rows, since, options) %}
  {% do winze_execute('CREATE TEMPORARY TABLE winze_patch AS ' ~ rows) %}
  {% if options.key %}
    {# An entity also loses the keys that now have no row to publish. #}
    {% set changed = winze_table_of(options.inputs[0]) ~ ' WHERE _winze_patch > ' ~ since if options.is_published else 'winze_patch' %}
    {% set key = options.key | join(', ') %}
    {% do winze_execute('DELETE FROM ' ~ this ~ ' WHERE (' ~ key ~ ') IN (SELECT ' ~ key ~ ' FROM ' ~ changed ~ ')') %}
  {% endif %}
  {% call statement('main') %}INSERT INTO {{ this }} SELECT * FROM winze_patch{% endcall %}
  {% do winze_execute('DROP TABLE winze_patch') %}
{% endmacro %}

{% macro winze_progress(table) %}
  {% set latest = 'SELECT _winze_build, (SELECT MAX(_winze_patch) FROM ' ~ table ~ ') FROM ' ~ table ~ ' LIMIT 1' %}
  {% for row in (run_query(latest) if '_winze_build' in winze_column_names(table) else []) %}
    {% do return({'build': row[0], 'patch': row[1] | int}) %}
  {% endfor %}
  {% do return({'build': '', 'patch': none}) %}
{% endmacro %}

{% macro winze_record(state, build, options) %}
  {% do winze_execute('DROP TABLE IF EXISTS ' ~ state) %}
  {% call statement('winze') %}
    CREATE TABLE {{ state }} AS SELECT
      CAST('{{ build }}' AS TEXT) AS _winze_build,
      (SELECT COALESCE(MAX(_winze_patch), -1) FROM {{ winze_table_of(options.inputs[0]) }}) AS _winze_patch,
      (SELECT COUNT(*) FROM {{ this }}) AS _winze_rows
  {% endcall %}
{% endmacro %}

{# Someone may have dropped or emptied the entity since. #}
{% macro winze_is_intact(state) %}
  {% set same = 'SELECT 1 FROM ' ~ state ~ ' WHERE _winze_rows = (SELECT COUNT(*) FROM ' ~ this ~ ')' %}
  {% do return(load_cached_relation(this) is not none and run_query(same) | length > 0) %}
{% endmacro %}

{# `--empty` rebuilds a table with no rows, and those of a first run are not yet in any archive. #}
{% macro winze_keep_history() -%}
  {%- set any_row = "SELECT 1 FROM " ~ this ~ " LIMIT 1" -%}
  {%- if execute and flags.EMPTY and load_relation(this) and run_query(any_row) | length -%}
    {{ exceptions.raise_compiler_error("--empty would erase the rows of " ~ this.identifier) }}
  {%- endif -%}
{%- endmacro %}
