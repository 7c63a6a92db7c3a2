"""A metric in the columns of one mart."""

from typing import assert_never

from msgspec import Struct

from winze_engine.diagnostics import Invalid, listed
from winze_engine.incremental.index import Index
from winze_engine.model.metrics.clocks import columns_that_follow
from winze_engine.model.metrics.filters import Condition, condition_of
from winze_engine.model.metrics.flattening import Flattening, MartColumn
from winze_engine.model.metrics.metrics import Ratio, Simple, metric
from winze_engine.model.resolving import Findings
from winze_engine.model.values.types import DATE


class SimpleMeasure(Struct, frozen=True):
    metric: Simple
    conditions: tuple[Condition, ...]
    # Of a semi-additive metric: its time column, and the rest of the key if that holds the time.
    over: str | None = None
    series: tuple[str, ...] | None = None
    # The columns that follow from `over`.
    periods: tuple[str, ...] = ()

    def columns(self) -> list[str]:
        read = [*self.metric.fields.values(), *(condition.column for condition in self.conditions)]
        return [*read, self.over] if self.over else read

    def aggregates(self) -> list["SimpleMeasure"]:
        return [self]

    @property
    def may_have_gaps(self) -> bool:
        """A balance that does not say what a row that is missing means."""
        return bool(self.metric.semi_additive and not self.metric.semi_additive.missing)

    @property
    def holds_on_every_day(self) -> bool:
        """A last balance that is carried has a figure also for days on which there is no row."""
        balance = self.metric.semi_additive
        is_timed = any(condition.column in self.periods for condition in self.conditions)
        return bool(
            balance and (balance.rule, balance.missing) == ("last", "carry") and not is_timed
        )

    @property
    def adds_up_again(self) -> bool:
        """Whether the figures of groups are enough to give the figure of their union."""
        metric = self.metric
        is_summed = metric.agg in ("sum", "count") and metric.additivity in ("additive", "flow")
        return (is_summed or metric.agg in ("min", "max")) and not metric.cumulative


class RatioMeasure(Struct, frozen=True):
    metric: Ratio
    conditions: tuple[Condition, ...]
    # Both also meet the ratio's own conditions.
    numerator: SimpleMeasure
    denominator: SimpleMeasure

    def columns(self) -> list[str]:
        """Those that it reads itself. Its aggregates have their own."""
        return [condition.column for condition in self.conditions]

    def aggregates(self) -> list[SimpleMeasure]:
        return [self.numerator, self.denominator]


Measure = SimpleMeasure | RatioMeasure


def part_names(ratio: str) -> tuple[str, str]:
    """What a ratio's two parts are called where they are held apart."""
    return f"{ratio}__numerator", f"{ratio}__denominator"


def measure_of(
    index: Index,
    wanted: Simple | Ratio,
    base: str,
    flat: Flattening,
    found: Findings,
    outer: tuple[Condition, ...] = (),
) -> Measure | None:
    if not wanted.is_sound:
        return None
    if wanted.missing:
        message = f"`{wanted.name}` is unreachable: nothing supplies {listed(wanted.missing)}"
        help = "map a field that has that `canonical`, or link a step's output to it"
        raise Invalid("unreachable-metric", message, help)
    if wanted.grain != base and isinstance(wanted, Simple):
        message = (
            f"`{wanted.name}` has a value for each `{wanted.grain}`, which a mart of `{base}` "
            "would count once for each of its own rows"
        )
        raise Invalid("mixed-grain", message, f"measure it in a mart based on `{wanted.grain}`")
    if not flat.is_complete:
        return None
    own = [
        condition_of(index, wanted.name, spec, flat.column(spec.dimension).type, found)
        for spec in wanted.filters
    ]
    if None in own:
        return None
    conditions = (*outer, *filter(None, own))
    match wanted:
        case Simple(semi_additive=None):
            return SimpleMeasure(wanted, conditions)
        case Simple():
            return _balance(index, wanted, conditions, flat)
        case Ratio():
            return _ratio(index, wanted, base, flat, found, conditions)
    assert_never(wanted)


def _ratio(
    index: Index,
    wanted: Ratio,
    base: str,
    flat: Flattening,
    found: Findings,
    conditions: tuple[Condition, ...],
) -> RatioMeasure | None:
    above, below = metric(index, wanted.numerator), metric(index, wanted.denominator)
    if not (isinstance(above, Simple) and isinstance(below, Simple)):
        return None
    if not wanted.includes_zero_denominator and not below.counts:
        # A NULL adds as little to the denominator as a zero does.
        read = [f for f in below.fields.values() if f not in (c.column for c in conditions)]
        conditions += tuple(Condition(field, "is_not_null", ()) for field in read)
    numerator = measure_of(index, above, base, flat, found, conditions)
    denominator = measure_of(index, below, base, flat, found, conditions)
    if isinstance(numerator, SimpleMeasure) and isinstance(denominator, SimpleMeasure):
        return RatioMeasure(wanted, conditions, numerator, denominator)
    return None


def _balance(
    index: Index, wanted: Simple, conditions: tuple[Condition, ...], flat: Flattening
) -> SimpleMeasure:
    assert wanted.semi_additive
    over = _time(wanted.semi_additive.over, flat)
    series = tuple(part for part in flat.key if part != over) if over in flat.key else None
    if series is None and wanted.semi_additive.missing == "carry":
        message = f"`{over}` is not in the key, so nothing says whose balance is to be carried"
        help = f"key `{wanted.grain}` by `{over}` and by what has the balance"
        raise Invalid("wrong-additivity", message, help)
    return SimpleMeasure(
        wanted, conditions, over, series, tuple(sorted(columns_that_follow(index, flat, over)))
    )


def _time(name: str, flat: Flattening) -> str:
    column = flat.column(name if name in flat.columns else flat.roles.get(name, name))
    if not _is_time(column):
        message = f"a balance is taken over time, and `{name}` is {column.type}"
        raise Invalid("type-mismatch", message, "name a date or a timestamp in `over`")
    exact = flat.columns[flat.roles[column.name.rpartition("_")[0]]] if column.unit else column
    in_key = [part for part in flat.key if part in flat.columns and _is_time(flat.columns[part])]
    is_coarser = column.unit and (column.unit, exact.type) != ("day", DATE)
    if is_coarser or (in_key and exact.name not in in_key):
        message = f"all the snapshots that share a `{name}` would be added up"
        raise Invalid("wrong-additivity", message, f"write `over: {[*in_key, exact.name][0]}`")
    return exact.name


def _is_time(column: MartColumn) -> bool:
    return column.type is None or column.type.kind in ("date", "timestamp")
