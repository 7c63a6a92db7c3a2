"""How text becomes a value of a type that only a source has, and so no `Dialect` spells."""

from winze_engine.model.values.column_types import Family

_WIDE = "CAST({0} AS DECIMAL(38, 9))"
_ON_SPARK: dict[Family, str] = {
    "float": "CAST({0} AS DOUBLE)",
    "zoned_time": "CAST({0} AS TIMESTAMP)",
    "json": "TRY_PARSE_JSON({0})",
    "struct": f"NAMED_STRUCT('wide', {_WIDE})",
}

# By dialect. A struct has the text as its one member, the decimal `wide`.
MADE_BY: dict[str, dict[Family, str]] = {
    "duckdb": {
        "float": "CAST({0} AS DOUBLE)",
        "zoned_time": "CAST({0} AS TIMESTAMPTZ)",
        "json": "CAST({0} AS JSON)",
        "struct": f"STRUCT_PACK(wide := {_WIDE})",
    },
    "postgres": {
        "float": "CAST({0} AS FLOAT8)",
        "zoned_time": "CAST({0} AS TIMESTAMPTZ)",
        "json": "CAST({0} AS JSONB)",
        "struct": f"JSONB_BUILD_OBJECT('wide', {_WIDE})",
    },
    "spark": _ON_SPARK,
    "databricks": _ON_SPARK,
    "snowflake": {
        "float": "CAST({0} AS DOUBLE)",
        "zoned_time": "TRY_TO_TIMESTAMP_TZ({0}, 'AUTO')",
        "json": "TRY_PARSE_JSON({0})",
        "struct": f"OBJECT_CONSTRUCT_KEEP_NULL('wide', {_WIDE})",
    },
    "bigquery": {
        "float": "CAST({0} AS FLOAT64)",
        "zoned_time": "CAST({0} AS TIMESTAMP)",
        "json": "PARSE_JSON({0})",
        "struct": "STRUCT(CAST({0} AS NUMERIC) AS wide)",
    },
    "trino": {
        "float": "CAST({0} AS DOUBLE)",
        "zoned_time": "CAST({0} AS TIMESTAMP(6) WITH TIME ZONE)",
        "json": "JSON_PARSE({0})",
        "struct": f"CAST(ROW({_WIDE}) AS ROW(wide DECIMAL(38, 9)))",
    },
}
