"""Which of a mart's columns tell the time, and so say when a figure holds and not of what."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from winze_engine.incremental.index import Index
from winze_engine.model.metrics.flattening import Join, MartColumn
from winze_engine.model.steps.steps import find_entity


class Flattened(Protocol):
    """A mart, or one in the making."""

    @property
    def columns(self) -> Mapping[str, MartColumn]: ...

    @property
    def joins(self) -> Sequence[Join]: ...


def columns_that_follow(index: Index, served: Flattened, time: str) -> frozenset[str]:
    """The column, its date roles, what it `determines`, and what a join on those alone brings."""
    start = served.columns[time]
    entities = {column.alias: column.entity for column in served.columns.values()}
    known, waiting = set(), [(start.alias, start.field)]
    while waiting:
        alias, name = waiting.pop()
        if (alias, name) in known:
            continue
        known.add((alias, name))
        owner = find_entity(index, entities[alias])
        if owner and name in owner.fields:
            waiting += [(alias, other) for other in owner.fields[name].determines]
        for join in served.joins:
            if all((join.from_alias, ours) in known for ours, _ in join.pairs):
                waiting += [
                    (c.alias, c.field) for c in served.columns.values() if c.alias == join.alias
                ]
    return frozenset(c.name for c in served.columns.values() if (c.alias, c.field) in known)
