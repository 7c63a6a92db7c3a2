"""Every macro, and what a target needs in order to define and call them."""

from collections.abc import Callable, Sequence

from msgspec import structs

from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars import (
    archived_rows,
    casts,
    counted_times,
    local_numbers,
    raw_rows,
    reading,
    texts,
    times,
)
from winze_engine.sql.scalars.macros import Macro

MACROS = [
    value
    for module in (
        reading,
        texts,
        casts,
        local_numbers,
        times,
        counted_times,
        raw_rows,
        archived_rows,
    )
    for value in vars(module).values()
    if isinstance(value, Macro) and value.expand.__module__ == module.__name__
]

# SQL up to this long says more than a name would.
_SHORT = 45
_HOLE = "\0"

Speller = Callable[[str, Sequence[str]], str]


def calling(dialect: Dialect, spell: Speller) -> Dialect:
    """The dialect, with each macro as the call that `spell` makes of its name and arguments."""
    names = {macro.name for macro in _bodies(dialect)}
    return structs.replace(
        dialect,
        spell_call=lambda name, args: spell(name, args) if name in names else None,
        original=dialect,
    )


def definitions(dialect: Dialect, spell: Speller) -> dict[Macro, list[str]]:
    """Each body in pieces: SQL, then a parameter or a call that `spell` makes, and so on."""
    bodies = _bodies(dialect)
    names = {macro.name for macro in bodies}

    def nested_call(name: str, args: Sequence[str]) -> str | None:
        inner = [arg[1:-1] for arg in args]
        if name in names and all(_HOLE not in arg for arg in inner) and args == _holes(inner):
            return _holes([spell(name, inner)])[0]
        return None

    definer = structs.replace(dialect, spell_call=nested_call, original=dialect)
    return {
        macro: macro.expand(definer, *_holes(macro.parameters)).split(_HOLE) for macro in bodies
    }


def _holes(codes: Sequence[str]) -> list[str]:
    return [f"{_HOLE}{code}{_HOLE}" for code in codes]


def _bodies(dialect: Dialect) -> dict[Macro, str]:
    bodies = {macro: macro.expand(dialect, *"x" * len(macro.parameters)) for macro in MACROS}
    return {macro: body for macro, body in bodies.items() if len(body) > _SHORT}
