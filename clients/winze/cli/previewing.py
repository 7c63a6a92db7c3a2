"""`winze init` and `winze preview`."""

import shlex

from winze import preview_text
from winze.cli import terminal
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
from winze.wording import printable


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "init", init, "start a model", takes_model=False)
    parser.add_argument("dir", metavar="DIR", type=path_argument, help="the folder to write to")
    parser.add_argument(
        "--from",
        dest="files",
        metavar="FILE",
        type=path_argument,
        nargs="+",
        action="extend",
        default=[],
        help="draft an entity from each .csv, .jsonl or .parquet file",
    )
    parser.add_argument("--track-samples", action="store_true", help="let Git see the copies")

    parser = add_command(commands, "preview", preview, "run the model over its samples")
    parser.add_argument("name", metavar="NAME", help="an entity, mart or metric")
    parser.add_argument(
        "--by",
        metavar="DIMENSION",
        action="append",
        help="a column of the metric's mart; may be repeated",
    )
    parser.add_argument("--rejects", action="store_true", help="show only the bad rows")
    parser.add_argument("--limit", metavar="N", type=int, default=50, help="rows (default: 50)")
    parser.add_argument("--reveal", action="store_true", help="do not mask private values")


def init(invocation: Invocation) -> int:
    args = invocation.args
    files = list(map(wire_path, args.files))
    made = invocation.call(
        "init", path=wire_path(args.dir), files=files, track_samples=args.track_samples
    )
    if args.json:
        terminal.print_json(made)
        return DONE
    for path in made["written"]:
        print("wrote", printable(str(args.dir / path)))
    terminal.note(f"next: winze preview {shlex.quote(str(args.dir))} {made['entities'][0]}")
    return DONE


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
