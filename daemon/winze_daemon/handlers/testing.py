"""The methods that run a model's tests."""

from collections.abc import Callable

from winze_daemon.handlers.registry import handles
from winze_daemon.render.review import annotations
from winze_daemon.render.review.junit import junit
from winze_daemon.rpc.job import Job
from winze_daemon.sandbox.jobs import after
from winze_daemon.sandbox.verdicts import run_tests
from winze_daemon.session import Session
from winze_daemon.workspace.planning import folder_in_repository
from winze_engine import BadRequest
from winze_protocol import testing as t
from winze_protocol.review import Rendered


@handles("test")
def test(session: Session, params: t.TestParams) -> Job:
    return _with_results(session, params, lambda tested: tested)


@handles("test.render")
def render_tests(session: Session, params: t.RenderTestParams) -> Job:
    root = session.view(params).model.root

    def render(tested: t.Tested) -> Rendered:
        if not tested.tests:
            raise BadRequest("the model has no tests")
        folder = folder_in_repository(root)
        if params.format == "junit":
            return Rendered(junit(tested, folder), tested.failed)
        failures = [failure for result in tested.tests for failure in result.failures]
        found = annotations.of_diagnostics(failures)
        return Rendered(annotations.github(found, folder), tested.failed)

    return _with_results(session, params, render)


def _with_results(
    session: Session, params: t.TestParams, answer: Callable[[t.Tested], object]
) -> Job:
    view = session.view(params)
    root, asked = view.model.root, view.ask(lambda engine: engine.rehearsals(params.names))
    return after(
        asked, lambda job, tests: answer(run_tests(root, tests, params.cached, job.checkpoint))
    )
