"""BigQuery's SQL."""

from collections.abc import Sequence

from msgspec import structs

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.patterns import GROUP_REFERENCE
from winze_engine.sql.dialects import bigquery_json as json
from winze_engine.sql.dialects import common, regexes
from winze_engine.sql.dialects.basics import BASICS
from winze_engine.sql.dialects.dialect import BLANKS, Dialect
from winze_engine.sql.dialects.parts import OptionalColumns, Spread
from winze_engine.sql.text.layout import call, case, indent, named

# What NUMERIC holds: the digits before its point, and after it.
_NUMERIC = 29, 9
_LAST_REFERENCE = 9
# Unlike a cast, this takes a column of any type, and no zone plays a part in it.
_SCALAR = "JSON_VALUE(TO_JSON_STRING({0}), '$')"
_TIDY_TIME = r"REGEXP_REPLACE({0}, '([.][0-9]*[1-9])0+(Z?)$', '\\1\\2')"
_BY_TOMORROW = (
    "SAFE.TIMESTAMP_SUB(\n"
    "    SAFE.TIMESTAMP(SAFE.DATETIME_ADD({0}, INTERVAL 1 DAY), {1}), INTERVAL 24 HOUR)"
)
_OWN_OR_OUTER = "(SELECT (SELECT {0} FROM UNNEST([src])) FROM (SELECT {2} AS {0}))"


def _decimal_type(precision: int, scale: int) -> str:
    """A cast takes no digits, so they are checked apart."""
    return "NUMERIC" if precision - scale <= _NUMERIC[0] and scale <= _NUMERIC[1] else "BIGNUMERIC"


def _fit_decimal(sql: str, precision: str, scale: str) -> str:
    rounded = f"SAFE.ROUND(CAST({sql} AS BIGNUMERIC), {scale})"
    return case([(f"ABS({rounded}) < POW(BIGNUMERIC '10', {precision} - {scale})", rounded)])


def _read_decimal(text: str, precision: str, scale: str) -> str:
    return _fit_decimal(f"SAFE_CAST({text} AS BIGNUMERIC)", precision, scale)


def _concat_ws(separator: str, texts: Sequence[str]) -> str:
    """sqlglot, and so SQLMesh, misreads an array whose first element holds a query."""
    return call("ARRAY_TO_STRING", [f"[{', '.join(['NULL', *texts])}]", separator])


