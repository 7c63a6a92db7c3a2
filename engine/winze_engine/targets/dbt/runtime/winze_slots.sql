{# A slot is a part of a model's SQL that only a run can know, such as whether there is an archive
   yet. It compiles to its default, between two comments, and winze's materializations fill it in.
   A model's own text never holds a line end, so it cannot pass for one of those comments. #}
{% macro winze_slot(kind, default) %}
  {# No materialization of winze's runs a unit test, which is therefore a first run. #}
  {% if kind == 'each_column' and model.resource_type == 'unit_test' %}
    {% do return(winze_each_column(fromjson(varargs[3]), fromjson(varargs[1]), varargs[2])) %}
  {% endif %}
  {% set head = tojson([kind] + varargs | map('string') | list) %}
  {% do return('\n-- winze: ' ~ head ~ '\n' ~ default ~ '\n-- winze: end\n') %}
{% endmacro %}

{# `known` has the SQL for some kinds of slot. The others are looked up, once each.
   The stages named in `stored` are put in tables, which `winze_drop_stages` takes away. #}
{% macro winze_filled(sql, known, stored=[]) %}
  {% set pieces = sql.split('\n-- winze: ') %}
  {% set so_far, looked_up = {'sql': pieces[0], 'stored': []}, {} %}
  {% for piece in pieces[1:] %}
    {% set head, _, default = piece.partition('\n') %}
    {% if head != 'end' and head not in looked_up %}
      {% set slot = fromjson(head) %}
      {% do winze_store_stages(so_far, stored) if slot[0] == 'among' %}
      {% set found = known[slot[0]] if slot[0] in known else winze_look_up(slot[0], slot[1:], known, so_far.sql) %}
      {% do looked_up.update({head: found}) %}
    {% endif %}
    {% do so_far.update({'sql': so_far.sql ~ (default if looked_up.get(head) is none else looked_up[head])}) %}
  {% endfor %}
  {% do winze_store_stages(so_far, stored) %}
  {% do return(so_far.sql) %}
{% endmacro %}

{% macro winze_look_up(kind, args, known, so_far) %}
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
    {% do return(winze_each_column_of(args[0], fromjson(args[1]), args[2], known)) %}
  {% elif kind == 'each_opened_column' %}
    {% do return(winze_each_column_of(known.opened | string, [], args[0], known) if known.opened else none) %}
  {% elif kind == 'among' %}
    {% set is_whole_build = known.get('since', '') is none %}
    {% do return(none if is_whole_build else winze_among_stage(args[0], args[1], so_far)) %}
  {% endif %}
  {% do exceptions.raise_compiler_error('winze knows no slot ' ~ kind) %}
{% endmacro %}

{# The template, for each column whose name is not among the `skipped`, in lower case. #}
{% macro winze_each_column(names, skipped, template, types={}) %}
  {% set items = [] %}
  {# All blanks are found before any is filled in, since a column's name may look like one. #}
  {% set pieces = modules.re.split("(src[.]_winze_stored|src[.]_winze_column|'_winze_name')", template) %}
  {% for name in names if name | lower not in skipped %}
    {% set stored = 'src.' ~ winze_quoted(name) %}
    {# Trino cannot cast these types to text. #}
    {% set value = 'CAST(' ~ stored ~ ' AS JSON)' if types.get(name) in ('row', 'array', 'map')
      else 'TO_HEX(' ~ stored ~ ')' if types.get(name) == 'varbinary' else stored %}
    {% set blanks = {'src._winze_stored': stored, 'src._winze_column': value, "'_winze_name'": winze_literal(name)} %}
    {% set filled %}{% for piece in pieces %}{{ blanks.get(piece, piece) }}{% endfor %}{% endset %}
    {% do items.append(filled) %}
  {% endfor %}
  {% do return(items | join(',\n')) %}
{% endmacro %}

{% macro winze_each_column_of(table, skipped, template, known) %}
  {% set columns = known.setdefault('columns', {}) %}
  {% if table not in columns %}
    {# It may be an ephemeral model. #}
    {% set ctes = model.extra_ctes | selectattr('sql') | map(attribute='sql') | join(',') %}
    {% set no_rows = ('WITH ' ~ ctes if ctes else '') ~ ' SELECT * FROM ' ~ table ~ ' LIMIT 0' %}
    {% set names = run_query(no_rows).column_names %}
    {# On Trino some stages are stored, and `winze_around_stage` would take this for the end of one. #}
    {% for name in names if adapter.type() == 'trino' and '\n)' in name %}
      {{ exceptions.raise_compiler_error('winze cannot read the column ' ~ tojson(name) ~ ' of ' ~ table ~ ', as a line of its name starts with `)`. Rename it in a view.') }}
    {% endfor %}
    {% do columns.update({table: (names, winze_types_on_trino(names, no_rows))}) %}
  {% endif %}
  {% do return(winze_each_column(columns[table][0], skipped, template, columns[table][1])) %}
{% endmacro %}

{% macro winze_types_on_trino(names, no_rows) %}
  {% set types = {} %}
  {% if adapter.type() == 'trino' %}
    {% set one_row = '(SELECT 1) AS one LEFT JOIN (' ~ no_rows ~ ') AS src ON TRUE' %}
    {% set found = run_query('SELECT ' ~ winze_each_column(names, [], 'TYPEOF(src._winze_stored)') ~ ' FROM ' ~ one_row)[0] %}
    {% for name in names %}
      {% do types.update({name: found[loop.index0].partition('(')[0]}) %}
    {% endfor %}
  {% endif %}
  {% do return(types) %}
{% endmacro %}

{# An entity's table at a first run, and again if format 1 has built it since. #}
{% macro winze_opened(entity, staged, is_first) %}
  {% set table = winze_published(staged) %}
  {% do return(winze_published(entity) if is_first or table and winze_has_column(table, '_winze_origin') else none) %}
{% endmacro %}

{# Format 1 had one beside each reject table, and is in use for as long as that is there. #}
{% macro winze_old_ledger(rejects) %}
  {% set table = winze_published(rejects) if winze_writes_by() == 'transaction' %}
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
