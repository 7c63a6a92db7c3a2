{# The model's table is the next batch of a table beside it that dbt knows nothing of, so that no
   refresh, alias or edit can reach that. Each batch has one row of the kind `run`, with notes. #}
{% materialization winze_keep, default %}
  {% set options = model.config.meta.winze %}
  {% set own, former = winze_home(options.name), winze_home(options.former) if options.former %}
  {% set home = former if former and former.run else own %}
  {% set last = home.run or {'batch': 0} %}
  {# A run may be killed before it has emptied the archive that it took in. #}
  {% set stray = own if own.run and own.name != home.name and last.joined != [own.run.build, own.run.batch] %}
  {% do winze_refuse_a_second_writer(options, last) %}

  {% set opened = winze_opened(options.opens[0], options.opens[1], not home.run) if options.opens else none %}
  {% set replaces = options.replaces or last.scrub != options.scrub or stray is defined or opened is not none %}
  {% set notes = {
    'home': home.name, 'writer': options.name, 'model': model.name, 'target': target.name,
    'scrub': options.scrub, 'redaction': options.redaction, 'replaces': replaces,
    'joined': [stray.run.build, stray.run.batch] if stray else last.get('joined'),
    'build': invocation_id if replaces else last.build,
  } %}
  {% do run_hooks(pre_hooks, inside_transaction=false) %}
  {% do run_hooks(pre_hooks, inside_transaction=true) %}
  {% do winze_replace_this(winze_filled(sql, {
    'kept': winze_joined(home, stray) if stray else home.table if home.run else none,
    'opened': opened,
    'is_opening': opened is not none,
    'batch': last.batch + (stray.run.batch if stray else 0) + 1,
    'notes': winze_literal(tojson(notes)),
    'replaces': replaces,
    'redacts_anew': last.redaction != options.redaction,
  }, options.get('stored', []))) %}
  {% do winze_drop_stages(options.get('stored', [])) %}

  {% if last.target == 'prod' and target.name != 'prod' %}
    {% do exceptions.warn(home.table ~ ' belongs to the target `prod`, so this run adds nothing to it') %}
  {% elif not (flags.EMPTY or invocation_args_dict.get('sample')) %}
    {% do winze_store(home, 'SELECT * FROM ' ~ this, replaces, options.get('layout', '')) %}
    {% set obsolete = winze_old_ledger(options.rejects) if options.rejects %}
    {% do winze_execute('DROP TABLE ' ~ obsolete) if obsolete %}
    {% if home.name != options.name and own.name != home.name %}
      {# Whatever the source is called from now on, it finds these rows. #}
      {% do winze_rewrite(own.table, 'SELECT * FROM ' ~ this ~ " WHERE kind = 'run'", options.get('layout', '')) %}
    {% endif %}
  {% endif %}
  {% do run_hooks(post_hooks, inside_transaction=true) %}
  {% do adapter.commit() %}
  {% do run_hooks(post_hooks, inside_transaction=false) %}
  {% do return({'relations': [this.incorporate(type='table')]}) %}
{% endmaterialization %}

{% macro winze_store(home, rows, replaces, layout) %}
  {% if not home.run and winze_writes_by() == 'statement' %}
    {# An adapter takes some errors for a missing table. Then this fails, and replaces nothing. #}
    {% do winze_execute('CREATE TABLE ' ~ home.table ~ ' ' ~ layout ~ ' AS ' ~ rows) %}
  {% elif replaces %}
    {% do winze_rewrite(home.table, rows, layout) %}
  {% else %}
    {% do winze_execute('INSERT INTO ' ~ home.table ~ ' ' ~ rows) %}
  {% endif %}
{% endmacro %}

{# The notes of a table's last batch, with its number. #}
{% macro winze_last_run(table) %}
  {% set last = 'SELECT batch, notes FROM ' ~ table ~ " WHERE kind = 'run' ORDER BY batch DESC LIMIT 1" %}
  {% for row in (run_query(last) if winze_column_names(table) else []) %}
    {% do return(dict(fromjson(row[1]), batch=row[0] | int)) %}
  {% endfor %}
  {% do return(none) %}
{% endmacro %}

{# Where the rows are that go by a name. After a rename, its own table only says where. #}
{% macro winze_home(name) %}
  {% set table = winze_beside(this, name) %}
  {% set run = winze_last_run(table) %}
  {% do return(winze_home(run.home) if run and run.home != name else {'name': name, 'table': table, 'run': run}) %}
{% endmacro %}

{# A source that ran under its new name before the rename was declared has two archives. #}
{% macro winze_joined(first, second) -%}
  (SELECT * FROM {{ first.table }} UNION ALL SELECT
    kind, batch + {{ first.run.batch }}, row_no + CAST({{ first.run.batch }} AS BIGINT) * 4294967296,
    archived_at, digest, raw, notes, held_since + {{ first.run.batch }}, latest_day
  FROM {{ second.table }})
{%- endmacro %}

{% macro winze_refuse_a_second_writer(options, last) %}
  {% if last.writer != options.name and 'model.' ~ model.package_name ~ '.' ~ last.model in graph.nodes %}
    {% do exceptions.raise_compiler_error(
      last.home ~ ' is the archive of ' ~ last.model ~ ' and of ' ~ model.name ~ ', as one source was '
      ~ 'renamed from the other. Give the source that is new a name that was never used.'
    ) %}
  {% endif %}
{% endmacro %}

{# What a model has kept, with its batch if that was not stored. `build` changes if old rows do. #}
{% macro winze_archive(name) %}
  {% set latest = winze_table_of(name) %}
  {% set run = winze_last_run(latest) %}
  {% set home = winze_beside(latest, run.home) if run %}
  {% set stored = winze_last_run(home) if run %}
  {% if stored and stored.batch >= run.batch %}
    {% do return({'rows': home, 'build': stored.build}) %}
  {% endif %}
  {% set both = '(SELECT * FROM ' ~ home ~ ' UNION ALL SELECT * FROM ' ~ latest ~ ')' %}
  {% do return({'rows': both if stored and not run.replaces else latest, 'build': invocation_id}) %}
{% endmacro %}
