"""The methods that reviewers, CI and Git call."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from winze_daemon.disk.yaml_files import yaml_files
from winze_daemon.handlers.registry import handles
from winze_daemon.handlers.requests import existing_folder, without_model
from winze_daemon.render.review import annotations
from winze_daemon.render.review.markdown import plan_markdown
from winze_daemon.render.review.wording import plan_text
from winze_daemon.rpc.job import Job
from winze_daemon.sandbox.comparing import compare, compare_cases
from winze_daemon.sandbox.jobs import with_sandbox
from winze_daemon.sandbox.sample_folder import find_samples
from winze_daemon.session import Session
from winze_daemon.wire import wire_diagnostics
from winze_daemon.workspace import planning
from winze_daemon.workspace.workspace import Workspace
from winze_engine import BadRequest, Engine, merge_file
from winze_protocol import review as r

_PROSE = {"text": plan_text, "markdown": plan_markdown}


@handles("plan")
def plan(session: Session, params: r.PlanParams) -> Job:
    return _with_plan(session, params, lambda plan, is_first: plan)


@handles("plan.render")
def render_plan(session: Session, params: r.RenderPlanParams) -> Job:
    root = session.view(params).model.root

    def render(plan: r.Plan, is_first: bool) -> r.Rendered:
        if write := _PROSE.get(params.format):
            return r.Rendered(write(plan, is_first), plan.failed)
        return r.Rendered(_annotated(params.format, annotations.of_plan(plan), root), plan.failed)

    return _with_plan(session, params, render)


@handles("check.render")
def render_check(session: Session, params: r.RenderCheckParams) -> Job:
    view = session.view(params)

    def render(engine: Engine) -> r.Rendered:
        found = annotations.of_diagnostics(wire_diagnostics(engine.diagnostics()))
        failed = any(annotation.level == "error" for annotation in found)
        return r.Rendered(_annotated(params.format, found, view.model.root), failed)

    return view.ask(render)


@handles("merge")
def merge(session: Session, params: r.MergeParams) -> Job:
    def work() -> r.Merged:
        base, ours, theirs = (text.encode() for text in (params.base, params.ours, params.theirs))
        if merged := merge_file(params.path, base, ours, theirs, params.marker_size):
            return r.Merged(merged.content.decode(), list(merged.conflicts))
        return r.Merged(None, [])

    return without_model(work)


@handles("merge.files")
def merge_files(session: Session, params: r.RepositoryParams) -> Job:
    folder = existing_folder(Path(), params.path)
    return without_model(lambda: yaml_files(folder))


def _with_plan(
    session: Session, params: r.PlanParams, answer: Callable[[r.Plan, bool], object]
) -> Job:
    view = session.view(params)
    root, overlays = view.model.root, view.overlays
    base = _base(root, params.base)
    source = view.model.read_at(base) if isinstance(base, str) else base

    def work(workspace: Workspace) -> object:
        # This version first: the base shares its work, and Git has time to read.
        engine = workspace.engine(overlays)
        engine.errors()
        old = planning.engine_of(workspace, source)
        plan = planning.plan_against(root, engine, base, old, params.fail_on)
        if not params.data:
            return answer(plan, old is None)
        samples = find_samples(root)
        if not samples and (cases := engine.cases(old, params.reveal)):
            return lambda box: answer(replace(plan, data=compare_cases(box, cases)), old is None)
        versions = engine.versions(old, samples, params.reveal)
        return lambda box: answer(replace(plan, data=compare(box, *versions)), old is None)

    asked = view.read(work)
    if isinstance(source, Job):
        asked.add_done_callback(lambda _: source.cancel())
    return with_sandbox(root, asked, lambda box, finish: finish(box)) if params.data else asked


def _base(root: Path, base: r.Base | None) -> planning.Base:
    if base is None:
        return None
    if (base.path is None) == (base.ref is None):
        raise BadRequest("`base` has either a `path` or a `ref`")
    return base.ref if base.path is None else existing_folder(root, base.path)


def _annotated(form: str, found: list[annotations.Annotation], root: Path) -> str:
    return annotations.FORMS[form](found, planning.folder_in_repository(root))
