{# How a write is made whole or not at all: in a `transaction`, as one `statement`, or on plain
   Spark, which has neither, by a `rename`. #}
{% macro winze_writes_by() %}
  {% do return({'duckdb': 'transaction', 'postgres': 'transaction', 'spark': 'rename'}.get(adapter.type(), 'statement')) %}
{% endmacro %}

{% macro winze_execute(sql) %}
  {% call statement('winze') %}{{ sql }}{% endcall %}
{% endmacro %}

{% macro winze_literal(text) %}
  {% set escapes, characters = winze_spelling().escapes, [] %}
  {% for character in text %}
    {% do characters.append(escapes.get(character, character)) %}
  {% endfor %}
  {% do return("'" ~ characters | join ~ "'") %}
{% endmacro %}

{% macro winze_quoted(name) %}
  {% set quote = winze_spelling().quote %}
  {% do return(quote ~ name | replace(quote, quote ~ quote) ~ quote) %}
{% endmacro %}

{% macro winze_beside(relation, name) %}
  {% set table, quoted = api.Relation.create(relation.database, relation.schema, name, type='table'), relation.quote_policy %}
  {% do return(table.quote(quoted.database, quoted.schema, quoted.identifier)) %}
{% endmacro %}

{# On Snowflake, a name that needs quotes has them in its alias. #}
{% macro winze_with_suffix(relation, suffix) %}
  {% set name = relation.identifier %}
  {% do return(winze_beside(relation, name[:-1] ~ suffix ~ '"' if name.endswith('"') else name ~ suffix)) %}
{% endmacro %}

{% macro winze_table_of(name) %}
  {% do return(winze_beside(ref(name), ref(name).identifier)) %}
{% endmacro %}

{# A model's table, without a dependency on it. #}
{% macro winze_published(name) %}
  {% set node = graph.nodes['model.' ~ model.package_name ~ '.' ~ name] %}
  {% do return(adapter.get_relation(node.database, node.schema, node.alias)) %}
{% endmacro %}

{# Empty for a table that is not there. dbt's cache does not know the tables that winze makes. #}
{% macro winze_column_names(relation) %}
  {% if winze_writes_by() == 'transaction' %}
    {# dbt-duckdb silently rolls back the transaction when it is asked about a missing table. #}
    {% set name = winze_literal([relation.database, relation.schema, relation.identifier] | join('.')) %}
    {% set is_it = "LOWER(CONCAT_WS('.', table_catalog, table_schema, table_name)) = LOWER(" ~ name ~ ")" %}
    {% if run_query('SELECT 1 FROM information_schema.tables WHERE ' ~ is_it) | length == 0 %}
      {% do return([]) %}
    {% endif %}
  {% elif winze_writes_by() == 'rename' and not winze_finish_rename(relation) %}
    {% do return([]) %}
  {% endif %}
  {% do return(adapter.get_columns_in_relation(relation) | map(attribute='name') | list) %}
{% endmacro %}

{% macro winze_has_column(relation, name) %}
  {% do return(name in winze_column_names(relation) | map('lower')) %}
{% endmacro %}

{# A table that dbt knows nothing of. Its old rows stay until the new ones are written. #}
{% macro winze_rewrite(table, rows, layout='') %}
  {% if winze_writes_by() == 'statement' %}
    {% do winze_execute('CREATE OR REPLACE TABLE ' ~ table ~ ' ' ~ layout ~ ' AS ' ~ rows) %}
  {% elif winze_writes_by() == 'rename' %}
    {% set following = winze_with_suffix(table, '__next') %}
    {% do winze_execute('DROP TABLE IF EXISTS ' ~ following) %}
    {% do winze_execute('CREATE TABLE ' ~ following ~ ' AS ' ~ rows) %}
    {% do winze_execute('DROP TABLE IF EXISTS ' ~ table) %}
    {% do winze_execute('ALTER TABLE ' ~ following ~ ' RENAME TO ' ~ table) %}
  {% else %}
    {# To drop it would drop the views on it. #}
    {% do winze_execute('CREATE TABLE IF NOT EXISTS ' ~ table ~ ' AS ' ~ rows ~ ' LIMIT 0') %}
    {% do winze_execute('TRUNCATE ' ~ table) %}
    {% do winze_execute('INSERT INTO ' ~ table ~ ' ' ~ rows) %}
  {% endif %}
{% endmacro %}

{# Whether the table is there, once a `winze_rewrite` that was killed has its last step. #}
{% macro winze_finish_rename(table) %}
  {% set name, following = table.identifier | lower, winze_with_suffix(table, '__next') %}
  {% set found = run_query('SHOW TABLES IN ' ~ table.without_identifier() ~ " LIKE '" ~ name ~ "*'") | map(attribute=1) | list %}
  {% if name not in found and name ~ '__next' in found %}
    {% do winze_execute('ALTER TABLE ' ~ following ~ ' RENAME TO ' ~ table) %}
  {% endif %}
  {% do return(name in found or name ~ '__next' in found) %}
{% endmacro %}
