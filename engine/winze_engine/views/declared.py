"""A declared mapping as it is written, so that saving it back loses nothing."""

from collections.abc import Iterator
from urllib.parse import unquote

from winze_engine.diagnostics import Problem
from winze_engine.incremental.index import Index
from winze_engine.model.declared import declared_mapping
from winze_engine.model.externals import libraries
from winze_engine.syntax.lineage.parser import DeclaredMapping
from winze_engine.views.plain import Plain, present
from winze_engine.views.unread import hiding_place


def as_written(index: Index, name: str) -> Plain:
    mapping: DeclaredMapping = index.specs("declared", name)[0]
    problems = (p for p in declared_mapping.problems(index, name) if p.place.twin == 0)
    return present(
        declared=True,
        target=mapping.target and str(mapping.target),
        level=mapping.target and mapping.target.kind,
        inputs=[present(source=str(given.source), alias=given.alias) for given in mapping.inputs],
        expression=mapping.expression,
        filter=mapping.filter,
        notes=mapping.notes,
        properties=dict(mapping.properties),
        mistakes=[
            *({"field": field_of(p), "message": message_of(index, p)} for p in problems),
            *_in_lost_libraries(index, mapping),
        ],
        partial=mapping.is_partial or None,
    )


def _in_lost_libraries(index: Index, mapping: DeclaredMapping) -> Iterator[Plain]:
    """These are no problems of the mapping's, since the settings report such a library."""
    lost = {alias for alias, library in libraries(index).items() if library is None}
    for position, given in enumerate(mapping.inputs):
        if (alias := given.source.library) in lost:
            message = f"the library `{alias}` cannot be opened"
            yield {"field": f"inputs.{position}", "message": message}


def message_of(index: Index, problem: Problem) -> str:
    """It does not say that something is absent where an error may hide it."""
    for folder in filter(None, (cause.folder for cause in problem.causes)):
        if isinstance(other := index.external(folder), Index) and other.faulty_files:
            return f"{problem.message} in what can be read of `{folder}`"
    _, name = problem.missing or ("", "")
    hidden = name and hiding_place(index, unquote(name.rpartition(".")[2]))
    return f"`{name}` {hidden}" if hidden else problem.message


def field_of(problem: Problem) -> str:
    """The part of the mapping that is at fault."""
    match problem.place.steps:
        case ("source", position, *_):
            return f"inputs.{position}"
        case ("source",):
            return "inputs"
        case (part, *_):
            return str(part)
    return "name"
