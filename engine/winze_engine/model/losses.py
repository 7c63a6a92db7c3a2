"""Follows each condition of an `erase` to the entities that are made from the same rows."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from msgspec import Struct

from winze_engine.diagnostics import Place
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.ancestors import ancestors_of
from winze_engine.model.archives import archive_of
from winze_engine.model.dependencies import (
    behind_source,
    built_before,
    published_before,
    upstream_of,
)
from winze_engine.model.entities.entities import Entity, entity, erase_condition
from winze_engine.model.erasures import copy_of, erasers_of, field_of
from winze_engine.model.expressions.expressions import Expression
from winze_engine.model.expressions.shapes import formula
from winze_engine.model.locations import same_table, sources_of_entity
from winze_engine.model.pipelines import pipeline
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.mappings import Mapping, mapping
from winze_engine.model.steps.steps import writer_of
from winze_selectors import Relation


class Loss(Struct, frozen=True):
    """The rows that one condition erases, as they are in an entity that is made from them."""

    erasing: str
    condition: Expression
    # For each column that the condition names, the field that has the same value here, if any.
    fields: tuple[str | None, ...]
    # The entity's source, if the condition is applied to its archive.
    erased_from: str | None = None


# By entity, the losses that those who read it have to answer for.
_PassedOn = dict[str, list[Loss]]


def uncovered_losses(index: Index, name: str, vouched: set[tuple[str, str]]) -> list[Loss]:
    """Those of other entities that neither its `erase` nor what is vouched for accounts for."""
    if not index.linked("erase", ""):
        return []
    # In this order each finds those that it reads worked out, so a long chain takes no deep stack.
    passed_on = {other: _passed_on(index, other) for other in _in_order_before(index, name)}
    losses = _losses(index, name, passed_on)
    return [loss for loss in losses if (loss.erasing, loss.condition.text) not in vouched]


def vouched_for(index: Index, name: str, found: Findings | None = None) -> set[tuple[str, str]]:
    """What `erase_covers` lists: each entity with the text of a condition."""
    found = found or Findings(Place("entity", name))
    spec, vouched = index.spec("entity", name), set[tuple[str, str]]()
    for other, texts in spec.erase_covers.items() if spec else ():
        if erasing := entity.required(index, other, found.here.key("erase_covers", other), found):
            for i, text in enumerate(texts):
                place = found.here.at("erase_covers", other, i)
                if condition := found.attempt(place, erase_condition, text, erasing):
                    vouched.add((other, condition.text))
    return vouched


def _in_order_before(index: Index, name: str) -> list[str]:
    reads = {reader: built_before(index, reader) for reader in (name, *upstream_of(index, name))}
    try:
        return list(TopologicalSorter(reads).static_order())[:-1]
    except CycleError:
        return []  # That is an error of its own.


@query
def _passed_on(index: Index, name: str) -> list[Loss]:
    """Only for an entity that has no cycle behind it."""
    passed_on = {other: _passed_on(index, other) for other in published_before(index, name)}
    vouched, target = vouched_for(index, name), entity(index, name)
    conditions = target.erase if target and target.is_incremental else ()
    own = [Loss(name, one, one.columns) for one in conditions]
    # What has left its archive is still in those below, whatever it says of its opening rows.
    return own + [
        loss
        for loss in _losses(index, name, passed_on)
        if loss.erased_from or (loss.erasing, loss.condition.text) not in vouched
    ]


def _losses(index: Index, name: str, passed_on: _PassedOn) -> list[Loss]:
    """Less those for which it has the same condition, on its own fields."""
    losses: list[Loss] = []
    own: set[object] = set()
    inputs: list[Relation] = []
    if built := pipeline(index, name):
        # A mistake may have taken out the very field or condition that would cover one.
        if entity.problems(index, name) or not all(m.is_whole for m in built.mappings):
            return []
        own = {formula(condition) for condition in built.entity.erase}
        for reader in built.mappings:
            losses += _mapped(index, reader, passed_on)
        inputs = [built.rates.relation] if built.rates else []
    elif writer := writer_of(index, name):
        inputs = list(writer.inputs.values())
    for read in inputs:
        losses += _untraced(index, read, passed_on)
    others = (loss for loss in dict.fromkeys(losses) if loss.erasing != name)
    return [loss for loss in others if not _is_among(loss, own)]


def _is_among(loss: Loss, formulas: set[object]) -> bool:
    pairs = zip(loss.condition.columns, loss.fields, strict=True)
    ours = {column: field for column, field in pairs if field}
    return all(loss.fields) and formula(loss.condition, ours.__getitem__) in formulas


def _mapped(index: Index, reader: Mapping, passed_on: _PassedOn) -> Iterator[Loss]:
    source = reader.source
    kept = archive_of(index, source.name)
    is_archived = bool(kept and any(theirs.name == reader.name for _, theirs in kept.readers))
    archive = source.name if is_archived else None
    # These judge the archive by their own fields, by whatever other way its rows reach them.
    reaching = {theirs.entity for _, theirs in erasers_of(index, source.name)}
    for erasing, theirs in _erasers_of_table(index, source.name):
        is_twin = theirs.source.name != source.name
        if not (is_twin and erasing.name in reaching):
            for one in erasing.erase:
                fields = tuple(field_of(reader, theirs.fields.get(c)) for c in one.columns)
                yield Loss(erasing.name, one, fields, None if is_twin else archive)
    yield from (loss for loss in _of_ancestors(index, source.name) if loss.erasing not in reaching)
    applied = kept.erasing_origin.erase if kept and kept.erasing_origin else ()
    origin = entity(index, source.entity) if source.entity else None
    for loss in passed_on.get(source.entity or "", ()):
        if loss.erasing not in reaching:
            fields = tuple(
                copy_of(reader, origin, f) if origin and f else None for f in loss.fields
            )
            is_applied = loss.erasing == source.entity and loss.condition in applied
            yield Loss(loss.erasing, loss.condition, fields, archive if is_applied else None)


def _untraced(index: Index, read: Relation, passed_on: _PassedOn) -> list[Loss]:
    """Of a step's input or a table of rates, whose columns cannot be followed."""
    sources = [read.owner] if read.is_source else sources_of_entity(index, read.owner)
    twins = sorted(twin for source in sources for twin in same_table(index, source.casefold()))
    losses = [loss for twin in twins for loss in _erased_from(index, twin)]
    if not (behind := behind_source(index, read)).is_source:
        above = passed_on.get(behind.owner, ())
        losses += (_without_fields(loss.erasing, loss.condition) for loss in above)
    return [*losses, *_of_ancestors(index, read.owner)] if read.is_source else losses


