"""SQL that is written once under a name. A target calls it; plain SQL has it written out."""

from collections.abc import Callable, Sequence
from inspect import signature

from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.text.layout import indent

PREFIX = "winze_"


class Macro:
    """Decorates a function from a dialect and SQL to SQL that is safe to nest.

    The function must treat its arguments as opaque, and its docstring becomes the macro's comment.
    SQLMesh expands no macro inside a lambda.
    """

    def __init__(self, expand: Callable[..., str]) -> None:
        self.expand = expand
        self.name = PREFIX + expand.__name__
        self.parameters = tuple(signature(expand).parameters)[1:]
        self.comment = expand.__doc__ or ""

    def __call__(self, dialect: Dialect, *args: object) -> str:
        texts = list(map(str, args))
        called = dialect.spell_call(self.name, texts) if dialect.spell_call else None
        return called or self.expand(dialect, *texts)

    def repeats_first(self, dialect: Dialect) -> bool:
        return self.expand(dialect.plain, "\0", *self.parameters[1:]).count("\0") > 1


def case(branches: Sequence[tuple[str, str]], otherwise: str | None = None) -> str:
    """A CASE with room for the long conditions that macros have."""
    lines = [f"WHEN {test}\n{indent(f'THEN {result}')}" for test, result in branches]
    lines += [f"ELSE {otherwise}"] if otherwise else []
    return "\n".join(["CASE", *map(indent, lines), "END"])
