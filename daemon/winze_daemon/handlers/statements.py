"""The methods that give SQL for a console."""

from winze_daemon.handlers.registry import handles
from winze_daemon.handlers.requests import without_model
from winze_daemon.rpc.job import Job
from winze_daemon.session import Session
from winze_engine import Engine
from winze_protocol.statements import SelfCheck, SelfCheckParams, Statement, StatementParams


@handles("sql")
def sql(session: Session, params: StatementParams) -> Job:
    view = session.view(params)
    return view.ask(lambda engine: Statement(engine.pasted_sql(params.selector, params.dialect)))


@handles("selfcheck")
def selfcheck(session: Session, params: SelfCheckParams) -> Job:
    def write() -> SelfCheck:
        check = Engine.selfcheck(params.dialect)
        return SelfCheck(check.sql, check.cases)

    return without_model(write)
