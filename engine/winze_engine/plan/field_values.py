"""How the way in which a mapping gets one field's value differs."""

from collections.abc import Iterator

from msgspec import structs

from winze_engine.diagnostics import Steps
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.expressions.shapes import formula
from winze_engine.model.sources.fields import Computation, FieldValue, Reading
from winze_engine.model.sources.formulas import Formula, with_bare_paths
from winze_engine.model.values.chains import Call, Chain
from winze_engine.plan.differences import (
    Class,
    Difference,
    any_other,
    became,
    shown,
)
from winze_engine.plan.entities import columns_of, rows_of


def meaning_of(condition: Formula | None) -> object:
    return condition and (_over_paths(condition), _input_types(condition))


def value_differences(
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
        of_a_reading = ("path", "fallbacks", "chain")
        handled = (*of_a_reading, "way", "name", "recipe", "inputs", "direct", "zone_in")
        for other in any_other(old, new, columns_of(entity.name, field), *handled):
            yield structs.replace(other, at=at)
    before, after = (
        value.direct if isinstance(value, Computation) else None for value in (old, new)
    )
    if before != after:
        detail = became(f"direct path for `{field}`", before, after)
        moves = columns_of(entity.name, field + names.DIRECT)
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
