"""PostgreSQL's SQL."""

from collections.abc import Mapping

from winze_engine.model.values.literals import INT_RANGE
from winze_engine.model.values.paths import Members
from winze_engine.model.values.types import INT
from winze_engine.sql.dialects import common, json_numbers
from winze_engine.sql.dialects.dialect import BLANKS, PLAIN_TIMES, STANDARD_TYPES, Dialect, Removals
from winze_engine.sql.text.layout import call, case, indent, listing

# PostgreSQL has no cast that gives NULL in place of an error. The second argument gives the type.
_PRELUDE = """\
CREATE OR REPLACE FUNCTION pg_temp.cast_or_null(input TEXT, result ANYELEMENT)
RETURNS ANYELEMENT LANGUAGE plpgsql STABLE AS $$
BEGIN
  result := input;
  RETURN result;
EXCEPTION WHEN data_exception OR program_limit_exceeded OR statement_too_complex THEN
  RETURN NULL;
END
$$"""
_ENTRIES = "FROM JSONB_EACH_TEXT({0}) AS columns_(_name, _text)"


def _fit_int(sql: str) -> str:
    fits = f"ROUND({sql}) BETWEEN {INT_RANGE[0]} AND {INT_RANGE[-1]}"
    return case([(fits, POSTGRES.cast(sql, INT))])


def _fit_decimal(sql: str, precision: str, scale: str) -> str:
    fits = f"ABS(ROUND({sql}, {scale})) < POWER(10.0, {precision} - {scale})"
    return case([(fits, f"CAST({sql} AS DECIMAL({precision}, {scale}))")])


def _read_decimal(text: str, precision: str, scale: str) -> str:
    return _fit_decimal(f"CAST({text} AS DECIMAL)", precision, scale)


def _address(document: str, members: Members) -> tuple[str, str]:
    if not members:
        return f"JSON_BUILD_ARRAY({document})", "0"
    *steps, last = (str(m) if isinstance(m, int) else POSTGRES.string(m) for m in members)
    return " -> ".join([document, *steps]), last


def _member_text(document: str, path: str) -> str:
    return f"({document} ->> {path})"


def _member_json(document: str, path: str) -> str:
    return f"CAST({document} -> {path} AS TEXT)"


def _json_without(document: str, removals: Removals) -> str:
    return f"CAST({_without(document, removals)} AS TEXT)"


def _row_json(row_texts: str, texts: Mapping[str, str]) -> str:
    names, values = list(map(POSTGRES.string, texts)), list(texts.values())
    arrays = [f"ARRAY[\n{indent(listing(items))}\n]" for items in (names, values)]
    return f"({row_texts} || {call('JSONB_OBJECT', arrays)})" if texts else row_texts


def _without(json: str, removals: Removals) -> str:
    # Member by member, because JSONB would respell the numbers that stay.
    inner = "".join(
        f"WHEN {POSTGRES.string(name)} THEN {_without('value', within)} "
        for name, within in removals.items()
        if within
    )
    value = f"CASE key {inner}ELSE value END" if inner else "value"
    whole = POSTGRES.strings(name for name, within in removals.items() if not within)
    others = f" WHERE key NOT IN ({whole})" if whole else ""
    return (
        f"CASE JSON_TYPEOF({json}) WHEN 'object' THEN (SELECT JSON_OBJECT_AGG(key, {value}) "
        f"FROM JSON_EACH({json}){others}) END"
    )


def _replace_matches(sql: str, regex: str, replacement: str, every: bool) -> str:
    flags = ", 'g'" if every else ""
    return f"REGEXP_REPLACE({sql}, {POSTGRES.strings((regex, replacement))}{flags})"


