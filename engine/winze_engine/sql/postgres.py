"""PostgreSQL's spellings."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from winze_engine.model.literals import INT_RANGE
from winze_engine.model.paths import Members
from winze_engine.model.types import Type
from winze_engine.sql import json_numbers
from winze_engine.sql.spellings import Dialect, Removals

# PostgreSQL has no cast that gives NULL in place of an error. The second argument gives the type.
_PRELUDE = """\
CREATE OR REPLACE FUNCTION pg_temp.cast_or_null(input TEXT, result ANYELEMENT)
RETURNS ANYELEMENT LANGUAGE plpgsql STABLE AS $$
BEGIN
  result := input;
  RETURN result;
EXCEPTION WHEN data_exception OR program_limit_exceeded OR statement_too_complex THEN
  RETURN NULL;
END
$$"""


class Postgres(Dialect):
    name = "postgres"
    max_name_bytes = 63
    prelude = _PRELUDE
    prelude_function = "pg_temp.cast_or_null"
    keeps_digits = False
    fence = "OFFSET 0"

    types: ClassVar[Mapping[str, str]] = {**Dialect.types, "variant": "JSONB"}

    column_text = (
        "CASE CAST(PG_TYPEOF({0}) AS TEXT) WHEN 'timestamp with time zone' "
        "THEN (CAST(CAST({0} AS TEXT) AS TIMESTAMPTZ) AT TIME ZONE 'UTC') || 'Z' "
        "ELSE CAST({0} AS TEXT) END"
    )
    try_cast = "pg_temp.cast_or_null({0}, CAST(NULL AS {1}))"
    read_wide_number = "CAST({0} AS DECIMAL)"

    # ICU, because the database's own locale may know only ASCII. It turns a few letters into
    # two, which DuckDB cannot, so text that grows is redone letter by letter.
    upper = (
        '(CASE WHEN LENGTH(UPPER({0} COLLATE "und-x-icu")) = LENGTH({0}) '
        'THEN UPPER({0} COLLATE "und-x-icu") '
        "ELSE (SELECT STRING_AGG(CASE WHEN LENGTH(UPPER(c)) = 1 OR c = 'ß' THEN UPPER(c) "
        "WHEN LENGTH(INITCAP(c)) = 1 THEN INITCAP(c) ELSE c END, '' ORDER BY n) "
        "FROM REGEXP_SPLIT_TO_TABLE({0} COLLATE \"und-x-icu\", '') WITH ORDINALITY AS letters(c, n)"
        ') END COLLATE "default")'
    )
    lower = "(LOWER(TRANSLATE({0}, 'İΣ', 'iσ') COLLATE \"und-x-icu\") COLLATE \"default\")"
    in_code_point_order = '({0} COLLATE "C")'

    regex_search = "({0} ~ {1})"
    regex_group = "(REGEXP_MATCH({0}, {1}))[{2}]"

    big_integer = "DECIMAL"
    try_add = "({0} + {1})"
    try_multiply = "({0} * {1})"
    quotient = "DIV({0}, {1})"
    small_quotient = "({0} / {1})"
    shift_point = "({0} * {2})"

    # JSONB is the stricter parser, but only JSON keeps numbers as written. Blanks are dropped so
    # that an object has the same text as on the other engines.
    json_document = (
        "CASE WHEN pg_temp.cast_or_null({0}, CAST(NULL AS JSONB)) IS NOT NULL THEN "
        rf"CAST(REGEXP_REPLACE({{0}}, '({json_numbers.STRING})|\s+', '\1', 'g') AS JSON) END"
    )
    let = "(SELECT {2} FROM (SELECT {1} AS {0} OFFSET 0) AS {0}_row)"

    def fit_number(self, sql: str, type: Type) -> str:
        if type.kind == "int":
            fits = f"ROUND({sql}) BETWEEN {INT_RANGE[0]} AND {INT_RANGE[-1]}"
        else:
            fits = f"ABS(ROUND({sql}, {type.scale})) < 1e{type.whole_digits}"
        return f"CASE WHEN {fits} THEN {self.cast(sql, type)} END"

    def is_number(self, text: str, regex: str) -> str:
        # The cast raises on thousands of digits.
        return f"LENGTH({text}) < 9999 AND {self.matches_regex(text, regex)}"

    def has_decimals(self, sql: str, type: Type, most: int) -> str:
        return f"{sql} = ROUND({sql}, {most})"

    def read_number(self, text: str, type: Type) -> str:
        return self.fit_number(f"CAST({text} AS DECIMAL)", type)

    def json_text(self, document: str, members: Members) -> str:
        if not members:
            return f"({document} #>> '{{}}')"
        return f"({self._member(document, members[:-1])} ->> {self._step(members[-1])})"

    def json_member(self, document: str, members: Members) -> str:
        return f"CAST({self._member(document, members)} AS TEXT)"

    def json_without(self, document: str, removals: Removals) -> str:
        return f"CAST({self._without(document, removals)} AS TEXT)"

    def row_json(self, alias: str, hidden: Sequence[str], texts: Mapping[str, str]) -> str:
        shown = f" WHERE LOWER(name) NOT IN ({self.strings(hidden)})" if hidden else ""
        row = (
            "(SELECT COALESCE(JSONB_OBJECT_AGG(name, text), CAST('{}' AS JSONB)) "
            f"FROM JSON_EACH_TEXT(TO_JSON({alias}.*)) AS columns_(name, text){shown})"
        )
        if not texts:
            return row
        values = ", ".join(texts.values())
        return f"({row} || JSONB_OBJECT(ARRAY[{self.strings(texts)}], ARRAY[{values}]))"

    def row_column(self, row_json: str, column: str) -> str:
        return f"({row_json} ->> {self.string(column)})"

    def _without(self, json: str, removals: Removals) -> str:
        # Member by member, because JSONB would respell the numbers that stay.
        inner = "".join(
            f"WHEN {self.string(name)} THEN {self._without('value', within)} "
            for name, within in removals.items()
            if within
        )
        value = f"CASE key {inner}ELSE value END" if inner else "value"
        whole = self.strings(name for name, within in removals.items() if not within)
        return (
            f"CASE JSON_TYPEOF({json}) WHEN 'object' THEN (SELECT JSON_OBJECT_AGG(key, {value}) "
            f"FROM JSON_EACH({json}){f' WHERE key NOT IN ({whole})' * bool(whole)}) END"
        )

    def _member(self, document: str, members: Members) -> str:
        return " -> ".join([document, *map(self._step, members)])

    def _step(self, member: str | int) -> str:
        return str(member) if isinstance(member, int) else self.string(member)
