"""`winze query`."""

import argparse
import csv
import sys

from winze import preview_text
from winze.cli import terminal
from winze.cli.invocation import DONE, REFUSED, Commands, Invocation, add_command, wire_text
from winze.connection import Json
from winze_protocol.spreadsheets import not_a_formula


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "query", query, "ask metrics a question")
    _add_list(parser, "--metrics", "what to compute", required=True)
    _add_list(parser, "--by", "the dimensions to group by")
    _add_list(parser, "--order", "columns of the answer, each perhaps followed by `desc`")
    parser.add_argument("--where", metavar="EXPR", type=wire_text, help="a condition on dimensions")
    parser.add_argument("--limit", metavar="N", type=int, help="at most so many rows")
    parser.add_argument("--mart", type=wire_text, help="the one to read, if several could answer")
    parser.add_argument("--format", choices=("table", "csv", "json"), help="default: table")
    parser.add_argument("--sql", action="store_true", help="print the SELECT for the warehouse")
    parser.add_argument("--dialect", type=wire_text, help="of that SELECT (default: the model's)")
    parser.add_argument("--reveal", action="store_true", help="do not mask private values")


def _add_list(
    parser: argparse.ArgumentParser, option: str, help: str, required: bool = False
) -> None:
    def names(text: str) -> list[str]:
        return [name.strip() for name in wire_text(text).split(",") if name.strip()]

    parser.add_argument(
        option, metavar="A,B", type=names, action="extend", default=[], required=required, help=help
    )


def query(invocation: Invocation) -> int:
    args = invocation.args
    args.json |= args.format == "json"
    if args.format == "csv" and (args.sql or args.json):
        args.parser.error("--format csv goes with neither --sql nor --json")
    keys = ("metrics", "by", "where", "order", "limit", "mart", "sql", "dialect", "reveal")
    answer = invocation.ask("metric.query", **{key: getattr(args, key) for key in keys})
    if args.json:
        terminal.print_json(answer)
    elif args.sql:
        print(answer["sql"])
    else:
        _print_rows(answer, args.format == "csv")
    return REFUSED if answer["stops"] else DONE


def _print_rows(answer: Json, as_csv: bool) -> None:
    if not answer["stops"]:
        if as_csv:
            _print_csv(answer)
        else:
            print("\n".join(preview_text.row_table(answer)))
    for message in preview_text.findings(answer):
        terminal.note(message)
    if answer["stops"]:
        terminal.note("A run would stop, so the warehouse would not hold these figures.")


def _print_csv(answer: Json) -> None:
    are_numbers = preview_text.are_numbers(answer)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(column["name"] for column in answer["columns"])
    for row in answer["rows"]:
        cells = zip(row, are_numbers, strict=True)
        writer.writerow(
            cell if is_number else cell and not_a_formula(cell) for cell, is_number in cells
        )
