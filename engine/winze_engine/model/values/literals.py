"""Constants written in a model, checked against their type and spelled one way."""

import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.types import MAX_PRECISION, Type, decimal

TRUE_WORDS = ("true", "t", "yes", "y", "1")
FALSE_WORDS = ("false", "f", "no", "n", "0")
INT_RANGE = range(-(2**63), 2**63)

_NUMBER = re.compile(r"[+-]?([0-9]{1,99}(\.[0-9]{0,99})?|\.[0-9]{1,99})([eE][+-]?[0-9]{1,3})?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TIMESTAMP = re.compile(
    _DATE.pattern
    + r"([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,6})?)?(Z|[+-][0-9]{2}(:?[0-9]{2})?)?)?"
)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_EXAMPLES = {
    "int": "a whole number of 64 bits, such as `42`",
    "bool": "`true` or `false`",
    "date": "a date such as `2024-03-01`",
    "timestamp": "a time such as `2024-03-01T10:00:00Z`",
}


def parse_literal(text: str, type: Type) -> str:
    """The canonical text of a constant. A number that the type would round is refused."""
    if _UNSTORABLE.search(text):
        raise Invalid("bad-value", "text cannot hold NUL or half a surrogate pair", "remove it")
    try:
        return _canonical(text, type)
    except (ValueError, OverflowError):
        example = _EXAMPLES.get(type.kind) or (
            f"a number with at most {type.whole_digits} digits before the point "
            f"and {type.scale} after it"
        )
        raise Invalid(
            "bad-value", f"`{text}` is not a value of type {type}", f"write {example}"
        ) from None


def plain_number(text: str) -> str | None:
    """A number without exponent, plus sign or idle zeros; None if it is none, or too long."""
    if not _NUMBER.fullmatch(text):
        return None
    value = Decimal(text)
    plain = f"{value:f}" if value else "0"
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return plain if number_type(plain).precision <= MAX_PRECISION else None


def number_type(plain: str) -> Type:
    """The narrowest decimal that holds a number written without an exponent."""
    whole, _, fraction = plain.lstrip("-0").partition(".")
    return decimal(max(len(whole) + len(fraction), 1), len(fraction))


def _canonical(text: str, type: Type) -> str:
    word = text.strip()
    match type.kind:
        case "string":
            return text
        case "variant":
            return word if _is_json(word) else json.dumps(text, ensure_ascii=False)
        case "bool" if word.lower() in TRUE_WORDS + FALSE_WORDS:
            return "true" if word.lower() in TRUE_WORDS else "false"
        case "int" if (number := plain_number(word)) and int(number) in INT_RANGE:
            return number
        case "decimal" if number := plain_number(word):
            if number == "0" or type.holds(number_type(number)):
                return number
        case "date" if _DATE.fullmatch(word):
            return date.fromisoformat(word).isoformat()
        case "timestamp" if _TIMESTAMP.fullmatch(word):
            moment = datetime.fromisoformat(word)
            if moment.tzinfo:
                moment = moment.astimezone(UTC).replace(tzinfo=None)
            return moment.isoformat(" ")
    raise ValueError(text)


def _is_json(text: str) -> bool:
    try:
        # `int` raises on NaN and Infinity, which Python would read and JSON does not have.
        json.loads(text, parse_constant=int)
    except (ValueError, RecursionError):
        return False
    return True
