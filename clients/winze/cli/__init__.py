"""The `winze` command. Each module in `_COMMANDS` adds its own parsers."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from winze.cli import terminal
from winze.cli.diagnostics import report_error
from winze.cli.invocation import REFUSED, Commands, Invocation
from winze.cli.options import CommandParser, with_order_attached
from winze.errors import RpcError, WinzeError
from winze.launch import check_platform

# Each module and its commands, in the order of the help.
_COMMANDS = {
    "starting": ("init",),
    "previewing": ("preview",),
    "querying": ("query",),
    "building": ("check", "compile"),
    "statements": ("sql", "selfcheck"),
    "testing": ("test",),
    "planning": ("plan",),
    "reading": ("list", "get", "export", "schema"),
    "lineage": ("lineage", "report"),
    "formatting": ("fmt",),
    "merging": ("merge", "git-setup"),
    "editing": ("lsp",),
    "web": ("web", "team"),
    "daemon": ("daemon",),
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    terminal.prepare()
    try:
        status = _run(Invocation(_parse(sys.argv[1:] if argv is None else argv)))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader has had enough. Spare it Python's complaint about the last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (WinzeError, OSError) as error:
        terminal.error(str(error))
        return REFUSED
    return status


def build_parser(command: str | None = None) -> argparse.ArgumentParser:
    """For a known command, without the others' modules, which take a fifth of a warm run."""
    parser = argparse.ArgumentParser(
        prog="winze", description="Check a model of entities and mappings, and compile it."
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show winze's version")
    commands: Commands = parser.add_subparsers(
        metavar="COMMAND", required=True, parser_class=CommandParser
    )
    wanted = [module for module, names in _COMMANDS.items() if command in names]
    for module in wanted or _COMMANDS:
        import_module(f"winze.cli.{module}").add_commands(commands)
    return parser


class _PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: object, **more: object) -> None:
        from importlib.metadata import version  # Too slow to import for every command.

        print("winze", version("winze"))
        parser.exit()


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser, argv = build_parser(argv[0] if argv else None), with_order_attached(argv)
    command: argparse.ArgumentParser = parser.parse_known_args(argv)[0].parser
    if argv[0].startswith("-"):
        parser.error("options go after the command")
    # Only a command's own parser can take an option between the optional DIR and what follows it.
    return command.parse_intermixed_args(argv[1:])


def _run(invocation: Invocation) -> int:
    check_platform()
    try:
        status: int = invocation.args.run(invocation)
    except RpcError as error:
        if invocation.args.json:
            data = {"data": error.data} if error.data else {}
            terminal.print_json({"error": {"code": error.code, "message": error.message, **data}})
        report_error(error, invocation.model, invocation.out)
        return REFUSED
    finally:
        invocation.close()
    return status
