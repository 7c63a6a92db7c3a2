"""`winze init` and `winze preview`."""

import shlex
from collections.abc import Iterator, Sequence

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
from winze.connection import Json

_MAX_WIDTH = 60
_NUMBERS = ("DECIMAL", "BIGINT", "HUGEINT", "DOUBLE")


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
    parser.add_argument("--by", metavar="DIMENSION", help="a column of the metric's mart")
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
        print("wrote", terminal.printable(str(args.dir / path)))
    terminal.note(f"next: winze preview {shlex.quote(str(args.dir))} {made['entities'][0]}")
    return DONE


def preview(invocation: Invocation) -> int:
    args = invocation.args
    by = args.by and wire_text(args.by)
    shown = invocation.ask(
        "preview", selector=wire_text(args.name), by=by, limit=args.limit, reveal=args.reveal
    )
    if args.json:
        terminal.print_json(shown)
    else:
        if text := _tables(shown, args.rejects):
            print(text)
        for message in _messages(shown):
            terminal.note(message)
    return REFUSED if shown["stops"] else DONE


def as_text(shown: Json) -> str:
    """All that the command prints, for an editor's panel. Messages go first, to be seen."""
    messages = "\n".join(map(terminal.printable, _messages(shown)))
    return "\n\n".join(filter(None, (messages, _tables(shown, False)))) + "\n"


def _tables(shown: Json, only_bad_rows: bool) -> str:
    blocks = [] if only_bad_rows or shown["stops"] else [_rows(shown)]
    blocks += [_bad_rows(shown), _counts(shown)]
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def _rows(shown: Json) -> Iterator[str]:
    columns = shown["columns"]
    are_numbers = [column["type"].startswith(_NUMBERS) for column in columns]
    yield from _table([column["name"] for column in columns], shown["rows"], are_numbers)
    if shown["total"] > len(shown["rows"]):
        yield f"and {shown['total'] - len(shown['rows'])} more; see `winze preview --limit`"


def _bad_rows(shown: Json) -> Iterator[str]:
    header = ["outcome", "source", "key", "rule"]
    rows = [
        [
            *map(row.get, header),
            ", ".join(f"{path} = {_raw(text)}" for path, text in row["raw"].items()),
        ]
        for row in shown["bad_rows"]
    ]
    yield from _table([*header, "raw"], rows, [False] * 5) if rows else ()


def _raw(text: str | None) -> str:
    return "NULL" if text is None else f'"{text}"'


def _counts(shown: Json) -> Iterator[str]:
    if counts := shown["counts"]:
        outcomes = ["kept", "flagged", "rejected", "deduplicated"]
        outcomes += ["blocked"] * bool(counts["blocked"])
        yield ", ".join(f"{counts[outcome]} {outcome}" for outcome in outcomes)


def _messages(shown: Json) -> Iterator[str]:
    yield from (f"note: {note}" for note in shown["notes"])
    for gap in shown["missing_paths"]:
        nearest = f"; the nearest is `{gap['nearest']}`" if gap["nearest"] else ""
        yield f"warning: no row of the sample for `{gap['source']}` has `{gap['path']}`{nearest}"
    for audit in shown["audits"]:
        severity = "error" if audit["blocking"] else "warning"
        rows = terminal.counted(audit["count"], "row")
        yield f"{severity}: the audit `{audit['name']}` fails for {rows}. {audit['description']}"
        yield from (f"  {offender}" for offender in audit["offenders"])
    if shown["stops"]:
        yield f"A run would stop, and leave `{shown['name']}` as it was."


def _table(
    header: Sequence[str], rows: Sequence[Sequence[str | None]], are_numbers: Sequence[bool]
) -> Iterator[str]:
    texts = [[_cell(text) for text in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    texts.insert(1, ["-" * width for width in widths])
    for row in texts:
        cells = zip(row, widths, are_numbers, strict=True)
        yield "  ".join(
            t.rjust(w) if is_number else t.ljust(w) for t, w, is_number in cells
        ).rstrip()


def _cell(text: str | None) -> str:
    shown = "NULL" if text is None else terminal.printable(text)
    return shown if len(shown) <= _MAX_WIDTH else shown[: _MAX_WIDTH - 1] + "…"
