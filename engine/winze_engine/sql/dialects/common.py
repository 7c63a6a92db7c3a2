"""Functions that several dialects share. A dialect still names each one that it takes."""

import re
from collections.abc import Callable, Mapping

from winze_engine.model.values.patterns import GROUP_REFERENCE


def chr_of(character: str) -> str:
    return f"CHR({ord(character)})"


def try_bigint(sql: str) -> str:
    return f"TRY_CAST({sql} AS BIGINT)"


def try_decimal(sql: str, precision: str, scale: str) -> str:
    return f"TRY_CAST({sql} AS DECIMAL({precision}, {scale}))"


def backslash_reference(_: str, number: int) -> str:
    return f"\\{number}"


def dollar_reference(_: str, number: int) -> str:
    return f"${number}"


def with_dollars(replacement: str, shift: int = 0) -> str:
    """A replacement as Java reads one, with each group's number raised by `shift`."""
    pieces = GROUP_REFERENCE.split(replacement)
    pieces[::2] = [re.sub(r"^[0-9]|\$", r"\\\g<0>", text) for text in pieces[::2]]
    pieces[1::2] = [f"${int(number) + shift}" for number in pieces[1::2]]
    return "".join(pieces)


def date_trunc(day: str, unit: str) -> str:
    return f"CAST(DATE_TRUNC('{unit}', CAST({day} AS TIMESTAMP)) AS DATE)"


def in_turn(texts: Mapping[str, str], string: Callable[[str], str]) -> str:
    """Each name as a literal, and then its value."""
    return ", ".join(f"{string(name)}, {text}" for name, text in texts.items())
