"""`winze lsp`: a language server that passes an editor's questions on to the daemon."""

import os
import sys

from winze.lsp import commands, features
from winze.lsp.server import server

# The first two register their handlers when imported.
__all__ = ["commands", "features", "main"]


def main() -> bool:
    """Whether the editor asked for a shutdown before the end."""
    # pygls closes its output on exit, and the command line still has to flush its own.
    server.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    return server.protocol.stage == "shut down"
