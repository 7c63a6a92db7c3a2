"""Diagnostics as rustc shows them: the line, a caret, the fix."""

import os
import sys
from pathlib import Path
from typing import TextIO

from winze.cli import terminal
from winze.cli.terminal import BLUE, BOLD, RED, YELLOW, styled
from winze.connection import Json
from winze.errors import RpcError
from winze.wording import counted
from winze_protocol.text import printable, width

# Of a long line, this many characters are shown on each side of the mistake's start.
_CONTEXT = 100


def report(diagnostics: list[Json], model: Path, stream: TextIO) -> None:
    for diagnostic in diagnostics:
        print(*_lines(diagnostic, model, stream), "", sep="\n", file=stream)


def report_error(error: RpcError, model: Path, out: Path | None) -> None:
    folder = Path(error.data.get("base", model))
    report(error.data.get("diagnostics", []), folder, sys.stderr)
    for conflict in error.data.get("conflicts", []):
        terminal.error(
            f"{os.path.normpath((out or Path()) / conflict['path'])}: {conflict['message']}"
        )
    terminal.error(error.message)


def report_lacking(errors: list[Json], model: Path) -> None:
    report(errors, model, sys.stderr)
    has_errors = any(found["severity"] == "error" for found in errors)
    cause = "the model has errors" if has_errors else "a project is not fully known"
    terminal.note(f"{cause}, so this answer may lack something")


def summary(diagnostics: list[Json]) -> str:
    severities = [diagnostic["severity"] for diagnostic in diagnostics]
    counts = [counted(severities.count(name), name) for name in sorted(set(severities))]
    return ", ".join(counts) or "no problems"


def shown_path(path: Path) -> str:
    """Relative to the current folder if it is below it, so that a terminal can open it."""
    here = Path.cwd()
    return printable(os.fspath(path.relative_to(here) if path.is_relative_to(here) else path))


def _lines(diagnostic: Json, model: Path, stream: TextIO) -> list[str]:
    colour = RED if diagnostic["severity"] == "error" else YELLOW
    title = styled(f"{diagnostic['severity']}[{diagnostic['code']}]", colour, stream)
    number = str(diagnostic["line"])

    def gutter(mark: str, label: str = "") -> str:
        return styled(label.rjust(len(number)) + mark, BLUE, stream)

    lines = [
        title + styled(f": {printable(diagnostic['message'])}", BOLD, stream),
        f"{gutter('-->')} {_place(diagnostic, model)}",
    ]
    if diagnostic["source_line"].strip():
        before, marked, after = _excerpt(diagnostic)
        carets = styled("^" * max(width(marked), 1), colour, stream)
        lines += [
            gutter(" |"),
            f"{gutter(' |', number)} {before}{marked}{after}",
            f"{gutter(' |')} {' ' * width(before)}{carets}",
        ]
    for related in diagnostic["related"]:
        note = f"{printable(related['message'])}: {_place(related, model)}"
        lines.append(f"{gutter(' =')} note: {note}")
    if diagnostic["help"]:
        lines.append(f"{gutter(' =')} help: {printable(diagnostic['help'])}")
    return lines


def _place(span: Json, model: Path) -> str:
    position = "" if span["path"] == "." else f":{span['line']}:{span['column']}"
    return shown_path(Path(os.path.normpath(model / span["path"]))) + position


def _excerpt(diagnostic: Json) -> list[str]:
    """The source line before, inside and after the span."""
    line, start = diagnostic["source_line"], diagnostic["column"] - 1
    is_one_line = diagnostic["end_line"] == diagnostic["line"]
    first, last = max(start - _CONTEXT, 0), start + _CONTEXT
    end = min(diagnostic["end_column"] - 1 if is_one_line else len(line), last)
    parts = (
        ("..." if first > 0 else "") + line[first:start],
        line[start:end],
        line[end:last] + ("..." if last < len(line) else ""),
    )
    return [printable(part.replace("\t", "    ")) for part in parts]
