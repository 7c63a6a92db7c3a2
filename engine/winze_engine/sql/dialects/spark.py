"""Spark's SQL, which means the same in and out of ANSI mode: dbt-spark turns that off."""

from collections.abc import Mapping

from msgspec import structs

from winze_engine.model.values.paths import Members, spell_members
from winze_engine.sql.dialects import common, json_numbers
from winze_engine.sql.dialects.basics import BASICS
from winze_engine.sql.dialects.dialect import (
    BLANKS,
    PLAIN_TIMES,
    STANDARD_TYPES,
    Dialect,
)
from winze_engine.sql.dialects.parts import JsonEditing, Spread
from winze_engine.sql.text.layout import call, case

_UP_TO_NUMBER = json_numbers.UP_TO_NUMBER_AT_ONCE.replace("\\", "\\\\")
_IN_UTC = "'timeZone', 'UTC', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX'"
_EXACTLY = (
    f"MAP(\n    {_IN_UTC},\n"
    "    'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', 'ignoreNullFields', 'false'\n  )"
)
_FROM_EPOCH = (
    "(CAST('1970-01-01' AS TIMESTAMP_NTZ)\n"
    "  + MAKE_DT_INTERVAL(CAST({0} DIV 86400000000 AS INT), 0, 0, {0} % 86400000000 * 0.000001))"
)
_LOWER = "LOWER(TRANSLATE({0}, 'İΣ', 'iσ'))"
_LOWER_NAME = _LOWER.format("_name")
_IS_OWN = "LEFT(_name, 7) <> '_winze_'"
# Outside ANSI mode, CAST gives a small decimal an exponent.
_AS_TEXT = "TRY_CAST({0} AS STRING)"
_TEXTS = "FROM_JSON({0}, 'MAP<STRING, STRING>')"


def _character(character: str) -> str:
    if ord(character) < 256:
        return common.chr_of(character)
    return f"CAST(UNHEX('{character.encode().hex()}') AS STRING)"


def _regex_group(sql: str, regex: str, number: int) -> str:
    return f"REGEXP_EXTRACT({sql}, {SPARK.regex(regex)}, {number})"


def _replace_matches(sql: str, regex: str, replacement: str, every: bool) -> str:
    replacement = common.with_dollars(replacement)
    if not every:
        # Spark replaces every match, so the first takes the rest with it and puts it back.
        # No second, empty match may start where that one ended.
        regex = rf"(?:\A|(?!\G))(?:{regex})(?<rest>(?s:.*))"
        replacement += "${rest}"
    return SPARK.regex_replace.format(sql, SPARK.string(regex), SPARK.string(replacement))


def _address(document: str, members: Members) -> tuple[str, str]:
    return document, SPARK.string(spell_members(members))


def _member_text(document: str, path: str) -> str:
    path = json_numbers.wrapped_path(path)
    text = f"GET_JSON_OBJECT({document}, {path})"
    # In an array, GET_JSON_OBJECT gives a null as the word.
    word = f"TRY_VARIANT_GET(TRY_PARSE_JSON({document}), {path}, 'STRING')"
    return case([(f"{text} = 'null'", word)], _unmarked(text))


def _member_json(document: str, path: str) -> str:
    member = f"TRY_VARIANT_GET(TRY_PARSE_JSON({document}), {json_numbers.wrapped_path(path)})"
    return _unmarked(f"TO_JSON({member})")


def _elements(document: str, path: str) -> str:
    path = json_numbers.wrapped_path(path)
    return f"TRY_VARIANT_GET(TRY_PARSE_JSON({document}), {path}, 'ARRAY<VARIANT>')"


def _row_json(row_texts: str, texts: Mapping[str, str]) -> str:
    if texts:
        names = call("NOT IN ", [SPARK.string(name.lower()) for name in texts])
        others = call("MAP_FILTER", [row_texts, f"(_name, _text) -> LOWER(_name) {names}"])
        pairs = [f"{SPARK.string(name)}, {text}" for name, text in texts.items()]
        row_texts = call("MAP_CONCAT", [others, call("MAP", pairs)])
    return f"TO_JSON({row_texts})"


def variant_object(texts: Mapping[str, str]) -> str:
    struct = f"NAMED_STRUCT({common.in_turn(texts, SPARK.string)})"
    return f"PARSE_JSON(TO_JSON({struct}, MAP('ignoreNullFields', 'false')))"


