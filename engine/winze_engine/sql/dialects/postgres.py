"""PostgreSQL's SQL."""

from collections.abc import Mapping

from winze_engine.model.values.literals import INT_RANGE
from winze_engine.model.values.paths import Members
from winze_engine.model.values.types import INT
from winze_engine.sql.dialects import common, json_numbers
from winze_engine.sql.dialects.basics import BASICS
from winze_engine.sql.dialects.dialect import (
    BLANKS,
    PLAIN_TIMES,
    STANDARD_TYPES,
    Dialect,
)
from winze_engine.sql.dialects.parts import JsonEditing, Spread
from winze_engine.sql.text.layout import call, case, indent, listing

# PostgreSQL has no cast that gives NULL in place of an error, so a regex says what it will take.
_LEAP_YEAR = "[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00"
_MONTH_AND_DAY = (
    "(?:0?[1-9]|1[0-2])-(?:0?[1-9]|1[0-9]|2[0-8])|(?:0?[13-9]|1[0-2])-(?:29|30)"
    "|(?:0?[13578]|1[02])-31"
)
_CLOCK = "[T ](?:[01]?[0-9]|2[0-3])(?::[0-5]?[0-9]){1,2}(?:[.][0-9]+)?Z?"
_ON_THE_CALENDAR = f"^(?:[0-9]{{4}}-(?:{_MONTH_AND_DAY})|(?:{_LEAP_YEAR})-0?2-29)(?:{_CLOCK})?$"

# The strings and scalars that JSONB takes: no \u0000, no half of a surrogate pair, no huge number.
_HEX = "[0-9a-fA-F]"
_CODE_POINT = (
    rf"[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}|[dD][0-7]{_HEX}{{2}}"
    rf"|[1-9a-cefA-CEF]{_HEX}{{3}}|0(?:[1-9a-fA-F]{_HEX}{{2}}|0[1-9a-fA-F]{_HEX}|00[1-9a-fA-F])"
)
_JSON_STRING = rf'"(?:[^"\\\x01-\x1f]|\\["\\/bfnrt]|\\u(?:{_CODE_POINT}))*"'
_JSON_SCALAR = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?0*[0-9]{1,4})?|true|false|null"
# With \x01 for each string and \x02 for each other value: a list or object that holds no other.
_VALUE = r"[\x01\x02]"
_INNERMOST = rf"\[(?:{_VALUE}(?:,{_VALUE})*)?\]|[{{](?:\x01:{_VALUE}(?:,\x01:{_VALUE})*)?[}}]"
_MOST_JSON_LEVELS = 1000
# Strict JSON is what shrinks to one value, as those are replaced from the inside out.
_IS_JSON = json_numbers.template(rf"""(
  WITH RECURSIVE _shapes (_shape, _level) AS (
    SELECT TRANSLATE(REGEXP_REPLACE(REGEXP_REPLACE(
      TRANSLATE(<text>, CHR(1) || CHR(2), CHR(3) || CHR(3)),
      '{_JSON_STRING}', CHR(1), 'g'),
      '{_JSON_SCALAR}', CHR(2), 'g'
    ), ' ' || CHR(9) || CHR(10) || CHR(13), ''), 0
    UNION ALL
    SELECT REGEXP_REPLACE(_shape, '{_INNERMOST}', CHR(2), 'g'), _level + 1
    FROM _shapes
    WHERE _shape ~ '{_INNERMOST}' AND _level < {_MOST_JSON_LEVELS}
  )
  SELECT BOOL_OR(_shape IN (CHR(1), CHR(2))) FROM _shapes
)""").replace("<text>", "{0}")
_COMPACT = rf"CAST(REGEXP_REPLACE({{0}}, '({json_numbers.STRING})|\s+', '\1', 'g') AS JSON)"
_LOWER = "(LOWER(TRANSLATE({0}, 'İΣ', 'iσ') COLLATE \"und-x-icu\") COLLATE \"default\")"
_LOWER_NAME = _LOWER.format("_name")
_IS_OWN = "LEFT(_name, 7) <> '_winze_'"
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


def _elements(document: str, path: str) -> str:
    elements = f"ARRAY(SELECT JSON_ARRAY_ELEMENTS({document} -> {path}))"
    return case([(f"JSON_TYPEOF({document} -> {path}) = 'array'", elements)])


def _row_json(row_texts: str, texts: Mapping[str, str]) -> str:
    names, values = list(map(POSTGRES.string, texts)), list(texts.values())
    arrays = [f"ARRAY[\n{indent(listing(items))}\n]" for items in (names, values)]
    return f"({row_texts} || {call('JSONB_OBJECT', arrays)})" if texts else row_texts


