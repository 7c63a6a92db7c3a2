"""`winze preview`."""

from winze import preview_text
from winze.cli import terminal
from winze.cli.invocation import (
    DONE,
    REFUSED,
    Commands,
    Invocation,
    add_command,
    wire_text,
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "preview", preview, "run the model over its samples")
    parser.add_argument("name", metavar="NAME", help="an entity, mart, rollup or metric")
    parser.add_argument(
        "--by",
        metavar="DIMENSION",
        action="append",
        help="a column of the metric's mart; may be repeated",
    )
    parser.add_argument("--rejects", action="store_true", help="show only the bad rows")
    parser.add_argument("--limit", metavar="N", type=int, default=50, help="rows (default: 50)")
    parser.add_argument("--reveal", action="store_true", help="do not mask private values")


def preview(invocation: Invocation) -> int:
    args = invocation.args
    by = args.by and list(map(wire_text, args.by))
    shown = invocation.ask(
        "preview", selector=wire_text(args.name), by=by, limit=args.limit, reveal=args.reveal
    )
    if args.json:
        terminal.print_json(shown)
    else:
        if text := preview_text.tables(shown, args.rejects):
            print(text)
        for message in preview_text.messages(shown):
            terminal.note(message)
    return REFUSED if shown["stops"] else DONE
