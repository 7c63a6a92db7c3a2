"""What a chain must give, in plain Python."""

import re
from datetime import UTC, datetime
from fractions import Fraction
from zoneinfo import ZoneInfo

from tests.values.support import FAILS, calls
from winze_engine.model.values.types import parse_type

BLANKS = " \t\r\n\xa0"
NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def rounded(number, scale):
    magnitude = Fraction(int(abs(number) * 10**scale + Fraction(1, 2)), 10**scale)
    return magnitude if number >= 0 else -magnitude


def fitted(number, precision, scale):
    number = rounded(number, scale)
    if abs(number) >= 10 ** (precision - scale):
        raise ValueError(number)
    return number


def spelled(number, scale):
    digits = str(int(abs(number) * 10**scale)).rjust(scale + 1, "0")
    point = len(digits) - scale
    return "-" * (number < 0) + f"{digits[:point]}.{digits[point:]}".rstrip(".")


def number_from(value):
    if isinstance(value, str) and not NUMBER.fullmatch(value):
        raise ValueError(value)
    return Fraction(value)


def to_int(value):
    number = number_from(value)
    if number.denominator != 1 or not -(2**63) <= number < 2**63:
        raise ValueError(value)
    return number


def parse_time(text, format):
    return datetime.fromisoformat(text) if format == "ISO8601" else datetime.strptime(text, format)


def to_utc(moment, zone):
    """A skipped or a repeated hour is read as the later of its two instants."""
    if moment.tzinfo:
        return moment
    return max(moment.replace(tzinfo=ZoneInfo(zone), fold=fold).astimezone(UTC) for fold in (0, 1))


def split_part(text, separator, n):
    parts, n = text.split(separator), int(n)
    return parts[n - (n > 0)] if abs(n) <= len(parts) else None


def regex_extract(text, pattern, group):
    match = re.search(pattern.replace("$", r"\Z"), text, re.ASCII)
    return match and match[int(group)]


CASTS = {
    "to_int": to_int,
    "to_decimal": lambda value, p, s: fitted(number_from(value), int(p), int(s)),
    "parse_ts": parse_time,
    "parse_date": lambda text, format: parse_time(text, format).date(),
}
STEPS = {
    **CASTS,
    "trim": lambda text: text.strip(BLANKS),
    "strip_prefix": str.removeprefix,
    "strip_suffix": str.removesuffix,
    "concat": str.__add__,
    "split_part": split_part,
    "regex_extract": regex_extract,
    "to_utc": to_utc,
    "multiply": lambda number, factor: number * Fraction(factor),
    "divide": lambda number, divisor: number / Fraction(divisor),
    "round": lambda number, digits: rounded(number, int(digits)),
    "abs": abs,
}


def expected(type, transform, value):
    type = parse_type(type)
    try:
        for call in calls(transform):
            if call.name in CASTS and isinstance(value, str):
                value = value.strip(BLANKS) or None
            if value is None:
                return None
            value = STEPS[call.name](value, *call.args)
        return None if value is None else as_field(value, type)
    except ValueError:
        return FAILS


def as_field(value, type):
    if type.kind == "decimal":
        return spelled(fitted(value, type.precision, type.scale), type.scale)
    if type.kind == "int":
        return int(to_int(value))
    if type.kind == "timestamp" and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return str(value)
