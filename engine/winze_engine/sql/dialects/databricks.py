"""Databricks' SQL: Spark's, with JSON held as VARIANT."""

from collections.abc import Mapping

from msgspec import structs

from winze_engine.sql.dialects import json_numbers
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.dialects.spark import SPARK, variant_object
from winze_engine.sql.text.layout import call

# Without the inner parentheses, sqlglot would drop a TO_JSON around a PARSE_JSON.
_AS_TEXT = "TO_JSON(({0}))"
_STRING = SPARK.string(r'"(?:[^"\\]++|\\.)*+"')
_IS_TOO_WIDE = (
    f"REGEXP_LIKE(REGEXP_REPLACE({{0}}, {_STRING}, ''), "
    f"'{json_numbers.template(json_numbers.TOO_WIDE)}')"
)


def _of_a_variant(template: str) -> str:
    """From Spark's, whose raw row is text."""
    return template.replace("{0}", _AS_TEXT)


def _variant_of_a_variant(template: str) -> str:
    return f"PARSE_JSON({_of_a_variant(template)})"


def _member_text(document: str, path: str) -> str:
    path = json_numbers.wrapped_path(path)
    text = f"TRY_VARIANT_GET(TRY_PARSE_JSON({document}), {path}, 'STRING')"
    return call("REGEXP_REPLACE", [text, SPARK.string(json_numbers.MARKED), "'$1$2'"])


def _row_json(row_texts: str, texts: Mapping[str, str]) -> str:
    return f"PARSE_JSON({SPARK.row_json(row_texts, texts)})"


DATABRICKS: Dialect = structs.replace(
    SPARK,
    name="databricks",
    is_proven=False,
    basics=structs.replace(SPARK.basics, texts={**SPARK.basics.texts, "variant": _AS_TEXT}),
    max_name_bytes=255,
    max_statement_length=16 * 2**20,
    types={**SPARK.types, "variant": "VARIANT"},
    json_value=f"CASE WHEN NOT {_IS_TOO_WIDE}\n  THEN TRY_PARSE_JSON({{0}}) END",
    # These two do without GET_JSON_OBJECT, which sqlglot would turn into the operator `:`.
    member_text=_member_text,
    column_text=SPARK.column_text.replace(
        "GET_JSON_OBJECT(", "TRY_VARIANT_GET(TRY_PARSE_JSON("
    ).replace(", '$.v'", "), '$.v', 'STRING'"),
    # A VARIANT cannot be compared, but its text can.
    row=SPARK.nested_json.replace("{0}", "STRUCT({0})"),
    json_object=variant_object,
    row_json=_row_json,
    raw_text=_of_a_variant(SPARK.raw_text),
    raw_content=_of_a_variant(SPARK.raw_content),
    raw_names=_of_a_variant(SPARK.raw_names),
    raw_values=_of_a_variant(SPARK.raw_values),
    raw_with=_variant_of_a_variant(SPARK.raw_with),
    raw_omitting=_variant_of_a_variant(SPARK.raw_omitting),
    raw_masked=_variant_of_a_variant(SPARK.raw_masked),
    raw_own=_variant_of_a_variant(SPARK.raw_own),
    raw_plus=_variant_of_a_variant(SPARK.raw_plus),
    raw_of=f"PARSE_JSON({SPARK.raw_of})",
)
