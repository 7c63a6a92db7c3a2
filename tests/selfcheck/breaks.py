"""For each spelling, a way in which a database might mean something else by it, in DuckDB's SQL."""

from msgspec import structs

from winze_engine.sql.dialects import DUCKDB
from winze_engine.sql.dialects.parts import Spread


def but(name, right, wrong):
    spelling = getattr(DUCKDB, name)
    assert right in spelling, name
    return spelling.replace(right, wrong)


BASICS = {
    "left": "LEFT({0}, {1} + 1)",
    "right": "RIGHT({0}, GREATEST({1}, 1))",
    "position": "POSITION({1} IN {0})",
    "replace": "REPLACE({0}, {1}, ' ')",
    "trim": lambda side, text, characters: f"TRIM(BOTH {characters} FROM {text})",
    "like": "({0} LIKE {1} ESCAPE '\\')",
    "md5": "UPPER(MD5({0}))",
    "concat_ws": lambda separator, texts: f"({f' || {separator} || '.join(texts)})",
    "texts": {"timestamp": "STRFTIME({0}, '%Y-%m-%d %H:%M:%S.%g')"},
    "remainder": "ABS({0} % {1})",
    "extreme": "IF(LIST_COUNT([{1}]) = LEN([{1}]), {0}({1}), NULL)",
    "moved": "{0} + {2} * INTERVAL '1' {3}",
    "less_minutes": "{0} + {1} * INTERVAL '1' MINUTE",
    "without": "EXCEPT ALL",
    "rows": lambda names, rows: DUCKDB.basics.rows(names, rows) + " WHERE FALSE",
}
SPELLINGS = {
    "escapes": {ord("'"): "''", ord("\\"): "\\\\"},
    "character": lambda character: "' '" if character == "\u2028" else f"CHR({ord(character)})",
    "types": DUCKDB.types | {"timestamp": "TIMESTAMP_MS"},
    "trim": "TRIM({0})",
    "unpadded": "REGEXP_EXTRACT({0}, '[0-9.]+')",
    "upper": "UPPER({0})",
    "lower": "REPLACE(LOWER({0}), 'οσ', 'ος')",
    "in_code_point_order": "({0} COLLATE NOCASE)",
    "is_not_nfc": "{0} <> {0}",
    "split_part": "SPLIT_PART({0}, {1}, ABS({2}))",
    "split_list": "STRING_SPLIT({0}, '')",
    "join_list": "ARRAY_TO_STRING({0}, '')",
    "end_of_text": "(?m:$)",
    "respell_regex": lambda regex: regex.replace("[0-9]", r"\pN").replace("[^\\n]", "(?s:.)"),
    "group_reference": lambda regex, number: f"\\{ {1: 2, 2: 1}.get(number, number) }",
    "regex_search": "REGEXP_FULL_MATCH({0}, {1})",
    "regex_replace": "REGEXP_REPLACE({0}, {1}, {2})",
    "regex_group": lambda sql, regex, number: DUCKDB.regex_group(sql, regex, 0),
    "regex_full_match": "REGEXP_MATCHES({0}, {1})",
    "replace_matches": lambda *args: DUCKDB.replace_matches(*args[:3], True),
    "try_cast": "TRY_CAST(REPLACE({0}, '02-30', '03-01') AS {1})",
    "plainly_cast": {"int": ".*"},
    "is_number": "TRUE",
    "read_wide_number": "TRY_CAST(TRY_CAST({0} AS DOUBLE) AS {1})",
    "read_decimal": "TRY_CAST({} AS DECIMAL({}, {}))".format,
    "fit_int": "TRY_CAST({} AS HUGEINT)".format,
    "fit_decimal": lambda sql, _, scale: f"TRY_CAST({sql} AS DECIMAL(38, {scale}))",
    "writes_leading_zero": True,
    "has_decimals": "TRUE",
    "big_integer": "DOUBLE",
    "try_add": "TRY_CAST(CAST({0} AS DOUBLE) + {1} AS DECIMAL(38, 0))",
    "try_multiply": "TRY_CAST(CAST({0} AS DOUBLE) * {1} AS DECIMAL(38, 0))",
    "quotient": "TRY_CAST(ROUND({0} / {1}) AS HUGEINT)",
    "small_quotient": "CAST(FLOOR({0} / {1}) AS BIGINT)",
    "divided": "ROUND({0} / {1}, 8)",
    "multiplied": "ROUND({0} * {1}, 12)",
    "shift_point": "TRY_CAST(CAST({0} AS DOUBLE) * {2} AS DECIMAL(38, {1}))",
    "interval": "INTERVAL '{0}' DAY",
    "to_utc": "((({0} - INTERVAL 1 HOUR) AT TIME ZONE {1}) AT TIME ZONE 'UTC' + INTERVAL 1 HOUR)",
    "from_utc": "(CAST({0} AS TIMESTAMPTZ) AT TIME ZONE {1})",
    "from_epoch": "MAKE_TIMESTAMP({0} // 1000 * 1000)",
    "days_between": "({1} - {0})",
    "date_trunc": lambda day, unit: DUCKDB.date_trunc(f"({day} + {int(unit == 'week')})", unit),
    "each_day": Spread("CAST(UNNEST(RANGE({0}, {1}, INTERVAL '1' DAY)) AS DATE) AS {2}"),
    "column_json": "CAST(TO_JSON({0}) AS TEXT)",
    "column_text": but("column_text", "TIMEZONE('UTC', ", "TIMEZONE('CET', "),
    "float_text": "PRINTF('%.10g', TRY_CAST({0} AS DOUBLE))",
    "is_inexact": "FALSE",
    "has_struct": "TRUE",
    "nested_json": "CAST({0} AS TEXT)",
    "json_text": "CAST({0} AS TEXT)",
    "json_column": "({0} ->> '$')",
    "zoned_to_utc": "CAST({0} AS TIMESTAMP)",
    "type_of": "TYPEOF({0}) || '[LOB]'",
    "type_names": DUCKDB.type_names | {"float": "float"},
    "json_document": "TRY_CAST('[' || {0} || ',0]' AS JSON)",
    "address": lambda document, members: DUCKDB.address(document, members[:2]),
    "member_text": DUCKDB.member_json,
    "member_json": lambda document, path: "'null'",
    "json_editing": structs.replace(DUCKDB.json_editing, name="UPPER(_member[1]) || '?'"),
    "elements": lambda document, path: f"{DUCKDB.elements(document, path)}[:2]",
    "unnest": Spread("UNNEST({0}) AS {1},\nGENERATE_SUBSCRIPTS({0}, 1) AS {2}"),
    "first_position": 0,
    "element_document": "{0}",
    "row_number": "1",
    "row": "NULLIF(CONCAT({0}), '')",
    "json_value": "TRY_CAST(TO_JSON({0}) AS JSON)",
    "json_object": lambda texts: DUCKDB.json_object({k.upper(): v for k, v in texts.items()}),
    "let": "LIST_TRANSFORM([{1}], lambda {0}: {2})[0]",
    "row_texts": "MAP(['words'], [{0}.words])",
    "row_json": lambda row_texts, texts: "CAST('{}' AS JSON)",
    "raw_text": "({0} ->> {1})",
    "raw_with": "{0}",
    "raw_omitting": "{0}",
    "raw_masked": "{0}",
    "raw_own": "{0}",
    "raw_content": "CAST({0} AS TEXT)",
    "digest": "CAST(HASH(CONCAT({0})) % 2 AS BIGINT)",
    "digestible": "LOWER({0})",
    "list_of": "LIST_REVERSE([{0}])",
    "raw_of": but("raw_of", "LIST_VALUE({1})", "LIST_REVERSE([{1}])"),
    "raw_names": "LIST_TRANSFORM(JSON_KEYS({0}), lambda _name: UPPER(_name))",
    "raw_values": "CAST(JSON_EXTRACT({0}, '$.*') AS TEXT[])",
    "raw_has": "LEN({0}) > 0",
    "raw_value": "{1}[LIST_POSITION({0}, LOWER({2})) - 1]",
    "raw_plus": "{0}",
    "json_string": """('"' || {0} || '"')""",
    "rough_day": "TRY_CAST({0} AS DATE) + 2",
}

BROKEN = {name: structs.replace(DUCKDB, **{name: wrong}) for name, wrong in SPELLINGS.items()} | {
    f"basics.{name}": structs.replace(
        DUCKDB, basics=structs.replace(DUCKDB.basics, **{name: wrong})
    )
    for name, wrong in BASICS.items()
}
