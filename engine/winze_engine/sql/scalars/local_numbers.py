"""Numbers as people write them: with marks between thousands, a currency, or in brackets."""

from winze_engine.model.values.number_formats import (
    ANY_CURRENCY,
    CURRENCY,
    LOOKALIKES,
    PLAIN_MARKS,
    NumberFormat,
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

    `is_number` holds where the source had a number, and no text. With a `code`, any other
    currency is a failure too.
    """
    dialect, text = scope.dialect, scope.bind("text", text)
    written = trim(dialect, text)
    if is_number and format.point == ",":
        # Or the number 1.234 would be taken for text that groups its thousands.
        written = case([(is_number, f"REPLACE({written}, '.', ',')")], written)
    marked = (
        _marked(dialect, written, spellings_of(code)) if code else one_currency(dialect, written)
    )
    tidied = scope.bind("tidied", marked)
    shape = dialect.regex(f"^(?:{format.shape}){dialect.end_of_text}")
    digits = plain_digits(dialect, tidied, shape, dialect.string(format.point))
    if is_number:
        has_exponent = dialect.matches_regex(text, "-?[0-9]+(?:[.][0-9]+)?[eE][-+]?[0-9]+")
        digits = case([(f"{is_number} AND {has_exponent}", text)], digits)
    return checked(scope, "digits", text, digits)


@Macro
def one_currency(dialect: Dialect, text: str) -> str:
    """The text with `¤` for each currency, and one kind of space, apostrophe and minus."""
    return _marked(dialect, text, CURRENCY)


def _marked(dialect: Dialect, text: str, currencies: str) -> str:
    plain = call("TRANSLATE", [text, *map(dialect.string, (LOOKALIKES, PLAIN_MARKS))])
    currency = dialect.regex(currencies)
    return dialect.regex_replace.format(plain, currency, dialect.string(ANY_CURRENCY))


@Macro
def plain_digits(dialect: Dialect, text: str, shape: str, point: str) -> str:
    """A number with nothing but a minus, digits and a point, or NULL unless it has the shape."""
    is_negative = dialect.finds(text, "[(-]")
    sign = f"CASE WHEN {is_negative} THEN '-' ELSE '' END"
    digits = dialect.regex_replace.format(text, f"'[^0-9' || {point} || ']'", "''")
    number = f"{sign}\n  || REPLACE({digits}, ',', '.')"
    return case([(dialect.regex_search.format(text, shape), number)])
