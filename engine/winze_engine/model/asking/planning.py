"""From a question to its plan: the aggregates to compute, and the formulas over them."""

import re
from collections.abc import Sequence

from msgspec import structs

from winze_engine.diagnostics import BadRequest, Invalid, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.asking.asked import Asked, Figure, Formula, Plan, Sort
from winze_engine.model.asking.binding import Binder
from winze_engine.model.asking.timing import check_offsets
from winze_engine.model.metrics.marts import Mart, mart, marts_serving, stand_in_mart
from winze_engine.model.metrics.metrics import Derived, Metric, Ratio, Simple, metric
from winze_engine.model.metrics.needs import made_of
from winze_engine.model.metrics.periods import LookBack
from winze_engine.model.values.nodes import Node
from winze_engine.syntax.specs.metrics import FilterSpec

MOST_PARTS = 500
_QUOTIENT = Node("/", (Node("column", text="above"), Node("column", text="below")))
_SORT = re.compile(r"(-)?(\w+)(?:[\s:]+(asc|desc))?", re.IGNORECASE)

# A metric, read under some offsets.
_Part = tuple[str, tuple[LookBack, ...]]


def plan_of(index: Index, asked: Asked) -> Plan:
    """Only for a model without errors."""
    wanted = list(dict.fromkeys(asked.metrics))
    if not wanted:
        raise BadRequest("name at least one metric")
    for name in wanted:
        _check_exists(index, "metric", name)
    if asked.mart is not None:
        _check_exists(index, "mart", asked.mart)
    if asked.limit is not None and asked.limit < 0:
        raise BadRequest("`limit` cannot be negative")
    dimensions = _titles(wanted, asked.by)
    planner = _Planner(index, asked, dimensions)
    metrics = {name: planner.add(name) for name in wanted}
    _check_dimensions_agree(planner.figures)
    if asked.mart and all(figure.mart.name != asked.mart for figure in planner.figures):
        raise BadRequest(f"the mart `{asked.mart}` serves none of {listed(wanted)}")
    return Plan(
        tuple(dimensions),
        metrics,
        tuple(planner.figures),
        tuple(planner.formulas),
        planner.binder.where,
        _order(asked.order, [*dimensions, *metrics]),
        asked.limit,
    )


def _check_exists(index: Index, kind: str, name: str) -> None:
    if not index.specs(kind, name):
        help = suggest(name, index.names(kind), f"`winze list {kind}s` shows them")
        raise BadRequest(f"there is no {kind} `{name}`: {help}")


def _titles(metrics: Sequence[str], by: Sequence[str]) -> dict[str, str]:
    """Where a dimension has a metric's name, the metric has the better claim."""
    folded = {name.casefold() for name in metrics}
    titles = [(f"{d}_value" if d.casefold() in folded else d, d) for d in dict.fromkeys(by)]
    seen: set[str] = set()
    for name in (*metrics, *(title for title, _ in titles)):
        if name.casefold() in seen:
            raise BadRequest(f"two columns would be named `{name}`: ask for them apart")
        seen.add(name.casefold())
    return dict(titles)


def _order(written: Sequence[str], columns: Sequence[str]) -> tuple[Sort, ...]:
    sorts: dict[str, Sort] = {}
    for text in written:
        match = _SORT.fullmatch(text.strip())
        if not (match and match[2] in columns):
            help = suggest(match[2] if match else text, columns)
            raise BadRequest(f"the answer has no column `{text}` to order by: {help}")
        is_descending = bool(match[1]) or (match[3] or "").lower() == "desc"
        sorts.setdefault(match[2], Sort(match[2], is_descending))
    return tuple(sorts.values())


