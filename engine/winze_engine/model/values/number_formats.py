"""How a source writes its numbers, told from an example such as `1.234,56`."""

import re
from decimal import Decimal

from msgspec import Struct

from winze_engine.diagnostics import Invalid

# Each has the meaning of the character below it: three spaces, an apostrophe and a minus.
LOOKALIKES = "\u00a0\u202f\u2009\u2019\u2212"
PLAIN_MARKS = "   '-"

_EXAMPLE = re.compile(r"(?:[0-9]{1,3}(?P<group>[,. '])[0-9]{3}(?:\1[0-9]{3})*|[0-9]+)([.,])[0-9]+")
# Its one mark could be either.
_AMBIGUOUS = re.compile(r"[0-9]{1,3}[.,][0-9]{3}")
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
CURRENCY = "|".join([*_CODES.split(), *_SIGNS])
# What each of those is replaced with. In place of a code, it admits them all.
ANY_CURRENCY = "¤"
_YUAN = "CNH CNY RMB"
_DOLLARS_AND_PESOS = """
ARS AUD BBD BMD BND BRL BSD BZD CAD CLP COP CUP CVE DOP FJD GYD HKD JMD KYD LRD MOP MXN NAD NIO NZD
SBD SGD SRD TOP TTD TWD USD UYU WST XCD ZWL
"""
# The currencies for which each sign is used. A longer sign comes before one that it ends with.
_USED_FOR = {
    "US[$]": "USD",
    "CA[$]": "CAD",
    "AU?[$]": "AUD",
    "NZ[$]": "NZD",
    "HK[$]": "HKD",
    "SG?[$]": "SGD",
    "MX[$]": "MXN",
    "NT[$]": "TWD",
    "C[$]": "CAD NIO",
    "R[$]": "BRL",
    "[$]": _DOLLARS_AND_PESOS,
    "CNH|CNY|RMB|CN[¥\uffe5]": _YUAN,
    "JP[¥\uffe5]|円": "JPY",
    "[¥\uffe5]": f"JPY {_YUAN}",
    "元": f"HKD MOP TWD {_YUAN}",
    "€": "EUR",
    "[£₤]": "EGP FKP GBP GIP LBP SHP SSP SYP",
    "[kK]r[.]?": "DKK ISK NOK SEK",
    "Fr[.]?|₣": "BIF CDF CHF DJF GNF KMF RWF XAF XOF XPF",
    "Rs[.]?|₨": "INR LKR MUR NPR PKR SCR",
    "Rp[.]?": "IDR",
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "lei": "MDL RON",
    "RM": "MYR",
    "TL|₺": "TRY",
    "฿": "THB",
    "₡": "CRC SVC",
    "₦": "NGN",
    "₩": "KPW KRW",
    "₪": "ILS",
    "₫": "VND",
    "₭": "LAK",
    "₮": "MNT",
    "₱": "CUP PHP",
    "₲": "PYG",
    "₴": "UAH",
    "₵": "GHS",
    "₸": "KZT",
    "₹": "INR",
    "₼": "AZN",
    "₽": "RUB",
    "₾": "GEL",
    "₿": "BTC XBT",
}


def spellings_of(code: str) -> str:
    """A regex for the code, and for each sign that may stand for it."""
    return "|".join([code, *(sign for sign, codes in _USED_FOR.items() if code in codes.split())])


def currencies_of(spelling: str) -> list[str]:
    """Those that a code or a sign may stand for, the likeliest first."""
    if spelling in _CODES.split():
        return [spelling]
    found = (codes for sign, codes in _USED_FOR.items() if re.fullmatch(sign, spelling))
    return sorted(next(found, "").split(), key=lambda code: code not in ("USD", "GBP", "JPY"))


def code_with_its_sign() -> str:
    """A regex for a code, a colon, and a sign that may stand for that code."""
    pairs = (f"(?:{'|'.join(codes.split())}):(?:{sign})" for sign, codes in _USED_FOR.items())
    return "|".join(pairs)


class NumberFormat(Struct, frozen=True):
    # Between thousands. Empty if nothing may be.
    group: str
    point: str

    def __str__(self) -> str:
        return f"1{self.group}234{self.point}56"

    @property
    def shape(self) -> str:
        """A regex for such a number, once its marks are plain and its currency is `¤`."""
        return _signed(_unsigned(self))

    def read(self, text: str) -> Decimal | None:
        """What `parse_number` makes of it."""
        plain = text.strip().translate(str.maketrans(LOOKALIKES, PLAIN_MARKS))
        plain = re.sub(CURRENCY, ANY_CURRENCY, plain)
        if not re.fullmatch(self.shape, plain):
            return None
        digits = re.sub(f"[^0-9{self.point}]", "", plain).replace(",", ".")
        return Decimal(f"-{digits}" if re.search("[(-]", plain) else digits)


def parse_number_format(example: str) -> NumberFormat:
    plain = example.strip().translate(str.maketrans(LOOKALIKES, PLAIN_MARKS))
    match = _EXAMPLE.fullmatch(plain)
    if match is None or match["group"] == match[2] or _AMBIGUOUS.fullmatch(plain):
        raise Invalid(
            "bad-argument",
            f"`{example}` does not show which mark is the decimal one",
            'write `"1,234.56"`, `"1.234,56"`, `"1 234,56"` or `"1\'234.56"`, in quotes',
        )
    return NumberFormat(match["group"] or "", match[2])


def _unsigned(format: NumberFormat) -> str:
    whole, fraction = "[0-9]+", f"[{format.point}][0-9]+"
    if format.group:
        whole = f"(?:{whole}|[1-9][0-9]?[0-9]?(?:[{format.group}][0-9][0-9][0-9])+)"
    return f"(?:{whole}(?:{fraction})?|{fraction})"


def _signed(number: str) -> str:
    """At most one sign: before it, after it or around it. A currency may be beside each."""
    gap = f" *{ANY_CURRENCY}? *"
    amount = f"{gap}{number}{gap}"
    return f"(?:{gap}[+-])?{amount}|{amount}-{gap}|{gap}[(]{amount}[)]{gap}"
