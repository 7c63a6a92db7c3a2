"""An answer from a model that has errors may lack something, so it comes with them."""

from collections.abc import Iterator
from contextlib import contextmanager

from winze_daemon.wire import wire_diagnostics
from winze_engine import BadRequest, Engine
from winze_engine.diagnostics import listed
from winze_protocol import messages as m

# Of those that come with an answer. `model.check` has them all.
_MOST_ERRORS = 20


def first_errors(engine: Engine) -> list[m.Diagnostic]:
    return wire_diagnostics(engine.errors()[:_MOST_ERRORS])


def with_errors(answer: m.JsonObject, engine: Engine) -> m.JsonObject:
    return answer | {"errors": errors} if (errors := first_errors(engine)) else answer


@contextmanager
def blaming_errors(engine: Engine) -> Iterator[None]:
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
