"""What each metric of `drawn.py` is, in plain Python and exact fractions."""

import math
from calendar import monthrange
from datetime import UTC, date, timedelta
from fractions import Fraction
from functools import partial
from zoneinfo import ZoneInfo

import pytest

from tests.metrics.drawn import CHANNELS, ZONE

DAY = timedelta(days=1)
# Stands for the question that is not by channel, since None is a channel.
ANY = "any"


def start_of(unit, day):
    if unit == "week":
        return day - DAY * (day.isoweekday() % 7)
    months = {"month": 1, "quarter": 3, "year": 12}.get(unit)
    return date(day.year, day.month - (day.month - 1) % months, 1) if months else day


def days_from(first, last):
    return [first + DAY * count for count in range((last - first).days + 1)]


def month_of(day):
    return days_from(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))


def months_before(months, day):
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def moved_by_months(months, days):
    """A whole month becomes a whole month."""
    moved = {months_before(months(day) if callable(months) else months, day) for day in days}
    for first in (day for day in days if day.day == 1 and days >= set(month_of(day))):
        moved.update(month_of(months_before(months(first) if callable(months) else months, first)))
    return moved


def total(values):
    return sum(values) if values else None


def mean(values):
    return Fraction(sum(values), len(values)) if values else None


def percentile(share, values):
    if not values:
        return None
    values, place = sorted(values), (len(values) - 1) * Fraction(share)
    low, high = values[math.floor(place)], values[math.ceil(place)]
    return low + (high - low) * (place - math.floor(place))


def over(above, below):
    return Fraction(above) / below if above is not None and below else None


def minus(left, right):
    return None if left is None or right is None else left - right


def rounded(value):
    """To one decimal, half away from zero."""
    return value and math.copysign(1, value) * Fraction(
        math.floor(abs(value) * 10 + Fraction(1, 2)), 10
    )


def _local_day(moment):
    return moment and moment.replace(tzinfo=UTC).astimezone(ZoneInfo(ZONE)).date()


def _of(column, aggregate):
    def figure(rows):
        values = [row[column] for row in rows if row[column] is not None]
        return aggregate([v if isinstance(v, str) else Fraction(v) for v in values])

    return figure


REVENUE, BUYERS = _of("amount", total), _of("customer", lambda values: len(set(values)))
MEDIAN = _of("amount", partial(percentile, "0.5"))
AGGREGATES = {
    "revenue": REVENUE,
    "orders": len,
    "buyers": BUYERS,
    "mean_sale": _of("amount", mean),
    "least_sale": _of("amount", partial(min, default=None)),
    "most_units": _of("units", partial(max, default=None)),
    "median_sale": MEDIAN,
    "p90_units": _of("units", partial(percentile, "0.9")),
    "bulk_revenue": lambda rows: REVENUE([row for row in rows if row["units"] > 3]),
    "spend": _of("cost", total),
}


def _a_month_to(day):
    return day.replace(day=1) if day == month_of(day)[-1] else months_before(1, day) + DAY


# Each with its aggregate, the first day that a day takes in, and which day a period shows.
CUMULATIVE = {
    "revenue_7d": (lambda rows: REVENUE(rows) or 0, lambda day: day - 6 * DAY, "last"),
    "revenue_mtd": (lambda rows: REVENUE(rows) or 0, partial(start_of, "month"), "last"),
    "orders_wtd": (len, partial(start_of, "week"), "first"),
    "buyers_1m": (BUYERS, _a_month_to, "last"),
    "median_2w": (MEDIAN, lambda day: day - 13 * DAY, "last"),
    "mean_of_7d": (lambda rows: REVENUE(rows) or 0, lambda day: day - 6 * DAY, "avg"),
}
BALANCES = {
    "on_hand": ("last", "zero"),
    "carried": ("last", "carry"),
    "opening": ("first", "carry"),
    "mean_stock": ("avg", "carry"),
    "least_stock": ("min", "zero"),
    "most_stock": ("max", "zero"),
}


def _by_rule(rule, days, figure_on):
    if not days:
        return None
    if rule in ("first", "last"):
        return figure_on(min(days) if rule == "first" else max(days))
    return {"avg": mean, "min": min, "max": max}[rule]([figure_on(day) for day in days])


