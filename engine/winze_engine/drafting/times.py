"""Whether some texts are dates or times, and how they are written."""

import re
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from decimal import Decimal

from winze_engine.drafting import hints
from winze_engine.drafting.guess import Guess
from winze_engine.model.values.time_formats import EPOCHS, EXCEL, OFFSET
from winze_engine.model.values.types import DATE, TIMESTAMP

WHICH_ZONE = "Which zone are these times in? Say so with `zone_in`, even if it is UTC."
ISO_TIME = "{parse_ts: ISO8601}"

_ISO = re.compile(
    r"(?P<clock>\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?)"
    rf"(?(time)(?P<zone> ?(?:{OFFSET})| UTC)?)",
    re.ASCII,
)
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m.%d.%Y", "%d-%m-%Y"),
    *("%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%d %B %Y", "%B %d, %Y"),
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_SHORT_YEAR = re.compile(r"\d{1,2}[-/.](\d{1,2}|[A-Za-z]{3})[-/.]\d\d( \d.*)?")
_COUNT = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.[0-9]+)?")
# From 1990 to 2100.
_SECONDS, _SERIALS = (631_152_000, 4_102_444_800), (32_874, 73_051)


def time_guess(texts: Collection[str]) -> Guess | None:
    if (guess := _iso(texts)) is not None:
        return guess
    formats = (day + clock for day in _DAYS for clock in _CLOCKS)
    fitting = [f for f in formats if all(_parses(datetime.strptime, text, f) for text in texts)]
    if any("%b" in format for format in fitting):
        # `May` is a short name and a long one.
        fitting = fitting[:1]
    if not fitting:
        is_close = all(map(_SHORT_YEAR.fullmatch, texts))
        question = "Are these dates, and in which order? Map them with `parse_date` and `%y`."
        return Guess(question=question) if is_close else None
    transforms = [f'{{parse_{"ts" if ":" in f else "date"}: "{f}"}}' for f in fitting]
    if len(transforms) > 1:
        choices = " or ".join(transforms)
        return Guess(question=f"Is the day or the month first? Map it with {choices}.")
    [format] = fitting
    merges = len({datetime.strptime(text, format) for text in texts}) < len(texts)
    if ":" in format:
        return Guess(TIMESTAMP, (transforms[0],), question=WHICH_ZONE, merges=merges)
    return Guess(DATE, (transforms[0],), merges=merges)


def _iso(texts: Collection[str]) -> Guess | None:
    found = []
    for text in texts:
        match = _ISO.fullmatch(text)
        if not (match and _parses(datetime.fromisoformat, match["clock"])):
            return None
        found.append(match)
    if not any(match["time"] for match in found):
        return Guess(DATE)
    zones = [(match["zone"] or "").strip().upper().replace("UTC", "Z") for match in found]
    times = (datetime.fromisoformat(m["clock"] + z) for m, z in zip(found, zones, strict=True))
    merges = len({time.replace(tzinfo=time.tzinfo or UTC) for time in times}) < len(texts)
    question = None if all(zones) else WHICH_ZONE
    return Guess(TIMESTAMP, (ISO_TIME,), question=question, is_zoned=all(zones), merges=merges)


def count_guess(field: str, texts: Collection[str]) -> Guess | None:
    """For numbers that would be recent times. Unless the name agrees, it is only a question."""
    if not all(map(_COUNT.fullmatch, texts)) or hints.is_id(field):
        return None
    counts = list(map(Decimal, texts))
    low, high, is_named = min(counts), max(counts), hints.is_time(field)
    if is_named and all(len(t) == 8 and _parses(datetime.strptime, t, "%Y%m%d") for t in texts):
        return Guess(DATE, ('{parse_date: "%Y%m%d"}',))
    # `lap_time` is as likely a length of time.
    is_a_day = is_named and not field.endswith("_time") and field != "time"
    if is_a_day and _SERIALS[0] <= low and high < _SERIALS[1]:
        if all(count == int(count) for count in counts):
            return Guess(DATE, (f"{{parse_date: {EXCEL}}}",))
        return Guess(TIMESTAMP, (f"{{parse_ts: {EXCEL}}}",), question=WHICH_ZONE)
    for unit, decimals in EPOCHS.items():
        first, last = (seconds * 10 ** (6 - decimals) for seconds in _SECONDS)
        if first <= low and high < last and not hints.is_measure(field):
            transform = f"{{parse_ts: {unit}}}"
            if is_named:
                return Guess(TIMESTAMP, (transform,))
            return Guess(question=f"Are these times? If so, map them with {transform}.")
    if hints.may_be_time(field) and high >= _SERIALS[0]:
        choices = f"{{parse_date: {EXCEL}}} or {{parse_ts: epoch_seconds}}"
        return Guess(question=f"Are these dates or times? If so, map them with {choices}.")
    return None


def _parses(parse: Callable[..., datetime], *arguments: str) -> bool:
    try:
        parse(*arguments)
    except ValueError:
        return False
    return True
