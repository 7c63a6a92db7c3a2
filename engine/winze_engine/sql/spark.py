"""Spark's spellings."""

from collections.abc import Mapping
from typing import ClassVar

from winze_engine.model.paths import Members, spell_members
from winze_engine.sql import json_numbers
from winze_engine.sql.spellings import Dialect

# Java recurses once for each turn of an ordinary repeated group, and overflows on long text.
_UP_TO_NUMBER = rf'((?:"(?:[^"\\]++|\\.)*+"|[^"0-9-]++)*+)({json_numbers.NUMBER})'.replace(
    "\\", "\\\\"
)


class Spark(Dialect):
    name = "spark"

    quote = "`"
    escapes: ClassVar[dict[int, str]] = {ord("'"): "\\'", ord("\\"): "\\\\"}
    # JSON is kept as text: VARIANT cannot be compared or grouped, and reads 1e3 as a float.
    types: ClassVar[Mapping[str, str]] = {
        **Dialect.types,
        "string": "STRING",
        "timestamp": "TIMESTAMP_NTZ",
        "variant": "STRING",
    }

    # A cast to text gives the session's wall clock without its offset; TO_JSON can be given a zone.
    column_text = (
        "CASE TYPEOF({0}) WHEN 'timestamp' THEN REGEXP_REPLACE(GET_JSON_OBJECT(TO_JSON(ARRAY({0}), "
        "MAP('timeZone', 'UTC', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')), '$[0]'), "
        "'[.]?0*$', '') || 'Z' ELSE CAST({0} AS STRING) END"
    )

    trim = "BTRIM({0}, ' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160))"
    # Spark turns a few letters into two, which DuckDB cannot, so text that grows is redone
    # letter by letter.
    upper = (
        "CASE WHEN LENGTH(UPPER({0})) = LENGTH({0}) THEN UPPER({0}) "
        "ELSE ARRAY_JOIN(TRANSFORM(SPLIT({0}, ''), c -> "
        "CASE WHEN LENGTH(UPPER(c)) = 1 OR c = 'ß' THEN UPPER(c) "
        "WHEN LENGTH(INITCAP(c)) = 1 THEN INITCAP(c) ELSE c END), '') END"
    )
    lower = "LOWER(TRANSLATE({0}, 'İΣ', 'iσ'))"

    end_of_text = r"\z"
    group_reference = "${0}"
    regex_search = "REGEXP_LIKE({0}, {1})"
    regex_replace = "REGEXP_REPLACE({0}, {1}, {2})"

    try_add = "TRY_ADD({0}, {1})"
    try_multiply = "TRY_MULTIPLY({0}, {1})"
    # DIV gives only 64 bits, and `/` rounds unless the remainder is taken off first.
    quotient = "TRY_CAST(TRY_DIVIDE({0} - {0} % {1}, {1}) AS DECIMAL(38, 0))"
    small_quotient = "({0} DIV {1})"
    # Through text, because a product that would pass 38 digits silently loses decimals.
    shift_point = "TRY_CAST(CAST({0} AS STRING) || 'e-{1}' AS DECIMAL(38, {1}))"

    # Spark reads a repeated hour as the first. The next day's offset, if it fits, gives the second.
    to_utc = (
        "CASE WHEN CONVERT_TIMEZONE('UTC', {1}, "
        "CONVERT_TIMEZONE({1}, 'UTC', {0} + INTERVAL '24' HOUR) - INTERVAL '24' HOUR) = {0} "
        "THEN CONVERT_TIMEZONE({1}, 'UTC', {0} + INTERVAL '24' HOUR) - INTERVAL '24' HOUR "
        "ELSE CONVERT_TIMEZONE({1}, 'UTC', {0}) END"
    )

    days_between = "DATEDIFF({0}, {1})"
    date_trunc = "TRUNC({0}, {1})"

    # The parser stops after the first value; inside an array it has to read what follows too.
    json_document = (
        "CASE WHEN TRY_PARSE_JSON({0}) IS NOT NULL AND JSON_ARRAY_LENGTH('[' || {0} || ',0]') = 2 "
        f"THEN REGEXP_REPLACE('[' || {{0}} || ',0]', '{_UP_TO_NUMBER}', "
        r"""'$1"\\\\uFDD0$2"') END"""
    )

    def character(self, character: str) -> str:
        if ord(character) < 256:
            return super().character(character)
        return f"CAST(UNHEX('{character.encode().hex()}') AS STRING)"

    def json_text(self, document: str, members: Members) -> str:
        return self._unmarked(f"GET_JSON_OBJECT({document}, {self._path(members)})")

    def json_member(self, document: str, members: Members) -> str:
        member = f"TRY_VARIANT_GET(TRY_PARSE_JSON({document}), {self._path(members)})"
        return self._unmarked(f"TO_JSON({member})")

    def _path(self, members: Members) -> str:
        return self.string(spell_members((0, *members)))

    def _unmarked(self, sql: str) -> str:
        return self.regex_replace.format(sql, self.string(json_numbers.MARKED), "'$1$2'")