class Oracle:
    def __init__(self, rows):
        self.sales = [row | {"day": _local_day(row["sold_at"])} for row in rows["sales"]]
        self.ads, self.stocks = rows["ad_days"], rows["stocks"]
        sold = [row["day"] for row in self.sales if row["day"]]
        self.sold_days = set(days_from(min(sold), max(sold)))
        self.calendar = days_from(date(2022, 1, 1), date(2025, 1, 7))

    def figure(self, question, metric, period, channel):
        """`period` is its first day, or None for the rows without one or for all of time."""

        def is_asked(row):
            in_group = channel in (ANY, row["channel"])
            return in_group and (not question.channels or row["channel"] in question.channels)

        self.carried_until = self.last_day(question)
        days = None
        if question.unit or question.days:
            first, last = question.days or (date.min, date.max)
            near = days_from(period, period + 366 * DAY) if period else self.calendar
            near = near[: {"day": 1, "week": 7, "month": 31, "quarter": 92}.get(question.unit)]
            days = {
                d
                for d in near
                if first <= d <= last
                and (not question.unit or start_of(question.unit, d) == period)
            }
            if question.unit and period is None and not question.days:
                days = {None}
        return self._value(metric, is_asked, days, question.unit, False)

    def _value(self, metric, is_asked, days, unit, is_earlier):
        def now(name):
            return self._value(name, is_asked, days, unit, is_earlier)

        def then(name, move):
            return self._value(name, is_asked, move(days - {None}), unit, True)

        def back(months):
            return partial(moved_by_months, months)

        def to_start(of):
            if unit == "day":
                return lambda days: {start_of(of, day) for day in days}
            return back(lambda day: start_of(unit, day).month - start_of(of, day).month)

        formulas = {
            "per_order": lambda: over(now("revenue"), now("orders")),
            "roas": lambda: over(now("revenue"), now("spend")),
            "profit": lambda: (now("revenue") or 0) - (now("spend") or 0),
            "bulk_share": lambda: rounded(
                over(now("bulk_revenue") and 100 * now("bulk_revenue"), now("revenue"))
            ),
            "revenue_last_year": lambda: then("revenue", back(12)),
            "monthly_growth": lambda: over(
                minus(now("revenue"), then("revenue", back(1))), then("revenue", back(1))
            ),
            "weekly_buyers_change": lambda: minus(
                now("buyers"), then("buyers", lambda days: {d - 7 * DAY for d in days})
            ),
            "since_month_start": lambda: minus(
                now("revenue_7d"), then("revenue_7d", to_start("month"))
            ),
            "orders_at_year_start": lambda: then("orders", to_start("year")),
            "growth_a_quarter_ago": lambda: then("monthly_growth", back(3)),
            "stock_change": lambda: minus(now("carried"), then("carried", back(1))),
        }
        if metric in formulas:
            return formulas[metric]()
        if metric in BALANCES:
            return self._balance(*BALANCES[metric], is_asked, days)
        if metric in CUMULATIVE:
            return self._cumulative(*CUMULATIVE[metric], is_asked, days)
        rows = self.ads if metric == "spend" else self.sales
        rows = [row for row in rows if (days is None or row["day"] in days) and is_asked(row)]
        return None if is_earlier and not rows else AGGREGATES[metric](rows)

    def _cumulative(self, aggregate, first_day, rule, is_asked, days):
        rows = [row for row in self.sales if row["day"] and is_asked(row)]

        def figure_on(day):
            first = first_day(day)
            return aggregate([row for row in rows if first <= row["day"] <= day])

        return _by_rule(rule, self.sold_days if days is None else self.sold_days & days, figure_on)

    def _balance(self, rule, missing, is_asked, days):
        def figure_on(day):
            held = [
                r for r in self.stocks if r["day"] == day or (missing == "carry" and r["day"] < day)
            ]
            latest = {row["shelf"]: row for row in sorted(held, key=lambda row: row["day"])}
            return sum(row["level"] for row in latest.values() if is_asked(row))

        counted = {row["day"] for row in self.stocks}
        if (rule, missing) == ("last", "carry") and days is not None:
            counted = set(days_from(min(counted), self.carried_until))
        return _by_rule(rule, counted if days is None else counted & days, figure_on)

    def last_day(self, question):
        """Of the data that the question reads."""
        stock = {*BALANCES, "stock_change"}
        days = [max(self.sold_days)] if set(question.metrics) - {*stock, "spend"} else []
        if not stock.isdisjoint(question.metrics):
            days += [row["day"] for row in self.stocks]
        if not {"spend", "roas", "profit"}.isdisjoint(question.metrics):
            days += [row["day"] for row in self.ads]
        return max(days)

    def check(self, question, rows):
        """`rows` have the question's dimensions and then its metrics.

        A row may be left out, and a figure be NULL, only where it has nothing to count.
        """
        answered = {}
        for row in rows:
            cells = list(row)
            period = cells.pop(0) if question.unit else None
            place = period, cells.pop(0) if question.by_channel else ANY
            assert place not in answered, (question, place)
            answered[place] = cells
        last = self.last_day(question)
        periods = {
            start_of(question.unit, day) for day in self.calendar if date(2022, 12, 1) < day <= last
        }
        channels = (*CHANNELS, "radio") if question.by_channel else [ANY]
        places = {(p, c) for p in ([*periods, None] if question.unit else [None]) for c in channels}
        assert answered.keys() <= places, (question, answered.keys() - places)
        for place in places:
            for position, metric in enumerate(question.metrics):
                right = self.figure(question, metric, *place)
                got = answered[place][position] if place in answered else None
                if right is None or got is None:
                    has_no_rows = place not in answered or (
                        question.by_channel and metric in _IN_EVERY_GROUP
                    )
                    assert got is None and (right is None or (right == 0 and has_no_rows)), (
                        question,
                        metric,
                        place,
                        got,
                        right,
                    )
                else:
                    assert float(got) == pytest.approx(float(right), rel=1e-12, abs=1e-12), (
                        question,
                        metric,
                        place,
                    )


# These give a zero to the groups that their own mart has had by then, and to no other.
_IN_EVERY_GROUP = {*CUMULATIVE, *BALANCES, "since_month_start", "stock_change"}
