"""What the stages of one figure share: their names, and the question in its mart's columns."""

from collections.abc import Iterable, Sequence

from winze_engine.model import names
from winze_engine.model.asking.asked import Figure, columns_in
from winze_engine.model.metrics.metrics import Simple
from winze_engine.model.values.literals import number_type
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.types import BOOL, MAX_PRECISION, decimal
from winze_engine.sql.context import Context
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars.expressions import lower_expression
from winze_engine.sql.scalars.scope import Scope, any_of
from winze_engine.sql.serving.measures import ColumnSql, aggregate
from winze_engine.sql.text.layout import case, named

DAY, VALUE, _PLACE, _COUNT = (
    names.WORKING_PREFIX + name for name in ("day", "value", "place", "count")
)
_WIDE = 19


class Scan:
    """`rows` can follow FROM, and is the figure's mart."""

    def __init__(self, figure: Figure, rows: str, context: Context) -> None:
        self.figure, self.context, self.dialect = figure, context, context.dialect
        self.mart = f"{rows} AS mart"
        self.name = context.working(figure.name)
        self.time_columns = figure.clock.columns if figure.clock else frozenset()
        # The dimensions that say when, and those that say of what: each with its mart's column.
        self.periods: dict[str, str] = {}
        self.groups: dict[str, str] = {}
        for title, column in figure.groups.items():
            titles = self.periods if column in self.time_columns else self.groups
            titles[context.id(title)] = column
        self.dimensions = [*map(context.id, figure.groups)]

    def column(self, name: str) -> str:
        return f"mart.{self.context.id(name)}"

    def stage_name(self, purpose: str) -> str:
        return self.context.working(f"{self.figure.name}_{purpose}")

    def chosen_periods(self, column: ColumnSql) -> list[str]:
        on_time = (c for c in self.figure.conditions if columns_in(c) & self.time_columns)
        return [self._condition(condition, column) for condition in on_time]

    def chosen_rows(self, column: ColumnSql) -> list[str]:
        others = (c for c in self.figure.conditions if not columns_in(c) & self.time_columns)
        return [self._condition(condition, column) for condition in others]

    def _condition(self, tree: Node, column: ColumnSql) -> str:
        """A row that cannot be judged stops the query, and does not drop out of it."""
        scope = Scope(self.dialect)
        sql = lower_expression(scope, tree, {name: column(name) for name in columns_in(tree)}, BOOL)
        if failed := any_of(scope.failures):
            # A constant message would be raised while the query is planned.
            message = case([(failed, "'`where` cannot be computed for a row'")])
            return case([(failed, self.dialect.stop.format(message))], sql)
        return sql

    def aggregated(self, previous: str, groups: Sequence[str], name: str, into: str) -> list[Stage]:
        """From a stage with a `VALUE` in each row, the metric's aggregate of each group."""
        metric, stages = self.figure.measure.metric, []
        if metric.share is None:
            total = aggregate(self.dialect, metric.agg or "", VALUE)
        else:
            stages.append(self._ranked(previous, groups))
            previous = stages[-1].name
            total = self._percentile(metric, metric.share)
        comment = f"The {metric.agg} of each group."
        return [
            *stages,
            Stage.of(name, comment, [*groups, named(total, into)], previous, group_by(groups)),
        ]

    def _percentile(self, metric: Simple, share: str) -> str:
        """Only the one or two values nearest to its place have any weight."""
        given = metric.expression.type if metric.expression else None
        assert given
        decimals = len(share.partition(".")[2])
        scale = given.scale if self.dialect.basics.widens_products else given.scale + decimals
        # DuckDB keeps a product of narrow decimals narrow.
        wide = decimal(min(max(given.whole_digits + scale, _WIDE), MAX_PRECISION), scale)
        value = self.dialect.cast(VALUE, wide)
        exact = self.dialect.literal(share, number_type(share))
        distance = f"ABS({_PLACE} - 1 - ({_COUNT} - 1) * {exact})"
        weight = self.dialect.cast(f"1 - {distance}", decimal(decimals + 1, decimals))
        return f"SUM(CASE WHEN {distance} < 1\n  THEN {value} * {weight}\nEND)"

    def _ranked(self, previous: str, groups: Sequence[str]) -> Stage:
        peers = partition_by(groups)
        place = f"ROW_NUMBER() OVER ({peers}ORDER BY {VALUE} NULLS LAST)"
        columns = [
            "*",
            named(place, _PLACE),
            named(f"COUNT({VALUE}) OVER ({peers.strip()})", _COUNT),
        ]
        return Stage.of(
            self.stage_name("ranked"), "Each value's place in its group.", columns, previous
        )


def projected(columns: dict[str, str], column: ColumnSql) -> list[str]:
    return [named(column(name), title) for title, name in columns.items()]


def group_by(columns: Iterable[str]) -> str:
    listed = ", ".join(columns)
    return listed and f"GROUP BY {listed}"


def partition_by(columns: Iterable[str]) -> str:
    listed = ", ".join(columns)
    return listed and f"PARTITION BY {listed} "
