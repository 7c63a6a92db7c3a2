"""Spark's spellings."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from winze_engine.model.paths import Members, spell_members
from winze_engine.model.patterns import GROUP_REFERENCE
from winze_engine.sql import json_numbers
from winze_engine.sql.spellings import Dialect, Removals

# Java recurses once for each turn of an ordinary repeated group, and overflows on long text.
_UP_TO_NUMBER = rf'((?:"(?:[^"\\]++|\\.)*+"|[^"0-9-]++)*+)({json_numbers.NUMBER})'.replace(
    "\\", "\\\\"
)
_IN_UTC = "'timeZone', 'UTC', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX'"
_EXACT_TIMES = f"MAP({_IN_UTC}, 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"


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
        "CASE TYPEOF({0}) WHEN 'timestamp' THEN REGEXP_REPLACE(GET_JSON_OBJECT("
        f"TO_JSON(NAMED_STRUCT('v', {{0}}), MAP({_IN_UTC})), '$.v'), '[.]?0*Z', 'Z') "
        "ELSE CAST({0} AS STRING) END"
    )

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
    quotient = (
        "TRY_CAST(TRY_DIVIDE(CAST({0} AS DECIMAL(38, 0)) - {0} % {1}, {1}) AS DECIMAL(38, 0))"
    )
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
    let = "TRANSFORM(ARRAY({1}), {0} -> {2})[0]"

    def character(self, character: str) -> str:
        if ord(character) < 256:
            return super().character(character)
        return f"CAST(UNHEX('{character.encode().hex()}') AS STRING)"

    def replace_matches(self, sql: str, regex: str, replacement: str, every: bool) -> str:
        pieces = GROUP_REFERENCE.split(replacement)
        pieces[::2] = [re.sub(r"^[0-9]|\$", r"\\\g<0>", text) for text in pieces[::2]]
        pieces[1::2] = map(self.group_reference.format, pieces[1::2])
        if not every:
            # Spark replaces every match, so the first takes the rest with it and puts it back.
            # No second, empty match may start where that one ended.
            regex = rf"(?:\A|(?!\G))(?:{regex})(?<rest>(?s:.*))"
            pieces.append("${rest}")
        return self.regex_replace.format(sql, self.string(regex), self.string("".join(pieces)))

    def json_text(self, document: str, members: Members) -> str:
        path = self._path(members)
        text = self._unmarked(f"GET_JSON_OBJECT({document}, {path})")
        if members and isinstance(members[-1], str):
            return text
        # In an array, GET_JSON_OBJECT gives a null as the word.
        present = f"TRY_VARIANT_GET(TRY_PARSE_JSON({document}), {path}, 'STRING') IS NOT NULL"
        return f"CASE WHEN {present} THEN {text} END"

    def json_member(self, document: str, members: Members) -> str:
        member = f"TRY_VARIANT_GET(TRY_PARSE_JSON({document}), {self._path(members)})"
        return self._unmarked(f"TO_JSON({member})")

    def json_without(self, document: str, removals: Removals) -> str:
        root = f"TRY_VARIANT_GET(TRY_PARSE_JSON({document}), '$[0]')"
        return self._unmarked(self._without(root, removals))

    def row_json(self, alias: str, hidden: Sequence[str], texts: Mapping[str, str]) -> str:
        # Through a variant, because FROM_JSON would pass decimals through a float.
        row = f"TRY_PARSE_JSON(TO_JSON(STRUCT({alias}.*), {_EXACT_TIMES}))"
        row = f"CAST({row} AS MAP<STRING, STRING>)"
        if replaced := sorted({*hidden, *map(str.lower, texts)}):
            shown = f"LOWER(_name) NOT IN ({self.strings(replaced)})"
            row = f"MAP_FILTER({row}, (_name, _text) -> {shown})"
        if texts:
            pairs = ", ".join(f"{self.string(name)}, {text}" for name, text in texts.items())
            row = f"MAP_CONCAT({row}, MAP({pairs}))"
        return f"TO_JSON({row})"

    def row_column(self, row_json: str, column: str) -> str:
        # In any case, as Spark finds the column itself.
        named = f"LOWER(_name) = LOWER({self.string(column)})"
        row = f"FROM_JSON({row_json}, 'MAP<STRING, STRING>')"
        return f"ARRAY_MAX(MAP_VALUES(MAP_FILTER({row}, (_name, _text) -> {named})))"

    def _without(self, variant: str, removals: Removals) -> str:
        members = f"TRY_CAST({variant} AS MAP<STRING, VARIANT>)"
        if whole := self.strings(name for name, within in removals.items() if not within):
            members = f"MAP_FILTER({members}, (_name, _member) -> _name NOT IN ({whole}))"
        if inner := "".join(
            f"WHEN {self.string(name)} THEN TRY_PARSE_JSON({self._without('_member', within)}) "
            for name, within in removals.items()
            if within
        ):
            value = f"CASE _name {inner}ELSE _member END"
            members = f"TRANSFORM_VALUES({members}, (_name, _member) -> {value})"
        return f"TO_JSON({members})"

    def _path(self, members: Members) -> str:
        return self.string(spell_members((0, *members)))

    def _unmarked(self, sql: str) -> str:
        return self.regex_replace.format(sql, self.string(json_numbers.MARKED), "'$1$2'")
