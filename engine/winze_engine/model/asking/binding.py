"""One of a question's aggregates, in the columns of the mart that is to answer it."""

from collections.abc import Sequence

from msgspec import structs

from winze_engine.diagnostics import BadRequest, Invalid, listed
from winze_engine.incremental.index import Index
from winze_engine.model.asking.asked import Figure
from winze_engine.model.asking.dimensions import dimensions_of, marts_with, meaning_of
from winze_engine.model.asking.timing import clock_of
from winze_engine.model.expressions.expressions import Expression, parse_expression
from winze_engine.model.metrics.amounts import open_currency_columns
from winze_engine.model.metrics.filters import read_condition
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.measures import SimpleMeasure
from winze_engine.model.metrics.periods import LookBack
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.types import BOOL
from winze_engine.syntax.specs.metrics import FilterSpec


class Binder:
    """`dimensions` has the name that the question wrote for each column of the answer."""

    def __init__(self, index: Index, dimensions: dict[str, str], where: str | None) -> None:
        self._index, self._dimensions, self._text = index, dimensions, where
        self.where: Expression | None = None

    def read_where(self, marts: Sequence[Mart]) -> None:
        """Among the names of all of them, so that each can then say which it lacks."""
        if self._text is not None:
            self.where = self._where_in(*marts)

    def figures(
        self,
        metric: str,
        marts: Sequence[Mart],
        offsets: tuple[LookBack, ...],
        filters: tuple[FilterSpec, ...],
    ) -> list[Figure]:
        """Still without names: one, or for a ratio two. `filters` are those of a ratio above it."""
        names = [*self._dimensions.values(), *(self.where.columns if self.where else ())]
        first, *others = (
            [
                self._figure(served, _filtered(served, part, filters), offsets, names)
                for part in served.measures[metric].aggregates()
            ]
            for served in marts_with(metric, marts, [*names, *(f.dimension for f in filters)])
        )
        for other in others:
            if list(map(_meaning, other)) != list(map(_meaning, first)):
                raise BadRequest(
                    f"the marts `{first[0].mart.name}` and `{other[0].mart.name}` both serve "
                    f"`{metric}`, and mean different columns by this question: name one as `mart`"
                )
        for figure in first:
            _check_currency(figure)
        return first

    def _figure(
        self, served: Mart, measure: SimpleMeasure, offsets: tuple[LookBack, ...], names: list[str]
    ) -> Figure:
        columns = dimensions_of(served)
        groups = {title: columns[name] for title, name in self._dimensions.items()}
        for title, column in groups.items():
            if served.type_of(column).kind == "variant":
                raise BadRequest(
                    f"`{title}` is a variant, which cannot be grouped: map a part of it"
                )
        conditions = _parts(_renamed(self._where_in(served).tree, columns)) if self.where else ()
        figure = Figure(measure.metric.name, served, measure, groups, conditions, offsets)
        return structs.replace(figure, clock=clock_of(self._index, figure, names))

    def _where_in(self, *marts: Mart) -> Expression:
        types = {
            name: served.type_of(column)
            for served in reversed(marts)
            for name, column in dimensions_of(served).items()
        }
        try:
            where = parse_expression(self._text or "", types)
        except Invalid as invalid:
            raise BadRequest(f"in `where`, {invalid.message}: {invalid.help}") from None
        if where.type != BOOL:
            raise BadRequest("`where` is not true or false: write a condition, such as `a = 'x'`")
        return where


def _filtered(served: Mart, part: SimpleMeasure, filters: tuple[FilterSpec, ...]) -> SimpleMeasure:
    columns, more = dimensions_of(served), []
    for spec in filters:
        column = columns[spec.dimension]
        try:
            more.append(
                read_condition(structs.replace(spec, dimension=column), served.type_of(column))
            )
        except Invalid as invalid:
            raise BadRequest(f"in the filter on `{column}`, {invalid.message}") from None
    return structs.replace(part, conditions=(*part.conditions, *more))


def _renamed(node: Node, columns: dict[str, str]) -> Node:
    if node.op == "column":
        return structs.replace(node, text=columns[node.text])
    return structs.replace(node, args=tuple(_renamed(arg, columns) for arg in node.args))


def _parts(node: Node) -> tuple[Node, ...]:
    return tuple(part for arg in node.args for part in _parts(arg)) if node.op == "and" else (node,)


def _meaning(figure: Figure) -> list[object]:
    served, clock = figure.mart, figure.clock
    filtered = (n.text for part in figure.conditions for n in part.walk() if n.op == "column")
    read = [*figure.groups.values(), *filtered, *figure.measure.columns()]
    if clock and clock.role:
        read += [f"{clock.role}_day", f"{clock.role}_week"]
    return [meaning_of(served, served.columns[column]) for column in read]


def _check_currency(figure: Figure) -> None:
    settled = {*figure.groups.values(), *filter(None, map(_held_to_one_value, figure.conditions))}
    if mixed := [c for c in open_currency_columns(figure.measure) if c not in settled]:
        raise BadRequest(
            f"`{figure.measure.metric.name}` would put together amounts in several currencies: "
            f"group by {listed(mixed)}, filter to one value of that, or `convert` the amounts"
        )


def _held_to_one_value(condition: Node) -> str | None:
    sides = {arg.op: arg.text for arg in condition.args}
    is_equality = condition.op in ("=", "in") and len(condition.args) == 2
    return sides["column"] if is_equality and sides.keys() == {"column", "constant"} else None
