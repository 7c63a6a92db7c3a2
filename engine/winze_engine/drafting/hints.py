"""What a field's name says of its column."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MONEY = _words(
    "amount amt price total subtotal cost costs revenue fee fees tax vat balance salary spend "
    "spent value budget discount profit margin sales gross net rate bid cpc cpm ctr"
)
_COUNTS = _words(
    "count qty quantity clicks impressions conversions views reach sessions visits units weight "
    "score duration age size length sum avg percent pct ratio cents micros"
)
_IDS = _words("id key no nr number ref uuid guid pk code sku")
_CODES = _words("zip zipcode postcode code phone mobile fax sku ean isbn iban ssn")
_TIMES = _words(
    "at on date day time timestamp ts datetime created updated modified deleted expires epoch"
)
# These may as well be places in a text or a genome.
_BOUNDS = _words("since until start end")
_SPANS = _words("cpu wait response elapsed run total processing load execution lead watch up")
_PRIVATE = re.compile(
    r"(^|_)(e_?mail(_address)?|phone(_number)?|mobile|tel|telephone|(first|last|full|given|family)_?name"
    r"|surname|ssn|iban|passport(_number)?|dob|birth_?(date|day)|date_of_birth|street"
    r"|address(_?(line_?)?[12])?|ip)$"
)


def is_id(field: str) -> bool:
    return field.rpartition("_")[2] in _IDS


def is_code(field: str) -> bool:
    """Its digits are no number."""
    words = field.split("_")
    return words[-1] in _CODES or (is_id(field) and not _CODES.isdisjoint(words[-2:]))


def is_money(field: str) -> bool:
    words = field.split("_")
    return not is_id(field) and not _MONEY.isdisjoint(words) and words[-1] not in _COUNTS


def is_measure(field: str) -> bool:
    return not is_id(field) and field.rpartition("_")[2] in _MONEY | _COUNTS


def is_time(field: str) -> bool:
    words = field.split("_")
    if "time" in words:
        return words[-1] in _TIMES and _SPANS.isdisjoint(words)
    return words[-1] in _TIMES or (words[0] == "date" and not is_id(field))


def may_be_time(field: str) -> bool:
    return is_time(field) or field.rpartition("_")[2] in _BOUNDS


def is_private(field: str) -> bool:
    return _PRIVATE.search(field) is not None
