"""What a source is made from, if it is a helper table or one of a team's own models."""

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.handwritten.joined import joined
from winze_engine.model.locations import owners_of_helper, sources_of_entity
from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.sources import source_named
from winze_engine.model.steps.steps import writer_of
from winze_selectors import Ref, Relation, parse


@query
def sources_behind(index: Index, source: str) -> list[str]:
    """Every source whose rows may reach this one that way, however far back."""
    waiting, found = _behind(index, source), set[Relation]()
    while waiting:
        if (table := waiting.pop()) not in found:
            found.add(table)
            waiting += _holds_rows_of(index, table)
    return sorted(table.owner for table in found if table.is_source)


def _holds_rows_of(index: Index, table: Relation) -> list[Relation]:
    name = table.owner
    if table.is_source:
        entity = source_named(index, name).entity
        return [Relation.entity(entity)] if entity else _behind(index, name)
    if table.role == "mart":
        if grouped := rollup(index, name):
            return [Relation.mart(grouped.of)]
        flattened = mart(index, name)
        return list(map(Relation.entity, flattened.entities_read if flattened else ()))
    built, writer = pipeline(index, name), writer_of(index, name)
    reads = built.reads if built else tuple(writer.inputs.values()) if writer else ()
    return [*reads, *map(Relation.source, sources_of_entity(index, name))]


def _behind(index: Index, source: str) -> list[Relation]:
    owners = owners_of_helper(index, source_named(index, source))
    return [*map(Relation.entity, owners), *_read_by_their_models(index, source)]


def _read_by_their_models(index: Index, source: str) -> list[Relation]:
    """The nearest of winze's tables above it, in the team's projects."""
    projects, start = joined(index), Relation.source(source).selector
    if projects is None or start not in projects.tables:
        return []
    waiting, seen, nearest = [start], {start}, []
    while waiting:
        for selector in set(projects.tables[waiting.pop()].may_read) - seen:
            seen.add(selector)
            if not projects.tables[selector].own:
                waiting.append(selector)
            elif isinstance(ref := parse(selector), Ref) and (table := Relation.of(ref)):
                nearest.append(table)
    return nearest
