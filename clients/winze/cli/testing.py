"""`winze test`."""

import sys
from typing import NoReturn

from winze.cli import terminal
from winze.cli.diagnostics import report, report_error
from winze.cli.invocation import DONE, REFUSED, Commands, Invocation, add_command, wire_text
from winze.connection import Json
from winze.errors import ConnectionLost, RpcError
from winze.wording import counted


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "test", run_tests, "run the model's tests")
    parser.add_argument("names", metavar="NAME", type=wire_text, nargs="*", help="default: all")
    parser.add_argument("--format", choices=["text", "github", "junit"], default="text")
    parser.add_argument("--watch", action="store_true", help="test again after each save")


def run_tests(invocation: Invocation) -> int:
    args = invocation.args
    if args.dir and not args.dir.is_dir() and len(args.dir.parts) == 1:
        args.names, args.dir = [wire_text(str(args.dir)), *args.names], None
    if args.watch and args.format != "text":
        args.parser.error(f"--watch cannot go with --format {args.format}")
    if args.watch:
        _watch(invocation)
    if args.format != "text":
        rendered = invocation.ask("test.render", format=args.format, names=args.names)
        terminal.print_rendered(rendered, args.json)
        return REFUSED if rendered["failed"] else DONE
    tested = invocation.ask("test", names=args.names)
    _show(tested, invocation)
    # A job that tests nothing must not pass.
    return REFUSED if tested["failed"] or not tested["tests"] else DONE


def _watch(invocation: Invocation) -> NoReturn:
    states = invocation.watch()
    while True:
        next(states)
        try:
            _show(invocation.call("test", names=invocation.args.names, cached=True), invocation)
        except RpcError as error:
            report_error(error, invocation.model, None)
        except ConnectionLost:
            # The next state comes from a new daemon.
            continue
        sys.stdout.flush()


def _show(tested: Json, invocation: Invocation) -> None:
    tests = tested["tests"]
    if invocation.args.json:
        terminal.print_json(tested)
    else:
        # A column that is misspelt among the given ones can make a test pass.
        found = invocation.call("model.check")["diagnostics"]
        report([one for one in found if one["severity"] == "warning"], invocation.model, sys.stderr)
        report([one for test in tests for one in test["failures"]], invocation.model, sys.stdout)
    failed = sum(bool(test["failures"]) for test in tests)
    if not tests:
        terminal.error("the model has no tests: add a file that starts with `tests_version: 1`")
    elif failed:
        terminal.note(f"{failed} of {counted(len(tests), 'test')} failed")
    else:
        terminal.note(f"{counted(len(tests), 'test')} passed")
