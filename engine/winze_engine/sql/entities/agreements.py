"""The checks between entities. They read staged rows, so they can hold both back."""

from winze_engine.model.agreements import Coverage, Reconciliation
from winze_engine.sql.context import Context
from winze_engine.sql.entities.upcoming import upcoming
from winze_engine.sql.messages import quoted
from winze_engine.sql.tables import Check, compound_check_name
from winze_engine.sql.text.layout import named, nested, union_all
from winze_selectors import Relation


def agreement_check(agreement: Coverage | Reconciliation, context: Context) -> Check:
    if isinstance(agreement, Coverage):
        return _coverage(agreement, context)
    return _reconcile(agreement, context)


def _staged(entities: list[str]) -> tuple[Relation, ...]:
    return tuple(Relation.helper(name, "staged") for name in entities)


def _numbered(read: list[str], context: Context) -> tuple[list[str], list[str]]:
    """The two sides call their columns differently, so both are given the same new names."""
    aliases = [f"key_{position}" for position in range(1, len(read) + 1)]
    return [named(context.id(c), alias) for c, alias in zip(read, aliases, strict=True)], aliases


def _quoted(sides: list[tuple[str, list[str]]], context: Context) -> str:
    """The columns that `_numbered` names. Each is private if it is so on either side."""
    masked = set()
    for entity, read in sides:
        _, aliases = _numbered(read, context)
        private = context.masked_in(entity)
        masked |= {alias for column, alias in zip(read, aliases, strict=True) if column in private}
    return quoted(aliases, masked, context)


def _coverage(coverage: Coverage, context: Context) -> Check:
    over = coverage.relationship
    assert over
    referring = [ours for ours, _ in over.references]
    referred = [theirs for _, theirs in over.references]
    children, aliases = _numbered(referring, context)
    parents, _ = _numbered(referred, context)
    key = _quoted([(over.child, referring), (over.parent, referred)], context)
    rows = union_all(
        [
            upcoming(over.parent, [*parents, "1 AS parents", "0 AS children"], context),
            upcoming(over.child, [*children, "0 AS parents", "1 AS children"], context),
        ]
    )
    # NULL refers to nothing, although GROUP BY would put it beside a parent's NULL.
    linked = " AND ".join(f"{alias} IS NOT NULL" for alias in aliases)
    count = f"SUM(CASE WHEN {linked} THEN children ELSE 0 END)"
    return Check(
        compound_check_name(coverage.name, suffix="_coverage"),
        f"Every {over.parent} has at least {coverage.min} of {over.child}.",
        f"{nested(rows)} AS both_ends",
        (*aliases, f"{count} AS children"),
        (f"GROUP BY {', '.join(aliases)}", f"HAVING SUM(parents) > 0 AND {count} < {coverage.min}"),
        f"'{over.parent} (' || {key} || ') has too few of {over.child}'",
        blocking=coverage.on_fail == "fail",
        also_reads=_staged(coverage.parties),
    )


def _reconcile(reconciliation: Reconciliation, context: Context) -> Check:
    arms = []
    for position, side in enumerate(reconciliation.sides):
        by, aliases = _numbered(list(side.by), context)
        total = context.dialect.aggregate(side.aggregate, context.id(side.column))
        of_left, of_right = (total, "0") if position == 0 else ("0", total)
        grouping = f"GROUP BY {', '.join(map(context.id, side.by))}" if by else ""
        totals = [named(of_left, "left_value"), named(of_right, "right_value")]
        arms.append(upcoming(side.entity, by + totals, context, grouping))
    # A group that one side lacks counts as zero there.
    left, right = "COALESCE(SUM(left_value), 0)", "COALESCE(SUM(right_value), 0)"
    groups = [(side.entity, list(side.by)) for side in reconciliation.sides]
    place = f"' at (' || {_quoted(groups, context)} || ')'" if aliases else "''"
    return Check(
        compound_check_name(reconciliation.name, suffix="_reconcile"),
        " agrees with ".join(f"{s.entity}.{s.column}" for s in reconciliation.sides) + ".",
        f"{nested(union_all(arms))} AS both_sides",
        (*aliases, named(left, "left_value"), named(right, "right_value")),
        (
            f"GROUP BY {', '.join(aliases)}" if aliases else "",
            f"HAVING ABS({left} - {right}) > {reconciliation.tolerance}",
        ),
        f"'the two sides differ' || {place}",
        blocking=reconciliation.on_fail == "fail",
        also_reads=_staged(reconciliation.parties),
    )
