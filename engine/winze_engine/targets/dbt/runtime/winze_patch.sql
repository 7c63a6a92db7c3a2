{# A table that is built whole if its SQL or an input's old rows have changed, and otherwise takes
   only what its inputs have gained. `_winze_build` names the whole build, and `_winze_patch` counts
   on from it. An entity has no room for those two, so it has them in a table beside it. #}
{% materialization winze_patch, default %}
  {% set options = model.config.meta.winze %}
  {% set state = winze_with_suffix(this, '__done') if options.is_published else this %}
  {% set builds = [] %}
  {% for name in options.inputs %}
    {% do builds.append(winze_archive(name).build if options.reads_archive else winze_progress(winze_table_of(name)).build) %}
  {% endfor %}
  {% set recipe = local_md5(sql ~ tojson(model.config) ~ builds) %}
  {% set done = winze_progress(state) %}
  {# Plain Spark tables cannot lose a row. #}
  {% set patches = done.build.startswith(recipe) and not should_full_refresh() and not flags.EMPTY
    and winze_writes_by() != 'rename'
    and (not options.is_published or winze_is_intact(state)) %}
  {% set build = done.build if patches else recipe ~ invocation_id %}

  {% if options.is_published and not patches and adapter.type() != 'trino' %}
    {% do dbt.get('materialization_table_' ~ adapter.type(), dbt.materialization_table_default)() %}
    {% do winze_record(state, build, options) %}
    {% do adapter.commit() %}
  {% else %}
    {% do run_hooks(pre_hooks, inside_transaction=false) %}
    {% do run_hooks(pre_hooks, inside_transaction=true) %}
    {% set rows = winze_filled(sql, {
      'previous': this if patches else none,
      'since': done.patch if patches else none,
      'build': "'" ~ build ~ "'",
    }, options.get('stored', [])) %}
    {% do winze_apply_patch(rows, done.patch, options) if patches else winze_replace_this(rows) %}
    {% do winze_drop_stages(options.get('stored', [])) %}
    {% if options.is_published %}
      {% do winze_record(state, build, options) %}
      {# Elsewhere a patch leaves them as they are, and to change them is to build whole. #}
      {% do apply_grants(this, config.get('grants'), should_revoke=true) if winze_writes_by() == 'transaction' %}
      {% do persist_docs(this.incorporate(type='table'), model) %}
    {% endif %}
    {% do run_hooks(post_hooks, inside_transaction=true) %}
    {% do adapter.commit() %}
    {% do run_hooks(post_hooks, inside_transaction=false) %}
  {% endif %}
  {% do return({'relations': [this.incorporate(type='table')]}) %}
{% endmaterialization %}

{% macro winze_apply_patch(query, since, options) %}
  {% if not options.key %}
    {% call statement('main') %}INSERT INTO {{ this }} {{ query }}{% endcall %}
    {% do return(none) %}
  {% endif %}
  {# The query may read the table, and is needed twice. #}
  {% set in_a_transaction = winze_writes_by() == 'transaction' %}
  {% set rows = 'winze_patch' if in_a_transaction else winze_with_suffix(this, '__rows') %}
  {% do winze_execute('CREATE ' ~ ('TEMPORARY' if in_a_transaction else 'OR REPLACE') ~ ' TABLE ' ~ rows ~ ' AS ' ~ query) %}
  {# An entity also loses the keys that now have no row to publish. #}
  {% set changed = winze_table_of(options.inputs[0]) ~ ' WHERE _winze_patch > ' ~ since if options.is_published else rows %}
  {% set key = options.key | join(', ') %}
  {% set keys = 'SELECT DISTINCT ' ~ key ~ ' FROM ' ~ changed %}
  {% do winze_execute('DELETE FROM ' ~ this ~ ' WHERE (' ~ key ~ ') IN (' ~ keys ~ ')') if in_a_transaction %}
  {% set bounds = none if in_a_transaction else winze_stale_bounds(keys, options) %}
  {% call statement('main') %}
    {{ winze_merge(rows, keys, options.key, bounds) if bounds else 'INSERT INTO ' ~ this ~ ' SELECT * FROM ' ~ rows }}
  {% endcall %}
  {% do winze_execute('DROP TABLE ' ~ rows) %}
{% endmacro %}

{# A condition on constants that the rows to delete meet, by which a database skips the rest.
   None if there are no such rows. #}
{% macro winze_stale_bounds(keys, options) %}
  {% set time = 'stale.' ~ options.dated_by if options.dated_by %}
  {% set of_an_entity = 'CAST(' ~ time ~ ' AS DATE)' if time else '1' %}
  {% set query %}
    SELECT DISTINCT {{ of_an_entity if options.is_published else 'stale._winze_patch, stale._winze_batch' }}
    FROM {{ this }} AS stale JOIN ({{ keys }}) AS changed
    ON {% for part in options.key %}{{ ' AND ' if not loop.first }}stale.{{ part }} = changed.{{ part }}{% endfor %}
  {% endset %}
  {% set found = run_query(query) %}
  {% if found | length == 0 %}
    {% do return(none) %}
  {% elif not options.is_published %}
    {% do return(winze_among('stale._winze_patch', found | map(attribute=0)) ~ ' AND ' ~ winze_among('stale._winze_batch', found | map(attribute=1))) %}
  {% elif time %}
    {% do return(winze_is_on(time, found | map(attribute=0) | list)) %}
  {% endif %}
  {% do return('TRUE') %}
{% endmacro %}

{# A range for each of the latest 60 days, and one for all before those. #}
{% macro winze_is_on(time, days) %}
  {% set known, ranges = days | select | sort, [time ~ ' IS NULL'] if none in days else [] %}
  {% set earlier = [(known[0], known[-61])] if known | length > 60 else [] %}
  {% for first, last in earlier + zip(known[-60:], known[-60:]) | list %}
    {% set end = '' if last == last.max else ' AND ' ~ time ~ " < DATE '" ~ (last + modules.datetime.timedelta(days=1)) ~ "'" %}
    {% do ranges.append(time ~ " >= DATE '" ~ first ~ "'" ~ end) %}
  {% endfor %}
  {% do return('(' ~ ranges | join(' OR ') ~ ')') %}
{% endmacro %}

{# One statement, so that a kill leaves all of it or none. A new row matches no old one. #}
{% macro winze_merge(rows, keys, key, bounds) %}
  {%- set columns = [] %}
  {%- for name in winze_column_names(rows) %}{% do columns.append(winze_quoted(name)) %}{% endfor %}
  MERGE INTO {{ this }} AS stale
  USING (
    SELECT TRUE AS _winze_is_new, {% for _ in key %}NULL AS _winze_stale_{{ loop.index0 }}, {% endfor %}{{ columns | join(', ') }}
    FROM {{ rows }}
    UNION ALL SELECT FALSE, {{ key | join(', ') }}{{ ', NULL' * columns | length }} FROM ({{ keys }}) AS changed
  ) AS fresh
  ON {% for part in key %}stale.{{ part }} = fresh._winze_stale_{{ loop.index0 }} AND {% endfor %}{{ bounds }}
  WHEN MATCHED THEN DELETE
  WHEN NOT MATCHED AND fresh._winze_is_new THEN INSERT ({{ columns | join(', ') }})
    VALUES (fresh.{{ columns | join(', fresh.') }})
{% endmacro %}

{# In two steps, since some databases charge for a whole column in spite of a LIMIT. #}
{% macro winze_progress(table) %}
  {% set patch = run_query('SELECT MAX(_winze_patch) FROM ' ~ table)[0][0] if winze_has_column(table, '_winze_build') else none %}
  {% if patch is none %}
    {% do return({'build': '', 'patch': none}) %}
  {% endif %}
  {% set build = run_query('SELECT _winze_build FROM ' ~ table ~ ' WHERE _winze_patch = ' ~ patch | int ~ ' LIMIT 1')[0][0] %}
  {% do return({'build': build, 'patch': patch | int}) %}
{% endmacro %}

{% macro winze_record(state, build, options) %}
  {% set row %}
    SELECT
      CAST('{{ build }}' AS {{ winze_spelling().text_type }}) AS _winze_build,
      (SELECT COALESCE(MAX(_winze_patch), -1) FROM {{ winze_table_of(options.inputs[0]) }}) AS _winze_patch,
      (SELECT COUNT(*) FROM {{ this }}) AS _winze_rows
  {% endset %}
  {% do winze_rewrite(state, row) if winze_writes_by() != 'rename' %}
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
