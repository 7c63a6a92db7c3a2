"""`winze plan`."""

import argparse

from winze.cli import terminal
from winze.cli.invocation import (
    DONE,
    GATE_TRIPPED,
    Commands,
    Invocation,
    add_command,
    path_argument,
    wire_path,
    wire_text,
)

_CLASSES = ["additive", "widening", "rename", "restating", "breaking"]


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "plan", plan, "show what a change does", takes_model=False)
    parser.add_argument(
        "folders",
        metavar="DIR",
        type=path_argument,
        nargs="*",
        help="the model (default: the one here), or two: OLD NEW",
    )
    parser.add_argument("--base", metavar="REF", type=wire_text, help="compare with a Git ref")
    parser.add_argument(
        "--format", choices=["text", "markdown", "github", "sarif"], help="default: text"
    )
    parser.add_argument("--fail-on", choices=_CLASSES, help="exit with 3 on this class or worse")
    parser.add_argument("--data", action="store_true", help="add what moves in the samples")
    parser.add_argument("--reveal", action="store_true", help="do not mask private values")


def plan(invocation: Invocation) -> int:
    args = invocation.args
    params = {
        "base": _base(args),
        "fail_on": args.fail_on,
        "data": args.data,
        "reveal": args.reveal,
    }
    args.dir = args.folders[-1] if args.folders else None
    if args.json and not args.format:
        result = invocation.ask("plan", **params)
    else:
        result = invocation.ask("plan.render", format=args.format or "text", **params)
    terminal.print_rendered(result, args.json)
    if not result.get("failed"):
        return DONE
    terminal.error(f"the plan has a change that `--fail-on {args.fail_on}` forbids")
    return GATE_TRIPPED


def _base(args: argparse.Namespace) -> dict[str, str] | None:
    if len(args.folders) + (args.base is not None) > 2:
        args.parser.error("expected OLD NEW, or one DIR with --base REF")
    if len(args.folders) == 2:
        return {"path": wire_path(args.folders[0])}
    return None if args.base is None else {"ref": args.base}
