"""The failures of parts that are evaluated in turn, until one settles the result."""

from collections.abc import Iterator
from contextlib import contextmanager

from winze_engine.sql.scalars.scope import Scope, any_of, first_true


class Route:
    """Gathers them into one CASE, so that no condition is written again for each later part."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        # Each way out: its condition, and whether the evaluation has then failed.
        self._exits: list[tuple[str, str]] = []

    @contextmanager
    def step(self) -> Iterator[None]:
        """For a part that is evaluated if the route gets this far."""
        start = len(self._scope.failures)
        yield
        if self._exits and (failed := self._take_failures(start)):
            self._exits.append((failed, "TRUE"))

    @contextmanager
    def branch(self, condition: str) -> Iterator[None]:
        """For a part that is evaluated only if the route ends here, on `condition`."""
        start = len(self._scope.failures)
        yield
        self._exits.append((condition, self._take_failures(start) or "FALSE"))

    def ends_if(self, condition: str) -> None:
        self._exits.append((condition, "FALSE"))

    def record(self) -> None:
        exits = self._exits
        while exits and exits[-1][1] == "FALSE":
            exits.pop()
        if exits:
            otherwise = exits.pop()[0] if exits[-1][1] == "TRUE" else "FALSE"
            conditions, outcomes = [test for test, _ in exits], [failed for _, failed in exits]
            self._scope.failures.append(first_true(conditions, [*outcomes, otherwise]))

    def _take_failures(self, start: int) -> str | None:
        failed = any_of(self._scope.failures[start:])
        del self._scope.failures[start:]
        return failed
