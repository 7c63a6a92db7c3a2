"""How a mapping differs."""

from collections.abc import Iterator

from msgspec import structs

from winze_engine.diagnostics import Steps
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.sources.amounts import Amount
from winze_engine.model.sources.fields import FieldValue
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.rates import RateTable
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.chains import Call
from winze_engine.model.values.denominations import Denomination
from winze_engine.plan.differences import (
    Difference,
    Versions,
    any_other,
    became,
    noted,
)
from winze_engine.plan.entities import columns_of, rows_of
from winze_engine.plan.field_rules import rule_difference
from winze_engine.plan.field_values import meaning_of, value_differences
from winze_engine.plan.history import redacted_by, redactions


def source_added(versions: Versions, new: Mapping) -> Iterator[Difference]:
    before = len(versions.old.linked("mappings", new.entity))
    detail = f"adds the source `{new.source.name}` to `{new.entity}`"
    was = find_entity(versions.old, new.entity)
    if before == 1 and was and not was.is_incremental and _sources(versions, new) > 1:
        detail += f", and the column `{names.SOURCE}` arrives"
    moves = rows_of(new.entity) if before else ()
    yield Difference("additive", detail, (), moves, names_metrics=True)
    if now := find_entity(versions.new, new.entity):
        for erased in redactions(versions, redacted_by(now), [new]):
            yield structs.replace(erased, at=())


def source_removed(versions: Versions, old: Mapping) -> Iterator[Difference]:
    left, rows = _sources(versions, old), rows_of(old.entity)
    detail = f"removes the source `{old.source.name}` from `{old.entity}`"
    was = find_entity(versions.old, old.entity)
    if not left:
        yield Difference("breaking", detail + ", which is then not built", (), rows)
        return
    if was and was.is_incremental:
        detail += ", which hides its archived rows; a source that replaces it needs `renamed_from`"
        yield Difference("breaking", detail, (), rows, names_metrics=True)
        return
    if left == 1 and len(versions.old.linked("mappings", old.entity)) > 1:
        detail += f", and the column `{names.SOURCE}` leaves"
    yield Difference("restating", detail, (), rows, names_metrics=True)


def _sources(versions: Versions, mapping: Mapping) -> int:
    return len(versions.new.linked("mappings", mapping.entity))


def mapping_differences(versions: Versions, old: Mapping, new: Mapping) -> Iterator[Difference]:
    was, entity = find_entity(versions.old, new.entity), find_entity(versions.new, new.entity)
    assert was and entity
    old_names = {versions.name_now(entity.name, field): field for field in was.fields}
    if old.source.name != new.source.name:
        detail = f"follows its source, which is renamed from `{old.source.name}`"
        yield Difference("rename", detail, ("source",), columns_of(entity.name, names.SOURCE))
    # A field that the entity has lost is reported there.
    for field in entity.fields:
        old_name = old_names.get(field, "")
        before, after = old.fields.get(old_name), new.fields.get(field)
        at = ("key" if field in entity.key else "fields", field)
        if before and after:
            before = _as_named_now(versions, entity.name, before)
            yield from value_differences(entity, field, before, after, at)
            amounts = old.amounts.get(old_name), new.amounts.get(field)
            parses = bool(after.chain and after.chain.parses_a_number)
            yield from _currency_differences(versions, entity.name, field, *amounts, at, parses)
        elif before or after:
            detail = f"{'now' if after else 'no longer'} maps `{field}`"
            moves = columns_of(entity.name, field)
            if old_name:
                yield Difference("restating", detail, at, moves, entity.name)
            else:
                yield _new_field(entity, after, detail, at)
        rules = old.rules.get(old_name, ()), new.rules.get(field, ())
        if rules[0] != rules[1]:
            yield rule_difference(entity, field, *rules, (*at, "quality"), is_new=not old_name)
    for column in sorted(set(old.older_rows_lack) ^ set(new.older_rows_lack)):
        when = "now" if column in new.older_rows_lack else "no longer"
        detail = f"{when} reads `{column}` as NULL in the archived rows that never had it"
        yield Difference("additive", detail, ("older_rows_lack",))
    yield from _selection_differences(versions, old, new)
    yield from _rate_differences(versions, old, new)
    notes = ("unmapped", "freshness")
    yield from noted(old, new, *notes)
    # Its source is compared once, for all that read it.
    of_rows = ("source", "older_rows_lack", "where", "each", "per")
    handled = ("name", *of_rows, "fields", "rules", "amounts", "rates", *notes)
    yield from any_other(old, new, rows_of(entity.name), *handled)


