"""What is wrong with a model, and where."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning"]
Steps = tuple[str | int, ...]


class Invalid(Exception):
    """A value that cannot be used. Whoever catches it knows where the value was written.

    `at` leads from that value to the part at fault, such as the index of a transform in a chain.
    """

    def __init__(self, code: str, message: str, help: str, at: Steps = ()) -> None:
        super().__init__(message)
        self.code, self.message, self.help, self.at = code, message, help, at

    def placed(self, *steps: str | int) -> "Invalid":
        return Invalid(self.code, self.message, self.help, steps)


# The kind of a place that is a whole file outside the model, by its path from the model's folder.
OUTSIDE = "outside"


class Place(Struct, frozen=True, gc=False):
    """A value inside a declaration. It has no file or line, so moving text does not change it."""

    kind: str
    name: str
    steps: Steps = ()
    on_key: bool = False
    # Which one, when the name is declared more than once.
    twin: int = 0

    def at(self, *steps: str | int) -> "Place":
        return Place(self.kind, self.name, self.steps + steps, False, self.twin)

    def key(self, *steps: str | int) -> "Place":
        """The place of a key itself, where `at` gives that of its value."""
        return Place(self.kind, self.name, self.steps + steps, True, self.twin)


class Cause(Struct, frozen=True):
    """Where in a library or a sibling model the real mistake may be."""

    folder: str
    # The kind and name of the declaration that is broken, or that is missing.
    declaration: tuple[str, str]
    # For a mistake that only shows in use: the part of that declaration which has it.
    steps: Steps = ()


class Problem(Struct, frozen=True):
    """A diagnostic as queries hold it: without positions."""

    code: str
    message: str
    help: str
    place: Place
    related: tuple[tuple[str, Place], ...] = ()
    severity: Severity = "error"
    # The kind and name of a declaration that was looked for in vain.
    missing: tuple[str, str] | None = None
    # A declaration, and a name that was looked for inside it in vain.
    sought: tuple[Place, str] | None = None
    causes: tuple[Cause, ...] = ()


class Span(Struct, frozen=True, order=True):
    """Counted from 1, in code points. The end is the first position after the text."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1


class Related(Struct, frozen=True):
    message: str
    span: Span


class Diagnostic(Struct, frozen=True):
    code: str
    severity: Severity
    message: str
    help: str
    span: Span
    related: tuple[Related, ...] = ()
    # The text of the span's first line, so that a client can show it without reading the file.
    source_line: str = ""


class Refused(Exception):
    """The model has errors, so the request cannot be answered."""

    which = "the model"

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        errors = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
        super().__init__(f"{self.which} has {counted(errors, 'error')}")
        self.diagnostics = diagnostics


class BaseHasErrors(Refused):
    """The errors are in the version that the model is compared with."""

    which = "the base"


class BadRequest(Exception):
    """A request names a kind, selector, target or dialect that does not exist."""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def noun_of(kind: str) -> str:
    return "mapping" if kind == "declared" else kind.replace("_", " ")


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in sorted(known, reverse=True)}
    matches = get_close_matches(name.casefold()[:200], by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """Help for an unknown name: the nearest known one, else `otherwise`, else the choices."""
    choices = sorted(known)
    if match := nearest(name, choices):
        return f"did you mean `{match}`?"
    return otherwise or f"use one of {listed(choices)}"


def listed(names: Iterable[str], most: int = 30) -> str:
    quoted = [f"`{name}`" for name in names]
    shown = ", ".join(quoted[:most])
    return f"{shown} and {len(quoted) - most} more" if len(quoted) > most else shown
