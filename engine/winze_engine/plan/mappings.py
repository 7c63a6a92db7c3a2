"""How a mapping differs."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec import structs

from winze_engine.diagnostics import Steps
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.entities.rules import FieldRule
from winze_engine.model.sources.amounts import Amount
from winze_engine.model.sources.fields import Computation, FieldValue, Reading
from winze_engine.model.sources.formulas import Formula, with_bare_paths
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.rates import RateTable
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.denominations import Denomination
from winze_engine.model.values.transforms import Call, Chain
from winze_engine.plan.differences import (
    Class,
    Difference,
    Versions,
    any_other,
    became,
    formula,
    noted,
    shown,
)
from winze_engine.plan.entities import columns_of, moved_by_rule, rows_of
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
            yield from _value_differences(entity, field, before, after, at)
            amounts = old.amounts.get(old_name), new.amounts.get(field)
            parses = bool(after.chain and after.chain.parses_a_number)
            yield from _currency_differences(versions, entity.name, field, *amounts, at, parses)
        elif before or after:
            detail = f"{'now' if after else 'no longer'} maps `{field}`"
            if old_name:
                yield Difference(
                    "restating", detail, at, columns_of(entity.name, field), entity.name
                )
            elif after and _may_reject(entity, after):
                detail += ", and rejects the rows in which it cannot be read"
                yield Difference("additive", detail, at, rows_of(entity.name))
            elif entity.keeps_versions:
                detail += ", whose changes make more versions"
                yield Difference("additive", detail, at, rows_of(entity.name))
            else:
                yield Difference("additive", detail, at)
        rules = old.rules.get(old_name, ()), new.rules.get(field, ())
        if rules[0] != rules[1]:
            yield _rule_difference(entity, field, *rules, (*at, "quality"), is_new=not old_name)
    for column in sorted(set(old.older_rows_lack) ^ set(new.older_rows_lack)):
        when = "now" if column in new.older_rows_lack else "no longer"
        detail = f"{when} reads `{column}` as NULL in the archived rows that never had it"
        yield Difference("additive", detail, ("older_rows_lack",))
    yield from _selection_differences(versions, old, new)
    yield from _rate_differences(versions, old, new)
    notes = ("unmapped", "freshness")
    yield from noted(old, new, *notes)
    # Its source is compared once, for all that read it.
    handled = (
        "name",
        "source",
        "fields",
        "rules",
        "older_rows_lack",
        "where",
        "each",
        "per",
        "amounts",
        "rates",
        *notes,
    )
    yield from any_other(old, new, rows_of(entity.name), *handled)


def _selection_differences(versions: Versions, old: Mapping, new: Mapping) -> Iterator[Difference]:
    """Of the keys that say which rows there are."""
    rows = rows_of(new.entity)
    if _meaning(old.where) != _meaning(new.where):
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


def _meaning(condition: Formula | None) -> object:
    return condition and (_over_paths(condition), _input_types(condition))


def _may_reject(entity: Entity, value: FieldValue) -> bool:
    return value.can_fail and entity.quarantine is not None


def _value_differences(
    entity: Entity, field: str, old: FieldValue, new: FieldValue, at: Steps
) -> Iterator[Difference]:
    if detail := _what_changed(old, new):
        severity: Class = "breaking" if field in entity.key else "restating"
        subject = f"the key field `{field}`" if field in entity.key else f"`{field}`"
        moves = columns_of(entity.name, field)
        if entity.is_incremental:
            detail += ", in its archived rows too"
        yield Difference(severity, f"{subject} {detail}", at, moves, entity.name)
    elif old.chain and new.chain and old.chain.calls != new.chain.calls:
        yield Difference("widening", f"`{field}` is read with more digits", at, (), entity.name)
    elif isinstance(old, Computation) and isinstance(new, Computation) and _way(old) != _way(new):
        severity = "restating" if "step" in (old.way, new.way) else "additive"
        yield Difference(
            severity, f"`{field}` uses `{_way(new)}` for `{_way(old)}`, with one formula", at
        )
    if type(old) is type(new):
        handled = (
            "path",
            "fallbacks",
            "chain",
            "way",
            "name",
            "recipe",
            "inputs",
            "direct",
            "zone_in",
        )
        for other in any_other(old, new, columns_of(entity.name, field), *handled):
            yield structs.replace(other, at=at)
    before, after = (
        value.direct if isinstance(value, Computation) else None for value in (old, new)
    )
    if before != after:
        detail, moves = (
            became(f"direct path for `{field}`", before, after),
            columns_of(entity.name, field + names.DIRECT),
        )
        if before is None:
            rejecting = rows_of(entity.name) if entity.quarantine else ()
            yield Difference("additive", detail, at, rejecting)
        else:
            yield Difference("restating" if after else "breaking", detail, at, moves, entity.name)


def _way(value: Computation) -> str:
    return value.name or value.way


def _what_changed(old: FieldValue, new: FieldValue) -> str | None:
    if isinstance(old, Reading) and isinstance(new, Reading):
        if old.paths != new.paths:
            before_paths, paths = (" or ".join(f"`{p}`" for p in v.paths) for v in (old, new))
            return f"is read from {paths}, not {before_paths}"
        return _chain_changed(old.chain, new.chain)
    if not (isinstance(old, Computation) and isinstance(new, Computation)):
        return f"is now {'derived' if isinstance(new, Computation) else 'read directly'}"
    before, after = old.recipe, new.recipe
    if _over_paths(old) != _over_paths(new):
        if formula(before.expression) == formula(after.expression):
            return f"is derived from {shown(new.inputs)}, not {shown(old.inputs)}"
        # A constant whose field is widened has another type, and the same value.
        if not (old.way == new.way == "value" and _formula_text(old) == _formula_text(new)):
            return f"is derived as {shown(_formula_text(new))}, not {shown(_formula_text(old))}"
    if old.local_zone != new.local_zone:
        return f"is read in {shown(new.local_zone or 'UTC')}, not {shown(old.local_zone or 'UTC')}"
    if _input_types(old) != _input_types(new) or before.type.scale != after.type.scale:
        return "is derived with other types"
    as_it_is = Chain((), after.type)
    return _chain_changed(old.chain or as_it_is, new.chain or as_it_is)


def _chain_changed(old: Chain, new: Chain) -> str | None:
    if _gives_the_same(old, new):
        return None
    if _spelled(old) == _spelled(new):
        return "passes through a macro step that now computes something else"
    return f"is transformed by {_spelled(new)}, not {_spelled(old)}"


def _formula_text(value: Computation) -> str:
    if value.way == "hash":
        parts = (node.text for node in value.recipe.expression.tree.walk() if node.op == "column")
        # Each is there for its length and for its text.
        return f"hash({', '.join(list(parts)[::2])})"
    return with_bare_paths(value.recipe, value.inputs)


def _over_paths(value: Computation | Formula) -> object:
    """Its formula, whatever the inputs are called."""
    return formula(value.recipe.expression, lambda alias: str(value.inputs[alias]))


def _input_types(value: Computation | Formula) -> set[object]:
    return {(value.inputs[alias], type) for alias, type in dict(value.recipe.inputs).items()}


def _gives_the_same(old: Chain, new: Chain) -> bool:
    """For every value that the old one could read."""

    def covers(before: Call, after: Call) -> bool:
        if not before.name == after.name == "to_decimal":
            return before == after
        return before.args[1] == after.args[1] and int(before.args[0]) <= int(after.args[0])

    return len(old.calls) == len(new.calls) and all(map(covers, old.calls, new.calls))


def _spelled(chain: Chain) -> str:
    calls = tuple(f"{c.name}({', '.join(c.args)})" if c.args else c.name for c in chain.calls)
    return shown(calls) if calls else "nothing"


def _rule_difference(
    entity: Entity,
    field: str,
    old: tuple[FieldRule, ...],
    new: tuple[FieldRule, ...],
    at: Steps,
    is_new: bool,
) -> Difference:
    changed = set(old) ^ set(new)
    detail = f"the rules on `{field}` changed: {', '.join(sorted({rule.test for rule in changed}))}"
    outcomes = [rule.on_fail for rule in changed]
    # Where none is written, a failed cast is quarantined.
    was_implicit = entity.quarantine and any(rule.test == "coercible" for rule in changed)
    if was_implicit:
        outcomes.append("quarantine")
    if is_new and "quarantine" not in outcomes:
        return Difference("additive", detail, at)
    is_looser = was_implicit or any(
        rule.on_fail == "quarantine" and not any(_is_as_strict(other, rule) for other in new)
        for rule in old
    )
    moves = moved_by_rule(entity.name, *outcomes)
    return Difference("restating", detail, at, moves, entity.name if is_looser else None)


def _is_as_strict(new: FieldRule, old: FieldRule) -> bool:
    if new.test != old.test or new.on_fail == "flag":
        return False
    if new.test == "in_set":
        return set(new.values) <= set(old.values)
    if not new.test.endswith(("_min", "_max")):
        return (new.values, new.pattern) == (old.values, old.pattern)
    if new.test.endswith("_min"):
        low, high = old.values[0], new.values[0]
    else:
        low, high = new.values[0], old.values[0]
    are_numbers = "-" not in low[1:] + high[1:]
    return Decimal(low) <= Decimal(high) if are_numbers else low <= high
