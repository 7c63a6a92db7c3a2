"""Strict casts from text. A regex decides what is readable, so that no engine's leniency does."""

from winze_engine.model.literals import FALSE_WORDS, TRUE_WORDS
from winze_engine.model.types import INT, MAX_PRECISION, Type, decimal
from winze_engine.sql.scope import Scope

_NUMBER = r"[+-]?(?:[0-9]{1,99}(?:\.[0-9]{0,99})?|\.[0-9]{1,99})(?:[eE][+-]?[0-9]{1,3})?"


def trimmed(scope: Scope, text: str) -> str:
    return scope.bind("trimmed", scope.fill(scope.dialect.trim, text))


def strict(scope: Scope, text: str, type: Type, readable: str, value: str) -> str:
    """`value` where the trimmed `text` is `readable`. Other text fails, unless it is empty."""
    dialect = scope.dialect
    quick = ""
    if shortcut := dialect.shortcut(text, type):
        quick = f"WHEN {shortcut} THEN {dialect.try_cast.format(text, dialect.type_name(type))} "
    sql = f"CASE {quick}WHEN {readable} THEN {value} END"
    return scope.checked(type.kind, sql, f"{text} <> ''")


def read_decimal(scope: Scope, text: str, type: Type) -> str:
    text, dialect = trimmed(scope, text), scope.dialect
    readable = dialect.matches_regex(text, _NUMBER)
    return strict(scope, text, type, readable, dialect.read_number(text, type))


def read_unrounded(scope: Scope, text: str, type: Type) -> str:
    """An int, or a decimal that fails rather than rounds."""
    text, dialect = trimmed(scope, text), scope.dialect
    # The regex admits only what `wide` holds exactly, so that comparing can find any fraction.
    wide = decimal(MAX_PRECISION, MAX_PRECISION - type.whole_digits - 1)
    regex = rf"{_mantissa(wide.scale)}(?:[eE]\+?[0-9]{{1,2}})?"
    if type != INT:
        regex += f"|{_mantissa(wide.scale - 9)}[eE]-0?[0-9]"
    number = dialect.read_wide_number.format(text, dialect.type_name(wide))
    unrounded = dialect.has_decimals(number, wide, type.scale)
    value = f"CASE WHEN {unrounded} THEN {dialect.fit_number(number, type)} END"
    readable = dialect.matches_regex(text, regex)
    if type == INT:
        return strict(scope, text, type, readable, value)
    return scope.checked(type.kind, f"CASE WHEN {readable} THEN {value} END", f"{text} <> ''")


def read_bool(scope: Scope, text: str) -> str:
    text = trimmed(scope, text)
    true, false = (", ".join(f"'{word}'" for word in words) for words in (TRUE_WORDS, FALSE_WORDS))
    sql = (
        f"CASE WHEN LOWER({text}) IN ({true}) THEN TRUE "
        f"WHEN LOWER({text}) IN ({false}) THEN FALSE END"
    )
    return scope.checked("bool", sql, f"{text} <> ''")


def read_json(scope: Scope, text: str) -> str:
    """A document for the dialect's `json_text` and `json_member`."""
    text = trimmed(scope, text)
    return scope.checked("json", scope.dialect.json_document.format(text), f"{text} <> ''")


def _mantissa(decimals: int) -> str:
    return rf"[+-]?(?:[0-9]{{1,99}}\.?|[0-9]{{0,99}}\.[0-9]{{1,{decimals}}}0{{0,99}})"