def _unmarked(sql: str) -> str:
    return call("REGEXP_REPLACE", [sql, SPARK.string(json_numbers.MARKED), "'$1$2'"])


SPARK: Dialect = Dialect(
    name="spark",
    is_proven=True,
    basics=structs.replace(
        BASICS,
        texts={"decimal": _AS_TEXT},
        total="CASE WHEN COUNT({0}) > 0 THEN COALESCE(TRY_SUM({0}), RAISE_ERROR('overflow')) END",
    ),
    hides_errors="TYPEOF(COALESCE('1', 1)) = 'string'",
    quote="`",
    escapes={ord("'"): "\\'", ord("\\"): "\\\\"},
    character=_character,
    # JSON is kept as text: VARIANT cannot be compared or grouped, and reads 1e3 as a float.
    types={
        **STANDARD_TYPES,
        "string": "STRING",
        "timestamp": "TIMESTAMP_NTZ",
        "variant": "STRING",
    },
    stop="CASE WHEN {0} IS NOT NULL THEN CAST(RAISE_ERROR({0}) AS BOOLEAN) END",
    trim=f"BTRIM({{0}}, {BLANKS})",
    unpadded=f"BTRIM({{0}}, {BLANKS})",
    # Spark turns a few letters into two, which DuckDB cannot, so text that grows is redone
    # letter by letter.
    upper=(
        "CASE\n"
        "  WHEN LENGTH(UPPER({0})) = LENGTH({0}) THEN UPPER({0})\n"
        "  ELSE ARRAY_JOIN(TRANSFORM(SPLIT({0}, ''), c -> CASE\n"
        "    WHEN LENGTH(UPPER(c)) = 1 OR c = 'ß' THEN UPPER(c)\n"
        "    WHEN LENGTH(INITCAP(c)) = 1 THEN INITCAP(c)\n"
        "    ELSE c\n"
        "  END), '')\n"
        "END"
    ),
    lower=_LOWER,
    in_code_point_order="{0}",
    split_part="SPLIT_PART({0}, {1}, {2})",
    text_list="ARRAY<STRING>",
    split_list="ARRAY_REMOVE(SPLIT({0}, ','), '')",
    join_list="ARRAY_JOIN({0}, ',')",
    end_of_text=r"\z",
    group_reference=common.dollar_reference,
    regex_search="REGEXP_LIKE({0}, {1})",
    regex_group=_regex_group,
    regex_replace="REGEXP_REPLACE({0}, {1}, {2})",
    replace_matches=_replace_matches,
    try_cast="TRY_CAST({0} AS {1})",
    plainly_cast=PLAIN_TIMES,
    is_number="{1}",
    read_wide_number="TRY_CAST({0} AS {1})",
    read_decimal=common.try_decimal,
    fit_int=common.try_bigint,
    fit_decimal=common.try_decimal,
    cuts_casts=True,
    keeps_digits=True,
    writes_leading_zero=True,
    # Spark compares exactly only within one type.
    has_decimals="{0}\n  = TRY_CAST(ROUND({0}, {1}) AS {2})",
    big_integer="DECIMAL(38, 0)",
    try_add="TRY_ADD({0}, {1})",
    try_multiply="TRY_MULTIPLY({0}, {1})",
    # DIV gives only 64 bits, and `/` rounds unless the remainder is taken off first.
    quotient=(
        "TRY_CAST(TRY_DIVIDE(CAST({0} AS DECIMAL(38, 0)) - {0} % {1}, {1}) AS DECIMAL(38, 0))"
    ),
    small_quotient="({0} DIV {1})",
    # Through text, because a product that would pass 38 digits silently loses decimals.
    multiplied="CAST({0} AS DOUBLE) * {1}",
    divided="CAST({0} AS DOUBLE) / {1}",
    shift_point=f"TRY_CAST({_AS_TEXT} || 'e-{{1}}' AS DECIMAL(38, {{1}}))",
    zones_moved_dates=True,
    interval="INTERVAL '{0}' {1}",
    # Spark reads a repeated hour as the first. The next day's offset, if it fits, gives the second.
    to_utc=(
        "CASE\n"
        "  WHEN CONVERT_TIMEZONE('UTC', {1},\n"
        "    CONVERT_TIMEZONE({1}, 'UTC', {0} + INTERVAL '24' HOUR) - INTERVAL '24' HOUR) = {0}\n"
        "  THEN CONVERT_TIMEZONE({1}, 'UTC', {0} + INTERVAL '24' HOUR) - INTERVAL '24' HOUR\n"
        "  ELSE CONVERT_TIMEZONE({1}, 'UTC', {0})\n"
        "END"
    ),
    from_epoch=_FROM_EPOCH,
    from_utc="CONVERT_TIMEZONE('UTC', {1}, {0})",
    each_day=Spread("EXPLODE(SEQUENCE({0}, {1})) AS {2}"),
    days_between="DATEDIFF({0}, {1})",
    date_trunc="TRUNC({0}, '{1}')".format,
    # In an array, TO_JSON takes any type.
    column_json=(
        "CASE\n"
        "  WHEN REGEXP_LIKE(TYPEOF({0}), '^(struct|array|map|variant)') AND {0} IS NOT NULL\n"
        f"  THEN REGEXP_EXTRACT(TO_JSON(ARRAY({{0}}), {_EXACTLY}), '(?s).(.*).', 1)\n"
        f"  ELSE {_AS_TEXT}\n"
        "END"
    ),
    # A cast to text gives the session's wall clock without its offset; TO_JSON can be given a zone.
    column_text=(
        "CASE TYPEOF({0})\n"
        "  WHEN 'timestamp' THEN REGEXP_REPLACE(GET_JSON_OBJECT(\n"
        f"    TO_JSON(NAMED_STRUCT('v', {{0}}), MAP({_IN_UTC})), '$.v'\n"
        "  ), '[.]?0*Z', 'Z')\n"
        "  WHEN 'variant' THEN CAST({0} AS STRING)\n"
        "  WHEN 'double' THEN {2}\n"
        "  WHEN 'float' THEN {2}\n"
        "  ELSE {1}\n"
        "END"
    ),
    # Spark writes an exponent from ten million on and below 0.001, and in a way of its own.
    float_text=(
        "CASE\n"
        "  WHEN REGEXP_LIKE(CAST({0} AS STRING), 'E([7-9]|1[0-5])$') THEN REGEXP_REPLACE(\n"
        "    CAST(TRY_CAST(CAST({0} AS STRING) AS DECIMAL(38, 18)) AS STRING), '[.]?0*$', ''\n"
        "  )\n"
        "  WHEN CAST({0} AS STRING) LIKE '%E-4' THEN REGEXP_REPLACE(\n"
        "    CAST({0} AS STRING), '([1-9])[.]([0-9]*[1-9])?0?E-4', '0.000$1$2'\n"
        "  )\n"
        "  ELSE REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(\n"
        "    REGEXP_REPLACE(CAST({0} AS STRING), '[.]0(?=E|$)', ''),\n"
        "    'E-(.)$', 'e-0$1'), 'E-', 'e-'), 'E', 'e+')\n"
        "END"
    ),
    is_inexact=(
        "ABS(TRY_CAST(CAST({0} AS STRING) AS DOUBLE))\n"
        f"  >= CASE TYPEOF({{0}}) WHEN 'double' THEN {2**53} WHEN 'float' THEN {2**24} END"
    ),
    has_struct="CONTAINS(TYPEOF({0}), 'struct<')",
    json_text="CAST({0} AS STRING)",
    json_column="TO_JSON({0})",
    nested_json=f"TO_JSON({{0}}, {_EXACTLY})",
    zoned_to_utc=_FROM_EPOCH.format("UNIX_MICROS({0})"),
    timestamp_has_zone=True,
    type_of="TYPEOF({0})",
    type_names={
        "text": "string",
        "int": "tinyint|smallint|int|bigint",
        "decimal": r"decimal\({0},{1}\)",
        "float": "float|double",
        "bool": "boolean",
        "date": "date",
        "local_time": "timestamp_ntz",
        "zoned_time": "timestamp",
        "json": "variant",
        "struct": "struct<.*",
        "list": "array<.*",
        "map": "map<.*",
    },
    # The parser stops after the first value; inside an array it has to read what follows too.
    json_document=(
        "CASE\n"
        "  WHEN TRY_PARSE_JSON({0}) IS NOT NULL\n"
        "    AND JSON_ARRAY_LENGTH('[' || {0} || ',0]') = 2\n"
        "  THEN REGEXP_REPLACE(\n"
        "    '[' || {0} || ',0]',\n"
        rf"""    '{_UP_TO_NUMBER}', '$1"\\\\uFDD0$2"'"""
        "\n  )\n"
        "END"
    ),
    address=_address,
    member_text=_member_text,
    member_json=_member_json,
    elements=_elements,
    unnest=Spread("POSEXPLODE_OUTER({0}) AS ({2}, {1})"),
    first_position=0,
    element_document="('[' || TO_JSON({0}) || ']')",
    row_number="MONOTONICALLY_INCREASING_ID()",
    json_editing=JsonEditing(
        root="TRY_VARIANT_GET(TRY_PARSE_JSON({0}), '$[0]')",
        text=lambda value: _unmarked(f"TO_JSON({value})"),
        constant="TRY_PARSE_JSON({0})",
        is_object="TRY_CAST({0} AS MAP<STRING, VARIANT>) IS NOT NULL",
        rebuilt=(
            "TRY_PARSE_JSON(TO_JSON(TRANSFORM_VALUES(\n"
            "  MAP_FILTER(TRY_CAST({0} AS MAP<STRING, VARIANT>), (_name, _member) -> {1}),\n"
            "  (_name, _member) -> {2}\n"
            ")))"
        ),
        name="_name",
        value="_member",
        is_null="(_member IS NULL OR IS_VARIANT_NULL(_member))",
    ),
    row="STRUCT({0})",
    json_object=lambda texts: f"CAST({variant_object(texts)} AS STRING)",
    let="TRANSFORM(\n  ARRAY({1}),\n  {0} -> {2}\n)[0]",
    # Through a variant, because FROM_JSON would pass decimals through a float.
    row_texts=(
        f"CAST(\n  TRY_PARSE_JSON(TO_JSON(STRUCT({{0}}.*), {_EXACTLY}))\nAS MAP<STRING, STRING>)"
    ),
    row_json=_row_json,
    raw_text=(
        f"ARRAY_MAX(MAP_VALUES(MAP_FILTER(\n  {_TEXTS},\n"
        f"  (_name, _text) -> {_LOWER_NAME} = {_LOWER.format('{1}')}\n)))"
    ),
    raw_with=(
        f"TO_JSON(TRANSFORM_VALUES(\n  {_TEXTS},\n"
        f"  (_name, _text) -> IF({_LOWER_NAME} = {{1}}, {{2}}, _text)\n))"
    ),
    raw_omitting=f"TO_JSON(MAP_FILTER({_TEXTS}, (_name, _text) -> {_LOWER_NAME} NOT IN {{1}}))",
    raw_masked=(
        f"TO_JSON(TRANSFORM_VALUES(\n  {_TEXTS},\n"
        f"  (_name, _text) -> IF(_text IS NOT NULL AND {_LOWER_NAME} IN {{1}}, {{2}}, _text)\n))"
    ),
    raw_own=f"TO_JSON(MAP_FILTER({_TEXTS}, (_name, _text) -> {_IS_OWN}))",
    raw_content=(
        f"TO_JSON(SORT_ARRAY(MAP_ENTRIES(MAP_FILTER(\n  {_TEXTS},\n"
        f"  (_name, _text) -> _text IS NOT NULL AND {_IS_OWN}\n))))"
    ),
    # XXHASH64 passes over a NULL, and takes no map.
    digest=f"XXHASH64(TO_JSON(STRUCT({{0}}), {_EXACTLY}))",
    digestible="{0}",
    list_of="ARRAY({0})",
    raw_of="TO_JSON(MAP_FROM_ARRAYS(ARRAY({0}), ARRAY({1})))",
    raw_names=f"TRANSFORM(MAP_KEYS({_TEXTS}), _name -> LOWER(_name))",
    raw_values=f"MAP_VALUES({_TEXTS})",
    raw_has="ARRAY_CONTAINS({0}, LOWER({1}))",
    raw_value="GET({1}, CAST(ARRAY_POSITION({0}, LOWER({2})) AS INT) - 1)",
    raw_plus=f"TO_JSON(MAP_CONCAT({_TEXTS}, MAP({{1}}, {{2}})))",
    json_string="REGEXP_EXTRACT(TO_JSON(ARRAY({0})), '(?s).(.*).', 1)",
    rough_day="TRY_CAST(LEFT(CAST({0} AS STRING), 10) AS DATE)",
)
