"""The methods that read samples."""

from winze_daemon.handlers.registry import handles
from winze_daemon.rpc.job import Job
from winze_daemon.sandbox.answering import answer
from winze_daemon.sandbox.jobs import aside, with_sandbox
from winze_daemon.sandbox.showing import preview
from winze_daemon.session import Session
from winze_daemon.starting.start import start
from winze_engine import Asked, BadRequest
from winze_protocol import previews as p
from winze_protocol.metrics import Answer, QueryParams

_MAX_ROWS = 10_000


@handles("preview")
def preview_object(session: Session, params: p.PreviewParams) -> Job:
    if not 0 <= params.limit <= _MAX_ROWS:
        raise BadRequest(f"`limit` goes from 0 to {_MAX_ROWS}")
    view = session.view(params)
    asked = view.ask(lambda engine: engine.preview(params.selector, params.by, params.reveal))
    return with_sandbox(
        view.model.root, asked, lambda box, question: preview(box, question, params)
    )


@handles("metric.query")
def query_metrics(session: Session, params: QueryParams) -> Job:
    view = session.view(params)
    asked = Asked(
        tuple(params.metrics),
        tuple(params.by),
        params.where,
        tuple(params.order),
        params.limit,
        params.mart,
    )
    if params.sql:
        return view.ask(lambda engine: Answer(sql=engine.query_sql(asked, params.dialect)))
    if params.dialect is not None:
        raise BadRequest("`dialect` goes with `sql`: the samples always run on DuckDB")
    inquiry = view.ask(lambda engine: engine.query(asked, params.reveal))
    return with_sandbox(view.model.root, inquiry, answer)


@handles("init")
def init(session: Session, params: p.InitParams) -> Job:
    return aside(lambda job: start(params, job.checkpoint))
