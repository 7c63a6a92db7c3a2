{# Runs some of a query's stages ahead of the rest, for a database that needs that. #}

{# The text up to a stage's SELECT, that SELECT, and what follows. The last is empty if the text
   does not have all of the stage. Its own lines are indented, so one that starts with `)` ends it. #}
{% macro winze_around_stage(sql, stage) %}
  {% set before, head, rest = sql.partition('\n), ' ~ stage ~ ' AS (') %}
  {% set body, end, after = rest.partition('\n)') %}
  {% do return((before ~ head, body, end ~ after)) %}
{% endmacro %}

{# Changes `so_far.sql` to read a table in place of each of the stages that it has by now. #}
{% macro winze_store_stages(so_far, stages) %}
  {% for stage in stages %}
    {% set before, body, after = winze_around_stage(so_far.sql, stage) %}
    {% if after and stage not in so_far.stored %}
      {% set table = winze_with_suffix(this, '__s' ~ loop.index0) %}
      {# A run that was killed may have left it. #}
      {% do winze_execute('DROP TABLE IF EXISTS ' ~ table) %}
      {% do winze_execute('CREATE TABLE ' ~ table ~ ' AS ' ~ before ~ body ~ '\n) SELECT * FROM ' ~ stage) %}
      {% do so_far.update({'sql': before ~ 'SELECT * FROM ' ~ table ~ after, 'stored': so_far.stored + [stage]}) %}
    {% endif %}
  {% endfor %}
{% endmacro %}

{% macro winze_drop_stages(stages) %}
  {% for _ in stages %}
    {% do winze_execute('DROP TABLE IF EXISTS ' ~ winze_with_suffix(this, '__s' ~ loop.index0)) %}
  {% endfor %}
{% endmacro %}

{# That a column has one of the numbers that an earlier stage gives. #}
{% macro winze_among_stage(column, stage, so_far) %}
  {% set before, body, _ = winze_around_stage(so_far, stage) %}
  {% set numbers = run_query(before ~ body ~ '\n) SELECT * FROM ' ~ stage) %}
  {% do return(winze_among(column, numbers | map(attribute=0))) %}
{% endmacro %}

{% macro winze_among(column, numbers) %}
  {% set listed = numbers | map('int') | unique | sort | join(', ') %}
  {% do return(column ~ ' IN (' ~ listed ~ ')' if listed else 'FALSE') %}
{% endmacro %}
