"""Snowflake's SQL.

Its CASE may work out a branch that it does not take. So whatever could raise is given a NULL in
place of the value that it would raise on. No spelling reads a session's formats, zone or weeks.
"""

from collections.abc import Sequence

from msgspec import structs

from winze_engine.sql.dialects import common, snowflake_json, snowflake_text
from winze_engine.sql.dialects.basics import BASICS
from winze_engine.sql.dialects.dialect import BLANKS, Dialect
from winze_engine.sql.dialects.parts import Spread
from winze_engine.sql.text.layout import call, case

_INT_RANGE = f"BETWEEN {-(2**63)} AND {2**63 - 1}"
_SMALL_QUOTIENT = "CAST(({0} - {0} % {1}) / {1} AS BIGINT)"
_DATE_TEXT = "TO_CHAR({0}, 'YYYY-MM-DD')"
_TIME_TEXT = "RTRIM(RTRIM(TO_CHAR({0}, 'YYYY-MM-DD HH24:MI:SS.FF6'), '0'), '.')"
_IN_UTC = "CAST(CONVERT_TIMEZONE('UTC', {0}) AS TIMESTAMP_NTZ)"
_FLATTENED = "(_winze_seq, _winze_name, _winze_path, _winze_index, _winze_item, _winze_this)"

# A value of any type can be a variant, and an `AS_` function is NULL for one of another type.
_ANY = "TO_VARIANT({0})"
_ZONED = f"COALESCE(AS_TIMESTAMP_TZ({_ANY}), AS_TIMESTAMP_LTZ({_ANY}))"
_TIME = f"COALESCE(AS_TIMESTAMP_NTZ({_ANY}),\n    {_IN_UTC.format(_ZONED)})"
_TYPE = "SPLIT_PART(SYSTEM$TYPEOF({0}), '[', 1)"
_IS_JSON = f"{_TYPE} IN ('VARIANT', 'OBJECT', 'ARRAY')"
_LET = "AS_VARCHAR(GET(TRANSFORM(\n  ARRAY_CONSTRUCT({1}),\n  {0} -> {2}\n), 0))"

# A cast gives ten digits of a float, and JSON sixteen. Fifteen are taken if they read back alike.
_SIXTEEN = f"TO_JSON({_ANY})"
_FIFTEEN = (
    f"(CAST(TRY_CAST(SPLIT_PART({_SIXTEEN}, 'e', 1) AS DECIMAL(38, 14)) AS VARCHAR)\n"
    f"      || REGEXP_SUBSTR({_SIXTEEN}, 'e.*'))"
)
_DIGITS = (
    f"CASE\n    WHEN TRY_CAST({_FIFTEEN} AS DOUBLE) = AS_DOUBLE({_ANY})\n"
    f"    THEN {_FIFTEEN}\n    ELSE {_SIXTEEN}\n  END"
)
_TIDY_DIGITS = (
    "CASE\n"
    "    WHEN REGEXP_LIKE(AS_VARCHAR(_digits), '.*e(-0[1-4]|[+]0[0-9]|[+]1[0-5])')\n"
    "    THEN RTRIM(RTRIM(\n"
    "      CAST(TRY_CAST(AS_VARCHAR(_digits) AS DECIMAL(38, 20)) AS VARCHAR), '0'), '.')\n"
    "    ELSE REGEXP_REPLACE(AS_VARCHAR(_digits), '[.]?0*e', 'e')\n"
    "  END"
)


def _less_offset_at(days: int) -> str:
    """The clock `{0}`, less the offset that the zone `{1}` has so many days from it."""
    then = f"DATEADD(DAY, {days}, {{0}})"
    return (
        f"DATEADD(SECOND, DATEDIFF(SECOND, CONVERT_TIMEZONE('UTC', {{1}}, {then}), {then}), {{0}})"
    )