def _rows(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    first, *others = rows
    listed = [f"STRUCT({', '.join(row)})" for row in (map(named, first, names), *others)]
    return "SELECT *\nFROM UNNEST([\n" + indent(",\n".join(listed)) + "\n])"


def _regex_group(sql: str, regex: str, number: int) -> str:
    return f"REGEXP_EXTRACT({sql}, {BIGQUERY.regex(regexes.only_group(regex, number))})"


def _replace_matches(sql: str, regex: str, replacement: str, every: bool) -> str:
    if not every:
        if f"\\{_LAST_REFERENCE}" in replacement:
            message = f"bigquery cannot put group {_LAST_REFERENCE} in place of one match only"
            raise Invalid("engine-limit", message, "use fewer groups, or the flag 'g'")
        regex = regexes.first_only(regex)
        replacement = r"\1" + GROUP_REFERENCE.sub(lambda m: f"\\{int(m[1]) + 1}", replacement)
    return f"REGEXP_REPLACE({sql}, {BIGQUERY.strings((regex, replacement))})"


def _date_trunc(day: str, unit: str) -> str:
    """A plain WEEK starts on Sunday."""
    return f"DATE_TRUNC({day}, {'ISOWEEK' if unit == 'week' else unit.upper()})"


BIGQUERY: Dialect = Dialect(
    name="bigquery",
    is_proven=False,
    basics=structs.replace(
        BASICS,
        position="STRPOS({1}, {0})",
        trim=lambda side, text, characters: "{}({}, {})".format(
            {"LEADING": "LTRIM", "TRAILING": "RTRIM", "BOTH": "TRIM"}[side], text, characters
        ),
        like=r"({0} LIKE REPLACE({1}, '\\', '\\\\'))",
        md5="TO_HEX(MD5({0}))",
        concat_ws=_concat_ws,
        texts={
            "timestamp": _TIDY_TIME.format("CAST({0} AS STRING)"),
            "variant": "IF({0} IS NULL, NULL, TO_JSON_STRING({0}))",
        },
        compares_times_with_text=False,
        count_type="INT64",
        no_number="CAST(NULL AS INT64)",
        decimal_type=_decimal_type,
        to_scale="ROUND({0}, {1})",
        padded_decimal="FORMAT('%.{1}f', {0})",
        has_decimal_constants=False,
        widens_products=False,
        remainder="MOD({0}, {1})",
        extreme=None,
        moved="DATETIME_ADD(CAST({0} AS DATETIME), INTERVAL ({1}({2})) {3})",
        less_minutes="SAFE.DATETIME_SUB({0}, INTERVAL ({1}) MINUTE)",
        as_zoned="CAST({0} AS TIMESTAMP)",
        without="EXCEPT DISTINCT",
        rows=_rows,
    ),
    max_name_bytes=300,
    bad_in_a_name=(
        r"""[!"$()*,./;?@[\\\]^`{}~]"""
        "|(?i:^(_table_|_file_|_partition|_row_timestamp|__root__|_colidentifier))"
    ),
    prefers_tables=True,
    max_statement_length=1_024_000,
    quote="`",
    escapes=json.ESCAPES,
    character=common.chr_of,
    types={
        "string": "STRING",
        "int": "INT64",
        "bool": "BOOL",
        "date": "DATE",
        "timestamp": "DATETIME",
        "variant": "JSON",
    },
    stop="IF({0} IS NULL, CAST(NULL AS BOOL), ERROR({0}))",
    trim=f"TRIM({{0}}, {BLANKS})",
    unpadded="REGEXP_EXTRACT({0}, '[!-~]+')",
    # BigQuery turns a few letters into two, which DuckDB cannot, so text that grows is redone
    # letter by letter.
    upper=(
        "CASE\n"
        "  WHEN LENGTH(UPPER({0})) = LENGTH({0}) THEN UPPER({0})\n"
        "  ELSE (\n"
        "    SELECT STRING_AGG(CASE\n"
        "      WHEN LENGTH(UPPER(_letter)) = 1 OR _letter = 'ß' THEN UPPER(_letter)\n"
        "      WHEN LENGTH(INITCAP(_letter)) = 1 THEN INITCAP(_letter)\n"
        "      ELSE _letter\n"
        "    END, '' ORDER BY _place)\n"
        "    FROM UNNEST(SPLIT({0}, '')) AS _letter WITH OFFSET AS _place\n"
        "  )\n"
        "END"
    ),
    lower=json.LOWER,
    in_code_point_order="{0}",
    is_not_nfc="NORMALIZE({0}) <> {0}",
    split_part=(
        "IF({0} IS NULL, NULL, COALESCE(\n"
        "  (IF({2} > 0, SPLIT({0}, {1}), ARRAY_REVERSE(SPLIT({0}, {1}))))\n"
        "    [SAFE_ORDINAL(ABS({2}))], ''\n"
        "))"
    ),
    text_list="ARRAY<STRING>",
    split_list="REGEXP_EXTRACT_ALL({0}, '[^,]+')",
    join_list="ARRAY_TO_STRING({0}, ',')",
    end_of_text="$",
    group_reference=common.backslash_reference,
    regex_search="REGEXP_CONTAINS({0}, {1})",
    regex_group=_regex_group,
    regex_replace="REGEXP_REPLACE({0}, {1}, {2})",
    replace_matches=_replace_matches,
    # A time has to have its seconds.
    try_cast=r"SAFE_CAST(REGEXP_REPLACE({0}, '^([^:]*:[0-9]+)$', '\\1:00') AS {1})",
    plainly_cast={},
    is_number="{1}",
    read_wide_number="SAFE_CAST({0} AS BIGNUMERIC)",
    read_decimal=_read_decimal,
    fit_int="SAFE_CAST({} AS INT64)".format,
    fit_decimal=_fit_decimal,
    keeps_digits=False,
    writes_leading_zero=True,
    has_decimals="{0} = TRUNC({0}, {1})",
    big_integer="BIGNUMERIC",
    try_add="SAFE_ADD({0}, {1})",
    try_multiply="SAFE_MULTIPLY({0}, {1})",
    quotient="DIV(CAST({0} AS BIGNUMERIC), {1})",
    small_quotient="DIV({0}, {1})",
    multiplied="CAST({0} AS BIGNUMERIC) * {1}",
    divided="CAST({0} AS BIGNUMERIC) / {1}",
    shift_point="CASE WHEN ABS({0}) < BIGNUMERIC '1e38' THEN CAST({0} AS BIGNUMERIC) * {2} END",
    interval="INTERVAL {0} {1}",
    # BigQuery reads a repeated hour as the first. The next day's offset may give the second.
    to_utc=(
        f"DATETIME(IF(\n  SAFE.DATETIME({_BY_TOMORROW}, {{1}}) = {{0}},\n"
        f"  {_BY_TOMORROW},\n  TIMESTAMP({{0}}, {{1}})\n), 'UTC')"
    ),
    from_utc="DATETIME(TIMESTAMP({0}, 'UTC'), {1})",
    from_epoch="DATETIME(TIMESTAMP_MICROS({0}), 'UTC')",
    days_between="DATE_DIFF({0}, {1}, DAY)",
    date_trunc=_date_trunc,
    each_day=Spread("{2}", "CROSS JOIN UNNEST(GENERATE_DATE_ARRAY({0}, {1})) AS {2}"),
    column_json=(
        "CASE\n"
        "  WHEN {0} IS NULL THEN NULL\n"
        "  WHEN TYPEOF({0}) = 'JSON' THEN TO_JSON_STRING({0})\n"
        "  WHEN REGEXP_CONTAINS(TYPEOF({0}), '^(STRUCT|ARRAY|RANGE)')\n"
        f"    THEN {indent(json.NESTED, '    ').lstrip()}\n"
        f"  ELSE {_SCALAR}\n"
        "END"
    ),
    column_text=(
        "CASE\n"
        "  WHEN TYPEOF({0}) IN ('TIMESTAMP', 'DATETIME')\n"
        f"    THEN REPLACE({_TIDY_TIME.format(_SCALAR)}, 'T', ' ')\n"
        "  WHEN TYPEOF({0}) = 'JSON'\n"
        f"    THEN COALESCE({_SCALAR}, NULLIF(TO_JSON_STRING({{0}}), 'null'))\n"
        "  WHEN TYPEOF({0}) = 'FLOAT64' THEN {2}\n"
        "  ELSE {1}\n"
        "END"
    ),
    if_json="TO_JSON_STRING({0})",
    # A name means the row's own column if it has one, and otherwise the one outside.
    optional_columns=OptionalColumns(
        value=_OWN_OR_OUTER,
        is_absent=(
            f"TYPEOF({_OWN_OR_OUTER.replace('{2}', 'STRUCT(TRUE AS _absent)')})"
            " = 'STRUCT<_absent BOOL>'"
        ),
    ),
    float_text=(
        "CASE\n"
        f"  WHEN ENDS_WITH({_SCALAR}, 'e+15')\n"
        f"    THEN CAST(SAFE_CAST({_SCALAR} AS NUMERIC) AS STRING)\n"
        f"  ELSE {_SCALAR}\n"
        "END"
    ),
    is_inexact=f"(TYPEOF({{0}}) = 'FLOAT64' AND ABS(SAFE_CAST({_SCALAR} AS FLOAT64)) >= {2**53})",
    has_struct="(STRPOS(TYPEOF({0}), 'STRUCT<') > 0)",
    json_text=json.TEXT,
    json_column="IF({0} IS NULL, NULL, TO_JSON_STRING({0}))",
    nested_json=json.NESTED,
    zoned_to_utc="DATETIME({0}, 'UTC')",
    timestamp_has_zone=True,
    type_of="TYPEOF({0})",
    type_names={
        "text": "string",
        "int": "int64",
        "decimal": "numeric|bignumeric",
        "float": "float64",
        "bool": "bool",
        "date": "date",
        "local_time": "datetime",
        "zoned_time": "timestamp",
        "json": "json",
        "struct": "struct<.*",
        "list": "array<.*",
    },
    other_digits="{0} <> TRUNC({0}, {2}) OR ABS({0}) >= POW(BIGNUMERIC '10', {1} - {2})",
    json_document=json.DOCUMENT,
    address=json.address,
    member_text=json.member_text,
    member_json=json.member_json,
    elements="JSON_QUERY_ARRAY(({})[{}], '$')".format,
    unnest=Spread("{1}, {2}", "LEFT JOIN UNNEST({0}) AS {1} WITH OFFSET AS {2}"),
    first_position=0,
    element_document="{0}",
    row_number="ROW_NUMBER() OVER ()",
    json_editing=json.EDITING,
    # COUNT(DISTINCT ...) takes no struct.
    row="TO_JSON_STRING(STRUCT({0}))",
    json_value="SAFE.PARSE_JSON({0})",
    has_json_floats=True,
    json_object=json.json_object,
    let="(\n  SELECT {2}\n  FROM (SELECT {1} AS {0})\n)",
    # Through text, in which a wide number is a string.
    row_texts=json.object_of(
        "PARSE_JSON(TO_JSON_STRING({0}), wide_number_mode => 'round')",
        value=json.TEXT.format("_member"),
    ),
    row_json=json.row_json,
    # With no subquery, since it stands in the conditions of joins.
    raw_text=(
        "JSON_VALUE(REGEXP_EXTRACT(\n  TO_JSON_STRING({0}),\n"
        rf"  '(?i)[,{{{{]\\Q' || TO_JSON_STRING({{1}}) || '\\E:({json.STRING})'"
        "\n), '$')"
    ),
    raw_with=json.object_of(
        "{0}", value=f"IF({json.LOWER_NAME} = {{1}}, {{2}}, JSON_VALUE(_member, '$'))"
    ),
    raw_omitting=json.object_of("{0}", kept=f"{json.LOWER_NAME} NOT IN {{1}}"),
    raw_masked=json.object_of(
        "{0}",
        value=(
            f"IF(JSON_TYPE(_member) <> 'null' AND {json.LOWER_NAME} IN {{1}},\n"
            "    {2}, JSON_VALUE(_member, '$'))"
        ),
    ),
    raw_own=json.object_of("{0}", kept=json.IS_OWN),
    raw_content=(
        "(\n  SELECT COALESCE(STRING_AGG(TO_JSON_STRING([_name, JSON_VALUE(_member, '$')])"
        f" ORDER BY _name), '')\n{indent(json.MEMBERS)}\n"
        f"  WHERE JSON_TYPE(_member) <> 'null' AND {json.IS_OWN}\n)"
    ),
    digest="FARM_FINGERPRINT(TO_JSON_STRING(STRUCT({0})))",
    digestible="{0}",
    list_of="[{0}]",
    # Without the parentheses, sqlglot would pair the lists before a run has filled them.
    raw_of="JSON_OBJECT(([{0}]), ([{1}]))",
    # The first has the values too, under names in lower case.
    raw_names=json.object_of("{0}", name="LOWER(_name)"),
    raw_values="{0}",
    raw_has="(({0})[LOWER({1})] IS NOT NULL)",
    raw_value="JSON_VALUE({0}[LOWER({2})], '$')",
    raw_plus=(
        "PARSE_JSON('{{' || TO_JSON_STRING({1}) || ':' || TO_JSON_STRING({2}) || ','\n"
        "  || SUBSTRING(NULLIF(TO_JSON_STRING({0}), 'null'), 2))"
    ),
    json_string="IF({0} IS NULL, NULL, TO_JSON_STRING({0}))",
    rough_day=f"SAFE_CAST(LEFT({_SCALAR}, 10) AS DATE)",
)
