"""Lengths of time, as a metric looks back over them."""

import re

from msgspec import Struct

from winze_engine.diagnostics import Invalid, counted
from winze_engine.syntax.specs.metrics import CumulativeSpec, OffsetSpec

# The finest first.
DATE_UNITS = ("day", "week", "month", "quarter", "year")
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
DAYS_IN = {"day": 1, "week": 7}
_MOST_YEARS = 100


class Window(Struct, frozen=True):
    """So many days or so many months, but never both."""

    days: int = 0
    months: int = 0

    @staticmethod
    def of(count: int, unit: str) -> "Window":
        return Window(count * DAYS_IN.get(unit, 0), count * MONTHS_IN.get(unit, 0))

    def __str__(self) -> str:
        if self.days:
            return counted(self.days, "day")
        years, months = divmod(self.months, 12)
        return counted(self.months, "month") if months else counted(years, "year")


class StartOf(Struct, frozen=True):
    """Back to where the period began."""

    unit: str

    def __str__(self) -> str:
        return f"the start of the {self.unit}"


LookBack = Window | StartOf


class Accumulation(Struct, frozen=True):
    """A day's value takes in the rows as far back as `reach`."""

    reach: LookBack
    # Which of its days a coarser period shows: `last`, `first` or `average`.
    period_agg: str


def is_made_of(unit: str, part: str) -> bool:
    """Whether each period of `part` lies inside one of `unit`."""
    if part in ("day", unit):
        return True
    return part in MONTHS_IN and MONTHS_IN.get(unit, 0) > MONTHS_IN[part]


def accumulation_of(spec: CumulativeSpec) -> Accumulation:
    return Accumulation(
        _look_back(spec.window, spec.grain_to_date, "grain_to_date"), spec.period_agg
    )


def offset_of(spec: OffsetSpec) -> LookBack:
    return _look_back(spec.window, spec.to_grain, "to_grain")


def _look_back(window: str | None, unit: str | None, unit_key: str) -> LookBack:
    if unit and window is None:
        return StartOf(unit)
    if unit or window is None:
        code = "misplaced-key" if unit else "missing-key"
        help = f"write `window: 7 days` or `{unit_key}: month`"
        raise Invalid(code, f"this takes either `window` or `{unit_key}`", help)
    match = re.fullmatch(
        rf"([1-9][0-9]{{0,8}}) *({'|'.join(DATE_UNITS)})s?", window.strip().lower()
    )
    if match is None:
        help = "write a number of days, weeks, months, quarters or years, such as `7 days`"
        raise Invalid("bad-value", f"`{window}` is not a length of time", help, ("window",))
    length = Window.of(int(match[1]), match[2])
    if length.days > 366 * _MOST_YEARS or length.months > 12 * _MOST_YEARS:
        message = f"a window is at most {_MOST_YEARS} years"
        raise Invalid("bad-value", message, "shorten it", ("window",))
    return length