def _read_decimal(text: str, precision: str, scale: str) -> str:
    """Nothing says how a cast takes a far exponent, so the point is moved in the text."""
    decimals = f"{scale} + 1"
    whole_digits = f"LENGTH(REGEXP_SUBSTR({text}, '^[+-]?([0-9]*)', 1, 1, 'e', 1))"
    exponent = f"TRY_CAST(REGEXP_SUBSTR({text}, '[eE]([+-]?[0-9]{{1,3}})', 1, 1, 'e', 1) AS INT)"
    length = f"GREATEST_IGNORE_NULLS({whole_digits}\n  + {exponent} + {decimals}, 0)"
    digits = call("RPAD", [f"REGEXP_REPLACE({text}, '[eE].*|[^0-9]', '')", length, "'0'"])
    padded = f"REPEAT('0', {decimals} + 1) || {digits}"
    last_digits = f"'^0*([0-9]+)([0-9]{{' || ({decimals}) || '}})$'"
    pointed = call("REGEXP_REPLACE", [padded, last_digits, r"'\\1.\\2'"])
    moved = f"CASE WHEN LEFT({text}, 1) = '-' THEN '-' ELSE '' END || {pointed}"
    plain = case([(f"POSITION('e' IN LOWER({text})) > 0", moved)], text)
    return common.try_decimal(plain, precision, scale)


def _fit_int(sql: str) -> str:
    """Its BIGINT has 38 digits."""
    return f"CAST(CASE WHEN ROUND({sql}) {_INT_RANGE} THEN {sql} END AS BIGINT)"


def _fit_decimal(sql: str, precision: str, scale: str) -> str:
    """TRY_CAST takes only text."""
    return common.try_decimal(f"CAST({sql} AS VARCHAR)", precision, scale)


def _concat_ws(separator: str, texts: Sequence[str]) -> str:
    return call("ARRAY_TO_STRING", [call("ARRAY_CONSTRUCT_COMPACT", texts), separator])


def _trim(side: str, text: str, characters: str) -> str:
    return f"{ {'LEADING': 'L', 'TRAILING': 'R', 'BOTH': ''}[side] }TRIM({text}, {characters})"


def _date_trunc(day: str, unit: str) -> str:
    if unit == "week":
        return f"DATEADD(DAY, 1 - DAYOFWEEKISO({day}), {day})"
    return f"DATE_TRUNC({unit.upper()}, {day})"


