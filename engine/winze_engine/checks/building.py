"""Whether every table can be built: it has a name of its own, a source, and a turn."""

from collections import deque

from winze_engine.diagnostics import Place
from winze_engine.index import Index
from winze_engine.memo import query
from winze_engine.model.entities import entity
from winze_engine.model.pipelines import pipeline
from winze_engine.model.resolving import Findings


def table_name_is_free(index: Index, table: str, found: Findings) -> None:
    """Case does not tell tables apart on every engine, nor their files on every disk."""
    kind, name = next(iter(index.linked("relation", table.casefold())))
    if (kind, name) != (found.here.kind, found.here.name):
        message = f"the {kind} `{name}` already has a table of this name, ignoring case"
        related = [("declared here", Place(kind, name))]
        found.add("name-clash", message, "rename one of them", found.here, related)


def entity_is_fed(index: Index, name: str, found: Findings) -> None:
    if not index.linked("mappings", name):
        message = f"no mapping feeds `{name}`, so it is not built"
        help = f"add a mapping with `target: {name}`"
        found.add("unmapped-entity", message, help, found.here, severity="warning")


def reads_built_entities(index: Index, read: list[str], place: Place, found: Findings) -> None:
    for name in read:
        if entity(index, name) and not index.linked("mappings", name):
            message = f"this reads `{name}`, which no mapping feeds"
            found.add("not-built", message, f"add a mapping with `target: {name}`", place)


@query
def built_before(index: Index, name: str) -> list[str]:
    """The entities that this one reads."""
    built = pipeline(index, name)
    return built.parents if built else []


def entity_does_not_need_itself(index: Index, name: str, place: Place, found: Findings) -> None:
    reached_from: dict[str, str] = {}
    frontier = deque([name])
    while frontier and name not in reached_from:
        reader = frontier.popleft()
        for read in built_before(index, reader):
            if read not in reached_from:
                reached_from[read] = reader
                frontier.append(read)
    if name not in reached_from:
        return
    cycle = [name]
    while (reader := reached_from[cycle[-1]]) != name:
        cycle.append(reader)
    if name == min(cycle):
        path = " reads ".join(f"`{member}`" for member in [name, *reversed(cycle)])
        message = f"there is no order to build these in: {path}"
        found.add("cycle", message, "remove one of the links", place)
