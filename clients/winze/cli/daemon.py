"""`winze daemon`."""

import os
from contextlib import closing
from typing import NoReturn

from winze.cli import terminal
from winze.cli.invocation import DONE, REFUSED, Commands, Invocation, path_argument
from winze.launch import DAEMON_COMMAND, running_daemon
from winze_protocol.address import default_socket
from winze_protocol.text import printable


def add_commands(commands: Commands) -> None:
    help = "run the daemon in the foreground, or ask about the running one"
    parser = commands.add_parser("daemon", help=help, description=help)
    parser.set_defaults(run=daemon, parser=parser)
    parser.add_argument("action", nargs="?", choices=["status", "stop"])
    parser.add_argument("--json", action="store_true", help="print the RPC result")
    transport = parser.add_mutually_exclusive_group()
    transport.add_argument("--stdio", action="store_true", help="serve one client")
    transport.add_argument(
        "--socket", metavar="PATH", type=path_argument, help="default: the shared one"
    )


def daemon(invocation: Invocation) -> int:
    args = invocation.args
    if args.stdio and args.action:
        args.parser.error(f"`{args.action}` is for a daemon on a socket")
    if args.stdio:
        _become_daemon("--stdio")
    path = args.socket or default_socket()
    if not args.action:
        _become_daemon(f"--socket={path}")

    is_stop = args.action == "stop"
    if not (connection := running_daemon(path)):
        terminal.note("no daemon is running")
        return DONE if is_stop else REFUSED
    with closing(connection):
        status = connection.call("daemon.shutdown" if is_stop else "daemon.status")
        if is_stop:
            connection.wait_closed()
    if args.json:
        terminal.print_json(status)
    elif is_stop:
        terminal.note(f"stopped the daemon, pid {status['pid']}")
    else:
        print(printable(f"winze {status['version']}, pid {status['pid']}, on {path}"))
        for model in status["models"]:
            print(printable(f"  {model}"))
    return DONE


def _become_daemon(transport: str) -> NoReturn:
    os.execv(DAEMON_COMMAND[0], [*DAEMON_COMMAND, transport])
