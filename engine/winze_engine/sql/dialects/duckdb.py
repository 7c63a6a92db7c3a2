"""DuckDB's SQL."""

from functools import lru_cache

from winze_engine.model.values.paths import Members
from winze_engine.sql.dialects import common, json_numbers
from winze_engine.sql.dialects.basics import BASICS
from winze_engine.sql.dialects.dialect import (
    BLANKS,
    PLAIN_TIMES,
    STANDARD_TYPES,
    Dialect,
)
from winze_engine.sql.dialects.parts import JsonEditing, Spread
from winze_engine.sql.text.layout import call

# Outside a string: a trailing comma, NaN or Infinity, all of which DuckDB's parser lets through.
_LAX_JSON = rf'^(?:{json_numbers.STRING}|[^"])*(?:,\s*[\]}}]|(?i:nan|inf))'
# A whole float loses its `.0` here too, as it does in a column of its own.
_NESTED_JSON = (
    "REGEXP_REPLACE(CAST(TRY_CAST({0} AS JSON) AS TEXT), "
    rf"'({json_numbers.STRING})|[.]0\b', '\1', 'g')"
)
_PAIRS = "MAP_ENTRIES(CAST({0} AS MAP(TEXT, TEXT)))"
_IS_OWN = "NOT STARTS_WITH(_pair['key'], '_winze_')"
_IS_NAMED = "LOWER(_pair['key']) = {1}"


def _read_decimal(text: str, precision: str, scale: str) -> str:
    # DuckDB misreads exponents (9e-4 rounds to 0.01), so the point is moved in the text,
    # keeping the one extra decimal that rounding looks at.
    decimals = f"{scale} + 1"
    whole_digits = f"LENGTH(REGEXP_EXTRACT({text}, '^[+-]?([0-9]*)', 1))"
    exponent = f"COALESCE(TRY_CAST(SPLIT_PART(LOWER({text}), 'e', 2) AS INT), 0)"
    length = f"CAST(GREATEST({whole_digits}\n  + {exponent} + {decimals}, 0) AS INT)"
    digits = call("RPAD", [f"REGEXP_REPLACE({text}, '[eE].*|[^0-9]', '', 'g')", length, "'0'"])
    signed = f"REGEXP_EXTRACT({text}, '^-') || REPEAT('0', {decimals}) || {digits}"
    pointed = call("REGEXP_REPLACE", [signed, f"'.{{' || ({decimals}) || '}}$'", r"'.\0'"])
    return common.try_decimal(pointed, precision, scale)


def _address(document: str, members: Members) -> tuple[str, str]:
    return document, _path(members)


@lru_cache(maxsize=2048)
def _path(members: Members) -> str:
    return DUCKDB.string("$" + "".join(map(_step, members)))


def _member_text(document: str, path: str) -> str:
    return _unmarked(f"{document} ->> ({json_numbers.wrapped_path(path)})")


def _member_json(document: str, path: str) -> str:
    return _unmarked(f"CAST({document} -> ({json_numbers.wrapped_path(path)}) AS TEXT)")


def _elements(document: str, path: str) -> str:
    return f"({document} -> ({json_numbers.wrapped_path(path)} || '[*]'))"


def _unmarked(sql: str) -> str:
    return call("REGEXP_REPLACE", [sql, DUCKDB.string(json_numbers.MARKED), r"'\1\2', 'g'"])


def _regex_group(sql: str, regex: str, number: int) -> str:
    return f"REGEXP_EXTRACT({sql}, {DUCKDB.regex(regex)}, {number})"


def _replace_matches(sql: str, regex: str, replacement: str, every: bool) -> str:
    flags = ", 'g'" if every else ""
    return f"REGEXP_REPLACE({sql}, {DUCKDB.strings((regex, replacement))}{flags})"


def _step(member: str | int) -> str:
    if isinstance(member, int):
        return f"[{member}]"
    return f".{member}" if member.isidentifier() else f'."{member}"'


