"""What must be built before what."""

from collections import deque

from winze_engine.incremental.index import Index, Key
from winze_engine.incremental.memo import query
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
    """Those that it reads as they are published: through a source, or as a step's input."""
    built, writer = pipeline(index, name), writer_of(index, name)
    reads = built.sources if built else tuple(writer.inputs.values()) if writer else ()
    behind = (behind_source(index, read) for read in reads)
    return sorted({read.owner for read in behind if not read.is_source})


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


def waits_for_published(index: Index, name: str, other: str) -> bool:
    """Whether `name` cannot even be staged until `other` is published, as for a step's input."""
    entities = [name, *upstream_of(index, name)]
    inputs = {read for entity in entities for read in published_before(index, entity)}
    return any(other == read or other in upstream_of(index, read) for read in inputs)


def declaration_of(index: Index, entity: str) -> Key:
    writer = writer_of(index, entity)
    return ("step", writer.name) if writer else ("entity", entity)
