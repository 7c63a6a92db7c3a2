"""Which function answers each method."""

from collections.abc import Callable
from typing import Any

from winze_daemon.session import Session

Handler = Callable[[Session, Any], object]
HANDLERS: dict[str, Handler] = {}


def handles(method: str) -> Callable[[Handler], Handler]:
    return lambda handler: HANDLERS.setdefault(method, handler)
