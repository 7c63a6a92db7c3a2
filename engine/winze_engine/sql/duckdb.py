"""DuckDB's spellings."""

import json
from collections.abc import Mapping, Sequence
from typing import ClassVar

from winze_engine.model.paths import Members
from winze_engine.model.types import Type
from winze_engine.sql import json_numbers
from winze_engine.sql.spellings import Dialect, Removals

# Outside a string: a trailing comma, NaN or Infinity, all of which DuckDB's parser lets through.
_LAX_JSON = rf'^(?:{json_numbers.STRING}|[^"])*(?:,\s*[\]}}]|(?i:nan|inf))'
_DATE = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"


class DuckDB(Dialect):
    name = "duckdb"

    column_text = (
        "CASE TYPEOF({0}) WHEN 'TIMESTAMP WITH TIME ZONE' "
        "THEN TIMEZONE('UTC', TRY_CAST({0} AS TIMESTAMPTZ)) || 'Z' ELSE CAST({0} AS TEXT) END"
    )

    plainly_cast: ClassVar[Mapping[str, str]] = {
        "int": "-?[0-9]+",
        "decimal": r"-?[0-9]+\.?[0-9]*",
        "date": _DATE,
        "timestamp": rf"{_DATE}[T ](?:[01][0-9]|2[0-3]):[0-9]{{2}}:[0-9]{{2}}(?:\.[0-9]{{1,6}})?Z?",
    }

    trim_always = "TRIM({0}, ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160))"
    # TRIM with a set of characters is slow, so it is kept for text that may need it.
    trim = (
        "CASE WHEN {0} BETWEEN '!' AND '~' AND RIGHT({0}, 1) BETWEEN '!' AND '~' THEN {0} "
        f"ELSE {trim_always} END"
    )
    upper = "UPPER(REPLACE({0}, 'ß', 'SS'))"
    lower = "LOWER({0})"

    regex_search = "REGEXP_MATCHES({0}, {1})"

    try_add = "TRY({0} + {1})"
    try_multiply = "TRY({0} * {1})"
    quotient = "(CAST({0} AS HUGEINT) // CAST({1} AS HUGEINT))"
    small_quotient = "({0} // {1})"
    shift_point = "(TRY_CAST({0} AS DECIMAL(38, 0)) * {2})"

    json_document = (
        f"CASE WHEN JSON_VALID({{0}}) AND NOT REGEXP_MATCHES({{0}}, "
        f"'{json_numbers.template(_LAX_JSON)}') "
        f"THEN TRY_CAST(REGEXP_REPLACE('[' || {{0}} || ',0]', '{json_numbers.UP_TO_NUMBER}', "
        r"""'\1"\\uFDD0\2"', 'g') AS JSON) END"""
    )
    row_json_is_exact = True

    def matches_regex(self, sql: str, regex: str) -> str:
        return f"REGEXP_FULL_MATCH({sql}, {self.string(regex)})"

    def read_number(self, text: str, type: Type) -> str:
        # DuckDB misreads exponents (9e-4 rounds to 0.01), so the point is moved in the text,
        # keeping the one extra decimal that rounding looks at.
        decimals = type.scale + 1
        whole_digits = f"LENGTH(REGEXP_EXTRACT({text}, '^[+-]?([0-9]*)', 1))"
        exponent = f"COALESCE(TRY_CAST(SPLIT_PART(LOWER({text}), 'e', 2) AS INT), 0)"
        length = f"CAST(GREATEST({whole_digits} + {exponent} + {decimals}, 0) AS INT)"
        digits = f"RPAD(REGEXP_REPLACE({text}, '[eE].*|[^0-9]', '', 'g'), {length}, '0')"
        signed = f"REGEXP_EXTRACT({text}, '^-') || '{'0' * decimals}' || {digits}"
        return self.fit_number(rf"REGEXP_REPLACE({signed}, '.{{{decimals}}}$', '.\0')", type)

    def number_text(self, sql: str, type: Type) -> str:
        text = super().number_text(sql, type)
        # A type with no whole digits is written `.5`.
        return text if type.whole_digits else f"REPLACE({text}, '.', '0.')"

    def json_text(self, document: str, members: Members) -> str:
        return self._unmarked(f"({document} ->> {self._path(members)})")

    def json_member(self, document: str, members: Members) -> str:
        return self._unmarked(f"CAST({document} -> {self._path(members)} AS TEXT)")

    def json_without(self, document: str, removals: Removals) -> str:
        patch = json.dumps(_merge_patch(removals))
        patched = f"JSON_MERGE_PATCH({document} -> 0, {self.string(patch)})"
        text = self._unmarked(f"CAST({patched} AS TEXT)")
        return f"CASE JSON_TYPE({document}, '$[0]') WHEN 'OBJECT' THEN {text} END"

    def row_json(self, alias: str, hidden: Sequence[str], texts: Mapping[str, str]) -> str:
        every = f"COLUMNS({alias}.*)"
        pairs = f"LIST_ZIP([UNPACK(ALIAS({every}))], [UNPACK({self.column_text.format(every)})])"
        if hidden:
            # UNPACK cannot share an expression with NOT, IN or a subscript.
            name = "LOWER(STRUCT_EXTRACT_AT(_pair, 1))"
            shown = f"LIST_CONTAINS([{self.strings(hidden)}], {name}) = FALSE"
            pairs = f"LIST_FILTER({pairs}, lambda _pair: {shown})"
        row = f"MAP_FROM_ENTRIES({pairs})"
        if texts:
            row = f"MAP_CONCAT({row}, MAP([{self.strings(texts)}], [{', '.join(texts.values())}]))"
        return f"TO_JSON({row})"

    def row_column(self, row_json: str, column: str) -> str:
        # In any case, as DuckDB finds the column itself.
        pairs = f"MAP_ENTRIES(CAST({row_json} AS MAP(TEXT, TEXT)))"
        named = f"LOWER(_pair['key']) = LOWER({self.string(column)})"
        return f"LIST_FILTER({pairs}, lambda _pair: {named})[1]['value']"

    def _path(self, members: Members) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f'."{step}"' for step in members)
        return self.string("$[0]" + "".join(steps))

    def _unmarked(self, sql: str) -> str:
        return self.regex_replace.format(sql, self.string(json_numbers.MARKED), r"'\1\2'")


def _merge_patch(removals: Removals) -> dict[str, object] | None:
    return {name: _merge_patch(inner) for name, inner in removals.items()} or None
