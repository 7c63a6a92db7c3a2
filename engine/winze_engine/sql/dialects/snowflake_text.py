"""Snowflake's SQL for constants and patterns. Its regexes are POSIX's: every group captures."""

import re

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.patterns import GROUP_REFERENCE
from winze_engine.sql.dialects import common, regexes
from winze_engine.sql.text.quoting import quote_string

ESCAPES = {ord("'"): "''", ord("\\"): "\\\\"}
LOWER = "LOWER(TRANSLATE({0}, 'İΣ', 'iσ'))"

_LAST_REFERENCE = 9
# Any other escape is matched only so that an escaped backslash is passed over.
_CODE = re.compile(r"\\x(?:\{([0-9A-F]+)\}|([0-9A-F]{2}))|\\.")
# The letters with an iota below them, whose capital in one letter UPPER does not give.
_WITH_IOTA = "".join(chr(row + n) for row in (0x1F80, 0x1F90, 0x1FA0) for n in range(8)) + "ᾳῃῳ"
_THEIR_CAPITALS = "".join(map(str.title, _WITH_IOTA))

# A few letters turn into two, which DuckDB cannot do, so text that grows is redone by letters.
UPPER = (
    "CASE\n"
    "  WHEN LENGTH(UPPER({0})) = LENGTH({0}) THEN UPPER(REPLACE({0}, 'ß', 'SS'))\n"
    "  ELSE ARRAY_TO_STRING(TRANSFORM(\n"
    "    REGEXP_SUBSTR_ALL(REPLACE({0}, 'ß', 'SS'), '.', 1, 1, 's'),\n"
    "    _letter -> CASE\n"
    "      WHEN LENGTH(UPPER(AS_VARCHAR(_letter))) = 1 THEN UPPER(AS_VARCHAR(_letter))\n"
    f"      ELSE TRANSLATE(AS_VARCHAR(_letter), '{_WITH_IOTA}', '{_THEIR_CAPITALS}')\n"
    "    END\n"
    "  ), '')\n"
    "END"
)


def string(text: str) -> str:
    return quote_string(text, ESCAPES, common.chr_of)


def regex(pattern: str) -> str:
    return string(respell(pattern))


def respell(pattern: str) -> str:
    """A character stands for its code. An empty pattern would match nothing."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code else escape[0]

    return _CODE.sub(character, regexes.all_capturing(pattern)) or "()"


def group_reference(pattern: str, number: int) -> str:
    place = regexes.among_all(pattern, number)
    if place > _LAST_REFERENCE:
        message = f"snowflake can refer to {_LAST_REFERENCE} groups of a pattern, and this has more"
        raise Invalid("engine-limit", message, "use fewer brackets, or fewer parts of a time")
    return f"\\{place}"


def regex_group(sql: str, pattern: str, number: int) -> str:
    return (
        f"REGEXP_SUBSTR({sql}, {regex(pattern)}, 1, 1, 'e', {regexes.among_all(pattern, number)})"
    )


def replace_matches(sql: str, pattern: str, replacement: str, every: bool) -> str:
    replacement = GROUP_REFERENCE.sub(lambda m: group_reference(pattern, int(m[1])), replacement)
    occurrence = "" if every else ", 1, 1"
    return f"REGEXP_REPLACE({sql}, {regex(pattern)}, {string(replacement)}{occurrence})"
