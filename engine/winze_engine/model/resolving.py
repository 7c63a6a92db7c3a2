"""What every resolver shares: one memoized query a declaration, and a place to put its problems."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from msgspec import Struct

from winze_engine.diagnostics import Cause, Invalid, Place, Problem, Severity, noun_of, suggest
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import portable_query
from winze_engine.model.values.types import PLAIN_TYPES, Type, parse_type

T = TypeVar("T")


class Findings:
    """The problems of one declaration, which is at `here`."""

    def __init__(self, here: Place) -> None:
        self.here = here
        self.problems: list[Problem] = []

    def add(
        self,
        code: str,
        message: str,
        help: str,
        place: Place,
        related: Iterable[tuple[str, Place]] = (),
        severity: Severity = "error",
    ) -> None:
        self.problems.append(Problem(code, message, help, place, tuple(related), severity))

    def attempt(self, place: Place, read: Callable[..., T], *args: Any) -> T | None:
        try:
            return read(*args)
        except Invalid as invalid:
            at = place.at(*invalid.at) if invalid.at else place
            self.add(invalid.code, invalid.message, invalid.help, at)
            return None

    def missing(
        self,
        kind: str,
        name: str,
        place: Place,
        causes: tuple[Cause, ...] = (),
        help: str = "declare it, or name one that exists",
    ) -> None:
        message = f"there is no {noun_of(kind)} `{name}`"
        problem = Problem("unknown-name", message, help, place, missing=(kind, name), causes=causes)
        self.problems.append(problem)


class _Resolved(Struct, Generic[T], frozen=True, gc=False):
    first: T | None
    has_twins: bool
    problems: tuple[Problem, ...]


class Resolver(Generic[T]):
    """Resolves the declarations of one kind."""

    def __init__(self, kind: str, resolve: Callable[[Index, str, Any, Findings], T]) -> None:
        self.kind = kind

        def resolve_each(index: Index, name: str) -> _Resolved[T]:
            values, problems = [], []
            for twin, spec in enumerate(index.specs(kind, name)):
                found = Findings(Place(kind, name, twin=twin))
                values.append(resolve(index, name, spec, found))
                problems += found.problems
            return _Resolved(values[0] if values else None, len(values) > 1, tuple(problems))

        resolve_each.__name__ = resolve_each.__qualname__ = kind
        self._resolved = portable_query(resolve_each)

    def __call__(self, index: Index, name: str) -> T | None:
        """None for a name declared twice too: checks against the wrong one would only mislead."""
        resolved = self._resolved(index, name)
        return None if resolved.has_twins else resolved.first

    def first(self, index: Index, name: str) -> T | None:
        return self._resolved(index, name).first

    def problems(self, index: Index, name: str) -> tuple[Problem, ...]:
        return self._resolved(index, name).problems

    def required(self, index: Index, name: str, place: Place, found: Findings) -> T | None:
        if self.first(index, name) is None:
            found.missing(self.kind, name, place)
        return self(index, name)

    def linked(self, index: Index, link: str, to: str) -> list[T]:
        values = (self(index, name) for kind, name in index.linked(link, to) if kind == self.kind)
        return [value for value in values if value is not None]


def resolver(kind: str) -> Callable[[Callable[[Index, str, Any, Findings], T]], Resolver[T]]:
    return lambda resolve: Resolver(kind, resolve)


def read_type(text: str) -> Type:
    if parsed := parse_type(text):
        return parsed
    if text.lower().startswith(("decimal", "numeric")):
        help = 'write `"decimal(p,s)"`, with 1 to 38 digits in all and no more after the point'
    else:
        help = suggest(_OTHER_SPELLINGS.get(text.lower(), text), [*PLAIN_TYPES, "decimal(p,s)"])
    raise Invalid("unknown-type", f"there is no type `{text}`", help)


_OTHER_SPELLINGS = {
    "text": "string",
    "varchar": "string",
    "bigint": "int",
    "integer": "int",
    "datetime": "timestamp",
    "json": "variant",
    "float": "decimal(p,s)",
    "double": "decimal(p,s)",
    "number": "decimal(p,s)",
}


def read_hours(text: str) -> int:
    match = re.fullmatch(r"([1-9][0-9]{0,4})([hdw])", text)
    if match is None:
        help = "write a number of hours, days or weeks, such as `12h`, `90d` or `4w`"
        raise Invalid("bad-value", f"`{text}` is not a length of time", help)
    return int(match[1]) * {"h": 1, "d": 24, "w": 168}[match[2]]
