"""`winze lsp`."""

from winze.cli.invocation import DONE, REFUSED, Commands, Invocation


def add_commands(commands: Commands) -> None:
    help = "serve an editor over the Language Server Protocol"
    parser = commands.add_parser("lsp", help=help, description=help)
    parser.set_defaults(run=lsp, parser=parser, json=False)
    parser.add_argument("--stdio", action="store_true", help="the default; some editors pass it")


def lsp(invocation: Invocation) -> int:
    from winze.lsp import main  # Too slow to import for `winze --help`.

    return DONE if main() else REFUSED