class _Planner:
    def __init__(self, index: Index, asked: Asked, dimensions: dict[str, str]) -> None:
        self.figures: list[Figure] = []
        self.formulas: list[Formula] = []
        self.binder = Binder(index, dimensions, asked.where)
        self._index, self._preferred = index, asked.mart and mart(index, asked.mart)
        self._taken = {title.casefold() for title in dimensions}
        self._done: dict[_Part, str] = {}
        if asked.where is not None:
            parts = (self._metric(part) for name in asked.metrics for part in made_of(index, name))
            self.binder.read_where([m for part in parts for m in self._marts(part)])

    def add(self, name: str) -> str:
        """Without recursion, since derived metrics nest to any depth."""
        waiting: list[_Part] = [(name, ())]
        self._done = {}
        while waiting:
            part = waiting[-1]
            wanted = self._metric(part[0])
            inputs = _inputs(wanted, part[1])
            if part in self._done:
                waiting.pop()
            elif lacking := [given for given in inputs.values() if given not in self._done]:
                waiting += reversed(lacking)
            elif isinstance(wanted, Derived):
                assert wanted.expression
                read = {alias: self._done[given] for alias, given in inputs.items()}
                self._done[part] = self._formula(part, wanted.expression.tree, read)
            else:
                self._done[part] = self._aggregated(wanted, part[1], (), name)
            if len(self.figures) + len(self.formulas) > MOST_PARTS:
                raise BadRequest(f"the question is made of more than {MOST_PARTS} figures")
        return self._done[name, ()]

    def _metric(self, name: str) -> Metric:
        found = metric(self._index, name)
        assert found
        if found.missing:
            raise BadRequest(f"`{name}` is unreachable: nothing supplies {listed(found.missing)}")
        return found

    def _marts(self, wanted: Metric) -> list[Mart]:
        """None for one that is computed only from other metrics' figures."""
        if isinstance(wanted, Derived) or wanted.grain is None:
            return []
        if self._preferred and self._preferred.serves(wanted.name):
            return [self._preferred]
        if marts := marts_serving(self._index, wanted.name):
            return marts
        try:
            return [stand_in_mart(self._index, wanted)]
        except Invalid as invalid:
            raise BadRequest(
                f"no mart serves `{wanted.name}`, and its entity alone is not enough "
                f"({invalid.message}). Add it to a mart's `measures`"
            ) from None

    def _aggregated(
        self,
        wanted: Simple | Ratio,
        offsets: tuple[LookBack, ...],
        filters: tuple[FilterSpec, ...],
        asked: str,
    ) -> str:
        if marts := self._marts(wanted):
            figures = self.binder.figures(wanted.name, marts, offsets, filters)
            names = [self._figure(figure, asked) for figure in figures]
        else:
            # A ratio of two entities: each part is aggregated in a mart of its own.
            parts = [self._metric(name) for name in wanted.components()]
            simple = (part for part in parts if isinstance(part, Simple))
            names = [self._aggregated(part, offsets, wanted.filters, asked) for part in simple]
        if isinstance(wanted, Simple):
            return names[0]
        above, below = names
        return self._formula((wanted.name, offsets), _QUOTIENT, {"above": above, "below": below})

    def _figure(self, figure: Figure, asked: str) -> str:
        check_offsets(figure, asked)
        if figure.measure.metric.cumulative:
            figure = structs.replace(figure, part_of=asked)
        same = (figure.mart.name, figure.offsets, figure.measure, figure.part_of)
        for other in self.figures:
            if (other.mart.name, other.offsets, other.measure, other.part_of) == same:
                return other.name
        name = self._free_name((figure.name, figure.offsets))
        self.figures.append(structs.replace(figure, name=name))
        return name

    def _formula(self, part: _Part, tree: Node, inputs: dict[str, str]) -> str:
        self.formulas.append(Formula(self._free_name(part), tree, inputs))
        return self.formulas[-1].name

    def _free_name(self, part: _Part) -> str:
        stem = f"earlier_{part[0]}" if part[1] else part[0]
        name, count = stem, 1
        while name.casefold() in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name.casefold())
        return name


def _inputs(wanted: Metric, offsets: tuple[LookBack, ...]) -> dict[str, _Part]:
    if not (isinstance(wanted, Derived) and wanted.expression):
        return {}
    read = {alias: wanted.inputs[alias] for alias in wanted.expression.columns}
    return {
        alias: (given.metric, (*offsets, given.offset) if given.offset else offsets)
        for alias, given in read.items()
    }


def _check_dimensions_agree(figures: Sequence[Figure]) -> None:
    first, *others = figures
    for other in others:
        marts = f"the marts `{first.mart.name}` and `{other.mart.name}`"
        for title in first.groups:
            ours, theirs = (f.mart.columns[f.groups[title]] for f in (first, other))
            assert ours.type and theirs.type
            if ours.type != theirs.type and not (ours.type.is_number and theirs.type.is_number):
                raise BadRequest(f"`{title}` is {ours.type} and {theirs.type} in {marts}")
            if ours.unit and theirs.unit and ours.week_start != theirs.week_start:
                raise BadRequest(f"the weeks of {marts} start on different days, so none match")
