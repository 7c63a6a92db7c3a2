"""What the commands share: their common options, and a daemon reached on first use."""

import argparse
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from winze.cli import terminal
from winze.cli.diagnostics import report_lacking
from winze.connection import Connection, Json
from winze.errors import ConnectionLost, WinzeError
from winze.launch import open_connection

DONE, REFUSED, GATE_TRIPPED = 0, 1, 3

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


class Invocation:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.model = Path()
        self.out: Path | None = getattr(args, "out", None)
        self._connection: Connection | None = None

    def call(self, method: str, **params: object) -> Any:
        try:
            return self._connect().call(method, **params)
        finally:
            terminal.clear_progress()

    def folder(self) -> str:
        """Of the model that the command line names."""
        return wire_path(self.args.dir or _enclosing_model())

    def ask(self, method: str, **params: object) -> Any:
        """Call a method on the model that the command line names."""
        self.model = Path(self.call("model.open", path=self.folder(), load=False)["model"])
        return self.call(method, **params)

    def read(self, method: str, **params: object) -> Any:
        """Like `ask`, for a method that answers even while the model has errors."""
        result = self.ask(method, **params)
        errors = result.get("errors") if self.args.json else result.pop("errors", None)
        if errors:
            report_lacking(errors, self.model)
        return result

    def watch(self, **params: object) -> Iterator[Json]:
        """The model's state now and after each change. Outlives the daemon that it began with."""
        while True:
            yield self.ask("model.subscribe", **params)
            try:
                while True:
                    changed = self._connect().notification(lambda n: n["method"] == "model.changed")
                    yield changed["params"]
            except ConnectionLost:
                self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> Connection:
        if not self._connection:
            self._connection = open_connection(shared=False if self.args.no_daemon else None)
            self._connection.on_progress = lambda step: terminal.show_progress(**step)
        return self._connection


def add_command(
    commands: Commands,
    name: str,
    run: Callable[[Invocation], int],
    help: str,
    *,
    takes_model: bool = True,
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=help, description=help)
    parser.set_defaults(run=run, parser=parser)
    if takes_model:
        parser.add_argument(
            "dir",
            metavar="DIR",
            type=path_argument,
            nargs="?",
            help="the model (default: the one here)",
        )
    parser.add_argument("--json", action="store_true", help="print the RPC result")
    parser.add_argument("--no-daemon", action="store_true", help="leave no process behind")
    return parser


def path_argument(text: str) -> Path:
    """An unset shell variable must not stand for the current folder."""
    if not text:
        raise argparse.ArgumentTypeError("the path is empty; write `.` for the current folder")
    return Path(text)


def wire_path(path: Path) -> str:
    """The daemon's current folder is not ours."""
    return wire_text(str(path.absolute()))


def wire_text(argument: str) -> str:
    """An argument is any bytes, and JSON holds only Unicode."""
    try:
        return os.fsencode(argument).decode()
    except UnicodeDecodeError:
        raise WinzeError(f"`{argument}` is not UTF-8") from None


def _enclosing_model() -> Path:
    here = Path.cwd()
    return next((f for f in (here, *here.parents) if (f / "winze.yaml").is_file()), here)
