"""How the rows that a test expects differ from those that came. Order does not count."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Context, Decimal

from msgspec import Struct

from winze_engine.preview import as_text

Row = Mapping[str, object]

_NUMBER_TYPES = re.compile("DECIMAL|DOUBLE|FLOAT|U?(BIG|HUGE|SMALL|TINY)?INT")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
# A ratio or an average, whose last digits are the engine's own.
_FLOATS = Context(prec=9)
# Python would drop a seventh decimal.
_TOO_FINE = re.compile(r"[.,][0-9]{6}0*[1-9]")
# To pair them is quadratic, and nobody reads more.
MOST_SHOWN = 20


class Difference(Struct, frozen=True):
    """Positions among the expected rows and the actual ones. With both, `columns` differ."""

    expected: int | None
    actual: int | None
    columns: tuple[str, ...] = ()


def differences(
    expected: Sequence[Row], actual: Sequence[Row], types: Mapping[str, str], key: Sequence[str]
) -> Iterator[Difference]:
    """`types` has the columns to compare. One that an expected row lacks is NULL there."""
    ours, theirs = (
        [tuple(_meaning(row.get(column), type) for column, type in types.items()) for row in rows]
        for rows in (expected, actual)
    )
    unmatched = defaultdict(list)
    for position, row in enumerate(theirs):
        unmatched[row].append(position)
    missing = []
    for position, row in enumerate(ours):
        if unmatched[row]:
            unmatched[row].pop()
        else:
            missing.append(position)
    extra = sorted(position for positions in unmatched.values() for position in positions)

    def differing(one: int, other: int) -> tuple[str, ...]:
        pairs = zip(types, ours[one], theirs[other], strict=True)
        return tuple(column for column, a, b in pairs if a != b)

    def is_same_row(columns: tuple[str, ...]) -> bool:
        if key and types.keys() >= set(key):
            return set(key).isdisjoint(columns)
        return len(columns) < len(types) or len(missing) == len(extra) == 1

    for count, position in enumerate(missing):
        near = ((differing(position, other), other) for other in extra if count < MOST_SHOWN)
        if pairs := [pair for pair in near if is_same_row(pair[0])]:
            columns, other = min(pairs, key=lambda pair: len(pair[0]))
            extra.remove(other)
            yield Difference(position, other, columns)
        else:
            yield Difference(position, None)
    yield from (Difference(None, other) for other in extra)


def _meaning(value: object, type: str) -> Hashable:
    """Equal for two ways to write one value of the type. What is none stays text."""
    if value is None:
        return None
    if type == "JSON":
        return _frozen(_as_json(value))
    if type.endswith("[]"):
        names = _as_json(value)
        return tuple(sorted(map(str, names if isinstance(names, list) else [names])))
    if not isinstance(value, str):
        return as_text(value)
    with suppress(ValueError, OverflowError):
        if _NUMBER_TYPES.match(type) and _NUMBER.fullmatch(value):
            return _FLOATS.plus(Decimal(value)) if type == "DOUBLE" else Decimal(value)
        if type == "DATE":
            return date.fromisoformat(value)
        if type.startswith("TIMESTAMP") and not _TOO_FINE.search(value):
            time = datetime.fromisoformat(value)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return value.lower() if type == "BOOLEAN" else value


def _as_json(value: object) -> object:
    """Text that is no JSON stands for that string."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_int=Decimal, parse_float=Decimal)
    return value


def _frozen(value: object) -> Hashable:
    if isinstance(value, dict):
        return frozenset((name, _frozen(member)) for name, member in value.items())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    # With its type, or `true` would equal 1.
    return value.__class__, value