def _selection_differences(versions: Versions, old: Mapping, new: Mapping) -> Iterator[Difference]:
    """Of the keys that say which rows there are."""
    rows = rows_of(new.entity)
    if meaning_of(old.where) != meaning_of(new.where):
        detail = became("filter", old.where, new.where)
        yield Difference("restating", detail, ("where",), rows, new.entity, names_metrics=True)
    if old.each != new.each:
        before, after = (f"`{m.each[-1]}`" if m.each else "source row" for m in (old, new))
        detail = f"gives a row for each {after}, not each {before}"
        yield Difference("breaking", detail, ("each",), rows, new.entity)
    if {versions.name_now(new.entity, field) for field in old.per} != set(new.per):
        target = find_entity(versions.new, new.entity)
        detail = became("parent", old.per, new.per)
        if target and target.picks_latest:
            yield Difference("restating", detail, ("per",), rows, new.entity)
        else:
            yield Difference("additive", detail, ("per",))


def _as_named_now(versions: Versions, entity: str, old: FieldValue) -> FieldValue:
    """`convert` names fields, which may have been renamed."""
    if not (old.chain and old.chain.converts):
        return old
    calls = tuple(
        Call(call.name, tuple(versions.name_now(entity, arg) for arg in call.args))
        if call.name == "convert"
        else call
        for call in old.chain.calls
    )
    return structs.replace(old, chain=structs.replace(old.chain, calls=calls))


def _currency_differences(
    versions: Versions,
    entity: str,
    field: str,
    old: Amount | None,
    new: Amount | None,
    at: Steps,
    parses: bool,
) -> Iterator[Difference]:
    """`currency_in` moves no value unless text is held to it, but readers must be told."""
    before, after = old and old.given, new and new.given
    if before and before.field:
        before = Denomination(field=versions.name_now(entity, before.field))
    if before != after:
        detail = became(f"currency for `{field}`", before, after)
        if parses:
            yield Difference("restating", detail, at, columns_of(entity, field))
        else:
            yield Difference("additive", detail, at, concerns=columns_of(entity, field))


def _rate_differences(versions: Versions, old: Mapping, new: Mapping) -> Iterator[Difference]:
    """A change to the entity that builds them reaches the amounts by their lineage."""
    if not (old.rates and new.rates):
        return
    owner = old.rates.entity or ""
    columns = {key: versions.name_now(owner, name) for key, name in old.rates.columns.items()}
    if (old.rates.relation, columns) != (new.rates.relation, new.rates.columns):
        detail = became("rates", _rates_text(old.rates), _rates_text(new.rates))
        converted = (field for field, amount in new.amounts.items() if amount.conversions)
        yield Difference("restating", detail, (), columns_of(new.entity, *converted), new.entity)


def _rates_text(rates: RateTable) -> str:
    return f"{rates.relation}({', '.join(rates.columns.values())})"


def _new_field(entity: Entity, value: FieldValue | None, detail: str, at: Steps) -> Difference:
    if value and value.can_fail and entity.quarantine:
        detail += ", and rejects the rows in which it cannot be read"
    elif entity.keeps_versions:
        detail += ", whose changes make more versions"
    else:
        return Difference("additive", detail, at)
    return Difference("additive", detail, at, rows_of(entity.name))
