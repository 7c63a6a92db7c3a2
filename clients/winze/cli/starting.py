"""`winze init`."""

import argparse
import shlex

from winze.cli import terminal
from winze.cli.invocation import (
    DONE,
    Commands,
    Invocation,
    add_command,
    path_argument,
    wire_path,
    wire_text,
)
from winze_protocol.text import printable

_PROJECTS = {
    "dbt": ("PROJECT", "SOURCE.TABLE", "the sources in a dbt project's manifest and catalog"),
    "sqlmesh": ("PROJECT", "SCHEMA.TABLE", "a SQLMesh project's external models"),
    "duckdb": ("FILE", "SCHEMA.TABLE", "the tables in a DuckDB file"),
}
_READING = ("encoding", "delimiter", "sheet", "no_header", "header_line", "keep_all")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "init", init, "start a model, or add to one", takes_model=False)
    parser.add_argument("dir", metavar="DIR", type=path_argument, help="the folder to write to")
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument(
        "--from",
        dest="files",
        metavar="FILE",
        type=path_argument,
        nargs="+",
        action="extend",
        default=[],
        help="draft an entity from each CSV, JSON, Excel or Parquet file",
    )
    for name, (project, table, what) in _PROJECTS.items():
        origin.add_argument(
            f"--from-{name}", dest=name, metavar=(project, table), nargs="+", help=f"draft {what}"
        )
    parser.add_argument("--into", metavar="ENTITY", type=wire_text, help="map the files onto this")
    parser.add_argument("--track-samples", action="store_true", help="let Git see the copies")
    reading = parser.add_argument_group("how to read the files")
    reading.add_argument("--encoding", type=wire_text, help="default: UTF-8")
    reading.add_argument("--delimiter", metavar="CHARACTER", type=_delimiter, help="or `tab`")
    reading.add_argument("--sheet", metavar="NAME", type=wire_text, help="of a workbook")
    reading.add_argument("--no-header", action="store_true", help="call them column_1 and so on")
    reading.add_argument("--header-line", metavar="N", type=int, help="where the table starts")
    reading.add_argument("--keep-all", action="store_true", help="keep units, totals and footers")


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else wire_text(text)


def init(invocation: Invocation) -> int:
    args = invocation.args
    reading = {name: getattr(args, name) for name in _READING}
    made = invocation.call(
        "init",
        path=wire_path(args.dir),
        into=args.into,
        track_samples=args.track_samples,
        **_origin(args),
        **reading,
    )
    if args.json:
        terminal.print_json(made)
        return DONE
    for verb, paths in (("wrote", made["written"]), ("updated", made["updated"])):
        for path in paths:
            print(verb, printable(str(args.dir / path)))
    for note in made["notes"]:
        terminal.note(f"note: {note}")
    folder = shlex.quote(str(args.dir))
    has_sample = made["entities"] and not (args.dbt or args.sqlmesh)
    step = f"preview {folder} {made['entities'][0]}" if has_sample else f"check {folder}"
    terminal.note(f"next: winze {step}")
    return DONE


def _origin(args: argparse.Namespace) -> dict[str, object]:
    if len(args.files) == 1 and args.files[0].suffix.lower() in (".duckdb", ".db"):
        return {"duckdb": wire_path(args.files[0])}
    for name in _PROJECTS:
        if given := getattr(args, name):
            project = given[0] and wire_path(path_argument(given[0]))
            return {name: project, "tables": list(map(wire_text, given[1:]))}
    return {"files": list(map(wire_path, args.files))}