def _regex_group(sql: str, regex: str, number: int) -> str:
    return f"(REGEXP_MATCH({sql}, {POSTGRES.regex(regex)}))[{number}]"


def _replace_matches(sql: str, regex: str, replacement: str, every: bool) -> str:
    flags = ", 'g'" if every else ""
    return f"REGEXP_REPLACE({sql}, {POSTGRES.strings((regex, replacement))}{flags})"


POSTGRES: Dialect = Dialect(
    name="postgres",
    is_proven=True,
    basics=BASICS,
    max_name_bytes=63,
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
    lower=_LOWER,
    in_code_point_order='({0} COLLATE "C")',
    is_not_nfc="NORMALIZE({0}) <> {0}",
    split_part="SPLIT_PART({0}, {1}, {2})",
    text_list="TEXT[]",
    split_list="STRING_TO_ARRAY({0}, ',')",
    join_list="ARRAY_TO_STRING({0}, ',')",
    end_of_text="$",
    group_reference=common.backslash_reference,
    regex_search="({0} ~ {1})",
    regex_group=_regex_group,
    regex_replace="REGEXP_REPLACE({0}, {1}, {2}, 'g')",
    replace_matches=_replace_matches,
    try_cast=(
        f"CASE WHEN {{0}} ~ '{json_numbers.template(_ON_THE_CALENDAR)}'\n"
        "  THEN CAST(CAST({0} AS TEXT) AS {1}) END"
    ),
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
    multiplied="CAST({0} AS NUMERIC) * {1}",
    divided="1.0 * {0} / {1}",
    shift_point="({0} * {2})",
    interval="INTERVAL '{0}' {1}",
    to_utc="(({0} AT TIME ZONE {1}) AT TIME ZONE 'UTC')",
    # In two parts, since an interval is multiplied as a float.
    from_epoch=(
        "(CAST('1970-01-01' AS TIMESTAMP) + ({0} / 1000000) * INTERVAL '1' SECOND\n"
        "  + ({0} % 1000000) * INTERVAL '0.000001 SECOND')"
    ),
    from_utc="(({0} AT TIME ZONE 'UTC') AT TIME ZONE {1})",
    each_day=Spread(
        "CAST(GENERATE_SERIES(\n"
        "  CAST({0} AS TIMESTAMP), CAST({1} AS TIMESTAMP), INTERVAL '1' DAY\n"
        ") AS DATE) AS {2}"
    ),
    days_between="({0} - {1})",
    date_trunc=common.date_trunc,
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
        "  WHEN PG_TYPEOF({0}) IN ('float8'::REGTYPE, 'float4'::REGTYPE) THEN {2}\n"
        "  ELSE {1}\n"
        "END"
    ),
    float_text=(
        "CASE\n"
        "  WHEN CAST({0} AS TEXT) ~ 'e[+](0.|1[0-5])$'\n"
        "    THEN CAST(CAST(CAST({0} AS TEXT) AS DECIMAL) AS TEXT)\n"
        "  ELSE CAST({0} AS TEXT)\n"
        "END"
    ),
    is_inexact=(
        "CASE PG_TYPEOF({0})\n"
        f"  WHEN 'float8'::REGTYPE THEN ABS(CAST(CAST({{0}} AS TEXT) AS DECIMAL)) >= {2**53}\n"
        f"  WHEN 'float4'::REGTYPE THEN ABS(CAST(CAST({{0}} AS TEXT) AS DECIMAL)) >= {2**24}\n"
        "END"
    ),
    has_struct=(
        "(PG_TYPEOF({0}) NOT IN ('text'::REGTYPE, 'json'::REGTYPE, 'jsonb'::REGTYPE)\n"
        """  AND CAST({0} AS TEXT) ~ '^[{{"]*[(]')"""
    ),
    json_text="(TO_JSON({0}) #>> '{{}}')",
    json_column="CAST({0} AS TEXT)",
    nested_json="CAST(TO_JSON({0}) AS TEXT)",
    zoned_to_utc="({0} AT TIME ZONE 'UTC')",
    type_of="CAST(PG_TYPEOF({0}) AS TEXT)",
    type_names={
        "text": "text|character varying",
        "int": "smallint|integer|bigint",
        "decimal": "numeric",
        "float": "real|double precision",
        "bool": "boolean",
        "date": "date",
        "local_time": "timestamp without time zone",
        "zoned_time": "timestamp with time zone",
        "json": "jsonb?",
        "list": r".*\]",
    },
    other_digits="SCALE({0}) IS DISTINCT FROM {2} OR ABS({0}) >= POWER(10.0, {1} - {2})",
    # JSON keeps numbers as written, which JSONB does not. Blanks are dropped so
    # that an object has the same text as on the other databases.
    json_document=f"CASE\n  WHEN {indent(_IS_JSON).lstrip()}\n  THEN {_COMPACT}\nEND",
    is_valid_json="PG_TYPEOF({0}) = 'jsonb'::REGTYPE",
    valid_document=_COMPACT,
    address=_address,
    member_text=_member_text,
    member_json=_member_json,
    elements=_elements,
    unnest=Spread(
        "UNNEST(CASE WHEN CARDINALITY({0}) > 0 THEN {0} ELSE ARRAY[CAST(NULL AS JSON)] END)"
        " AS {1},\n"
        "GENERATE_SUBSCRIPTS({0}, 1) AS {2}"
    ),
    first_position=1,
    element_document="{0}",
    row_number="ROW_NUMBER() OVER ()",
    json_editing=JsonEditing(
        root="{0}",
        text="CAST({0} AS TEXT)".format,
        constant="CAST({0} AS JSON)",
        is_object="JSON_TYPEOF({0}) = 'object'",
        rebuilt=(
            "(SELECT COALESCE(JSON_OBJECT_AGG(key, {2}), '{{}}')\nFROM JSON_EACH({0}) WHERE {1})"
        ),
        name="key",
        value="value",
        is_null="JSON_TYPEOF(value) = 'null'",
    ),
    row="ROW({0})",
    json_object=lambda texts: f"JSONB_BUILD_OBJECT({common.in_turn(texts, POSTGRES.string)})",
    let="(\n  SELECT {2}\n  FROM (SELECT {1} AS {0} OFFSET 0) AS {0}_row\n)",
    row_texts=(
        "(SELECT JSONB_OBJECT_AGG(_name, _text)"
        " FROM JSON_EACH_TEXT(TO_JSON({0}.*)) AS columns_(_name, _text))"
    ),
    row_json=_row_json,
    raw_text=(
        f"(COALESCE(JSONB_OBJECT_FIELD({{0}}, {{1}}), (\n  SELECT TO_JSONB(MAX(_text)) {_ENTRIES}\n"
        f"  WHERE {_LOWER_NAME} = {_LOWER.format('{1}')}\n"
        ")) #>> '{{}}')"
    ),
    raw_with=(
        "(\n  SELECT JSONB_OBJECT_AGG(_name,\n"
        f"    CASE {_LOWER_NAME} WHEN {{1}} THEN {{2}} ELSE _text END)\n"
        f"  {_ENTRIES}\n)"
    ),
    raw_omitting=(
        f"(\n  SELECT JSONB_OBJECT_AGG(_name, _text) {_ENTRIES}\n"
        f"  WHERE {_LOWER_NAME} NOT IN {{1}}\n)"
    ),
    raw_masked=(
        "(SELECT JSONB_OBJECT_AGG(_name, CASE\n"
        f"  WHEN _text IS NOT NULL AND {_LOWER_NAME} IN {{1}} THEN {{2}} ELSE _text\n"
        f"END) {_ENTRIES})"
    ),
    raw_own=f"(\n  SELECT JSONB_OBJECT_AGG(_name, _text) {_ENTRIES}\n  WHERE {_IS_OWN}\n)",
    raw_content=(
        f"(\n  SELECT COALESCE(CAST(JSONB_OBJECT_AGG(_name, _text) AS TEXT), '') {_ENTRIES}\n"
        f"  WHERE _text IS NOT NULL AND {_IS_OWN}\n)"
    ),
    digest="HASHTEXTEXTENDED(CAST(ROW({0}) AS TEXT), 0)",
    digestible="{0}",
    list_of="ARRAY[{0}]",
    raw_of="JSONB_OBJECT(ARRAY[{0}], ARRAY[{1}])",
    raw_names="{0}",
    raw_values="{0}",
    # sqlglot would read a name after `?` or `->>` as a path.
    raw_has="(JSONB_OBJECT_FIELD({0}, {1}) IS NOT NULL)",
    raw_value="JSONB_OBJECT_FIELD_TEXT({1}, {2})",
    raw_plus="({0} || JSONB_BUILD_OBJECT({1}, {2}))",
    json_string="CAST(TO_JSON({0}) AS TEXT)",
    rough_day=(
        f"CASE WHEN LEFT(CAST({{0}} AS TEXT), 10) ~ '{json_numbers.template(_ON_THE_CALENDAR)}'\n"
        "  THEN CAST(LEFT(CAST({0} AS TEXT), 10) AS DATE) END"
    ),
)
