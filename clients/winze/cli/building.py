"""`winze check` and `winze compile`."""

import sys
from pathlib import Path
from typing import NoReturn

from winze.cli import terminal
from winze.cli.diagnostics import report, report_error, summary
from winze.cli.invocation import (
    DONE,
    REFUSED,
    Commands,
    Invocation,
    add_command,
    path_argument,
    wire_path,
    wire_text,
)
from winze.connection import Json
from winze.errors import RpcError
from winze.wording import counted
from winze_protocol.text import printable

_MOST_PATHS_LISTED = 20


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "check", check, "show every mistake in a model")
    parser.add_argument("--format", choices=["text", "github", "sarif"], default="text")
    parser.add_argument("--watch", action="store_true", help="check again after each save")

    parser = add_command(commands, "compile", compile_model, "write a project for a target")
    parser.add_argument("--out", type=path_argument, required=True, help="the folder to write")
    parser.add_argument("--target", type=wire_text, help="default: as in winze.yaml, or sqlmesh")
    parser.add_argument("--dialect", type=wire_text, help="default: as in winze.yaml, or duckdb")
    parser.add_argument(
        "--select",
        metavar="NAME",
        type=wire_text,
        action="append",
        help="only this entity and what it needs",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--watch", action="store_true", help="compile again after each save")
    mode.add_argument(
        "--check", action="store_true", help="write nothing, and exit with 1 if --out is stale"
    )


def check(invocation: Invocation) -> int:
    if invocation.args.format != "text":
        return _check_for_ci(invocation)
    if invocation.args.watch:
        _watch(invocation)
    result = invocation.ask("model.check")
    if invocation.args.json:
        terminal.print_json(result)
    else:
        _show_diagnostics(result, invocation.model)
    return REFUSED if any(d["severity"] == "error" for d in result["diagnostics"]) else DONE


def compile_model(invocation: Invocation) -> int:
    args = invocation.args
    params = {
        "out": wire_path(args.out),
        "target": args.target,
        "dialect": args.dialect,
        "select": args.select,
    }
    if args.watch:
        _watch(invocation, **params)
    result = invocation.ask("compile", check=args.check, **params)
    if args.json:
        terminal.print_json(result)
    else:
        checked = invocation.call("model.check", target=args.target, dialect=args.dialect)
        _show_warnings(checked, invocation.model)
        (_show_stale if args.check else _show_files)(result, args.out)
    return REFUSED if args.check and (result["written"] or result["removed"]) else DONE


def _check_for_ci(invocation: Invocation) -> int:
    args = invocation.args
    if args.watch:
        args.parser.error(f"--watch cannot go with --format {args.format}")
    result = invocation.ask("check.render", format=args.format)
    terminal.print_rendered(result, args.json)
    return REFUSED if result["failed"] else DONE


def _watch(invocation: Invocation, **params: object) -> NoReturn:
    states = invocation.watch(**params)
    while True:
        state = next(states)
        if invocation.args.json:
            terminal.print_json(state)
        elif state["error"]:
            report_error(RpcError(**state["error"]), invocation.model, invocation.out)
        elif invocation.out:
            _show_warnings(state, invocation.model)
            _show_files(state, invocation.out)
        else:
            _show_diagnostics(state, invocation.model)
        sys.stdout.flush()


def _show_diagnostics(result: Json, model: Path) -> None:
    report(result["diagnostics"], model, sys.stdout)
    terminal.note(summary(result["diagnostics"]))


def _show_warnings(result: Json, model: Path) -> None:
    report([d for d in result["diagnostics"] if d["severity"] == "warning"], model, sys.stderr)


def _show_stale(result: Json, out: Path) -> None:
    lines = [f"would write {path}" for path in result["written"]]
    lines += [f"would remove {path}" for path in result["removed"]]
    for line in lines[:_MOST_PATHS_LISTED]:
        print(printable(line))
    stale = f"is stale in {counted(len(lines), 'file')}; run `winze compile` without --check"
    print(printable(f"{out} {stale if lines else 'is up to date'}"))


def _show_files(result: Json, out: Path) -> None:
    lines = [f"wrote {path}" for path in result["written"]]
    lines += [f"removed {path}" for path in result["removed"]]
    if len(lines) <= _MOST_PATHS_LISTED:
        for line in lines:
            print(printable(line))
    counts = [f"{len(result['written'])} written", f"{len(result['removed'])} removed"]
    if "unchanged" in result:
        counts.append(f"{result['unchanged']} unchanged")
    print(printable(f"{out}: {', '.join(counts)}"))
