"""The methods that open, question and compile a model, and those of the daemon itself."""

import os
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import msgspec

from winze_daemon.handlers.registry import handles
from winze_daemon.handlers.requests import existing_folder, resolved, without_model
from winze_daemon.render.lineage import DRAWINGS, REPORTS, choose, svg
from winze_daemon.render.openlineage import Events
from winze_daemon.rpc.job import Job
from winze_daemon.session import Session
from winze_daemon.subscription import Subscription
from winze_daemon.wire import wire_diagnostics
from winze_daemon.workspace.formatting import format_model
from winze_engine import BadRequest, Engine, format_lineage, json_schema
from winze_engine.diagnostics import listed
from winze_protocol import messages as m
from winze_protocol.openrpc import openrpc_document

# Of those that come with an answer. `model.check` has them all.
_MOST_ERRORS = 20


@handles("model.open")
def open_model(session: Session, params: m.OpenParams) -> Job:
    view = session.open(existing_folder(Path(), params.path))
    return view.ask(lambda engine: m.Opened(view.model.name, engine.fingerprint()))


@handles("model.close")
def close_model(session: Session, params: m.ModelParams) -> None:
    session.close(session.view(params), keep_warm=False)


@handles("model.check")
def check(session: Session, params: m.CheckParams) -> Job:
    view, chosen = session.view(params), (params.target, params.dialect)
    return view.ask(lambda engine: m.Checked(wire_diagnostics(engine.diagnostics(*chosen))))


@handles("model.list")
def list_objects(session: Session, params: m.ListParams) -> Job:
    view = session.view(params)
    return view.ask(lambda engine: m.Listed(engine.list_objects(params.kind), _errors(engine)))


@handles("model.find")
def find(session: Session, params: m.FindParams) -> Job:
    asked = params.kind, params.query, params.limit
    return session.view(params).ask(lambda engine: m.Found(engine.find(*asked)))


@handles("model.get")
def get(session: Session, params: m.GetParams) -> Job:
    def describe(engine: Engine) -> m.JsonObject:
        with _blaming_errors(engine):
            return _with_errors(engine.get(params.selector), engine)

    return session.view(params).ask(describe)


@handles("model.export")
def export(session: Session, params: m.ExportParams) -> Job:
    if params.namespace is not None and params.format != "openlineage":
        raise BadRequest("only the format `openlineage` has a `namespace`")

    def exported(engine: Engine) -> m.JsonObject:
        if params.format == "winze":
            return engine.export()
        events = Events(engine.datasets(), params.namespace or "warehouse", _version())
        return {"events": events.all()}

    return session.view(params).ask(lambda engine: _with_errors(exported(engine), engine))


@handles("model.subscribe")
def subscribe(session: Session, params: m.CompileParams) -> Job:
    view = session.view(params)
    if params.out is None and (params.target or params.dialect or params.select):
        raise BadRequest("`target`, `dialect` and `select` need an `out` to keep current")
    out = None if params.out is None else resolved(view.model.root, params.out)
    if out:
        session.refuse_if_upgraded()
    subscription = Subscription(
        view.model.name,
        params,
        out,
        lambda: view.overlays,
        session.notify,
        session.retire_if_upgraded,
    )
    view.set_listener(subscription.tell_if_changed)
    return view.change(subscription.start)


@handles("model.overlay")
def overlay(session: Session, params: m.OverlayParams) -> None:
    view = session.view(params)
    path = PurePosixPath(params.path)
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise BadRequest(f"`{params.path}` is not the path of a file relative to the model")
    others = {other: text for other, text in view.overlays.items() if other != str(path)}
    view.overlays = others if params.text is None else {**others, str(path): params.text.encode()}


@handles("compile")
def compile_model(session: Session, params: m.WriteParams) -> Job:
    view = session.view(params)
    if params.out is None and params.check:
        raise BadRequest("`check` needs an `out` to compare with")
    if params.out is None:
        overlays = view.overlays
        return view.read(lambda workspace: workspace.artifacts(params, overlays))
    session.refuse_if_upgraded()
    out = resolved(view.model.root, params.out)
    return view.change(lambda workspace: workspace.write(params, out, params.check))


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


@handles("format")
def format_files(session: Session, params: m.FormatParams) -> Job:
    return session.view(params).change(partial(format_model, only_check=params.check))


@handles("format.text")
def format_text(session: Session, params: m.FormatTextParams) -> Job:
    def work() -> m.FormattedText:
        formatted = format_lineage(params.text.encode())
        return m.FormattedText(None if formatted is None else formatted.decode())

    return without_model(work)


@handles("schema")
def schema(session: Session, params: m.Params) -> m.JsonObject:
    return json_schema()


@handles("daemon.status")
def status(session: Session, params: m.Params) -> m.Status:
    return m.Status(os.getpid(), _version(), session.models.names())


@handles("daemon.shutdown")
def shutdown(session: Session, params: m.Params) -> object:
    session.stop_daemon()
    return status(session, params)


@handles("rpc.discover")
def discover(session: Session, params: m.Params) -> m.JsonObject:
    return openrpc_document(_version())


def _lineage(engine: Engine, query: m.LineageParams) -> m.Lineage:
    options = query.direction, query.level, query.max_depth, query.direct_only
    with _blaming_errors(engine):
        found = msgspec.convert(engine.lineage(query.selector, *options), m.Lineage)
    return msgspec.structs.replace(found, errors=_errors(engine))


def _errors(engine: Engine) -> list[m.Diagnostic]:
    return wire_diagnostics(engine.errors()[:_MOST_ERRORS])


def _with_errors(answer: m.JsonObject, engine: Engine) -> m.JsonObject:
    return answer | {"errors": errors} if (errors := _errors(engine)) else answer


@contextmanager
def _blaming_errors(engine: Engine) -> Iterator[None]:
    """What is asked for may only seem not to be there."""
    try:
        yield
    except BadRequest as refusal:
        if not (errors := engine.errors()):
            raise
        causes = [f"{d.message}: {d.help}" for d in errors if d.severity != "error"][:3]
        first_lines = {d.span.path: d.span.line for d in reversed(errors) if d.severity == "error"}
        if first_lines:
            places = (f"{path}:{line}" for path, line in sorted(first_lines.items()))
            causes.insert(0, f"the model has errors, at {listed(places, most=5)}")
        raise BadRequest(f"{refusal} ({'; '.join(causes)})") from None


def _local_link(prefix: str, selector: str) -> str | None:
    return None if selector.startswith(("library:", "model:")) else prefix + quote(selector, "")


@cache
def _version() -> str:
    from importlib.metadata import version  # Slow to import, and seldom needed.

    return version("winze")
