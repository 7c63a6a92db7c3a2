{# A slot is a part of a model's SQL that only a run can know, such as whether there is an archive
   yet. It compiles to its default, between two comments, and winze's materializations fill it in.
   A model's own text never holds a line end, so it cannot pass for one of those comments. #}
{% macro winze_slot(kind, default) %}
  {# No materialization of winze's runs a unit test, which is therefore a first run. #}
  {% if kind == 'each_column' and model.resource_type == 'unit_test' %}
    {% do return(winze_each_column(fromjson(varargs[3]), varargs[1], varargs[2])) %}
  {% endif %}
  {% set head = tojson([kind] + varargs | map('string') | list) %}
  {% do return('\n-- winze: ' ~ head ~ '\n' ~ default ~ '\n-- winze: end\n') %}
{% endmacro %}

{# `known` has the SQL for some kinds of slot. The others are looked up, once each. #}
{% macro winze_filled(sql, known) %}
  {% set pieces = sql.split('\n-- winze: ') %}
  {% set filled, looked_up = pieces[:1], {} %}
  {% for piece in pieces[1:] %}
    {% set head, _, default = piece.partition('\n') %}
    {% if head != 'end' and head not in looked_up %}
      {% set slot = fromjson(head) %}
      {% set found = known[slot[0]] if slot[0] in known else winze_look_up(slot[0], slot[1:], known) %}
      {% do looked_up.update({head: found}) %}
    {% endif %}
    {% do filled.append(default if looked_up.get(head) is none else looked_up[head]) %}
  {% endfor %}
  {% do return(filled | join) %}
{% endmacro %}

{% macro winze_look_up(kind, args, known) %}
  {% if kind == 'archive' %}
    {% do return(winze_archive(args[0]).rows) %}
  {% elif kind == 'latest_day' %}
    {% set latest = 'SELECT MAX(latest_day) FROM ' ~ known.kept ~ " AS kept WHERE kind = 'run'" %}
    {% set day = run_query(latest)[0][0] if known.kept %}
    {% do return("'" ~ day ~ "'" if day else none) %}
  {% elif kind == 'rejects' %}
    {% set kept = winze_beside(this, args[0]) %}
    {% do return(kept if winze_column_names(kept) else none) %}
  {% elif kind == 'old_rejects' %}
    {% do return(winze_old_rejects(args[0], winze_beside(this, args[1]))) %}
  {% elif kind == 'each_column' %}
    {% do return(winze_each_column(winze_source_columns(args[0], known), args[1], args[2])) %}
  {% elif kind == 'each_opened_column' %}
    {% do return(winze_each_column(winze_column_names(known.opened), '', args[0]) if known.opened else none) %}
  {% endif %}
  {% do exceptions.raise_compiler_error('winze knows no slot ' ~ kind) %}
{% endmacro %}

{# The template, for each column whose name is not among the `skipped`, which commas enclose. #}
{% macro winze_each_column(names, skipped, template) %}
  {% set items = [] %}
  {% for name in names if ',' ~ name | lower ~ ',' not in skipped %}
    {% set text, column = "'" ~ name | replace("'", "''") ~ "'", '"' ~ name | replace('"', '""') ~ '"' %}
    {% do items.append(template | replace('_winze_column', column) | replace("'_winze_name'", text)) %}
  {% endfor %}
  {% do return(items | join(',\n')) %}
{% endmacro %}

{% macro winze_source_columns(source, known) %}
  {% if 'source_columns' not in known %}
    {# It may be an ephemeral model. #}
    {% set ctes = model.extra_ctes | selectattr('sql') | map(attribute='sql') | join(',') %}
    {% set rows = ('WITH ' ~ ctes if ctes else '') ~ ' SELECT * FROM ' ~ source ~ ' LIMIT 0' %}
    {% do known.update({'source_columns': run_query(rows).column_names}) %}
  {% endif %}
  {% do return(known.source_columns) %}
{% endmacro %}

{# A model's table, without a dependency on it. #}
{% macro winze_published(name) %}
  {% set node = graph.nodes['model.' ~ model.package_name ~ '.' ~ name] %}
  {% do return(adapter.get_relation(node.database, node.schema, node.alias)) %}
{% endmacro %}

{# An entity's table at a first run, and again if format 1 has built it since. #}
{% macro winze_opened(entity, staged, is_first) %}
  {% set table = winze_published(staged) %}
  {% do return(winze_published(entity) if is_first or table and '_winze_origin' in winze_column_names(table) else none) %}
{% endmacro %}

{# Format 1 had one beside each reject table, and is in use for as long as that is there. #}
{% macro winze_old_ledger(rejects) %}
  {% set table = winze_published(rejects) %}
  {% set ledger = winze_beside(table, table.identifier | replace('__reject', '__ledger')) if table %}
  {% set columns = winze_column_names(ledger) if table and ledger.identifier != table.identifier else [] %}
  {% do return(ledger if 'reject_id' in columns and 'kind' not in columns else none) %}
{% endmacro %}

{% macro winze_old_rejects(name, kept) %}
  {% if not winze_column_names(kept) %}
    {% do return(winze_published(name)) %}
  {% endif %}
  {% set same = 'kept.reject_id = old_one.reject_id AND kept._load_id = old_one._load_id' %}
  {% set is_new = 'NOT EXISTS (SELECT 1 FROM ' ~ kept ~ ' AS kept WHERE ' ~ same ~ ')' %}
  {% do return('(SELECT * FROM ' ~ winze_published(name) ~ ' AS old_one WHERE ' ~ is_new ~ ')' if winze_old_ledger(name) else none) %}
{% endmacro %}

{% macro winze_beside(relation, name) %}
  {% do return(api.Relation.create(relation.database, relation.schema, name, type='table')) %}
{% endmacro %}

{% macro winze_table_of(name) %}
  {% do return(winze_beside(ref(name), ref(name).identifier)) %}
{% endmacro %}

{# Empty for a table that is not there. dbt's cache does not know the tables that winze makes, and
   dbt-duckdb silently rolls back the transaction when it is asked about a missing one. #}
{% macro winze_column_names(relation) %}
  {% set name = [relation.database, relation.schema, relation.identifier] | join('.') | replace("'", "''") %}
  {% set is_it = "LOWER(CONCAT_WS('.', table_catalog, table_schema, table_name)) = LOWER('" ~ name ~ "')" %}
  {% set is_there = run_query('SELECT 1 FROM information_schema.tables WHERE ' ~ is_it) | length > 0 %}
  {% do return(adapter.get_columns_in_relation(relation) | map(attribute='name') | list if is_there else []) %}
{% endmacro %}

{% macro winze_execute(sql) %}
  {% call statement('winze') %}{{ sql }}{% endcall %}
{% endmacro %}

{% macro winze_replace_this(sql) %}
  {# `dbt clone` leaves a view. #}
  {% set existing = load_cached_relation(this) %}
  {% do winze_execute('DROP ' ~ ('VIEW' if existing and existing.is_view else 'TABLE') ~ ' IF EXISTS ' ~ this ~ ' CASCADE') %}
  {% call statement('main') %}{{ get_create_table_as_sql(false, this, sql) }}{% endcall %}
{% endmacro %}
