"""Snowflake's SQL for JSON and for raw rows, both of which it holds as VARIANT."""

from collections.abc import Mapping

from winze_engine.model.values.paths import Members
from winze_engine.sql.dialects import json_numbers, regexes
from winze_engine.sql.dialects.parts import JsonEditing
from winze_engine.sql.dialects.snowflake_text import LOWER, regex, string
from winze_engine.sql.text.layout import call

TEXT = "COALESCE(AS_VARCHAR({0}), NULLIF(TO_JSON({0}), 'null'))"

_NULL = "TRY_PARSE_JSON('null')"
_GAP = r"[ \t\n\r]*"
_STRING = r'"([^"\\[:cntrl:]]|\x7F|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_NUMBER = "-?(0|[1-9][0-9]*)([.][0-9]+)?([eE][+-]?[0-9]+)?"
_NAME = f"{_STRING}{_GAP}:{_GAP}"
_LEAF = rf"{_STRING}|{_NUMBER}|true|false|null|\[{_GAP}\]|[{{]{_GAP}[}}]"
_ITEM = rf"(\[{_GAP}|[{{]{_GAP}{_NAME})*({_LEAF})({_GAP}[}}\]])*"
# The parser takes trailing commas, bare names and much else. This admits only the words of JSON,
# each beside those that it can be beside, and leaves it to the parser to pair the brackets.
_STRICT = f"{_ITEM}({_GAP},{_GAP}({_NAME})?{_ITEM})*"

_KEYS = "OBJECT_KEYS(AS_OBJECT({0}))"
_KEY = LOWER.format("AS_VARCHAR(_key)")
_VALUE = "GET({0}, AS_VARCHAR(_key))"
_IS_OWN = f"LEFT({_KEY}, 7) <> '_winze_'"


def _constant(pattern: str) -> str:
    """For a template."""
    return json_numbers.template(regex(pattern))


def _marked(text: str) -> str:
    before, number = (regexes.among_all(json_numbers.UP_TO_NUMBER, group) for group in (1, 2))
    replacement = string(rf'\{before}"\\uFDD0\{number}"')
    arguments = [f"'[' || {text} || ',0]'", _constant(json_numbers.UP_TO_NUMBER), replacement]
    return call("REGEXP_REPLACE", arguments)


def _unmarked(sql: str) -> str:
    return call("REGEXP_REPLACE", [sql, regex(json_numbers.MARKED), string(r"\1\2")])


VALID_DOCUMENT = f"TRY_PARSE_JSON({_marked('{0}')})"
DOCUMENT = (
    "CASE\n"
    f"  WHEN REGEXP_LIKE({{0}}, {_constant(_STRICT)})\n"
    "    AND ARRAY_SIZE(AS_ARRAY(TRY_PARSE_JSON('[' || {0} || ',0]'))) = 2\n"
    "    AND TRY_PARSE_JSON({0}) IS NOT NULL\n"
    f"  THEN {VALID_DOCUMENT}\n"
    "END"
)
# Snowflake writes its own floats with 16 digits, so it has to take those.
_TOO_WIDE = json_numbers.TOO_WIDE.replace("{17}", "{18}")
VALUE = (
    "TRY_PARSE_JSON(CASE\n"
    "  WHEN NOT REGEXP_LIKE(\n"
    f"    REGEXP_REPLACE({{0}}, {_constant(json_numbers.STRING)}, ''),\n"
    f"    {_constant(f'.*({_TOO_WIDE}).*')}, 's')\n"
    "  THEN {0}\n"
    "END)"
)


def address(document: str, members: Members) -> tuple[str, str]:
    """A document is a list, of which the first element is its value."""
    *steps, last = ("0", *(str(m) if isinstance(m, int) else string(m) for m in members))
    for step in steps:
        document = f"GET({document}, {step})"
    return document, last


def member_text(document: str, path: str) -> str:
    return _unmarked(TEXT.format(f"GET({document}, {path})"))


def member_json(document: str, path: str) -> str:
    return _unmarked(f"TO_JSON(GET({document}, {path}))")


