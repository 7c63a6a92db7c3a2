"""JSON: a list of objects, or one object after another."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from winze_daemon.sandbox.files.cells import Row
from winze_daemon.sandbox.files.options import Unreadable

_NOT_BLANK = re.compile(r"\S")
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*"|(NaN|Infinity)')


def objects_of(text: str) -> tuple[str, list[Row]]:
    """What a message calls one of them, and each one's text as a row of one cell."""
    values = list(_values(text))
    if len(values) == 1 and values[0].at(0).startswith("["):
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            items = msgspec.json.decode(values[0].at(0), type=list[msgspec.Raw])
            return "item", [Row(n, [bytes(item).decode()]) for n, item in enumerate(items, 1)]
    return "line", values


def _values(text: str) -> Iterator[Row]:
    """Only where each ends. DuckDB reads the values, so that numbers keep every digit."""
    constants: list[str] = []
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=constants.append)
    line, start, end = 1, 0, 0
    while found := _NOT_BLANK.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            _, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            begun = f"what starts at line {line} is not JSON at line {error.lineno},"
            where = f"line {line} is not JSON at" if error.lineno == line else begun
            raise Unreadable(
                f"{where} column {error.colno}; "
                "write one list of objects, or one whole object on each line"
            ) from None
        except RecursionError:
            raise Unreadable(f"the JSON at line {line} is nested too deeply") from None
        if constants:
            first = next(word for word in _STRING_OR_CONSTANT.finditer(text, start) if word[1])
            line += text.count("\n", start, first.start())
            raise Unreadable(f"line {line} has NaN or Infinity, which JSON lacks; write null")
        yield Row(line, [text[start:end]])
