"""`winze lineage` and `winze report`."""

import argparse
import binascii
import re
import sys
from itertools import takewhile

from winze.cli import terminal
from winze.cli.invocation import DONE, Commands, Invocation, add_command, path_argument, wire_text

_DIRECTIONS = {
    "upstream": "only where it comes from",
    "downstream": "only where it goes",
    "both": "the default",
}
_REPORT_USAGE = (
    "%(prog)s [DIR] REPORT selector=OBJECT [direction=...] [level=...] [max_depth=N] "
    "[direct_only=true] [--out FILE]"
)
_SETTINGS = ("selector", "direction", "level", "max_depth", "direct_only")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "lineage", lineage, "show where an object comes from and goes")
    parser.add_argument(
        "selector", metavar="OBJECT", type=wire_text, help="such as table:warehouse.silver.order"
    )
    ways = parser.add_mutually_exclusive_group()
    for way, help in _DIRECTIONS.items():
        ways.add_argument(f"--{way}", dest="direction", action="store_const", const=way, help=help)
    parser.add_argument("--level", choices=["table", "column"], help="default: the object's")
    parser.add_argument("--max-depth", metavar="N", type=int, help="from 1 to 1000")
    parser.add_argument("--direct-only", action="store_true", help="follow values alone")
    parser.add_argument("--format", choices=["tree", "mermaid", "dot", "svg"], help="default: tree")

    parser = add_command(commands, "report", report, "write lineage as a file", takes_model=False)
    parser.usage = _REPORT_USAGE
    parser.add_argument(
        "words", metavar="REPORT", nargs="+", help="lineage.html, .csv, .md, .txt, .xlsx or .pdf"
    )
    parser.add_argument("--out", metavar="FILE", type=path_argument, help="default: print it")


def lineage(invocation: Invocation) -> int:
    args = invocation.args
    query = {name: getattr(args, name) for name in _SETTINGS}
    if args.json and not args.format:
        terminal.print_json(invocation.read("lineage.run", **query))
        return DONE
    result = invocation.read("lineage.draw", format=args.format or "tree", **query)
    if args.json:
        terminal.print_json(result)
    else:
        sys.stdout.buffer.write(result["text"].encode())
    return DONE


def report(invocation: Invocation) -> int:
    args = invocation.args
    if args.json and args.out:
        args.parser.error("--json prints the report, so it cannot go with --out")
    names = list(takewhile(lambda word: not re.match(r"[\w-]+=", word), args.words))
    if len(names) not in (1, 2) or not all(names):
        args.parser.error("expected a report such as lineage.csv, then selector=OBJECT")
    args.dir = path_argument(names[0]) if len(names) == 2 else None
    query = _query(args.words[len(names) :], args.parser)
    result = invocation.read("report.run", report=wire_text(names[-1]), **query)
    content = binascii.a2b_base64(result["base64"])
    if args.json:
        terminal.print_json(result)
    elif args.out:
        args.out.write_bytes(content)
    elif sys.stdout.isatty() and not result["media_type"].startswith("text/"):
        args.parser.error(f"{names[-1]} is not text; add `--out {names[-1]}` or redirect it")
    else:
        sys.stdout.buffer.write(content)
    return DONE


def _query(words: list[str], parser: argparse.ArgumentParser) -> dict[str, object]:
    query: dict[str, object] = {}
    for word in words:
        name, _, value = word.partition("=")
        if name not in _SETTINGS or name in query:
            parser.error(f"unexpected {word!r}; set each of {', '.join(_SETTINGS)} at most once")
        if name == "direct_only":
            if value not in ("true", "false"):
                parser.error(f"{name} is true or false, not {value!r}")
            query[name] = value == "true"
            continue
        try:
            query[name] = int(value) if name == "max_depth" else wire_text(value)
        except ValueError:
            parser.error(f"{name} is a whole number, not {value!r}")
    if "selector" not in query:
        parser.error("selector=OBJECT is required")
    return query
