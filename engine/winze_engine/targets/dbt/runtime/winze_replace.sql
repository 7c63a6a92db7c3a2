{# dbt's `table`, with the slots filled in. On Trino it is also one statement, where dbt's own
   would leave no table between two renames. #}
{% materialization winze_replace, default %}
  {% do run_hooks(pre_hooks) %}
  {% do winze_replace_this(winze_filled(sql, {})) %}
  {% do apply_grants(this.incorporate(type='table'), config.get('grants'), should_revoke=true) %}
  {% do persist_docs(this.incorporate(type='table'), model) %}
  {% do run_hooks(post_hooks) %}
  {% do adapter.commit() %}
  {% do return({'relations': [this.incorporate(type='table')]}) %}
{% endmaterialization %}

{% macro winze_replace_this(sql) %}
  {# `dbt clone` leaves a view. #}
  {% set existing = load_cached_relation(this) %}
  {% set drop = 'DROP ' ~ ('VIEW' if existing and existing.is_view else 'TABLE') ~ ' IF EXISTS ' ~ this %}
  {% if winze_writes_by() == 'transaction' %}
    {% do winze_execute(drop ~ ' CASCADE') %}
  {% elif winze_writes_by() == 'rename' or existing and (existing.is_view or not winze_keeps_its_layout(existing)) %}
    {% do winze_execute(drop) %}
  {% endif %}
  {% call statement('main') %}
    {{ dbt.trino__create_table_as(false, this, sql, 'replace') if adapter.type() == 'trino' else create_table_as(false, this, sql) }}
  {% endcall %}
  {# Or dbt would take the views that CASCADE has dropped to be there still, and fail to replace them. #}
  {% if existing and winze_writes_by() == 'transaction' %}
    {% do adapter.cache_dropped(existing) %}
    {% do adapter.cache_added(existing.incorporate(type='table')) %}
  {% endif %}
{% endmacro %}

{# BigQuery replaces a table only by one with the same partitions and clustering. #}
{% macro winze_keeps_its_layout(existing) %}
  {% do return(adapter.type() != 'bigquery' or adapter.is_replaceable(
    existing, adapter.parse_partition_by(config.get('partition_by')), config.get('cluster_by')
  )) %}
{% endmacro %}
