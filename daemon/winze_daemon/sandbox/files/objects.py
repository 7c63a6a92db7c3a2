"""JSON: a list of objects, one object, or an object on each line."""

import json
from contextlib import suppress

import msgspec

from winze_daemon.sandbox.files.cells import Row
from winze_daemon.sandbox.files.options import Unreadable


def objects_of(text: str) -> tuple[str, list[Row]]:
    """What a message calls one of them, and each one's text as a row of one cell."""
    text, first = text.rstrip(), text.lstrip()[:1]
    if first == "[":
        _check_syntax(text)
        with suppress(msgspec.DecodeError):
            items = msgspec.json.decode(text, type=list[msgspec.Raw])
            return "item", [Row(n, [bytes(item).decode()]) for n, item in enumerate(items, 1)]
    lines = [Row(n, [line]) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if lines and not lines[0].at(0).endswith("}"):
        _check_syntax(text)
        return "line", [Row(lines[0].line, [text])]
    return "line", lines


def _check_syntax(text: str) -> None:
    """For the line of a mistake. DuckDB reads the values, so that numbers keep every digit."""
    try:
        json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"line {error.lineno} is not JSON at column {error.colno}; "
            "write one list of objects, or one whole object on each line"
        ) from None
    except RecursionError:
        raise Unreadable("its JSON is nested too deeply") from None
