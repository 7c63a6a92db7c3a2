"""The method behind every search box."""

import msgspec

from winze_daemon.handlers.registry import handles
from winze_daemon.rpc.job import Job
from winze_daemon.session import Session
from winze_protocol.search import Matches, SearchParams


@handles("model.search")
def search(session: Session, params: SearchParams) -> Job:
    asked = params.query, params.kinds, params.external, params.offset, params.limit
    return session.view(params).ask(lambda engine: msgspec.convert(engine.search(*asked), Matches))
