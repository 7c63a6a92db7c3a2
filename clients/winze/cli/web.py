"""`winze web` and `winze team`."""

import argparse
from contextlib import closing
from functools import partial

from winze.cli import terminal
from winze.cli.invocation import DONE, Commands, Invocation, path_argument, wire_text
from winze.launch import open_connection

_DEFAULT_PORT = 8470


def add_commands(commands: Commands) -> None:
    help = "serve the model as web pages"
    parser = commands.add_parser("web", help=help, description=help)
    parser.set_defaults(run=web, parser=parser, json=False)
    parser.add_argument(
        "dir",
        metavar="DIR",
        type=path_argument,
        nargs="?",
        help="the model (default: the one here)",
    )
    parser.add_argument(
        "--port",
        metavar="N",
        type=_port,
        default=_DEFAULT_PORT,
        help="0 picks a free one (default: %(default)s)",
    )
    parser.add_argument(
        "--host", metavar="H", default="127.0.0.1", help="any but a loopback address needs --team"
    )
    parser.add_argument("--team", metavar="FILE", type=path_argument, help="admit these members")
    parser.add_argument("--no-daemon", action="store_true", help="leave no process behind")

    help = "add or remove a member of `winze web --team`"
    parser = commands.add_parser("team", help=help, description=help)
    parser.set_defaults(run=team, parser=parser, json=False)
    parser.add_argument("action", choices=["add", "remove"])
    parser.add_argument("file", metavar="FILE", type=path_argument, help="the team file")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--edit", action="store_true", help="give Edit as well as View")


def web(invocation: Invocation) -> int:
    # Too slow to import for every command.
    from winze.web.access import Solo
    from winze.web.app import create_app
    from winze.web.model import ServedModel
    from winze.web.server import address_of, create_server, listen
    from winze.web.team import Team

    args = invocation.args
    access = Team.load(args.team) if args.team else Solo()
    connect = partial(open_connection, shared=False if args.no_daemon else None)
    with (
        listen(args.host, args.port, loopback_only=not args.team) as listener,
        closing(ServedModel(invocation.folder(), connect)) as model,
    ):
        query = f"?token={access.token}" if isinstance(access, Solo) else ""
        print(address_of(listener) + query, flush=True)
        terminal.note(f"Serving {model.name}. Ctrl-C stops it.")
        create_server(create_app(model, access)).run([listener])
    return DONE


def team(invocation: Invocation) -> int:
    from winze.web.team import Team

    args = invocation.args
    members, name = Team(args.file), wire_text(args.name)
    if args.action == "add":
        print(members.add(name, "edit" if args.edit else "view"))
        terminal.note(f"Give this token to {name}. It is not stored, so it cannot be shown again.")
    elif args.edit:
        args.parser.error("--edit is for `add`")
    else:
        members.remove(name)
    return DONE


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
