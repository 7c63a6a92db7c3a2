"""The check on a balance that does not say what a missing row means: that no row is missing."""

from winze_engine.model import names
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.measures import SimpleMeasure
from winze_engine.sql.context import Context
from winze_engine.sql.messages import quoted
from winze_engine.sql.serving.measures import row_conditions, row_value
from winze_engine.sql.tables import Check, compound_check_name
from winze_engine.sql.text.layout import named, nested, select, where
from winze_selectors import Relation

GAP = "__gap"
_PLACE, _NEXT, _LAST, _HOLDS, _ROWS = (
    names.WORKING_PREFIX + name for name in ("place", "next", "last", "holds", "rows")
)
_REMEDY = (
    "In its `semi_additive`, write `missing: zero` if a balance without a row is gone, or "
    "`missing: carry` if it is unchanged"
)


def gap_checks(mart: Mart, rows: str, reads: tuple[Relation, ...], context: Context) -> list[Check]:
    """`rows` can follow FROM, and is what the mart is about to hold."""
    parts = [part for measure in mart.measures.values() for part in measure.aggregates()]
    # A balance's own conditions are fewer than those that a ratio gives it.
    parts.sort(key=lambda part: -len(part.conditions))
    checks = []
    for name, part in sorted({p.metric.name: p for p in parts if p.may_have_gaps}.items()):
        assert part.over
        time = context.id(part.over)
        find = _fewer_rows if part.series is None else _ended_series
        subject, condition = find(mart, part, rows, context)
        shown = [*(part.series or ()), part.over]
        place = quoted(shown, context.masked_in(mart.base), context)
        checks.append(
            Check(
                compound_check_name(mart.table.name, name, suffix=GAP),
                f"Each balance of {name} has a row at the next {part.over} too. {_REMEDY}.",
                f"{nested(subject)} AS balance_rows",
                (time,),
                (where(condition),),
                f"'a balance has no row after (' || {place} || ')'",
                also_reads=reads,
                detail=context.dialect.string(f". {_REMEDY}"),
            )
        )
    return checks


def _ended_series(mart: Mart, part: SimpleMeasure, rows: str, context: Context) -> tuple[str, str]:
    """After a balance of zero, the two meanings give the same figures."""
    value, time = row_value(part, context.dialect, context.id), context.id(part.over or "")
    assert value
    series = ", ".join(map(context.id, part.series or ()))
    holds = " AND ".join(
        [f"{value.sql} <> 0", *row_conditions(mart, part, context.dialect, context.id)]
    )
    placed = select(
        [
            *filter(None, [series]),
            time,
            named(f"({holds})", _HOLDS),
            named(f"DENSE_RANK() OVER (ORDER BY {time})", _PLACE),
        ],
        f"FROM {rows}",
        where(f"{time} IS NOT NULL"),
    )
    peers = f"PARTITION BY {series} " if series else ""
    followed = [
        named(f"LEAD({_PLACE}) OVER ({peers}ORDER BY {_PLACE})", _NEXT),
        named(f"MAX({_PLACE}) OVER ()", _LAST),
    ]
    subject = select(["*", *followed], f"FROM {nested(placed)} AS placed_rows")
    return subject, f"{_HOLDS} AND COALESCE({_NEXT}, {_LAST} + 1) > {_PLACE} + 1"


def _fewer_rows(mart: Mart, part: SimpleMeasure, rows: str, context: Context) -> tuple[str, str]:
    """Where the key does not hold the time, nothing says which rows are of one balance."""
    time = context.id(part.over or "")
    counts = [named("COUNT(*)", _ROWS), named(f"LEAD(COUNT(*)) OVER (ORDER BY {time})", _NEXT)]
    subject = select(
        [time, *counts], f"FROM {rows}", where(f"{time} IS NOT NULL"), f"GROUP BY {time}"
    )
    return subject, f"{_NEXT} < {_ROWS}"
