"""An error that follows from one in a library or a sibling model, shown where it is."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import structs

from winze_engine.checks.locating import Reporter
from winze_engine.diagnostics import Diagnostic, Place, Problem, Related, Span


def with_their_causes(
    reporter: Reporter, problems: Iterable[Problem], others: Mapping[str, Reporter]
) -> list[Diagnostic]:
    """Another model's mistakes count only if something here depends on what they break."""
    own: list[Problem] = []
    readers: dict[Diagnostic, list[Span]] = {}
    for problem in problems:
        causes = list(_causes(problem, others))
        for cause in causes:
            readers.setdefault(cause, []).append(reporter.span(problem.place))
        if not causes:
            own.append(problem)
    theirs = [
        structs.replace(cause, related=(*cause.related, Related("needed here", min(spans))))
        for cause, spans in readers.items()
    ]
    return reporter.diagnostics(own, theirs)


def _causes(problem: Problem, others: Mapping[str, Reporter]) -> Iterator[Diagnostic]:
    for cause in problem.causes:
        other = others[cause.folder]
        if cause.steps:
            place = Place(*cause.declaration, cause.steps)
            errors = [other.located(structs.replace(problem, place=place))]
        else:
            errors = other.errors_behind(cause.declaration)
        for found in errors:
            related = (Related(r.message, _in(cause.folder, r.span)) for r in found.related)
            yield structs.replace(found, span=_in(cause.folder, found.span), related=tuple(related))


def _in(folder: str, span: Span) -> Span:
    return structs.replace(span, path=f"{folder}/{span.path}")