def elements(document: str, path: str) -> str:
    """FLATTEN would pass over the NULL that an ARRAY can hold, so that becomes JSON's."""
    return f"TRANSFORM(AS_ARRAY(GET({document}, {path})), _one -> COALESCE(_one, {_NULL}))"


def object_of(texts: Mapping[str, str]) -> str:
    pairs = [f"{string(name)}, {text}" for name, text in texts.items()]
    return f"TO_VARIANT({call('OBJECT_CONSTRUCT_KEEP_NULL', pairs)})"


# Each depth has names of its own, since nothing says that a lambda's may hide another's.
EDITING = JsonEditing(
    root="GET({0}, 0)",
    text=lambda value: _unmarked(f"TO_JSON({value})"),
    constant="TRY_PARSE_JSON({0})",
    is_object="AS_OBJECT({0}) IS NOT NULL",
    rebuilt=(
        "TO_VARIANT(REDUCE(\n"
        "  TRANSFORM(OBJECT_KEYS(AS_OBJECT({0})),\n"
        "    _name{3} -> ARRAY_CONSTRUCT(_name{3}, GET({0}, AS_VARCHAR(_name{3})))),\n"
        "  OBJECT_CONSTRUCT_KEEP_NULL(),\n"
        "  (_kept{3}, _pair{3}) -> OBJECT_INSERT(_kept{3}, AS_VARCHAR(GET(_pair{3}, 0)),\n"
        "    CASE WHEN {1} THEN {2} END)\n"
        "))"
    ),
    name="AS_VARCHAR(GET(_pair{0}, 0))",
    value="GET(_pair{0}, 1)",
    is_null="TO_JSON(GET(_pair{0}, 1)) = 'null'",
)


def _only(condition: str) -> str:
    return f"TO_VARIANT(OBJECT_PICK(AS_OBJECT({{0}}), FILTER({_KEYS}, _key -> {condition})))"


def _changed(condition: str) -> str:
    """The row `{0}`, with the text `{2}` in each column that meets the condition."""
    return (
        "TO_VARIANT(REDUCE(\n"
        f"  FILTER({_KEYS}, _key -> {condition}),\n"
        "  AS_OBJECT({0}),\n"
        "  (_row, _column) -> OBJECT_INSERT(_row, AS_VARCHAR(_column),\n"
        f"    COALESCE(TO_VARIANT({{2}}), {_NULL}), TRUE)\n"
        "))"
    )


RAW_OF = "TO_VARIANT(ARRAYS_TO_OBJECT(ARRAY_CONSTRUCT({0}), ARRAY_CONSTRUCT({1})))"
RAW_TEXT = (
    "AS_VARCHAR(GET({0}, AS_VARCHAR(GET(\n"
    f"  FILTER({_KEYS}, _key -> {_KEY} = {LOWER.format('{1}')}), 0\n))))"
)
RAW_WITH = _changed(f"{_KEY} = {{1}}")
RAW_MASKED = _changed(f"{_KEY} IN {{1}} AND AS_VARCHAR({_VALUE}) IS NOT NULL")
RAW_OMITTING = _only(f"{_KEY} NOT IN {{1}}")
RAW_OWN = _only(_IS_OWN)
# An object's JSON has its names in no certain order.
RAW_CONTENT = (
    "TO_JSON(TRANSFORM(\n"
    f"  ARRAY_SORT(FILTER({_KEYS}, _key -> {_IS_OWN} AND AS_VARCHAR({_VALUE}) IS NOT NULL)),\n"
    f"  _key -> ARRAY_CONSTRUCT(_key, {_VALUE})\n))"
)
RAW_PLUS = (
    "TO_VARIANT(OBJECT_INSERT(\n"
    f"  AS_OBJECT({{0}}), {{1}}, COALESCE(TO_VARIANT({{2}}), {_NULL}), TRUE\n))"
)
RAW_NAMES = f"TRANSFORM({_KEYS}, _key -> LOWER(AS_VARCHAR(_key)))"
RAW_VALUES = f"TRANSFORM({_KEYS}, _key -> {_VALUE})"


def row_json(row_texts: str, _: Mapping[str, str]) -> str:
    """Until a run has listed the columns, there is one with no name."""
    return _only(f"{_KEY} NOT IN ({{1}})").format(row_texts, string(""))
