"""The methods that open, question, compile and format a model."""

from functools import partial
from pathlib import Path, PurePosixPath

from winze_daemon.handlers.model_errors import blaming_errors, first_errors, with_errors
from winze_daemon.handlers.registry import handles
from winze_daemon.handlers.requests import existing_folder, resolved, winze_version, without_model
from winze_daemon.render.openlineage import Events
from winze_daemon.rpc.job import Job
from winze_daemon.session import Session
from winze_daemon.subscription import Subscription
from winze_daemon.wire import wire_diagnostics
from winze_daemon.workspace.formatting import format_model
from winze_engine import BadRequest, Engine, format_lineage
from winze_protocol import messages as m


@handles("model.open")
def open_model(session: Session, params: m.OpenParams) -> Job | m.Opened:
    view = session.open(existing_folder(Path(), params.path))
    if not params.load:
        return m.Opened(view.model.name, None)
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
    return view.ask(lambda engine: m.Listed(engine.list_objects(params.kind), first_errors(engine)))


@handles("model.find")
def find(session: Session, params: m.FindParams) -> Job:
    asked = params.kind, params.query, params.limit
    return session.view(params).ask(lambda engine: m.Found(engine.find(*asked)))


@handles("model.get")
def get(session: Session, params: m.GetParams) -> Job:
    def describe(engine: Engine) -> m.JsonObject:
        with blaming_errors(engine):
            return with_errors(engine.get(params.selector), engine)

    return session.view(params).ask(describe)


@handles("model.export")
def export(session: Session, params: m.ExportParams) -> Job:
    if params.namespace is not None and params.format != "openlineage":
        raise BadRequest("only the format `openlineage` has a `namespace`")

    def exported(engine: Engine) -> m.JsonObject:
        if params.format == "winze":
            return engine.export()
        events = Events(engine.datasets(), params.namespace or "warehouse", winze_version())
        return {"events": events.all()}

    return session.view(params).ask(lambda engine: with_errors(exported(engine), engine))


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


@handles("format")
def format_files(session: Session, params: m.FormatParams) -> Job:
    return session.view(params).change(partial(format_model, only_check=params.check))


@handles("format.text")
def format_text(session: Session, params: m.FormatTextParams) -> Job:
    def work() -> m.FormattedText:
        formatted = format_lineage(params.text.encode())
        return m.FormattedText(None if formatted is None else formatted.decode())

    return without_model(work)