@query
def _of_ancestors(index: Index, source: str) -> list[Loss]:
    """Of a source that is a helper table or a team's own model, and so holds others' rows."""
    ancestors = ancestors_of(index, source)
    return list(dict.fromkeys(loss for one in ancestors for loss in _erased_from(index, one)))


@query
def _erased_from(index: Index, source: str) -> list[Loss]:
    """Apart, so that an edit to one of its mappings does not reach all that is below it."""
    erasers = (erasing for erasing, _ in _erasing_readers(index, source))
    return [_without_fields(erasing.name, one) for erasing in erasers for one in erasing.erase]


def _without_fields(erasing: str, condition: Expression) -> Loss:
    return Loss(erasing, condition, (None,) * len(condition.columns))


def _erasers_of_table(index: Index, source: str) -> Iterator[tuple[Entity, Mapping]]:
    """Through this source, or another of the same table."""
    for twin in sorted(same_table(index, source.casefold())):
        yield from _erasing_readers(index, twin)


def _erasing_readers(index: Index, source: str) -> Iterator[tuple[Entity, Mapping]]:
    """Its name is case-folded."""
    for theirs in mapping.linked(index, "readers", source):
        erasing = entity(index, theirs.entity)
        if erasing and erasing.is_incremental and erasing.erase and theirs.is_whole:
            yield erasing, theirs
