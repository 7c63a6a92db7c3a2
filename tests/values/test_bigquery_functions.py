"""The reference evaluator has functions that BigQuery lacks, so each is checked against its list."""

import re

from tests.metrics import drawn
from tests.support import ROOT, compiled, engine_of
from winze_engine import Asked
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.selfcheck.statement import selfcheck

# Each is in https://cloud.google.com/bigquery/docs/reference/standard-sql/functions-all.
LISTED = """
ABS ARRAY_AGG ARRAY_LENGTH ARRAY_REVERSE ARRAY_TO_STRING CAST CEIL CHR COUNT DATE_DIFF DATE_TRUNC
DATETIME DATETIME_ADD DATETIME_SUB DENSE_RANK DIV ENDS_WITH ERROR EXTRACT FARM_FINGERPRINT
FIRST_VALUE FLOOR FORMAT GENERATE_DATE_ARRAY GREATEST INITCAP JSON_ARRAY JSON_KEYS JSON_OBJECT
JSON_QUERY_ARRAY JSON_TYPE JSON_VALUE LAG LEAD LEAST LEFT LENGTH LOWER LPAD LTRIM MAX MD5 MIN MOD
NORMALIZE PARSE_JSON POW REGEXP_CONTAINS REGEXP_EXTRACT REGEXP_EXTRACT_ALL REGEXP_REPLACE REPLACE
REVERSE RIGHT ROUND ROW_NUMBER RPAD RTRIM SAFE_ADD SAFE_CAST SAFE_MULTIPLY SPLIT STARTS_WITH
STRING_AGG STRPOS SUBSTRING SUM TIMESTAMP TIMESTAMP_MICROS TIMESTAMP_SUB TO_HEX TO_JSON
TO_JSON_STRING TRANSLATE TRIM TRUNC TYPEOF UPPER
"""
# On the pages of operators, conditional expressions, data types and query syntax.
SYNTAX = "COALESCE IF NULLIF ORDINAL SAFE_ORDINAL STRUCT UNNEST WITH"

_CALL = re.compile(r"--[^\n]*|'(?:[^'\\\n]|\\.)*'|\b([A-Z][A-Z0-9_]+)\(")


def generated():
    yield selfcheck(DIALECTS["bigquery"]).sql
    every_key = (ROOT / "tests/engine/every_key.yaml").read_text()
    for path, text in compiled(every_key, "sqlmesh", "bigquery").items():
        if path.endswith((".sql", "winze_values.py")):
            yield text
    yield from compiled(drawn.MODEL, "cube", "bigquery").values()
    engine = engine_of(drawn.MODEL)
    for question in drawn.questions_from("functions", together=3):
        asked = Asked(question.metrics, tuple(question.by), question.where)
        yield engine.query_sql(asked, "bigquery")


def test_every_function_is_one_of_bigquerys():
    called = {name for text in generated() for name in _CALL.findall(text)}
    unknown = {name for name in called if not name.startswith("WINZE_")} - {""}
    assert unknown - {*LISTED.split(), *SYNTAX.split()} == set()
    assert len(called) > len(LISTED.split())
