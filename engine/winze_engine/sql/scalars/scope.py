"""Where an expression names its parts and records how it can fail."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.macros import Macro
from winze_engine.sql.text.layout import either


class Value(Struct, frozen=True):
    sql: str
    # True when a cast or a calculation in the value failed, else false or NULL. It may be an AND.
    failed: str | None = None
    # The text that it was read from, for a message about that failure.
    given: str | None = None


class Scope:
    """A scope with nowhere to put names, so a part that is used twice is written twice."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.failures: list[str] = []

    def bind(self, tag: str, sql: str) -> str:
        """Something cheap to repeat that stands for `sql`."""
        return sql

    def call(self, macro: Macro, first: str, *rest: object, tag: str = "text") -> str:
        """A macro, with its first argument bound if it is repeated."""
        if macro.repeats_first(self.dialect):
            first = self.bind(tag, first)
        return macro(self.dialect, first, *rest)

    def checked(self, tag: str, sql: str, given: str) -> str:
        """`sql`, which has failed if it is NULL although the condition `given` holds."""
        result = self.bind(tag, sql)
        self.failures.append(f"{result} IS NULL AND {given}")
        return result


def any_of(conditions: Iterable[str]) -> str | None:
    distinct = list(dict.fromkeys(conditions))
    if len(distinct) > 1:
        return f"({either(distinct)})"
    return distinct[0] if any(distinct) else None


def first_true(conditions: Sequence[str], choices: Sequence[str]) -> str:
    """The choice of the first condition that holds, else the one choice that is left over."""
    whens = (
        f"WHEN {test} THEN {choice} " for test, choice in zip(conditions, choices, strict=False)
    )
    return f"CASE {''.join(whens)}ELSE {choices[-1]} END" if conditions else choices[0]
