"""A metric as one formula over aggregates of marts' rows, or why no tool can read it so."""

import re
from collections.abc import Callable
from hashlib import blake2b
from itertools import pairwise

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid, listed
from winze_engine.incremental.index import Index
from winze_engine.model.asking.dimensions import dimensions_of, meaning_of
from winze_engine.model.entities.entities import PRIVATE
from winze_engine.model.metrics.filters import read_condition
from winze_engine.model.metrics.marts import Mart, marts_serving
from winze_engine.model.metrics.measures import SimpleMeasure
from winze_engine.model.metrics.metrics import Derived, Ratio, Simple, metric
from winze_engine.model.metrics.periods import LookBack, StartOf, Window
from winze_engine.model.values.nodes import Node
from winze_engine.sql.asking.formulas import formula_sql
from winze_engine.sql.dialects import Dialect

HELPER_PREFIX = "winze_"

# A formula is written out whole, with its inputs' formulas inside it.
_MOST_PARTS = 100
_QUOTIENT = Node("/", (Node("column", text="above"), Node("column", text="below")))


class LeftOut(Invalid):
    """The tool would give another number than winze's, or cannot take the name."""

    def __init__(self, reason: str, help: str = "ask for it with `winze query`") -> None:
        super().__init__("engine-limit", reason, help)


class Unserved(Exception):
    """No table holds the metric's rows, or the model has an error there."""


def helper_name(stem: str, *identity: object) -> str:
    """Short enough for any database, and valid in every tool whatever the stem is."""
    words = re.findall("[a-z0-9]+", stem.lower()[:24])
    digest = blake2b(repr((stem, *identity)).encode(), digest_size=4).hexdigest()
    return HELPER_PREFIX + "_".join([*words, digest])


class Figure(Struct, frozen=True):
    mart: Mart
    measure: SimpleMeasure
    # By which it is read earlier than the period, the outermost first.
    offsets: tuple[Window, ...] = ()

    @property
    def name(self) -> str:
        measure = self.measure
        return helper_name(measure.metric.name, self.mart.name, measure.conditions, self.offsets)

    @property
    def looks_back(self) -> bool:
        return bool(self.offsets) or self.measure.metric.cumulative is not None

    @property
    def is_plain(self) -> bool:
        """Whether it aggregates the rows of its period, as they stand in the mart."""
        return not (self.looks_back or self.measure.over)

    @property
    def rule(self) -> str | None:
        """Which of its points in time a period shows: first, last, avg, min or max."""
        counted = self.measure.metric
        if counted.cumulative:
            return counted.cumulative.period_agg.replace("average", "avg")
        return counted.semi_additive.rule if counted.semi_additive else None

    @property
    def is_private(self) -> bool:
        """Grouped by the key, any figure but a count gives a private column's values away."""
        counted = self.measure.metric
        read = (self.mart.columns[field] for field in counted.fields.values())
        return not counted.counts and any(column.classification in PRIVATE for column in read)


class Formula(Struct, frozen=True):
    tree: Node
    inputs: dict[str, "Figure | Formula"]


Reading = Figure | Formula


def figures_of(reading: Reading) -> list[Figure]:
    if isinstance(reading, Figure):
        return [reading]
    return [figure for given in reading.inputs.values() for figure in figures_of(given)]


def reading_sql(reading: Reading, dialect: Dialect, figure_sql: Callable[[Figure], str]) -> str:
    if isinstance(reading, Figure):
        return figure_sql(reading)
    inputs = {alias: reading_sql(of, dialect, figure_sql) for alias, of in reading.inputs.items()}
    return formula_sql(reading.tree, dialect, inputs)


def home_of(index: Index, name: str) -> Mart | None:
    """Where a tool that has one name for each metric reads it."""
    serving = marts_serving(index, name)
    for first, other in pairwise(serving):
        if _clock(first) != _clock(other):
            raise LeftOut(
                f"the marts {listed([first.name, other.name])} both serve `{name}`, and their "
                "first date roles differ",
                "measure it in one of them, and give the other a metric of its own",
            )
    return serving[0] if serving else None


def _clock(served: Mart) -> object:
    return served.first_role and meaning_of(served, served.columns[f"{served.first_role}_day"])


def reading_of(index: Index, name: str, served: Mart | None) -> Reading:
    """From that mart, or else each part from its own. Raises LeftOut or Unserved."""
    reading = _Reader(index, served).read(name, ())
    figures = figures_of(reading)
    if any(figure.looks_back for figure in figures):
        for figure in figures:
            check_follows_first_role(figure)
    return reading


def check_follows_first_role(figure: Figure) -> None:
    served, over = figure.mart, figure.measure.over
    if over and served.roles[served.first_role or ""] != over:
        raise LeftOut(
            f"`{figure.measure.metric.name}` is a balance over `{over}`, and the first date role "
            f"of `{served.name}` is on another column",
            f"put a date role on `{over}` first",
        )


class _Reader:
    def __init__(self, index: Index, served: Mart | None) -> None:
        self._index, self._served, self._parts = index, served, 0

    def read(self, name: str, offsets: tuple[Window, ...]) -> Reading:
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise LeftOut(f"written out, it has more than {_MOST_PARTS} parts")
        wanted = metric(self._index, name)
        if wanted is None or not wanted.is_sound or wanted.missing:
            raise Unserved
        if isinstance(wanted, Derived):
            assert wanted.expression
            read = {alias: wanted.inputs[alias] for alias in wanted.expression.columns}
            inputs = {
                a: self.read(of.metric, _further(offsets, of.offset)) for a, of in read.items()
            }
            return Formula(wanted.expression.tree, inputs)
        if isinstance(wanted, Simple):
            return self._figures(name, offsets)[0]
        if wanted.grain:
            above, below = self._figures(name, offsets)
        else:
            parts = (self._figures(part, offsets)[0] for part in wanted.components())
            above, below = (_filtered(part, wanted) for part in parts)
        return Formula(_QUOTIENT, {"above": above, "below": below})

    def _figures(self, name: str, offsets: tuple[Window, ...]) -> list[Figure]:
        served = self._served or home_of(self._index, name)
        if served is None or served.first_role is None or name not in served.measures:
            raise Unserved
        return [Figure(served, part, offsets) for part in served.measures[name].aggregates()]


def _further(offsets: tuple[Window, ...], offset: LookBack | None) -> tuple[Window, ...]:
    if isinstance(offset, StartOf):
        raise LeftOut(f"which days lie at {offset} depends on the period that is asked for")
    return (*offsets, offset) if offset else offsets


def _filtered(part: Figure, ratio: Ratio) -> Figure:
    """A ratio of two marts' metrics holds its filter to the columns of each."""
    columns, conditions = dimensions_of(part.mart), list(part.measure.conditions)
    for spec in ratio.filters:
        if spec.dimension not in columns:
            raise LeftOut(f"`{part.mart.name}` has no `{spec.dimension}` for its filter")
        column = part.mart.columns[columns[spec.dimension]]
        try:
            own = structs.replace(spec, dimension=column.name)
            conditions.append(read_condition(own, column.type))
        except Invalid as invalid:
            raise LeftOut(f"in its filter, {invalid.message}", invalid.help) from None
    measure = structs.replace(part.measure, conditions=tuple(conditions))
    return structs.replace(part, measure=measure)
