"""A question as it is put, and the plan that answers it."""

from msgspec import Struct

from winze_engine.model.expressions.expressions import Expression
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.measures import SimpleMeasure
from winze_engine.model.metrics.periods import LookBack
from winze_engine.model.values.nodes import Node


class Asked(Struct, frozen=True):
    metrics: tuple[str, ...]
    by: tuple[str, ...] = ()
    where: str | None = None
    # Each is a column of the answer, with `-` before it or `desc` after it for the largest first.
    order: tuple[str, ...] = ()
    limit: int | None = None
    # The mart to read, of each metric that it serves.
    mart: str | None = None


class Clock(Struct, frozen=True):
    """For a figure that reads other rows than those of its own period."""

    # The columns that say which period is meant. The question's other columns choose rows.
    columns: frozenset[str]
    # The date role by whose days it looks back, if it does.
    role: str | None = None


class Figure(Struct, frozen=True):
    """One aggregate over one mart."""

    # Its column in the query's stages.
    name: str
    mart: Mart
    measure: SimpleMeasure
    # The mart's column for each dimension of the answer.
    groups: dict[str, str]
    # The parts of the question's filter, in the mart's own names. All must hold.
    conditions: tuple[Node, ...]
    # Each moves the period that is read further back.
    offsets: tuple[LookBack, ...] = ()
    clock: Clock | None = None
    # Of a cumulative one: the asked metric, all of whose marts say what the latest date is.
    part_of: str | None = None


class Formula(Struct, frozen=True):
    name: str
    tree: Node
    # The figure or the earlier formula that each of the tree's names stands for.
    inputs: dict[str, str]


class Sort(Struct, frozen=True):
    column: str
    is_descending: bool = False


class Plan(Struct, frozen=True):
    dimensions: tuple[str, ...]
    # The figure or formula that each asked metric is.
    metrics: dict[str, str]
    figures: tuple[Figure, ...]
    # Each after those that it reads.
    formulas: tuple[Formula, ...]
    where: Expression | None
    order: tuple[Sort, ...]
    limit: int | None
    # The columns by which no tie may be settled, since the order would give their values away.
    masked: frozenset[str] = frozenset()

    def figures_of(self, metric: str) -> list[Figure]:
        needed = {self.metrics[metric]}
        for formula in reversed(self.formulas):
            if formula.name in needed:
                needed.update(formula.inputs.values())
        return [figure for figure in self.figures if figure.name in needed]


def columns_in(*trees: Node) -> set[str]:
    return {node.text for tree in trees for node in tree.walk() if node.op == "column"}
