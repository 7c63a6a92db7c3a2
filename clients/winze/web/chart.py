"""A metric over time, as the places of a line chart's parts."""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

_WIDTH, _HEIGHT = 900, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 90, _WIDTH - 40, 12, _HEIGHT - 30
_MOST_LINES = 8
_MOST_DATES = 6
_LONGEST_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}

Row = Sequence[str | None]


class Point(NamedTuple):
    x: float
    y: float
    text: str


class Line(NamedTuple):
    name: str
    # It breaks where a period has no figure.
    path: str
    points: list[Point]


class Chart(NamedTuple):
    lines: list[Line]
    # How many smaller ones are not drawn.
    left_out: int
    levels: list[Point]
    dates: list[Point]
    width: int = _WIDTH
    height: int = _HEIGHT
    left: int = _LEFT


def chart_of(rows: Sequence[Row], period: str) -> Chart | None:
    """Each row has a period, any groups, and a figure. None if there is nothing to draw."""
    series: dict[tuple[str | None, ...], dict[date, str]] = {}
    for start, *cells, figure in rows:
        if start and figure:
            series.setdefault(tuple(cells), {})[date.fromisoformat(start)] = figure
    by_size = sorted(series, key=lambda key: -sum(abs(float(f)) for f in series[key].values()))
    drawn = {groups: series[groups] for groups in by_size[:_MOST_LINES]}
    if not drawn:
        return None
    days = sorted({day for figures in drawn.values() for day in figures})
    levels = _levels([float(figure) for figures in drawn.values() for figure in figures.values()])

    def at(day: date, figure: float, text: str) -> Point:
        across = (day - days[0]) / (days[-1] - days[0]) if days[1:] else 0.5
        up = (figure - levels[0]) / (levels[-1] - levels[0])
        x, y = _LEFT + across * (_RIGHT - _LEFT), _BOTTOM - up * (_BOTTOM - _TOP)
        return Point(round(x, 1), round(y, 1), text)

    lines = []
    for groups, figures in drawn.items():
        name = ", ".join("NULL" if group is None else group for group in groups)
        points = {day: at(day, float(f), f"{day}: {f}") for day, f in sorted(figures.items())}
        lines.append(Line(name, _path(points, period), list(points.values())))
    return Chart(
        lines,
        len(series) - len(drawn),
        [at(days[0], level, f"{level:,.10g}") for level in levels],
        _spaced_out([at(day, levels[0], str(day)) for day in days]),
    )


def _levels(figures: list[float]) -> list[float]:
    """Round numbers that take in zero, so that a height is in proportion to its figure."""
    low, high = min(0, *figures), max(0, *figures)
    rough = (high - low) / 4 or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    first = math.floor(low / step)
    return [count * step for count in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _path(points: dict[date, Point], period: str) -> str:
    moves, before = [], None
    for day, point in points.items():
        follows = before is not None and (day - before).days <= _LONGEST_DAYS[period]
        moves.append(f"{'L' if follows else 'M'}{point.x} {point.y}")
        before = day
    return "".join(moves)


def _spaced_out(labels: list[Point]) -> list[Point]:
    kept = labels[:1]
    for label in labels:
        if label.x - kept[-1].x >= (_RIGHT - _LEFT) / _MOST_DATES:
            kept.append(label)
    return kept
