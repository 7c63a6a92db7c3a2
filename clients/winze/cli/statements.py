"""`winze sql` and `winze selfcheck`."""

from winze.cli import terminal
from winze.cli.invocation import DONE, Commands, Invocation, add_command, wire_text
from winze.connection import Json


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "sql", sql, "print an entity's or mart's query, for a console")
    parser.add_argument("name", metavar="NAME", type=wire_text, help="an entity, mart or rollup")
    parser.add_argument("--dialect", type=wire_text, help="default: the model's")
    help = "print a query that tests how a database works values out"
    parser = add_command(commands, "selfcheck", selfcheck, help, takes_model=False)
    parser.add_argument("--dialect", type=wire_text, required=True, help="the database's")


def sql(invocation: Invocation) -> int:
    args = invocation.args
    return _print(invocation.ask("sql", selector=args.name, dialect=args.dialect), args.json)


def selfcheck(invocation: Invocation) -> int:
    args = invocation.args
    return _print(invocation.call("selfcheck", dialect=args.dialect), args.json)


def _print(statement: Json, as_json: bool) -> int:
    if as_json:
        terminal.print_json(statement)
    else:
        print(statement["sql"])
    return DONE
