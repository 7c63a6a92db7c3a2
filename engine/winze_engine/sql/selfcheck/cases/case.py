"""The form of a case."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from msgspec import Struct

from winze_engine.model.values.chains import Call
from winze_engine.sql.dialects import Dialect

# In place of a value: a failed cast.
FAILS = "FAILS"

# A transform as a mapping writes it.
Step = str | Mapping[str, object] | Call


class Case(Struct, frozen=True):
    """A chain, and pairs of the text in the column `v` and the value that it must give.

    A decimal, a date and a timestamp are written as text, and a variant as what its JSON holds.
    """

    type: str
    transform: Sequence[Step]
    cases: Sequence[tuple[str | None, object]]
    path: str = "$.v"
    # The currency that its text may name.
    currency: str | None = None


def case(
    type: str,
    transform: Sequence[Step],
    cases: Mapping[str | None, object] | Mapping[str, object],
    path: str = "$.v",
) -> Case:
    return Case(type, transform, list(cases.items()), path)


def failing(*texts: str) -> dict[str, object]:
    return dict.fromkeys(texts, FAILS)


def on_dialect(dialect: Dialect, value: object) -> object:
    """A case's value there. A variant fails if it would lose digits."""
    return FAILS if dialect.has_json_floats and _has_a_wide_number(value) else value


def _has_a_wide_number(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_a_wide_number, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Decimal) and Decimal(repr(float(value))) != value


def calls(transform: Iterable[Step]) -> tuple[Call, ...]:
    return tuple(map(_call, transform))


def _call(step: Step) -> Call:
    if isinstance(step, Call):
        return step
    if isinstance(step, str):
        return Call(step)
    [(name, args)] = step.items()
    return Call(name, tuple(map(str, args if isinstance(args, list) else [args])))
