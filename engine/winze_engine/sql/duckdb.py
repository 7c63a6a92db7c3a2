"""DuckDB's spellings."""

from collections.abc import Mapping
from typing import ClassVar

from winze_engine.model.paths import Members
from winze_engine.model.types import MAX_PRECISION, Type, decimal
from winze_engine.sql import json_numbers
from winze_engine.sql.spellings import Dialect

# Outside a string: a trailing comma, NaN or Infinity, all of which DuckDB's parser lets through.
_LAX_JSON = rf'^(?:{json_numbers.STRING}|[^"])*(?:,\s*[\]}}]|(?i:nan|inf))'


class DuckDB(Dialect):
    name = "duckdb"

    column_text = (
        "CASE TYPEOF({0}) WHEN 'TIMESTAMP WITH TIME ZONE' "
        "THEN TIMEZONE('UTC', TRY_CAST({0} AS TIMESTAMPTZ)) || 'Z' ELSE CAST({0} AS TEXT) END"
    )

    # TRIM with a set of characters is slow, so it is kept for text that may need it.
    trim = (
        "CASE WHEN {0} BETWEEN '!' AND '~' AND RIGHT({0}, 1) BETWEEN '!' AND '~' THEN {0} "
        "ELSE TRIM({0}, ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160)) END"
    )
    upper = "UPPER(REPLACE({0}, 'ß', 'SS'))"
    lower = "LOWER({0})"

    regex_search = "REGEXP_MATCHES({0}, {1})"

    try_add = "TRY({0} + {1})"
    try_multiply = "TRY({0} * {1})"
    quotient = "(CAST({0} AS HUGEINT) // CAST({1} AS HUGEINT))"
    small_quotient = "({0} // {1})"
    shift_point = "(TRY_CAST({0} AS DECIMAL(38, 0)) * {2})"

    # Without a character to remove, these remove every Unicode space.
    functions: ClassVar[Mapping[str, str]] = {
        name: f"{name.upper()}({{0}}, ' ')" for name in ("trim", "ltrim", "rtrim")
    }

    json_document = (
        f"CASE WHEN JSON_VALID({{0}}) AND NOT REGEXP_MATCHES({{0}}, "
        f"'{json_numbers.template(_LAX_JSON)}') "
        f"THEN TRY_CAST(REGEXP_REPLACE('[' || {{0}} || ',0]', '{json_numbers.UP_TO_NUMBER}', "
        r"""'\1"\\uFDD0\2"', 'g') AS JSON) END"""
    )

    def matches_regex(self, sql: str, regex: str) -> str:
        return f"REGEXP_FULL_MATCH({sql}, {self.string(regex)})"

    def read_number(self, text: str, type: Type) -> str:
        # With an exponent, DuckDB overflows on the digits before it and rounds 9e-9 up to 0.01.
        wide = self.fit_number(text, decimal(MAX_PRECISION, type.scale))
        tiny = f"ABS(TRY_CAST({text} AS DOUBLE)) < 2e-{type.scale + 1}"
        return self.fit_number(f"CASE WHEN {tiny} THEN 0 ELSE {wide} END", type)

    def number_text(self, sql: str, type: Type) -> str:
        text = super().number_text(sql, type)
        # A type with no whole digits is written `.5`.
        return text if type.whole_digits else f"REPLACE({text}, '.', '0.')"

    def shortcut(self, text: str, type: Type) -> str | None:
        unchanged = f"CAST({self.try_cast.format(text, self.type_name(type))} AS TEXT) = {text}"
        match type.kind:
            case "int":
                return unchanged
            case "decimal":
                return self.matches_regex(text, r"-?[0-9]{1,38}(?:\.[0-9]{1,38})?")
            case "date":
                return f"LENGTH({text}) = 10 AND {unchanged}"
        return None

    def json_text(self, document: str, members: Members) -> str:
        return self._unmarked(f"({document} ->> {self._path(members)})")

    def json_member(self, document: str, members: Members) -> str:
        return self._unmarked(f"CAST({document} -> {self._path(members)} AS TEXT)")

    def _path(self, members: Members) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f'."{step}"' for step in members)
        return self.string("$[0]" + "".join(steps))

    def _unmarked(self, sql: str) -> str:
        return self.regex_replace.format(sql, self.string(json_numbers.MARKED), r"'\1\2'")
