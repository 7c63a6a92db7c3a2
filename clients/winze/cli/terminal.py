"""Writing for people. Text from a model passes through `printable` on its way out."""

import io
import json
import os
import sys
from typing import Any, TextIO

from winze_protocol.canonical import canonical_json
from winze_protocol.text import printable

BOLD, RED, YELLOW, BLUE = "1", "1;31", "1;33", "1;34"


def prepare() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed, as by `>&-`.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def styled(text: str, style: str, stream: TextIO) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if _is_fancy(stream) else text


def note(message: str) -> None:
    sys.stdout.flush()
    print(printable(message), file=sys.stderr)


def error(message: str) -> None:
    print(f"{styled('error', RED, sys.stderr)}: {printable(message)}", file=sys.stderr)


def print_json(result: object) -> None:
    sys.stdout.buffer.write(canonical_json(result) + b"\n")


def print_rendered(result: dict[str, Any], as_json: bool) -> None:
    """The daemon has made its text safe to show."""
    if as_json:
        print_json(result)
    else:
        sys.stdout.buffer.write(result["text"].encode())
    sys.stdout.flush()


def print_indented(result: object) -> None:
    for line in json.dumps(result, indent=2, ensure_ascii=False).split("\n"):
        print("".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line))


def show_progress(message: str, done: int, total: int) -> None:
    _rewrite_line(f"{message} {done}/{total}")


def clear_progress() -> None:
    _rewrite_line("")


def _rewrite_line(text: str) -> None:
    if _is_fancy(sys.stderr):
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def _is_fancy(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
