"""Strict casts from text. A regex decides what is readable, so that no engine's leniency does."""

from msgspec import Struct

from winze_engine.model.literals import FALSE_WORDS, TRUE_WORDS
from winze_engine.model.types import INT, MAX_PRECISION, Type, decimal
from winze_engine.sql.scope import Scope

_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?"


def trimmed(scope: Scope, text: str) -> str:
    return scope.bind("trimmed", scope.fill(scope.dialect.trim, text))


class Unread(Struct, frozen=True):
    """Text on its way to a type."""

    type: Type
    # Trimmed, and NULL where the engine's own cast of `plain` is known to be right.
    text: str
    plain: str | None = None


def unread(scope: Scope, text: str, type: Type) -> Unread:
    """Sets aside the text that needs care, on an engine whose cast is much faster than that."""
    dialect = scope.dialect
    regex = dialect.plainly_cast.get(type.kind)
    if regex is None:
        return Unread(type, trimmed(scope, text))
    text = scope.bind("text", text)
    is_plain = dialect.matches_regex(text, regex)
    unusual = f"CASE WHEN NOT {is_plain} THEN {dialect.trim_always.format(text)} END"
    return Unread(type, scope.bind("unusual", unusual), text)


def strict(scope: Scope, source: Unread, readable: str, value: str) -> str:
    """`value` where the text is `readable`. Other text fails, unless it is blank."""
    dialect, quick, text = scope.dialect, "", source.text
    if source.plain:
        cast = dialect.try_cast.format(source.plain, dialect.type_name(source.type))
        quick, text = f"WHEN {text} IS NULL THEN {cast} ", f"COALESCE({text}, {source.plain})"
    sql = f"CASE {quick}WHEN {readable} THEN {value} END"
    return scope.checked(source.type.kind, sql, f"{text} <> ''")


def read_decimal(scope: Scope, text: str, type: Type) -> str:
    source, dialect = unread(scope, text, type), scope.dialect
    readable = dialect.is_number(source.text, _NUMBER)
    return strict(scope, source, readable, dialect.read_number(source.text, type))


def read_unrounded(scope: Scope, text: str, type: Type) -> str:
    """An int, or a decimal that fails rather than rounds."""
    dialect = scope.dialect
    source = unread(scope, text, type) if type == INT else Unread(type, trimmed(scope, text))
    # The regex admits only what `wide` holds exactly, so that comparing can find any fraction.
    wide = decimal(MAX_PRECISION, MAX_PRECISION - type.whole_digits - 1)
    regex = rf"{_mantissa(wide.scale)}(?:[eE]\+?[0-9]{{1,2}})?"
    if type != INT:
        regex += f"|{_mantissa(wide.scale - 9)}[eE]-0?[0-9]"
    number = dialect.read_wide_number.format(source.text, dialect.type_name(wide))
    unrounded = dialect.has_decimals(number, wide, type.scale)
    value = f"CASE WHEN {unrounded} THEN {dialect.fit_number(number, type)} END"
    return strict(scope, source, dialect.is_number(source.text, regex), value)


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
    return rf"[+-]?(?:[0-9]+\.?|[0-9]*\.[0-9]{{1,{decimals}}}0*)"
