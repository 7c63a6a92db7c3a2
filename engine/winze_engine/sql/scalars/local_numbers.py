"""Numbers as people write them: with marks between thousands, a currency, or in brackets."""

from winze_engine.model.values.number_formats import (
    ANY_CURRENCY,
    CURRENCY,
    LOOKALIKES,
    PLAIN_MARKS,
    NumberFormat,
    code_with_its_sign,
    spellings_of,
)
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.casts import checked
from winze_engine.sql.scalars.macros import Macro, case
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.scalars.texts import trim
from winze_engine.sql.text.layout import call


def read_number(
    scope: Scope, text: str, format: NumberFormat, is_number: str | None, code: str | None
) -> str:
    """Text that the casts read. A mark in the wrong place is a failure.

    `is_number` holds where the source had a number, and no text. Text that names a currency
    other than `code` is a failure too, or unlike amounts could be added up.
    """
    dialect, text = scope.dialect, scope.bind("text", text)
    written = trim(dialect, text)
    if is_number and format.point == ",":
        # Or the number 1.234 would be taken for text that groups its thousands.
        written = case([(is_number, f"REPLACE({written}, '.', ',')")], written)
    if code == ANY_CURRENCY:
        marked = one_currency(dialect, written)
    else:
        marked = _marked(dialect, written, spellings_of(code)) if code else _plain(dialect, written)
    tidied = scope.bind("tidied", marked)
    shape = dialect.regex(f"^(?:{format.shape}){dialect.end_of_text}")
    digits = plain_digits(dialect, tidied, shape, dialect.string(format.point))
    if is_number:
        has_exponent = dialect.matches_regex(text, "-?[0-9]+(?:[.][0-9]+)?[eE][-+]?[0-9]+")
        digits = case([(f"{is_number} AND {has_exponent}", text)], digits)
    return checked(scope, "digits", text, digits)


def names_another_currency(dialect: Dialect, text: str, code: str) -> str:
    """Whether a number's text has a sign or a code that cannot stand for its row's `code`."""
    has_one = f"{dialect.position(dialect.string(ANY_CURRENCY), one_currency(dialect, text))} > 0"
    own = f"COALESCE(UPPER({trim(dialect, code)}), '')"
    marks = dialect.regex("[-+() 0-9.,']")
    named = dialect.regex_replace.format(_plain(dialect, trim(dialect, text)), marks, "''")
    sign = f"REPLACE({named}, {own}, '')"
    is_its_own = dialect.matches_regex(f"({own} || ':' || {sign})", f".*:|{code_with_its_sign()}")
    return f"COALESCE({has_one} AND NOT {is_its_own}, FALSE)"


@Macro
def one_currency(dialect: Dialect, text: str) -> str:
    """The text with `¤` for each currency, and one kind of space, apostrophe and minus."""
    return _marked(dialect, text, CURRENCY)


def _marked(dialect: Dialect, text: str, currencies: str) -> str:
    plain, currency = _plain(dialect, text), dialect.regex(currencies)
    return dialect.regex_replace.format(plain, currency, dialect.string(ANY_CURRENCY))


def _plain(dialect: Dialect, text: str) -> str:
    return call("TRANSLATE", [text, *map(dialect.string, (LOOKALIKES, PLAIN_MARKS))])


@Macro
def plain_digits(dialect: Dialect, text: str, shape: str, point: str) -> str:
    """A number with nothing but a minus, digits and a point, or NULL unless it has the shape."""
    is_negative = dialect.finds(text, "[(-]")
    sign = f"CASE WHEN {is_negative} THEN '-' ELSE '' END"
    digits = dialect.regex_replace.format(text, f"'[^0-9' || {point} || ']'", "''")
    number = f"{sign}\n  || REPLACE({digits}, ',', '.')"
    return case([(dialect.regex_search.format(text, shape), number)])
