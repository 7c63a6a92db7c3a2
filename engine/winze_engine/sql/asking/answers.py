"""The whole SELECT: each mart's figures apart, then side by side, then the formulas over them."""

from collections.abc import Callable, Sequence

from winze_engine.diagnostics import BadRequest, Invalid
from winze_engine.model import names
from winze_engine.model.asking.asked import Figure, Plan, Sort
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.model.values.types import STRING
from winze_engine.sql.asking.calendar import calendar_stages
from winze_engine.sql.asking.formulas import formula_sql
from winze_engine.sql.asking.over_time import balance_stages, cumulative_stages
from winze_engine.sql.asking.scans import Scan, group_by
from winze_engine.sql.asking.totals import total_stages
from winze_engine.sql.context import Context
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.scalars.trials import try_expression
from winze_engine.sql.text.layout import named

# What can follow FROM, for a mart or a rollup.
RowsOf = Callable[[Mart | Rollup], str]
# No dimension can have these names, which BigQuery would read as the stage's whole row.
_STACKED, _JOINED = (names.WORKING_PREFIX + name for name in ("stacked", "joined"))


def answer_sql(plan: Plan, context: Context, rows_of: RowsOf) -> str:
    try:
        if plan.where:
            try_expression(context.dialect, plan.where)
    except Invalid as invalid:
        raise BadRequest(f"in `where`, {invalid.message}") from None
    scans = [Scan(figure, rows_of(figure.mart), context) for figure in plan.figures]
    passes: dict[object, list[Scan]] = {}
    for scan in scans:
        passes.setdefault(_pass_of(scan.figure), []).append(scan)
    stages, results = [], {}
    for together in passes.values():
        part_of = together[0].figure.part_of
        spanned = [s for s in scans if part_of is None or s.figure in plan.figures_of(part_of)]
        stages += _figure_stages(together, spanned, rows_of)
        results[stages[-1].name] = together
    if len(results) > 1:
        stages += _side_by_side(results, scans)
    stages += _formula_stages(plan, stages[-1].name, context)
    columns = [*map(context.id, plan.dimensions)]
    columns += [named(context.working(of), context.id(name)) for name, of in plan.metrics.items()]
    limit = "" if plan.limit is None else f"LIMIT {plan.limit}"
    stages.append(
        Stage.of("", "The answer.", columns, stages[-1].name, order_by(plan, context), limit)
    )
    return Query(stages, ()).sql


def _pass_of(figure: Figure) -> object:
    """Figures with the same one are aggregated in one pass over their mart."""
    metric = figure.measure.metric
    is_alone = metric.semi_additive or metric.cumulative or metric.share
    return figure.name if is_alone else (figure.mart.name, figure.mart.is_stand_in, figure.offsets)


def _figure_stages(together: Sequence[Scan], scans: list[Scan], rows_of: RowsOf) -> list[Stage]:
    scan = together[0]
    clock, metric = scan.figure.clock, scan.figure.measure.metric
    stages = calendar_stages(scan, scans) if clock and clock.role else []
    calendar = stages[-1].name if stages else None
    if metric.semi_additive:
        return stages + balance_stages(scan, calendar)
    if metric.cumulative and calendar:
        return stages + cumulative_stages(scan, calendar)
    return stages + total_stages(together, calendar, rows_of)


def _side_by_side(results: dict[str, list[Scan]], scans: Sequence[Scan]) -> list[Stage]:
    """A union and a GROUP BY match NULL with NULL on every database, where a join does not."""
    dimensions, no_figure = scans[0].dimensions, scans[0].dialect.basics.no_number
    selects = [
        Select(
            [*dimensions, *(named(s.name if s in own else no_figure, s.name) for s in scans)], name
        )
        for name, own in results.items()
    ]
    figures = [named(_of_any(scan), scan.name) for scan in scans]
    return [
        Stage(_STACKED, "The figures of every pass.", selects),
        Stage.of(
            _JOINED,
            "One row for each group.",
            [*dimensions, *figures],
            _STACKED,
            group_by(dimensions),
        ),
    ]


def _of_any(scan: Scan) -> str:
    """A group that only another mart has rows for has none to count."""
    figure, sql = scan.figure, f"MAX({scan.name})"
    return f"COALESCE({sql}, 0)" if figure.measure.metric.counts and not figure.clock else sql


def _formula_stages(plan: Plan, previous: str, context: Context) -> list[Stage]:
    depths: dict[str, int] = {}
    levels: dict[int, list[str]] = {}
    for formula in plan.formulas:
        depth = depths[formula.name] = 1 + max(depths.get(of, 0) for of in formula.inputs.values())
        inputs = {alias: context.working(of) for alias, of in formula.inputs.items()}
        sql = formula_sql(formula.tree, context.dialect, inputs)
        levels.setdefault(depth, ["*"]).append(named(sql, context.working(formula.name)))
    stages = []
    for depth, columns in sorted(levels.items()):
        stages.append(
            Stage.of(
                f"derived_{depth}", "Metrics that are computed from others.", columns, previous
            )
        )
        previous = stages[-1].name
    return stages


def order_by(plan: Plan, context: Context) -> str:
    """The dimensions settle every tie, so that the rows come in one order on every database."""
    sorts = {sort.column: sort for sort in plan.order}
    ties = [*plan.dimensions, *(plan.metrics if plan.masked else ())]
    sorts |= {name: Sort(name) for name in ties if name not in sorts and name not in plan.masked}
    first, terms = plan.figures[0], []
    for name, sort in sorts.items():
        sql = context.id(name)
        if name in first.groups and first.mart.type_of(first.groups[name]) == STRING:
            sql = context.dialect.in_code_point_order.format(sql)
        terms.append(f"{sql}{' DESC' if sort.is_descending else ''} NULLS LAST")
    return f"ORDER BY {', '.join(terms)}" if terms else ""