DUCKDB: Dialect = Dialect(
    name="duckdb",
    is_proven=True,
    basics=BASICS,
    quote='"',
    escapes={ord("'"): "''"},
    character=common.chr_of,
    types=STANDARD_TYPES,
    stop="CAST(ERROR({0}) AS BOOLEAN)",
    # TRIM with a set of characters is slow, so it is kept for text that may need it.
    trim=(
        "CASE\n"
        "  WHEN {0} BETWEEN '!' AND '~' AND RIGHT({0}, 1) BETWEEN '!' AND '~' THEN {0}\n"
        f"  ELSE TRIM({{0}}, {BLANKS})\n"
        "END"
    ),
    # Short, as SQLMesh parses every use of it.
    unpadded="REGEXP_EXTRACT({0}, '[!-~]+')",
    upper="UPPER(REPLACE({0}, 'ß', 'SS'))",
    lower="LOWER({0})",
    in_code_point_order="{0}",
    is_not_nfc="NFC_NORMALIZE({0}) <> {0}",
    split_part="SPLIT_PART({0}, {1}, {2})",
    text_list="TEXT[]",
    split_list="CASE WHEN {0} = '' THEN CAST([] AS TEXT[]) ELSE STRING_SPLIT({0}, ',') END",
    join_list="ARRAY_TO_STRING({0}, ',')",
    end_of_text="$",
    group_reference=common.backslash_reference,
    regex_search="REGEXP_MATCHES({0}, {1})",
    regex_group=_regex_group,
    regex_replace="REGEXP_REPLACE({0}, {1}, {2}, 'g')",
    regex_full_match="REGEXP_FULL_MATCH({0}, {1})",
    replace_matches=_replace_matches,
    try_cast="TRY_CAST({0} AS {1})",
    plainly_cast={
        **PLAIN_TIMES,
        "int": "-?[0-9]+",
        "decimal": r"-?[0-9]+\.?[0-9]*",
    },
    is_number="{1}",
    read_wide_number="TRY_CAST({0} AS {1})",
    read_decimal=_read_decimal,
    fit_int=common.try_bigint,
    fit_decimal=common.try_decimal,
    keeps_digits=True,
    writes_leading_zero=False,
    has_decimals="{0}\n  = TRY_CAST(ROUND({0}, {1}) AS {2})",
    big_integer="DECIMAL(38, 0)",
    try_add="TRY({0} + {1})",
    try_multiply="TRY({0} * {1})",
    quotient="(CAST({0} AS HUGEINT) // CAST({1} AS HUGEINT))",
    small_quotient="({0} // {1})",
    multiplied="CAST(1 AS DECIMAL(19, 0)) * {0} * {1}",
    divided="1.0 * {0} / {1}",
    shift_point="(TRY_CAST({0} AS DECIMAL(38, 0)) * {2})",
    interval="INTERVAL '{0}' {1}",
    to_utc="(({0} AT TIME ZONE {1}) AT TIME ZONE 'UTC')",
    from_epoch="MAKE_TIMESTAMP({0})",
    from_utc="(({0} AT TIME ZONE 'UTC') AT TIME ZONE {1})",
    each_day=Spread("CAST(UNNEST(GENERATE_SERIES({0}, {1}, INTERVAL '1' DAY)) AS DATE) AS {2}"),
    days_between="({0} - {1})",
    date_trunc=common.date_trunc,
    # The planner settles each test of a type, so a text column costs nothing.
    column_json=(
        "CASE\n"
        r"  WHEN REGEXP_MATCHES(TYPEOF({0}), '^(STRUCT|MAP|VARIANT)|\]$')"
        f"\n    THEN {_NESTED_JSON}\n"
        "  ELSE CAST({0} AS TEXT)\n"
        "END"
    ),
    column_text=(
        "CASE\n"
        "  WHEN TYPEOF({0}) = 'TIMESTAMP WITH TIME ZONE'\n"
        "    THEN TIMEZONE('UTC', TRY_CAST({0} AS TIMESTAMPTZ)) || 'Z'\n"
        "  WHEN REGEXP_MATCHES(TYPEOF({0}), '^(JSON|VARIANT)$')\n"
        r"""    AND REGEXP_MATCHES(TRY_CAST({0} AS JSON), '^\s*["n]')"""
        "\n    THEN TRY_CAST({0} AS JSON) ->> '$'\n"
        "  WHEN TYPEOF({0}) IN ('DOUBLE', 'FLOAT') THEN {2}\n"
        "  WHEN TYPEOF({0}) LIKE 'DECIMAL%)'\n"
        "    THEN REGEXP_REPLACE(CAST({0} AS TEXT), '^(-?)[.]', '\\10.')\n"
        "  ELSE {1}\n"
        "END"
    ),
    float_text="REGEXP_REPLACE(CAST({0} AS TEXT), '[.]0$', '')",
    is_inexact=(
        "ABS(TRY_CAST({0} AS DOUBLE))\n"
        f"  >= CASE TYPEOF({{0}}) WHEN 'DOUBLE' THEN {2**53} WHEN 'FLOAT' THEN {2**24} END"
    ),
    has_struct="CONTAINS(TYPEOF({0}), 'STRUCT(')",
    json_text=(
        "CASE\n"
        r"""  WHEN REGEXP_MATCHES(CAST({0} AS JSON), '^\s*["n]') THEN CAST({0} AS JSON) ->> '$'"""
        "\n  ELSE CAST(CAST({0} AS JSON) AS TEXT)\n"
        "END"
    ),
    json_column="CAST(CAST({0} AS JSON) AS TEXT)",
    nested_json=_NESTED_JSON,
    zoned_to_utc="TIMEZONE('UTC', {0})",
    type_of="TYPEOF({0})",
    type_names={
        "text": "varchar",
        "int": "u?(tinyint|smallint|integer)|bigint",
        "decimal": r"decimal\({0},{1}\)",
        "float": "float|double",
        "bool": "boolean",
        "date": "date",
        "local_time": "timestamp(_s|_ms)?",
        "zoned_time": "timestamp with time zone",
        "json": "json|variant",
        "struct": r"struct\(.*\)",
        "list": r".*\]",
        "map": r"map\(.*\)",
    },
    json_document=(
        "CASE\n"
        "  WHEN JSON_VALID({0})\n"
        f"    AND NOT REGEXP_MATCHES({{0}}, '{json_numbers.template(_LAX_JSON)}')\n"
        "  THEN TRY_CAST(REGEXP_REPLACE(\n"
        "    '[' || {0} || ',0]',\n"
        rf"""    '{json_numbers.UP_TO_NUMBER}', '\1"\\uFDD0\2"', 'g'"""
        "\n  ) AS JSON)\n"
        "END"
    ),
    address=_address,
    member_text=_member_text,
    member_json=_member_json,
    elements=_elements,
    unnest=Spread(
        "UNNEST(CASE WHEN LEN({0}) > 0 THEN {0} ELSE [NULL] END) AS {1},\n"
        "GENERATE_SUBSCRIPTS({0}, 1) AS {2}"
    ),
    first_position=1,
    element_document="JSON_ARRAY({0})",
    row_number="ROW_NUMBER() OVER ()",
    json_editing=JsonEditing(
        root="({0} -> 0)",
        text=_unmarked,
        constant="{0}",
        is_object="JSON_TYPE({0}) = 'OBJECT'",
        # As text, because a map refuses a name that comes twice.
        rebuilt=(
            "CONCAT('{{', LIST_AGGREGATE(LIST_TRANSFORM(\n"
            "  LIST_FILTER(LIST_ZIP(JSON_KEYS({0}), CAST(JSON_EXTRACT({0}, '$.*') AS TEXT[])),\n"
            "    lambda _member: {1}),\n"
            "  lambda _member: TO_JSON(_member[1]) || ':' || {2}\n"
            "), 'string_agg', ','), '}}')"
        ),
        name="_member[1]",
        value="_member[2]",
        is_null="COALESCE(_member[2], 'null') = 'null'",
    ),
    row="ROW({0})",
    json_object=lambda texts: f"JSON_OBJECT({common.in_turn(texts, DUCKDB.string)})",
    let="LIST_TRANSFORM(\n  [{1}],\n  lambda {0}: {2}\n)[1]",
    unpacks_columns=True,
    row_texts="MAP([UNPACK(ALIAS(COLUMNS({0}.*)))], [UNPACK({1})])",
    row_texts_are_exact=True,
    row_json=lambda row_texts, _: f"TO_JSON({row_texts})",
    # The last, as an old reject has a column twice if a mapping spelt it in another case.
    raw_text=(
        f"LIST_FILTER(\n  {_PAIRS},\n"
        "  lambda _pair: LOWER(_pair['key']) = LOWER({1})\n)[-1]['value']"
    ),
    raw_with=(
        f"TO_JSON(MAP_FROM_ENTRIES(LIST_TRANSFORM(\n  {_PAIRS},\n"
        f"  lambda _pair: ROW(_pair['key'], IF({_IS_NAMED}, {{2}}, _pair['value']))\n)))"
    ),
    raw_omitting=(
        f"TO_JSON(MAP_FROM_ENTRIES(LIST_FILTER(\n  {_PAIRS},\n"
        "  lambda _pair: LOWER(_pair['key']) NOT IN {1}\n)))"
    ),
    raw_masked=(
        f"TO_JSON(MAP_FROM_ENTRIES(LIST_TRANSFORM({_PAIRS}, lambda _pair: ROW(\n"
        "  _pair['key'],\n"
        "  IF(_pair['value'] IS NOT NULL AND LOWER(_pair['key']) IN {1}, {2}, _pair['value'])\n"
        "))))"
    ),
    raw_own=f"TO_JSON(MAP_FROM_ENTRIES(LIST_FILTER(\n  {_PAIRS},\n  lambda _pair: {_IS_OWN}\n)))",
    raw_content=(
        f"CAST(TO_JSON(LIST_SORT(LIST_FILTER(\n  {_PAIRS},\n"
        f"  lambda _pair: _pair['value'] IS NOT NULL AND {_IS_OWN}\n"
        "))) AS TEXT)"
    ),
    digest="CAST(HASH({0}) // 2 AS BIGINT)",
    # Its own hash of any other type is the same for values such as `[]` and NULL.
    digestible=(
        "CASE\n"
        "  WHEN REGEXP_MATCHES(TYPEOF({0}), '^(VARCHAR|BIGINT|INTEGER|DATE|TIMESTAMP[A-Z ]*)$')\n"
        "    THEN HASH({0})\n"
        "  ELSE HASH(CAST({0} AS TEXT))\n"
        "END"
    ),
    list_of="LIST_VALUE({0})",
    raw_of="TO_JSON(MAP(LIST_VALUE({0}), LIST_VALUE({1})))",
    raw_names="LIST_TRANSFORM(JSON_KEYS({0}), lambda _name: LOWER(_name))",
    raw_values="MAP_VALUES(CAST({0} AS MAP(TEXT, TEXT)))",
    raw_has="LIST_CONTAINS({0}, LOWER({1}))",
    raw_value="{1}[LIST_POSITION({0}, LOWER({2}))]",
    raw_plus="JSON_MERGE_PATCH({0}, JSON_OBJECT({1}, {2}))",
    json_string="CAST(TO_JSON({0}) AS TEXT)",
    rough_day="TRY_CAST({0} AS DATE)",
)
