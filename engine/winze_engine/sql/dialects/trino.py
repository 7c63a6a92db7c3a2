"""Trino's SQL."""

import re
from collections.abc import Mapping

from msgspec import structs

from winze_engine.model.values.paths import Members
from winze_engine.sql.dialects import common, json_numbers, regexes
from winze_engine.sql.dialects.basics import BASICS
from winze_engine.sql.dialects.dialect import BLANKS, STANDARD_TYPES, Dialect
from winze_engine.sql.dialects.parts import JsonEditing, OptionalColumns, Spread
from winze_engine.sql.text.layout import call

# Trino folds this to a constant, and drops the branches for other types. With those, a row of
# twenty columns is more code than one Java method may have.
_TYPE = "TYPEOF(IF(FALSE, {0}))"
_TEXT = "CAST({0} AS VARCHAR)"
_TIME_TEXT = "REGEXP_REPLACE(CAST(CAST({0} AS TIMESTAMP(6)) AS VARCHAR), '[.]?0*$', '')"
_IN_UTC = "CAST(AT_TIMEZONE({0}, 'UTC') AS TIMESTAMP(6))"
# A cast to text names the zone and not the offset, which leaves a repeated hour in doubt.
_ZONED = (
    "CAST(SUBSTRING(FORMAT('%1$tF %1$tT.%1$tN', {0}), 1, 26) || FORMAT('%tz', {0})\n"
    "      AS TIMESTAMP(6) WITH TIME ZONE)"
)
_BY_TOMORROW = "WITH_TIMEZONE({0} + INTERVAL '24' HOUR, {1}) - INTERVAL '24' HOUR"
_AS_JSON = "JSON_FORMAT(CAST({0} AS JSON))"
_JSON_TEXT = "COALESCE(JSON_EXTRACT_SCALAR({0}, '$'), NULLIF({0}, 'null'))"
# FORMAT writes a NULL as a word.
_IF_JSON = "IF({0} IS NOT NULL, FORMAT('%s', {0}))"
# The name tells two absent columns apart. Trino's planner would merge their NULLs, and then fail.
_OWN_OR_OUTER = "(SELECT (SELECT ROW({0}, {1}) FROM (SELECT src.*))[1] FROM (SELECT {2} AS {0}))"
_TEXTS = "CAST(JSON_PARSE({0}) AS MAP(VARCHAR, VARCHAR))"
_MEMBERS = "TRY_CAST({0} AS MAP(VARCHAR, JSON))"
_IS_OWN = "NOT STARTS_WITH(_name, '_winze_')"
# A sequence has at most 10,000 entries, so the days are counted in thousands.
_DAYS = "IF({0} <= {1}, DATE_DIFF('day', {0}, {1}))"


def _json_of(value: str) -> str:
    return _AS_JSON.format(value)


