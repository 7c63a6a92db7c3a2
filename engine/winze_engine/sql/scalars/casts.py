"""Strict casts from text. A regex decides what is readable, so that no database's leniency does."""

from winze_engine.model.values.chains import INFERRED_NUMBER
from winze_engine.model.values.literals import FALSE_WORDS, TRUE_WORDS
from winze_engine.model.values.types import INT, MAX_PRECISION, Type, decimal
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.macros import Macro, case
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.scalars.texts import trim, unpadded

_BLANKS = r"[ \t\n\r\xA0]*"
_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?"


def strict(scope: Scope, tag: str, cast: Macro, text: str, *args: object) -> str:
    """What `cast` makes of the text. If that is NULL it has failed, unless the text is blank."""
    text = scope.bind("text", text)
    return checked(scope, tag, text, cast(scope.dialect, text, *args))


def checked(scope: Scope, tag: str, text: str, sql: str) -> str:
    value = scope.bind(tag, sql)
    scope.failures.append(failed(scope.dialect, text, value))
    return value


def padded(regex: str) -> str:
    return f"{_BLANKS}(?:{regex}){_BLANKS}"


def shortcut(dialect: Dialect, kind: str, text: str, type_name: str) -> list[tuple[str, str]]:
    """The branch for everyday text, on a database whose own cast is much faster than our care."""
    regex = dialect.plainly_cast.get(kind)
    cast = dialect.try_cast.format(text, type_name)
    return [(dialect.matches_regex(text, regex), cast)] if regex else []


@Macro
def failed(dialect: Dialect, text: str, value: str) -> str:
    """Whether a cast gave no value for text that is not blank."""
    return case([(f"{value} IS NULL", f"NOT {dialect.matches_regex(text, _BLANKS)}")], "FALSE")


@Macro
def to_int(dialect: Dialect, text: str) -> str:
    """A whole number of 64 bits, or NULL. It never rounds."""
    quick = shortcut(dialect, "int", text, dialect.type_name(INT))
    return case([*quick, _unrounded(dialect, text, INT)])


@Macro
def to_number(dialect: Dialect, text: str) -> str:
    """A number of undeclared type, or NULL. It never rounds."""
    return case([_unrounded(dialect, text, INFERRED_NUMBER)])


@Macro
def to_decimal(dialect: Dialect, text: str, precision: str, scale: str) -> str:
    """A number rounded half away from zero, or NULL if it is none or does not fit."""
    quick = shortcut(dialect, "decimal", text, f"DECIMAL({precision}, {scale})")
    value = dialect.read_decimal(unpadded(dialect, text), precision, scale)
    return case([*quick, (_is_number(dialect, text, padded(_NUMBER)), value)])


@Macro
def to_bool(dialect: Dialect, text: str) -> str:
    """One of the words for true and false, in any case, or NULL."""
    word = f"LOWER({trim(dialect, text)})"
    meanings = {"TRUE": TRUE_WORDS, "FALSE": FALSE_WORDS}
    return case([(f"{word} IN ({dialect.strings(w)})", value) for value, w in meanings.items()])


@Macro
def fit_int(dialect: Dialect, number: str) -> str:
    """A number as an integer of 64 bits, or NULL if it does not fit."""
    return dialect.fit_int(number)


@Macro
def fit_decimal(dialect: Dialect, number: str, precision: str, scale: str) -> str:
    """A number as that decimal, or NULL if it does not fit."""
    return dialect.fit_decimal(number, precision, scale)


def _unrounded(dialect: Dialect, text: str, type: Type) -> tuple[str, str]:
    # The regex admits only what `wide` holds exactly, so that comparing can find any fraction.
    wide = decimal(MAX_PRECISION, MAX_PRECISION - type.whole_digits - 1)
    regex = rf"{_mantissa(wide.scale)}(?:[eE]\+?[0-9]{{1,2}})?"
    number = dialect.read_wide_number.format(unpadded(dialect, text), dialect.type_name(wide))
    if type == INT:
        value = dialect.fit_int(number)
    else:
        regex += f"|{_mantissa(wide.scale - 9)}[eE]-0?[0-9]"
        value = dialect.fit_decimal(number, str(type.precision), str(type.scale))
    is_exact = dialect.has_decimals.format(number, type.scale, dialect.type_name(wide))
    return _is_number(dialect, text, padded(regex)), case([(is_exact, value)])


def _is_number(dialect: Dialect, text: str, regex: str) -> str:
    return dialect.is_number.format(text, dialect.matches_regex(text, regex))


def _mantissa(decimals: int) -> str:
    return rf"[+-]?(?:[0-9]+\.?|[0-9]*\.[0-9]{{1,{decimals}}}0*)"
