"""The methods that follow lineage, and draw or report it."""

from base64 import b64encode
from functools import partial
from urllib.parse import quote

import msgspec

from winze_daemon.handlers.model_errors import blaming_errors, first_errors
from winze_daemon.handlers.registry import handles
from winze_daemon.render.lineage import DRAWINGS, REPORTS, choose, svg
from winze_daemon.rpc.job import Job
from winze_daemon.session import Session
from winze_engine import BadRequest, Engine
from winze_protocol import messages as m


@handles("lineage.run")
def run_lineage(session: Session, params: m.LineageParams) -> Job:
    return session.view(params).ask(lambda engine: _lineage(engine, params))


@handles("lineage.draw")
def draw_lineage(session: Session, params: m.DrawParams) -> Job:
    draw = choose(DRAWINGS, params.format, "format")
    if (prefix := params.link_prefix) is not None:
        if params.format != "svg":
            raise BadRequest("only an `svg` has links, so only it takes a `link_prefix`")
        draw = partial(svg.draw, link=partial(_local_link, prefix))

    def drawn(engine: Engine) -> m.Drawing:
        lineage = _lineage(engine, params)
        return m.Drawing(draw(lineage), lineage.errors)

    return session.view(params).ask(drawn)


@handles("report.run")
def run_report(session: Session, params: m.ReportParams) -> Job:
    kind = choose(REPORTS, params.report, "report")

    def write(engine: Engine) -> m.Report:
        lineage = _lineage(engine, params)
        return m.Report(kind.media_type, b64encode(kind.write(lineage)).decode(), lineage.errors)

    return session.view(params).ask(write)


def _lineage(engine: Engine, query: m.LineageParams) -> m.Lineage:
    options = query.direction, query.level, query.max_depth, query.direct_only
    with blaming_errors(engine):
        found = msgspec.convert(engine.lineage(query.selector, *options), m.Lineage)
    return msgspec.structs.replace(found, errors=first_errors(engine))


def _local_link(prefix: str, selector: str) -> str | None:
    return None if selector.startswith(("library:", "model:")) else prefix + quote(selector, "")
