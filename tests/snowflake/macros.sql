-- Snowflake's functions that fakesnow lacks or takes for others. See fake.py.
CREATE MACRO {catalog}.sf_text(x) AS REGEXP_REPLACE(x::TEXT, IF(TYPEOF(x) LIKE 'DECIMAL%', '^(-?)[.]', '$^.'), '\10.');
CREATE MACRO {catalog}.sf_system_typeof(x) AS CASE
  WHEN TYPEOF(x) = 'JSON' THEN 'VARIANT'
  WHEN TYPEOF(x) = 'DOUBLE' THEN 'FLOAT'
  WHEN TYPEOF(x) = 'TIMESTAMP' THEN 'TIMESTAMP_NTZ(9)'
  WHEN TYPEOF(x) = 'TIMESTAMP WITH TIME ZONE' THEN 'TIMESTAMP_TZ(9)'
  WHEN TYPEOF(x) LIKE '%INT%' THEN 'NUMBER(38,0)'
  ELSE REPLACE(TYPEOF(x), 'DECIMAL', 'NUMBER')
END || '[LOB]';
CREATE MACRO {catalog}.sf_to_variant(x) AS sf_variant_of(TYPEOF(x), x::TEXT);
CREATE MACRO {catalog}.sf_as_date(v) AS sf_as_varchar(sf_member(v, 'DATE'))::DATE;
CREATE MACRO {catalog}.sf_as_timestamp_ntz(v) AS sf_as_varchar(sf_member(v, 'TIMESTAMP'))::TIMESTAMP;
CREATE MACRO {catalog}.sf_as_timestamp_tz(v) AS sf_as_varchar(sf_member(v, 'TIMESTAMP WITH TIME ZONE'))::TIMESTAMPTZ;
CREATE MACRO {catalog}.sf_as_timestamp_ltz(v) AS NULL::TIMESTAMPTZ;
CREATE MACRO {catalog}.sf_as_double(v) AS TRY_CAST(v::TEXT AS DOUBLE);
CREATE MACRO {catalog}.sf_object_insert(o, name, v, updates := FALSE) AS sf_inserted(o, name, v, updates);
CREATE MACRO {catalog}.sf_array_contains(v, a) AS sf_array_position(v, a) IS NOT NULL;
CREATE MACRO {catalog}.sf_array_generate_range(a, b) AS TO_JSON(RANGE(a, b));
CREATE MACRO {catalog}.sf_strtok_to_array(t, mark) AS TO_JSON(LIST_FILTER(STRING_SPLIT(t, mark), lambda part: part <> ''));
CREATE MACRO {catalog}.sf_flatten(a, is_outer := FALSE) AS TABLE
  SELECT NULL AS c1, NULL AS c2, NULL AS c3, UNNEST(places) AS c4, UNNEST(items) AS c5, NULL AS c6
  FROM (SELECT IF(LEN(e) > 0 OR NOT is_outer, e, [NULL]) AS items, RANGE(LEN(e)) AS places FROM (SELECT sf_elements(a) AS e));
CREATE MACRO {catalog}.sf_regexp_like(t, p) AS REGEXP_FULL_MATCH(t, p), (t, p, flags) AS REGEXP_FULL_MATCH(t, p, 's');
CREATE MACRO {catalog}.sf_regexp_replace(t, p, r) AS REGEXP_REPLACE(t, p, r, 'g'), (t, p, r, place, nth) AS REGEXP_REPLACE(t, p, r);
CREATE MACRO {catalog}.sf_regexp_substr(t, p) AS REGEXP_EXTRACT_ALL(t, p)[1], (t, p, place, nth, flags, n) AS REGEXP_EXTRACT_ALL(t, p, n)[1];
CREATE MACRO {catalog}.sf_regexp_substr_all(t, p, place, nth, flags) AS TO_JSON(REGEXP_EXTRACT_ALL(t, p, 0, 's'));
CREATE MACRO {catalog}.sf_collate(t, name) AS t;
CREATE MACRO {catalog}.sf_to_char(t, format) AS STRFTIME(t, IF(UPPER(format) = 'YYYY-MM-DD', '%Y-%m-%d', '%Y-%m-%d %H:%M:%S.%f'));
CREATE MACRO {catalog}.sf_try_to_date(t, format) AS TRY_CAST(t AS DATE);
CREATE MACRO {catalog}.sf_try_to_timestamp_ntz(t, format) AS TRY_CAST(t AS TIMESTAMP);
CREATE MACRO {catalog}.sf_try_to_timestamp_tz(t, format) AS TRY_CAST(t AS TIMESTAMPTZ);
CREATE MACRO {catalog}.sf_dateadd(unit, n, t) AS CAST_TO_TYPE(t + (n || ' ' || unit)::INTERVAL, t);
CREATE MACRO {catalog}.sf_date_trunc(unit, t) AS CAST_TO_TYPE(DATE_TRUNC(unit, t), t);
CREATE MACRO {catalog}.sf_rpad(t, n, padding) AS RPAD(t, n::INT, padding);