def _respell_regex(regex: str) -> str:
    """Without braces, a code in hexadecimal is that of a byte."""
    return re.sub(r"\\x([0-9A-F]{2})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], regex)


def _regex_group(sql: str, regex: str, number: int) -> str:
    return f"REGEXP_EXTRACT({sql}, {TRINO.regex(regex)}, {number})"


def _replace_matches(sql: str, regex: str, replacement: str, every: bool) -> str:
    if every:
        replacement = common.with_dollars(replacement)
    else:
        regex, replacement = regexes.first_only(regex), "$1" + common.with_dollars(replacement, 1)
    return TRINO.regex_replace.format(sql, TRINO.regex(regex), TRINO.string(replacement))


def _address(document: str, members: Members) -> tuple[str, str]:
    """A path takes `[0]` and `["0"]` for the same, so such a step is made by a cast."""
    path = "$"
    for member in members:
        if isinstance(member, str) and not re.fullmatch(r"[+-]?\d+", member):
            path += f'["{member}"]'
            continue
        within = document if path == "$" else f"JSON_EXTRACT({document}, {TRINO.string(path)})"
        if isinstance(member, int):
            document = f"ELEMENT_AT(TRY_CAST({within} AS ARRAY(JSON)), {member + 1})"
        else:
            document = f"ELEMENT_AT({_MEMBERS.format(within)}, {TRINO.string(member)})"
        path = "$"
    return document, TRINO.string(path)


def _member_text(document: str, path: str) -> str:
    json = f"NULLIF(JSON_FORMAT(JSON_EXTRACT({document}, {path})), 'null')"
    return _unmarked(call("COALESCE", [f"JSON_EXTRACT_SCALAR({document}, {path})", json]))


def _member_json(document: str, path: str) -> str:
    return _unmarked(f"JSON_FORMAT(JSON_EXTRACT({document}, {path}))")


def _elements(document: str, path: str) -> str:
    return f"TRY_CAST(JSON_EXTRACT({document}, {path}) AS ARRAY(JSON))"


def _row_json(row_texts: str, _: Mapping[str, str]) -> str:
    """Until a run has listed the columns, there is one with no name."""
    row = call("MAP_FILTER", [row_texts, "(_name, _text) -> _name <> ''"])
    return _json_of(row)


def _json_object(texts: Mapping[str, str]) -> str:
    return TRINO.raw_of.format(TRINO.strings(texts), ", ".join(texts.values()))


def _unmarked(sql: str) -> str:
    return call("REGEXP_REPLACE", [sql, TRINO.string(json_numbers.MARKED), "'$1$2'"])


TRINO: Dialect = Dialect(
    name="trino",
    is_proven=True,
    basics=structs.replace(
        BASICS,
        left="SUBSTRING({0}, 1, {1})",
        right="REVERSE(SUBSTRING(REVERSE({0}), 1, {1}))",
        # Trino finds empty text between every two characters.
        replace="IF({1} = '' AND {2} IS NOT NULL, {0}, REPLACE({0}, {1}, {2}))",
        md5="LOWER(TO_HEX(MD5(TO_UTF8({0}))))",
        texts={"timestamp": _TIME_TEXT},
        compares_times_with_text=False,
        extreme=None,
    ),
    max_name_bytes=128,
    max_statement_length=1_000_000,
    max_list_length=254,
    quote='"',
    escapes={ord("'"): "''"},
    character=common.chr_of,
    # JSON is kept as text, since neither Iceberg, Delta nor Hive can store Trino's type for it.
    types={
        **STANDARD_TYPES,
        "string": "VARCHAR",
        "timestamp": "TIMESTAMP(6)",
        "variant": "VARCHAR",
    },
    stop="CAST(FAIL({0}) AS BOOLEAN)",
    trim=f"TRIM(BOTH {BLANKS} FROM {{0}})",
    unpadded="REGEXP_EXTRACT({0}, '[!-~]+')",
    upper="UPPER(REPLACE({0}, 'ß', 'SS'))",
    lower="LOWER({0})",
    in_code_point_order="{0}",
    is_not_nfc="NORMALIZE({0}) <> {0}",
    split_part="IF({0} IS NOT NULL, COALESCE(ELEMENT_AT(SPLIT({0}, {1}), {2}), ''))",
    text_list="ARRAY(VARCHAR)",
    split_list="ARRAY_REMOVE(SPLIT({0}, ','), '')",
    join_list="ARRAY_JOIN({0}, ',')",
    end_of_text=r"\z",
    respell_regex=_respell_regex,
    group_reference=common.dollar_reference,
    regex_search="REGEXP_LIKE({0}, {1})",
    regex_group=_regex_group,
    regex_replace="REGEXP_REPLACE({0}, {1}, {2})",
    replace_matches=_replace_matches,
    try_cast="TRY_CAST(TRANSLATE({0}, 'TZ', ' ') AS {1})",
    plainly_cast={},
    # A cast of thousands of digits is slow.
    is_number="LENGTH({0}) < 9999\n  AND {1}",
    read_wide_number="TRY_CAST({0} AS {1})",
    read_decimal=common.try_decimal,
    fit_int=common.try_bigint,
    fit_decimal=common.try_decimal,
    keeps_digits=False,
    writes_leading_zero=True,
    has_decimals="{0}\n  = TRY(ROUND({0}, {1}))",
    big_integer="DECIMAL(38, 0)",
    try_add="TRY({0} + {1})",
    try_multiply="TRY({0} * {1})",
    # `/` rounds, unless the remainder is taken off first.
    quotient="((CAST({0} AS DECIMAL(38, 0)) - {0} % {1}) / {1})",
    small_quotient="({0} / {1})",
    multiplied="CAST({0} AS DOUBLE) * {1}",
    divided="CAST({0} AS DOUBLE) / {1}",
    shift_point="TRY_CAST(CAST({0} AS VARCHAR) || 'e-{1}' AS DECIMAL(38, {1}))",
    interval="INTERVAL '{0}' {1}",
    # Some zones read a repeated hour as the first. The next day's offset may give the second.
    to_utc=_IN_UTC.format(
        f"IF(\n  CAST({_BY_TOMORROW} AS TIMESTAMP(6)) = {{0}},\n"
        f"  {_BY_TOMORROW},\n  WITH_TIMEZONE({{0}}, {{1}})\n)"
    ),
    from_utc="CAST(AT_TIMEZONE(WITH_TIMEZONE({0}, 'UTC'), {1}) AS TIMESTAMP(6))",
    from_epoch=_IN_UTC.format("FROM_UNIXTIME_NANOS(CAST({0} AS DECIMAL(38, 0)) * 1000)"),
    days_between="DATE_DIFF('day', {1}, {0})",
    date_trunc="DATE_TRUNC('{1}', {0})".format,
    each_day=Spread(
        "DATE_ADD('day', _winze_days, {0}) AS {2}",
        f"CROSS JOIN UNNEST(SEQUENCE(0, {_DAYS}, 1000)) AS thousands (_winze_thousand)\n"
        f"CROSS JOIN UNNEST(SEQUENCE(_winze_thousand, LEAST(_winze_thousand + 999, {_DAYS})))\n"
        "  AS counted (_winze_days)",
    ),
    # No expression takes every type: this one no zoned time, and `column_text` nothing nested.
    column_json=(
        "CASE\n"
        f"  WHEN {_TYPE} LIKE 'varchar%' THEN CAST(CAST({{0}} AS JSON) AS VARCHAR)\n"
        f"  ELSE {_AS_JSON}\n"
        "END"
    ),
    column_text=(
        "CASE\n"
        f"  WHEN {_TYPE} LIKE 'varchar%' THEN {_TEXT}\n"
        f"  WHEN {_TYPE} LIKE 'timestamp%zone' AND {{0}} IS NOT NULL\n"
        f"    THEN {_TIME_TEXT.format(_IN_UTC.format(_ZONED))} || 'Z'\n"
        f"  WHEN {_TYPE} LIKE 'timestamp%'\n"
        f"    THEN REGEXP_REPLACE({_TEXT}, '[.]0*$|([.][0-9]*[1-9])0*$', '$1')\n"
        f"  WHEN {_TYPE} = 'json' THEN {_JSON_TEXT.format(_IF_JSON)}\n"
        f"  WHEN {_TYPE} IN ('double', 'real') THEN {{2}}\n"
        f"  ELSE {_TEXT}\n"
        "END"
    ),
    if_json=_IF_JSON,
    # A name means the table's own column if it has one, and otherwise the one outside.
    optional_columns=OptionalColumns(
        value=_OWN_OR_OUTER,
        is_absent=f"TYPEOF({_OWN_OR_OUTER.replace('{2}', 'NULL')}) = 'unknown'",
    ),
    # Trino writes every float with an exponent, and in a way of its own.
    float_text=(
        "CASE\n"
        f"  WHEN REGEXP_LIKE({_TEXT}, 'E(-[1-4]|[0-9]|1[0-5])$') THEN REGEXP_REPLACE(\n"
        f"    CAST(TRY_CAST({_TEXT} AS DECIMAL(38, 21)) AS VARCHAR), '[.]?0*$', ''\n"
        "  )\n"
        "  ELSE REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(\n"
        f"    REGEXP_REPLACE({_TEXT}, '[.]0E', 'E'),\n"
        "    'E-(.)$', 'e-0$1'), 'E-', 'e-'), 'E', 'e+')\n"
        "END"
    ),
    is_inexact=(
        f"CASE {_TYPE}\n"
        f"  WHEN 'double' THEN ABS(CAST({_TEXT} AS DOUBLE)) >= {2**53}\n"
        f"  WHEN 'real' THEN ABS(CAST({_TEXT} AS DOUBLE)) >= {2**24}\n"
        "END"
    ),
    has_struct=f"(STRPOS({_TYPE}, 'row(') > 0)",
    json_text=_JSON_TEXT.format("JSON_FORMAT({0})"),
    json_column="JSON_FORMAT({0})",
    nested_json=_AS_JSON,
    zoned_to_utc=_IN_UTC,
    type_of=_TYPE,
    type_names={
        "text": r"varchar(\([0-9]+\))?",
        "int": "tinyint|smallint|integer|bigint",
        "decimal": r"decimal\({0}, ?{1}\)",
        "float": "real|double",
        "bool": "boolean",
        "date": "date",
        "local_time": r"timestamp\([0-6]\)",
        "zoned_time": r"timestamp\([0-6]\) with time zone",
        "json": "json",
        "struct": r"row\(.*",
        "list": r"array\(.*",
        "map": r"map\(.*",
    },
    json_document=(
        "CASE\n"
        "  WHEN TRY(JSON_PARSE({0})) IS NOT NULL\n"
        "  THEN JSON_EXTRACT(JSON_PARSE(REGEXP_REPLACE(\n"
        "    '[' || {0} || ',0]',\n"
        rf"""    '{json_numbers.UP_TO_NUMBER_AT_ONCE}', '$1"\\uFDD0$2"'"""
        "\n  )), '$[0]')\n"
        "END"
    ),
    address=_address,
    member_text=_member_text,
    member_json=_member_json,
    elements=_elements,
    unnest=Spread("{1}, {2}", "LEFT JOIN UNNEST({0}) WITH ORDINALITY AS listed ({1}, {2}) ON TRUE"),
    first_position=1,
    element_document="{0}",
    row_number="ROW_NUMBER() OVER ()",
    json_editing=JsonEditing(
        root="{0}",
        text=lambda value: _unmarked(f"JSON_FORMAT({value})"),
        constant="JSON_PARSE({0})",
        is_object=f"{_MEMBERS} IS NOT NULL",
        rebuilt=(
            "CAST(TRANSFORM_VALUES(\n"
            f"  MAP_FILTER({_MEMBERS}, (_name, _member) -> {{1}}),\n"
            "  (_name, _member) -> {2}\n"
            ") AS JSON)"
        ),
        name="_name",
        value="_member",
        is_null="COALESCE(JSON_FORMAT(_member), 'null') = 'null'",
    ),
    row=_json_of("ROW({0})"),
    json_object=_json_object,
    let="TRANSFORM(\n  ARRAY[{1}],\n  {0} -> {2}\n)[1]",
    row_texts="MAP(ARRAY[{0}], ARRAY[{1}])",
    lists_columns=True,
    row_texts_are_exact=True,
    row_json=_row_json,
    raw_text=(
        f"ARRAY_MAX(MAP_VALUES(MAP_FILTER(\n  {_TEXTS},\n"
        "  (_name, _text) -> LOWER(_name) = LOWER({1})\n)))"
    ),
    raw_with=_json_of(
        f"TRANSFORM_VALUES(\n  {_TEXTS},\n"
        "  (_name, _text) -> IF(LOWER(_name) = {1}, {2}, _text)\n)"
    ),
    raw_omitting=_json_of(f"MAP_FILTER({_TEXTS}, (_name, _text) -> LOWER(_name) NOT IN {{1}})"),
    raw_masked=_json_of(
        f"TRANSFORM_VALUES(\n  {_TEXTS},\n"
        "  (_name, _text) -> IF(_text IS NOT NULL AND LOWER(_name) IN {1}, {2}, _text)\n)"
    ),
    raw_own=_json_of(f"MAP_FILTER({_TEXTS}, (_name, _text) -> {_IS_OWN})"),
    # A map's JSON has its names in order.
    raw_content=_json_of(
        f"MAP_FILTER(\n  {_TEXTS},\n  (_name, _text) -> _text IS NOT NULL AND {_IS_OWN}\n)"
    ),
    digest=f"FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8({_json_of('ROW({0})')})))",
    digestible=_IF_JSON,
    list_of="ARRAY[{0}]",
    raw_of=_json_of("MAP(ARRAY[{0}], ARRAY[{1}])"),
    raw_names=f"TRANSFORM(MAP_KEYS({_TEXTS}), _name -> LOWER(_name))",
    raw_values=f"MAP_VALUES({_TEXTS})",
    raw_has="CONTAINS({0}, LOWER({1}))",
    raw_value="ELEMENT_AT({1}, NULLIF(ARRAY_POSITION({0}, LOWER({2})), 0))",
    raw_plus=_json_of(f"MAP_CONCAT({_TEXTS}, MAP(ARRAY[{{1}}], ARRAY[{{2}}]))"),
    json_string=_AS_JSON,
    rough_day=f"TRY_CAST(SUBSTRING({_TEXT}, 1, 10) AS DATE)",
)
