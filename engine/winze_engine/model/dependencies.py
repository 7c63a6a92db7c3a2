"""What must be built before what."""

from collections import deque

from winze_engine.incremental.index import Index, Key
from winze_engine.incremental.memo import query
from winze_engine.model.agreements import Coverage, Reconciliation, agreements_of
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.sources import source_named
from winze_engine.model.steps.steps import writer_of
from winze_selectors import Relation


@query
def built_before(index: Index, name: str) -> list[str]:
    """The entities that this one reads."""
    built = pipeline(index, name)
    return sorted({*(built.parents if built else ()), *published_before(index, name)})


def published_before(index: Index, name: str) -> list[str]:
    """Those that it reads as they are published: as a source, as rates or as a step's input."""
    behind = (behind_source(index, read) for read in tables_read_by(index, name))
    return sorted({read.owner for read in behind if not read.is_source})


def tables_read_by(index: Index, name: str) -> tuple[Relation, ...]:
    """An entity's sources and rates, or the inputs of the step that writes it."""
    built, writer = pipeline(index, name), writer_of(index, name)
    return built.reads if built else tuple(writer.inputs.values()) if writer else ()


def behind_source(index: Index, relation: Relation) -> Relation:
    """The entity that a source stands for, if it is one."""
    entity = source_named(index, relation.owner).entity if relation.is_source else None
    return Relation.entity(entity) if entity else relation


def upstream_of(index: Index, name: str) -> dict[str, str]:
    """Every entity that this one needs, each with one that reads it on a shortest way there."""
    readers: dict[str, str] = {}
    frontier = deque([name])
    while frontier:
        reader = frontier.popleft()
        for read in built_before(index, reader):
            if read not in readers:
                readers[read] = reader
                frontier.append(read)
    return readers


def is_in_a_cycle(index: Index, name: str) -> bool:
    """That is an error of its own, and to follow a value upstream from here would never end."""
    return bool(published_before(index, name)) and name in upstream_of(index, name)


def waits_for_published(index: Index, name: str, other: str) -> bool:
    """Whether `name` cannot even be staged until `other` is published, as for a step's input."""
    inputs = _published_for(index, name)
    return any(other == read or other in upstream_of(index, read) for read in inputs)


def declaration_of(index: Index, entity: str) -> Key:
    writer = writer_of(index, entity)
    return ("step", writer.name) if writer else ("entity", entity)


def held_back_by(index: Index, agreement: Coverage | Reconciliation) -> list[str]:
    """The entities that are published only once both sides are staged and have been compared."""
    parties = agreement.parties
    # One that the other reads has to be published before the other can be compared with it.
    last = [a for a in parties if not any(waits_for_published(index, b, a) for b in parties)]
    return last if agreement.on_fail == "fail" else last[:1]


def waits_for_itself(index: Index, agreement: Coverage | Reconciliation) -> bool:
    """Whether, through other such checks, it holds back an entity that one of its sides reads."""
    waiting = [read for party in agreement.parties for read in _published_for(index, party)]
    needed: set[str] = set()
    while waiting:
        if (name := waiting.pop()) not in needed:
            needed.add(name)
            waiting += built_before(index, name)
            for other in agreements_of(index, name):
                if name in held_back_by(index, other):
                    waiting += [r for party in other.parties for r in _published_for(index, party)]
    return bool(needed) and not needed.isdisjoint(held_back_by(index, agreement))


def _published_for(index: Index, name: str) -> set[str]:
    """What must be published before this can be staged."""
    entities = [name, *upstream_of(index, name)]
    return {read for entity in entities for read in published_before(index, entity)}
