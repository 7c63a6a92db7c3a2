"""How BigQuery's SQL takes JSON apart and puts it together."""

from collections.abc import Mapping

from winze_engine.model.values.paths import Members
from winze_engine.sql.dialects import common, json_numbers
from winze_engine.sql.dialects.parts import JsonEditing
from winze_engine.sql.text.layout import call, case, nested
from winze_engine.sql.text.quoting import quote_string

ESCAPES = {ord("'"): "\\'", ord("\\"): "\\\\"}
LOWER = "LOWER(TRANSLATE({0}, 'İΣ', 'iσ'))"
LOWER_NAME = LOWER.format("_name")
IS_OWN = "NOT STARTS_WITH(_name, '_winze_')"
_UP_TO_NUMBER, STRING = (
    regex.replace("\\", "\\\\") for regex in (json_numbers.UP_TO_NUMBER, json_numbers.STRING)
)
# A number that a float cannot hold becomes a string. A whole float loses its `.0`.
NESTED = (
    "NULLIF(REGEXP_REPLACE(\n"
    "  TO_JSON_STRING(TO_JSON({0}, stringify_wide_numbers => TRUE)),\n"
    rf"  '({STRING})|[.]0\\b', '\\1'"
    "\n), 'null')"
)
TEXT = "COALESCE(JSON_VALUE({0}, '$'), NULLIF(TO_JSON_STRING({0}), 'null'))"
# JSON_KEYS puts a name in quotes if it has a character that a path would read.
MEMBERS = (
    "FROM (SELECT {0} AS _object), UNNEST(JSON_KEYS(_object, 1)) AS _key,\n"
    "  UNNEST([IF(STARTS_WITH(_key, '\"'), JSON_VALUE(_key, '$'), _key)]) AS _name,\n"
    "  UNNEST([_object[_name]]) AS _member"
)


def object_of(of: str, name: str = "_name", value: str = "_member", kept: str = "TRUE") -> str:
    """A template for an object made of another's members. It is NULL if none is kept."""
    source = MEMBERS.replace("{0}", of)
    members = f"SELECT {name} AS _name, {value} AS _new\n{source}\nWHERE {kept}"
    joined = "STRING_AGG(TO_JSON_STRING(_name) || ':' || TO_JSON_STRING(_new))"
    return nested(f"SELECT PARSE_JSON('{{{{' || {joined} || '}}}}')\nFROM {nested(members)}")


def _string(text: str) -> str:
    return quote_string(text, ESCAPES, common.chr_of)


def address(document: str, members: Members) -> tuple[str, str]:
    if not members:
        return f"JSON_ARRAY({document})", "0"
    *steps, last = (str(m) if isinstance(m, int) else _string(m) for m in members)
    return (f"({document})[{']['.join(steps)}]" if steps else document), last


def member_text(document: str, path: str) -> str:
    return _unmarked(TEXT.format(f"({document})[{path}]"))


def member_json(document: str, path: str) -> str:
    return _unmarked(f"TO_JSON_STRING(({document})[{path}])")


def json_object(texts: Mapping[str, str]) -> str:
    return call("JSON_OBJECT", [f"{_string(name)}, {text}" for name, text in texts.items()])


def row_json(row_texts: str, texts: Mapping[str, str]) -> str:
    if not texts:
        return row_texts
    own = [(f"{LOWER_NAME} = {LOWER.format(_string(n))}", t) for n, t in texts.items()]
    return object_of("{0}", value="{1}").format(row_texts, case(own, "JSON_VALUE(_member, '$')"))


def _unmarked(sql: str) -> str:
    return call("REGEXP_REPLACE", [sql, *map(_string, (json_numbers.MARKED, r"\1\2"))])


DOCUMENT = (
    "CASE\n"
    "  WHEN SAFE.PARSE_JSON({0}, wide_number_mode => 'round') IS NOT NULL\n"
    "  THEN SAFE.PARSE_JSON(REGEXP_REPLACE(\n"
    "    '[' || {0} || ',0]',\n"
    rf"""    '{_UP_TO_NUMBER}', '\\1"\\\\uFDD0\\2"'"""
    "\n  ))[0]\n"
    "END"
)
EDITING = JsonEditing(
    root="{0}",
    text=lambda value: _unmarked(f"TO_JSON_STRING({value})"),
    constant="PARSE_JSON({0})",
    is_object="JSON_TYPE({0}) = 'object'",
    rebuilt=f"COALESCE({object_of('{0}', value='{2}', kept='{1}')}, PARSE_JSON('{{{{}}}}'))",
    name="_name",
    value="_member",
    is_null="JSON_TYPE(_member) = 'null'",
)