POSTGRES: Dialect = Dialect(
    name="postgres",
    max_name_bytes=63,
    has_grants=True,
    prelude=_PRELUDE,
    prelude_users=("pg_temp.cast_or_null",),
    fence="OFFSET 0",
    quote='"',
    escapes={ord("'"): "''"},
    character=common.chr_of,
    types={**STANDARD_TYPES, "variant": "JSONB"},
    # Plain SQL has no way to raise here, but a failed cast quotes its input.
    stop="CAST({0} AS BOOLEAN)",
    trim=f"BTRIM({{0}}, {BLANKS})",
    unpadded=f"BTRIM({{0}}, {BLANKS})",
    # ICU, because the database's own locale may know only ASCII. It turns a few letters into
    # two, which DuckDB cannot, so text that grows is redone letter by letter.
    upper=(
        "(CASE\n"
        '  WHEN LENGTH(UPPER({0} COLLATE "und-x-icu")) = LENGTH({0})\n'
        '    THEN UPPER({0} COLLATE "und-x-icu")\n'
        "  ELSE (\n"
        "    SELECT STRING_AGG(CASE\n"
        "      WHEN LENGTH(UPPER(c)) = 1 OR c = 'ß' THEN UPPER(c)\n"
        "      WHEN LENGTH(INITCAP(c)) = 1 THEN INITCAP(c)\n"
        "      ELSE c\n"
        "    END, '' ORDER BY n)\n"
        "    FROM REGEXP_SPLIT_TO_TABLE({0} COLLATE \"und-x-icu\", '')"
        " WITH ORDINALITY AS letters(c, n)\n"
        "  )\n"
        'END COLLATE "default")'
    ),
    lower="(LOWER(TRANSLATE({0}, 'İΣ', 'iσ') COLLATE \"und-x-icu\") COLLATE \"default\")",
    in_code_point_order='({0} COLLATE "C")',
    is_not_nfc="NORMALIZE({0}) <> {0}",
    concat_ws="CONCAT_WS",
    split_part="SPLIT_PART({0}, {1}, {2})",
    text_list="TEXT[]",
    split_list="STRING_TO_ARRAY({0}, ',')",
    join_list="ARRAY_TO_STRING({0}, ',')",
    end_of_text="$",
    group_reference="\\{0}",
    regex_search="({0} ~ {1})",
    regex_group="(REGEXP_MATCH({0}, {1}))[{2}]",
    regex_replace="REGEXP_REPLACE({0}, {1}, {2}, 'g')",
    replace_matches=_replace_matches,
    try_cast="pg_temp.cast_or_null({0}, CAST(NULL AS {1}))",
    plainly_cast=PLAIN_TIMES,
    # The cast raises on thousands of digits.
    is_number="LENGTH({0}) < 9999\n  AND {1}",
    read_wide_number="CAST({0} AS DECIMAL)",
    read_decimal=_read_decimal,
    fit_int=_fit_int,
    fit_decimal=_fit_decimal,
    keeps_digits=False,
    writes_leading_zero=True,
    has_decimals="{0} = ROUND({0}, {1})",
    big_integer="DECIMAL",
    try_add="({0} + {1})",
    try_multiply="({0} * {1})",
    quotient="DIV({0}, {1})",
    small_quotient="({0} / {1})",
    shift_point="({0} * {2})",
    interval="INTERVAL '{0}' {1}",
    interval_of="{0} * INTERVAL '1' {1}",
    to_utc="(({0} AT TIME ZONE {1}) AT TIME ZONE 'UTC')",
    days_between="({0} - {1})",
    date_trunc="CAST(DATE_TRUNC({1}, CAST({0} AS TIMESTAMP)) AS DATE)",
    calendar_days="GENERATE_SERIES(TIMESTAMP '{0}', TIMESTAMP '{1}', INTERVAL '1' DAY)",
    # The text of a composite or an array starts with a bracket.
    column_json=(
        "CASE\n"
        "  WHEN PG_TYPEOF({0}) NOT IN ('text'::REGTYPE, 'json'::REGTYPE, 'jsonb'::REGTYPE)\n"
        "    AND LEFT(CAST({0} AS TEXT), 1) IN ('(', '[', '{{') THEN TO_JSON({0}) #>> '{{}}'\n"
        "  ELSE CAST({0} AS TEXT)\n"
        "END"
    ),
    column_text=(
        "CASE\n"
        "  WHEN PG_TYPEOF({0}) = 'timestamptz'::REGTYPE\n"
        "    THEN (CAST(CAST({0} AS TEXT) AS TIMESTAMPTZ) AT TIME ZONE 'UTC') || 'Z'\n"
        "  WHEN PG_TYPEOF({0}) IN ('json'::REGTYPE, 'jsonb'::REGTYPE)"
        " THEN TO_JSON({0}) #>> '{{}}'\n"
        "  ELSE {1}\n"
        "END"
    ),
    # JSONB is the stricter parser, but only JSON keeps numbers as written. Blanks are dropped so
    # that an object has the same text as on the other databases.
    json_document=(
        "CASE\n"
        "  WHEN pg_temp.cast_or_null({0}, CAST(NULL AS JSONB)) IS NOT NULL\n"
        rf"  THEN CAST(REGEXP_REPLACE({{0}}, '({json_numbers.STRING})|\s+', '\1', 'g') AS JSON)"
        "\nEND"
    ),
    address=_address,
    member_text=_member_text,
    member_json=_member_json,
    json_without=_json_without,
    json_object="JSONB_BUILD_OBJECT({0})",
    let="(\n  SELECT {2}\n  FROM (SELECT {1} AS {0} OFFSET 0) AS {0}_row\n)",
    row_texts=(
        "(SELECT JSONB_OBJECT_AGG(_name, _text)"
        " FROM JSON_EACH_TEXT(TO_JSON({0}.*)) AS columns_(_name, _text))"
    ),
    row_json=_row_json,
    raw_text=(
        f"(COALESCE({{0}} -> {{1}}, (\n  SELECT TO_JSONB(MAX(_text)) {_ENTRIES}\n"
        "  WHERE LOWER(_name) = LOWER({1})\n)) #>> '{{}}')"
    ),
    raw_without=(
        f"(\n  SELECT JSONB_OBJECT_AGG(_name, _text) {_ENTRIES}\n  WHERE LOWER(_name) <> {{1}}\n)"
    ),
    raw_with=(
        "(\n  SELECT JSONB_OBJECT_AGG(_name, CASE LOWER(_name) WHEN {1} THEN {2} ELSE _text END)\n"
        f"  {_ENTRIES}\n)"
    ),
)
