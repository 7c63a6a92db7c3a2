"""How the tables and mappings of `.lineage` files differ."""

import re
from collections.abc import Iterator

from msgspec import structs

from winze_engine.model.built_tables import built_table
from winze_engine.model.values.types import parse_type
from winze_engine.plan.differences import Difference, Versions, any_other, became, noted
from winze_engine.syntax.lineage.parser import DeclaredMapping, DeclaredTable
from winze_selectors import Ref, Relation, table_of


def declared_differences(
    versions: Versions, old: DeclaredMapping, new: DeclaredMapping
) -> Iterator[Difference]:
    target = (str(new.target),)
    inputs = (structs.replace(given, source=_now(versions, given.source)) for given in old.inputs)
    old = structs.replace(
        old, target=old.target and _now(versions, old.target), inputs=tuple(inputs)
    )
    if old.target != new.target:
        detail = became("target", old.target, new.target)
        yield Difference("breaking", detail, (), (str(old.target), *target))
    if old.inputs != new.inputs:
        before, after = (
            tuple(f"{i.source} as {i.alias}" if i.alias else str(i.source) for i in inputs)
            for inputs in (old.inputs, new.inputs)
        )
        is_reordered = sorted(before) == sorted(after)
        detail = (
            "its inputs are in another order" if is_reordered else became("inputs", before, after)
        )
        yield Difference("restating", detail, (), target)
    for key in ("expression", "filter"):
        if getattr(old, key) != getattr(new, key):
            yield Difference(
                "restating", became(key, getattr(old, key), getattr(new, key)), (), target
            )
    for noticed in noted(old, new, "notes", "properties"):
        yield Difference("additive", noticed.detail)
    yield from _external_differences(old, new)
    handled = ("target", "inputs", "expression", "filter", "notes", "properties")
    yield from any_other(old, new, target, *handled, "external_types")


def _external_differences(old: DeclaredMapping, new: DeclaredMapping) -> Iterator[Difference]:
    """Another model's changes are in no plan of this one, except where they are read."""
    was_read, is_read = ({str(given.source) for given in m.inputs} for m in (old, new))
    still_read = was_read & is_read
    for column, before in old.external_types.items():
        if column in new.external_types:
            after = new.external_types[column]
            yield from _retyped(column, before or "nothing", after or "nothing", str(new.target))
        elif table_of(column) in still_read:
            yield Difference("breaking", f"`{column}` is gone", (), (str(new.target),))
    for column in new.external_types:
        if column not in old.external_types and table_of(column) in still_read:
            yield Difference("additive", f"`{column}` is new")


def _now(versions: Versions, end: Ref) -> Ref:
    """A mapping that only follows a field's or a source's new name has not changed."""
    if (relation := Relation.of(end)) and relation.is_source:
        return structs.replace(end, table=versions.source_now(relation.owner))
    if end.column and Relation.of(end) == Relation.entity(end.table):
        return end.with_column(versions.name_now(end.table, end.column))
    return end


def table_differences(
    versions: Versions, old: DeclaredTable, new: DeclaredTable
) -> Iterator[Difference]:
    yield from any_other(old, new, (str(new.table),), "columns")
    read = built_table(versions.new, new.table)
    for column in sorted(old.columns.keys() | new.columns.keys()):
        before, after = old.columns.get(column), new.columns.get(column)
        selector = str(new.table.with_column(column))
        if before is None:
            yield Difference("additive", f"gains the column `{column}`", (column,))
        elif after is None and read and column in read.columns:
            yield Difference("additive", f"no longer declares the type of `{column}`")
        elif after is None:
            yield Difference("breaking", f"loses the column `{column}`", (), (selector,))
        else:
            changes = _retyped(column, before, after, selector)
            yield from (structs.replace(change, at=(column,)) for change in changes)


def _retyped(column: str, before: str, after: str, moves: str) -> Iterator[Difference]:
    if before.lower().split() != after.lower().split():
        detail = f"`{column}` changes from {before} to {after}"
        if _holds(after, before):
            yield Difference("widening", detail)
        else:
            yield Difference("breaking", detail, (), (moves,))


def _holds(new: str, old: str) -> bool:
    """Of declared types, which are a database's own."""
    types = parse_type(new.lower()), parse_type(old.lower())
    if types[0] and types[1]:
        return types[0].holds(types[1])
    now, was = (re.fullmatch(r"(n?varchar)\((\d+)\)", text.lower()) for text in (new, old))
    return bool(now and was and now[1] == was[1] and int(now[2]) >= int(was[2]))
