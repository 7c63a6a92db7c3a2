"""What a chain must give, in plain Python."""

import re
from datetime import UTC, datetime, timedelta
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


def parse_number(text, example):
    """It knows only a few currencies."""
    group, point = example[1], example[5]
    before, body, after = re.fullmatch(f"([^0-9{point}]*)(.*[0-9])(.*)", text).groups()
    signs = re.sub("CHF|[$€ ]", "", f"{before}#{after}")
    whole, _, fraction = body.partition(point)
    digits = whole.replace(group, "")
    if signs not in ("#", "+#", "-#", "#-", "(#)") or not (digits + fraction).isdigit():
        raise ValueError(text)
    if group in whole and whole != f"{int(digits):,}".replace(",", group):
        raise ValueError(text)
    return Fraction(f"{digits or 0}.{fraction or 0}") * (1 if signs in ("#", "+#") else -1)


def from_epoch(text, format):
    unit = {"epoch_seconds": 10**6, "epoch_millis": 10**3, "epoch_micros": 1}[format]
    micros = int(Fraction(text) * unit)
    for coarser in (10**6, 10**3):
        is_usual = 5 * 10**14 <= Fraction(micros * coarser, unit) <= 41 * 10**14
        if coarser > unit and is_usual and micros % (900 * 10**6):
            raise ValueError(text)
    return datetime(1970, 1, 1) + timedelta(microseconds=micros)


def from_serial(text):
    days = Fraction(text)
    if days < 1 or int(days) == 60:
        raise ValueError(text)
    start = datetime(1899, 12, 30 if days > 60 else 31)
    return start + timedelta(milliseconds=int(rounded(days * 86_400_000, 0)))


def parse_time(text, format):
    if format.startswith("epoch_"):
        return from_epoch(text, format)
    if format == "excel":
        return from_serial(text)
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
    "parse_number": parse_number,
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
    except (ValueError, OverflowError):
        return FAILS


def as_field(value, type):
    if type.kind == "decimal":
        return spelled(fitted(value, type.precision, type.scale), type.scale)
    if type.kind == "int":
        return int(to_int(value))
    if type.kind == "timestamp" and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return str(value)
