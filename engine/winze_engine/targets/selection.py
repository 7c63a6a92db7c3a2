"""What `--select` brings along."""

from collections.abc import Callable
from typing import Any

from winze_engine.incremental.index import Index, Key
from winze_engine.model.agreements import agreements_of
from winze_engine.model.dependencies import built_before, declaration_of
from winze_engine.model.entities.entities import Entity
from winze_engine.model.kinds import KINDS, per_kind
from winze_engine.model.metrics.exposures import Exposure
from winze_engine.model.metrics.marts import Mart, marts_read_by
from winze_engine.model.pipelines import pipeline
from winze_engine.model.steps.steps import Step
from winze_engine.syntax.declarations import RATE_TABLE


def needed_by(index: Index, key: Key) -> list[Key]:
    """The declarations without whose files this one's would not run."""
    kind, name = key
    resolved = KINDS[kind].resolver(index, name) if kind in _NEEDS else None
    return _NEEDS[kind](index, resolved) if resolved else []


def _entity_needs(index: Index, built: Entity) -> list[Key]:
    sources = [name.partition(".")[2] for _, name in index.linked("mappings", built.name)]
    fed = pipeline(index, built.name)
    rates = [RATE_TABLE] if fed and fed.rates else []
    return _needs_of(index, [built.name], sources) + rates


def _step_needs(index: Index, wired: Step) -> list[Key]:
    outputs = [output.name for output in wired.outputs.values()]
    sources = [table.name for table in wired.inputs.values() if table.is_source]
    return _needs_of(index, outputs, sources) + index.linked("kind", "step_file")


def _needs_of(index: Index, entities: list[str], sources: list[str]) -> list[Key]:
    read: list[str] = []
    for entity in entities:
        read += built_before(index, entity)
        read += [party for agreement in agreements_of(index, entity) for party in agreement.parties]
    # Whichever declaration reads a source first is the one that declares it to dbt.
    readers = [index.linked("readers", source.casefold())[0] for source in sources]
    return readers + [declaration_of(index, entity) for entity in read]


def _mart_needs(index: Index, flattened: Mart) -> list[Key]:
    return [declaration_of(index, entity) for entity in flattened.entities_read]


def _exposure_needs(index: Index, reader: Exposure) -> list[Key]:
    serving = [served.name for name in reader.metrics for served in marts_read_by(index, name)]
    return [("mart", name) for name in (*serving, *reader.marts)]


_NEEDS: dict[str, Callable[[Index, Any], list[Key]]] = per_kind(
    {
        "entity": _entity_needs,
        "step": _step_needs,
        "mart": _mart_needs,
        "rollup": lambda index, grouped: [("mart", grouped.of)],
        "exposure": _exposure_needs,
    },
    without="source mapping table declared relationship coverage reconcile canonical_field metric "
    "date_dimension manifest step_file rate_table template exports settings test",
)
