"""Numbers as people write them: with marks between thousands, a currency, or in brackets."""

from winze_engine.model.values.number_formats import LOOKALIKES, PLAIN_MARKS, NumberFormat
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.casts import checked
from winze_engine.sql.scalars.macros import Macro, case
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.scalars.texts import trim
from winze_engine.sql.text.layout import call

# ISO 4217, with some that have been withdrawn. Any three capitals would admit `5 MIO` as 5.
_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD
CAD CDF CHF CLF CLP CNH CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS
GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW
KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN
NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RMB RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP
SLE SLL SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VED VES
VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG ZWL
"""
# No `¢`, and no `K$` or `M$`: those change the amount.
_SIGNS = [
    "(?:US|CA|AU|NZ|HK|SG|MX|NT|[ACRS])?[$]",
    "(?:CN|JP)?[¥\uffe5]",
    "[£฿円元\u20a0-\u20bf]",
    "(?:kr|Kr|Fr|Rs|Rp)[.]?",
    *("zł", "Kč", "Ft", "lei", "RM", "TL"),
]
_ANY_CURRENCY = "¤"


def read_number(scope: Scope, text: str, format: NumberFormat) -> str:
    """Text that the casts read. A mark in the wrong place is a failure."""
    dialect, text = scope.dialect, scope.bind("text", text)
    tidied = scope.bind("tidied", one_currency(dialect, trim(dialect, text)))
    shape = dialect.string(f"^(?:{_signed(_unsigned(format))}){dialect.end_of_text}")
    digits = plain_digits(dialect, tidied, shape, dialect.string(format.point))
    return checked(scope, "digits", text, digits)


@Macro
def one_currency(dialect: Dialect, text: str) -> str:
    """The text with `¤` for each currency, and one kind of space, apostrophe and minus."""
    plain = call("TRANSLATE", [text, *map(dialect.string, (LOOKALIKES, PLAIN_MARKS))])
    currency = dialect.string("|".join([*_CODES.split(), *_SIGNS]))
    return dialect.regex_replace.format(plain, currency, dialect.string(_ANY_CURRENCY))


@Macro
def plain_digits(dialect: Dialect, text: str, shape: str, point: str) -> str:
    """A number with nothing but a minus, digits and a point, or NULL unless it has the shape."""
    is_negative = dialect.regex_search.format(text, dialect.string("[(-]"))
    sign = f"CASE WHEN {is_negative} THEN '-' ELSE '' END"
    digits = dialect.regex_replace.format(text, f"'[^0-9' || {point} || ']'", "''")
    number = f"{sign}\n  || REPLACE({digits}, ',', '.')"
    return case([(dialect.regex_search.format(text, shape), number)])


def _unsigned(format: NumberFormat) -> str:
    whole, fraction = "[0-9]+", f"[{format.point}][0-9]+"
    if format.group:
        whole = f"(?:{whole}|[1-9][0-9]?[0-9]?(?:[{format.group}][0-9][0-9][0-9])+)"
    return f"(?:{whole}(?:{fraction})?|{fraction})"


def _signed(number: str) -> str:
    """At most one sign: before it, after it or around it. A currency may be beside each."""
    gap = f" *{_ANY_CURRENCY}? *"
    amount = f"{gap}{number}{gap}"
    return f"(?:{gap}[+-])?{amount}|{amount}-{gap}|{gap}[(]{amount}[)]{gap}"
