"""One function for each row of the method table. Importing a module registers its own.

They run on the event loop, in the order of the requests, so whatever takes time goes to the
model's thread as a Job.
"""

from winze_daemon.errors import as_rpc_errors
from winze_daemon.handlers import (
    daemon,
    editing,
    lineage,
    models,
    previews,
    review,
    search,
    statements,
    testing,
)
from winze_daemon.handlers.registry import HANDLERS
from winze_daemon.session import Session
from winze_protocol import messages as m

__all__ = [
    "HANDLERS",
    "daemon",
    "editing",
    "handle",
    "lineage",
    "models",
    "previews",
    "review",
    "search",
    "statements",
    "testing",
]


def handle(session: Session, method: str, params: m.Params) -> object:
    with as_rpc_errors():
        return HANDLERS[method](session, params)
