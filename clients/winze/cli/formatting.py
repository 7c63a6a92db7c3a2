"""`winze fmt`."""

import sys

from winze.cli import terminal
from winze.cli.diagnostics import report, shown_path
from winze.cli.invocation import DONE, REFUSED, Commands, Invocation, add_command
from winze.wording import counted


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "fmt", format_model, "give .lineage files one layout")
    parser.add_argument("--check", action="store_true", help="only list the files to format")


def format_model(invocation: Invocation) -> int:
    only_check = invocation.args.check
    result = invocation.ask("format", check=only_check)
    if invocation.args.json:
        terminal.print_json(result)
    else:
        for path in result["changed"]:
            print(shown_path(invocation.model / path))
        report(result["diagnostics"], invocation.model, sys.stderr)
        for path in result["skipped"]:
            terminal.error(
                f"{shown_path(invocation.model / path)} has mistakes, and was left alone"
            )
        files = counted(len(result["changed"]), "file")
        terminal.note(f"{files} to format" if only_check else f"{files} formatted")
    return REFUSED if result["skipped"] or (only_check and result["changed"]) else DONE
