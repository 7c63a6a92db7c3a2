"""Time zone names and `%` formats."""

import re
from functools import cache, lru_cache
from importlib.resources import files

from msgspec import Struct

from winze_engine.diagnostics import Invalid, listed, suggest
from winze_engine.model.values.patterns import escape

ISO8601 = "ISO8601"
# A spreadsheet's count of days.
EXCEL = "excel"
# Counts since 1970, each with the decimals that it needs to count microseconds.
EPOCHS = {"epoch_seconds": 6, "epoch_millis": 3, "epoch_micros": 0}
OFFSET = "[Zz]|[+-](?:[01][0-9]|2[0-3])(?::?[0-5][0-9])?"

# Directive: the part that it gives, its pattern, and its pattern when no digit can touch it.
_DIRECTIVES = {
    "Y": ("year", "([0-9]{4})", None),
    "y": ("year", "([0-9]{2})", None),
    "m": ("month", "([0-9]{2})", "([0-9]{1,2})"),
    "b": ("month", "([A-Za-z]{3})", None),
    "B": ("month", "([A-Za-z]{3,9})", None),
    "d": ("day", "([0-9]{2})", "([0-9]{1,2})"),
    "H": ("hour", "([01][0-9]|2[0-3])", "([01]?[0-9]|2[0-3])"),
    "I": ("hour", "(0[1-9]|1[0-2])", "(0?[1-9]|1[0-2])"),
    "p": ("half of the day", "([AaPp])[Mm]", None),
    "M": ("minute", "([0-5][0-9])", "([0-5]?[0-9])"),
    "S": ("second", "([0-5][0-9])", "([0-5]?[0-9])"),
    "f": ("fraction", "([0-9]{1,6})[0-9]*", None),
    "z": ("offset", f"({OFFSET})", None),
    "a": ("weekday", "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)", None),
    "A": ("weekday", "(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day", None),
}
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d"}
_TOKEN = re.compile(r"%-?.?|[^%]", re.DOTALL)
_DIGITS = re.compile(r"%[YymdHIMSf]|[0-9]")

_UTC_NAMES = re.compile(r"(Etc/)?(UTC|UCT|GMT([+-]?0)?|Greenwich|Universal|Zulu)")
# PostgreSQL reads these as fixed offsets, or Java does not know them. tzdata links them so.
_ZONE_LINKS = {
    "CET": "Europe/Brussels",
    "EET": "Europe/Athens",
    "EST": "America/Panama",
    "HST": "Pacific/Honolulu",
    "MET": "Europe/Brussels",
    "MST": "America/Phoenix",
    "ROC": "Asia/Taipei",
    "WET": "Europe/Lisbon",
}


class TimeFormat(Struct, frozen=True):
    regex: str
    # The directive that each group of the regex captures.
    directives: tuple[str, ...]


@lru_cache(maxsize=1024)
def parse_time_format(text: str) -> TimeFormat:
    expanded = _TOKEN.sub(lambda token: _SHORTHANDS.get(token[0], token[0]), text)
    tokens = [token.replace("%-", "%") for token in _TOKEN.findall(expanded)]
    regex = ""
    parts: dict[str, str] = {}
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token == "%%" or not token.startswith("%"):
            regex += " +" if token == " " else escape(token[0])
            continue
        if token[1:] not in _DIRECTIVES:
            known = listed([*(f"%{letter}" for letter in _DIRECTIVES), *_SHORTHANDS])
            raise Invalid("bad-argument", f"`{token}` is not a known directive", f"use {known}")
        part, padded, unpadded = _DIRECTIVES[token[1]]
        if part in parts:
            raise Invalid("bad-argument", f"the format gives the {part} twice", "remove one")
        parts[part] = token[1]
        crowded = _DIGITS.fullmatch(before) or _DIGITS.fullmatch(after)
        regex += padded if crowded else unpadded or padded
    _check_parts(text, parts)
    return TimeFormat(regex, tuple(letter for part, letter in parts.items() if part != "weekday"))


def _check_parts(text: str, parts: dict[str, str]) -> None:
    if "year" not in parts:
        raise Invalid(
            "bad-argument",
            f"the format `{text}` has no year",
            f"write a format such as `%d/%m/%Y %H:%M`, or {listed([ISO8601, EXCEL, *EPOCHS])}",
        )
    if (parts.get("hour") == "I") != ("half of the day" in parts):
        raise Invalid("bad-argument", "`%I` and `%p` go together", "use both, or `%H` alone")
    # Catches `%Y-%M-%d`, which would put every date in January.
    for part, larger in (("day", "month"), ("minute", "hour"), ("second", "minute")):
        if part in parts and larger not in parts:
            raise Invalid(
                "bad-argument",
                f"the format `{text}` has a {part} but no {larger}",
                "`%m` is the month and `%M` the minute",
            )


def parse_zone(text: str) -> str:
    if _UTC_NAMES.fullmatch(text):
        return "UTC"
    if text not in _zone_names():
        help = suggest(text, _zone_names(), "use an IANA name such as `Europe/Paris`")
        raise Invalid("bad-argument", f"`{text}` is not a time zone", help)
    return _ZONE_LINKS.get(text, text)


@cache
def _zone_names() -> frozenset[str]:
    """From the tzdata package, so that the answer does not depend on the machine."""
    return frozenset(files("tzdata").joinpath("zones").read_text("ascii").split()) - {"Factory"}
