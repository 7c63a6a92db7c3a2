{# A role cannot read a table in a schema that it may not use. Two grants on one schema at once
   would fail, so models take turns. #}
{% macro winze_grant_usage(roles) -%}
  {%- if roles -%}
    SELECT PG_ADVISORY_XACT_LOCK(HASHTEXT('winze grants'));
    GRANT USAGE ON SCHEMA {{ this.include(database=false, identifier=false) }}
    TO {% for role in roles %}{{ adapter.quote(role) }}{{ ', ' if not loop.last }}{% endfor %}
  {%- endif -%}
{%- endmacro %}