SNOWFLAKE: Dialect = Dialect(
    name="snowflake",
    is_proven=False,
    basics=structs.replace(
        BASICS,
        trim=_trim,
        concat_ws=_concat_ws,
        texts={
            "date": _DATE_TEXT,
            "timestamp": _TIME_TEXT,
            "variant": "TO_JSON({0})",
        },
        # A product has at most 12 decimals, unless a factor has more.
        widens_products=False,
        extreme="{0}_IGNORE_NULLS({1})",
        moved="DATEADD({3}, {1}({2}), {0})",
        less_minutes="DATEADD(MINUTE, -({1}), {0})",
    ),
    max_name_bytes=255,
    max_scale=37,
    max_statement_length=1_000_000,
    folds_up=True,
    quote='"',
    escapes=snowflake_text.ESCAPES,
    character=common.chr_of,
    types={
        "string": "VARCHAR",
        "int": "BIGINT",
        "bool": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP_NTZ",
        "variant": "VARIANT",
    },
    # It has no function that raises, and this cast shows the text that it cannot read.
    stop="CAST({0} AS BOOLEAN)",
    takes_every_branch=True,
    trim=f"TRIM({{0}}, {BLANKS})",
    unpadded="REGEXP_SUBSTR({0}, '[!-~]+')",
    upper=snowflake_text.UPPER,
    lower=snowflake_text.LOWER,
    in_code_point_order="COLLATE({0}, 'utf8')",
    split_part="SPLIT_PART({0}, {1}, {2})",
    text_list="ARRAY",
    split_list="STRTOK_TO_ARRAY({0}, ',')",
    join_list="ARRAY_TO_STRING(ARRAY_COMPACT({0}), ',')",
    end_of_text="$",
    respell_regex=snowflake_text.respell,
    group_reference=snowflake_text.group_reference,
    # REGEXP_LIKE matches all of the text.
    regex_search="REGEXP_LIKE({0}, '.*(' || {1} || ').*', 's')",
    regex_full_match="REGEXP_LIKE({0}, '(' || {1} || ')')",
    regex_group=snowflake_text.regex_group,
    regex_replace="REGEXP_REPLACE({0}, {1}, {2})",
    replace_matches=snowflake_text.replace_matches,
    try_cast="CAST(TRY_TO_TIMESTAMP_NTZ({0}, 'AUTO') AS {1})",
    plainly_cast={},
    is_number="{1}",
    read_wide_number="TRY_CAST({0} AS {1})",
    read_decimal=_read_decimal,
    fit_int=_fit_int,
    fit_decimal=_fit_decimal,
    keeps_digits=False,
    writes_leading_zero=True,
    has_decimals="{0} = TRUNC({0}, {1})",
    big_integer="DECIMAL(38, 0)",
    try_add=(
        "({0} + CASE\n"
        f"  WHEN SIGN({{0}}) <> SIGN({{1}}) OR ABS({{0}}) <= {10**38 - 1} - ABS({{1}}) THEN {{1}}\n"
        "END)"
    ),
    try_multiply=(
        "({0} * CASE\n"
        "  WHEN ABS(CAST({0} AS DOUBLE) * CAST({1} AS DOUBLE)) < 9.9999999999999e37 THEN {1}\n"
        "END)"
    ),
    # `/` rounds unless the remainder is taken off first, and needs six digits for its decimals.
    quotient=(
        f"CAST(CASE WHEN ABS({{0}}) < {10**32} THEN {{0}} - {{0}} % {{1}} END\n"
        "  / {1} AS DECIMAL(38, 0))"
    ),
    small_quotient=_SMALL_QUOTIENT,
    multiplied="CAST({0} AS DOUBLE) * {1}",
    divided="CAST({0} AS DOUBLE) / {1}",
    shift_point="CAST(CAST({0} AS DECIMAL(38, 0)) * {2} AS DECIMAL(38, {1}))",
    interval="INTERVAL '{0} {1}'",
    # Nothing says how a repeated or a skipped hour is read, so this converts only from UTC.
    to_utc=(
        "CASE\n"
        f"  WHEN CONVERT_TIMEZONE('UTC', {{1}},\n    {_less_offset_at(1)}) = {{0}}\n"
        f"  THEN {_less_offset_at(1)}\n"
        f"  ELSE {_less_offset_at(-1)}\n"
        "END"
    ),
    from_utc="CONVERT_TIMEZONE('UTC', {1}, {0})",
    # SQLMesh would write TO_TIMESTAMP_NTZ as TO_TIMESTAMP, whose type the session chooses.
    from_epoch=(
        "DATEADD(MICROSECOND, {0} % 1000000, DATEADD(\n"
        f"  SECOND, {_SMALL_QUOTIENT.format('{0}', 10**6)}, CAST('1970-01-01' AS TIMESTAMP_NTZ)\n))"
    ),
    days_between="DATEDIFF(DAY, {1}, {0})",
    date_trunc=_date_trunc,
    each_day=Spread(
        "DATEADD(DAY, _winze_index, {0}) AS {2}",
        "CROSS JOIN LATERAL FLATTEN(\n"
        "  INPUT => ARRAY_GENERATE_RANGE(0, DATEDIFF(DAY, {0}, {1}) + 1)\n"
        f") AS counted {_FLATTENED}",
    ),
    column_json=f"CASE WHEN {_IS_JSON}\n  THEN TO_JSON({_ANY}) ELSE CAST({{0}} AS VARCHAR) END",
    column_text=(
        "CASE LEFT(SYSTEM$TYPEOF({0}), 5)\n"
        f"  WHEN 'DATE[' THEN {_DATE_TEXT.format(f'AS_DATE({_ANY})')}\n"
        f"  WHEN 'TIMES' THEN {_TIME_TEXT.format(_TIME)}\n"
        "    || CASE WHEN SYSTEM$TYPEOF({0}) LIKE '%NTZ%' THEN '' ELSE 'Z' END\n"
        f"  WHEN 'VARIA' THEN {snowflake_json.TEXT.format(_ANY)}\n"
        "  WHEN 'FLOAT' THEN {2}\n"
        "  ELSE {1}\n"
        "END"
    ),
    if_json=f"TO_JSON({_ANY})",
    float_text=_LET.format("_digits", _DIGITS, _TIDY_DIGITS),
    is_inexact=f"({_TYPE} = 'FLOAT' AND ABS(AS_DOUBLE({_ANY})) >= {2**53})",
    # In an OBJECT, as in any JSON, case counts.
    has_struct="FALSE",
    json_text=snowflake_json.TEXT,
    json_column="TO_JSON({0})",
    nested_json=f"TO_JSON({_ANY})",
    zoned_to_utc=_IN_UTC,
    type_of=f"REPLACE({_TYPE}, 'NUMBER', 'DECIMAL')",
    type_names={
        "text": r"varchar(\([0-9]+\))?",
        "int": r"decimal\([0-9]+,0\)",
        "decimal": r"decimal\({0},{1}\)",
        "float": "float",
        "bool": "boolean",
        "date": "date",
        "local_time": r"timestamp_ntz\([0-9]\)",
        "zoned_time": r"timestamp_l?tz\([0-9]\)",
        "json": "variant|object|array",
        "list": "array",
    },
    json_document=snowflake_json.DOCUMENT,
    is_valid_json=_IS_JSON,
    valid_document=snowflake_json.VALID_DOCUMENT,
    address=snowflake_json.address,
    member_text=snowflake_json.member_text,
    member_json=snowflake_json.member_json,
    json_editing=snowflake_json.EDITING,
    elements=snowflake_json.elements,
    unnest=Spread(
        "_winze_item AS {1}, _winze_index AS {2}",
        f"CROSS JOIN LATERAL FLATTEN(INPUT => {{0}}, OUTER => TRUE)\n  AS listed {_FLATTENED}",
    ),
    first_position=0,
    element_document="TO_VARIANT(ARRAY_CONSTRUCT({0}))",
    row_number="ROW_NUMBER() OVER (ORDER BY NULL)",
    row="ARRAY_CONSTRUCT({0})",
    json_value=snowflake_json.VALUE,
    json_object=snowflake_json.object_of,
    let=_LET,
    row_texts=snowflake_json.RAW_OF,
    lists_columns=True,
    row_texts_are_exact=True,
    row_json=snowflake_json.row_json,
    raw_text=snowflake_json.RAW_TEXT,
    raw_with=snowflake_json.RAW_WITH,
    raw_omitting=snowflake_json.RAW_OMITTING,
    raw_masked=snowflake_json.RAW_MASKED,
    raw_own=snowflake_json.RAW_OWN,
    raw_content=snowflake_json.RAW_CONTENT,
    digest="HASH({0})",
    digestible="{0}",
    list_of="ARRAY_CONSTRUCT({0})",
    raw_of=snowflake_json.RAW_OF,
    raw_names=snowflake_json.RAW_NAMES,
    raw_values=snowflake_json.RAW_VALUES,
    raw_has="ARRAY_CONTAINS(TO_VARIANT(LOWER({1})), {0})",
    raw_value="AS_VARCHAR(GET({1}, ARRAY_POSITION(TO_VARIANT(LOWER({2})), {0})))",
    raw_plus=snowflake_json.RAW_PLUS,
    json_string=f"TO_JSON({_ANY})",
    rough_day=(
        f"COALESCE(\n  TRY_TO_DATE(LEFT(AS_VARCHAR({_ANY}), 10), 'YYYY-MM-DD'),\n"
        f"  AS_DATE({_ANY}),\n"
        f"  CAST({_TIME} AS DATE)\n)"
    ),
)
