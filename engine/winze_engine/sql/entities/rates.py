"""The exchange rate for a pair of currencies at a time.

A join on each rate's period would compare every row with every rate, and repeat a row where two
periods overlap. So a rate is added at its start and taken away at its end, and a running sum gives
what holds at each time that is asked for.
"""

from collections.abc import Sequence

from msgspec import Struct

from winze_engine.model import names
from winze_engine.model.sources.rates import RateTable
from winze_engine.model.values.chains import Call, Chain, cast_chain
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import MAX_PRECISION, STRING, TIMESTAMP, decimal
from winze_engine.sql.context import Context
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.text.layout import case, named, where

# Stands for the rate where several hold, or one that cannot be used. It is NULL where none does.
UNUSABLE = "0"
_END = Chain((Call("nullif", ("infinity",)), *cast_chain(TIMESTAMP).calls), TIMESTAMP, True)


class Lookup(Struct, frozen=True):
    """The working columns of one conversion in a mapping: what it asks for, and what it gets."""

    number: int

    @property
    def stem(self) -> str:
        return f"{names.WORKING_PREFIX}fx_{self.number}"

    @property
    def pair(self) -> str:
        """As in `EUR to USD`. NULL if no rate is needed, or the currency is NULL."""
        return f"{self.stem}_pair"

    @property
    def time(self) -> str:
        return f"{self.stem}_time"

    @property
    def rate(self) -> str:
        return f"{self.stem}_rate"


def pair_of(given: str, to: str) -> str:
    return f"{given} || ' to ' || {to}"


class Rates:
    def __init__(self, table: RateTable, prefix: str, context: Context) -> None:
        self._table, self._prefix, self._context = table, prefix, context
        self._dialect = context.dialect

    def looked_up(self, rows: str, lookups: Sequence[Lookup]) -> list[Stage]:
        """The last has one row, and never more, for each pair and time that `rows` ask for."""
        periods = self._periods()
        of_periods = periods[-1].name
        # One that cannot be used counts twice, so that it is never the only one.
        weight, rate = "CASE WHEN rate > 0 THEN 1 ELSE 2 END", "CASE WHEN rate > 0 THEN rate END"
        lasts = "starts IS NOT NULL AND COALESCE(starts < ends, TRUE)"
        starts = ["pair", "starts AS moment", named(weight, "weight"), named(rate, "rate")]
        ends = ["pair", "ends", f"-({weight})", f"-({rate})"]
        no_rate = self._dialect.cast("NULL", self._table.rate_type)
        arms = [
            Select(starts, of_periods, [where(lasts)]),
            Select(ends, of_periods, [where("starts < ends")]),
            *(Select([f"DISTINCT {one.pair}", one.time, "0", no_rate], rows) for one in lookups),
        ]
        comment = "Where each rate starts and ends, and the times for which one is wanted."
        changes = Stage(self._name("rate_changes"), comment, arms)
        count, total = (
            f"SUM(SUM({column})) OVER (PARTITION BY pair ORDER BY moment)"
            for column in ("weight", "rate")
        )
        unusable = self._dialect.cast(UNUSABLE, self._table.rate_type)
        holding = case([(f"{count} = 1", total), (f"{count} > 1", unusable)])
        found = Stage.of(
            self._name("rates"),
            f"The rate at each such time: NULL if none holds, {UNUSABLE} if no single one does.",
            ["pair", "moment", named(self._dialect.cast(holding, self._table.rate_type), "rate")],
            changes.name,
            "WHERE pair IS NOT NULL AND moment IS NOT NULL",
            "GROUP BY pair, moment",
        )
        return [*periods, changes, found]

    def join(self, lookup: Lookup) -> str:
        """After `looked_up`. `found` is then the rate."""
        alias = lookup.stem
        on = f"{alias}.pair = {lookup.pair} AND {alias}.moment = {lookup.time}"
        return f"LEFT JOIN {self._name('rates')} AS {alias} ON {on}"

    def found(self, lookup: Lookup) -> str:
        return f"{lookup.stem}.rate"

    def _name(self, purpose: str) -> str:
        return self._context.working(f"{self._prefix}__{purpose}")

    def _periods(self) -> list[Stage]:
        return [self._of_an_entity()] if self._table.entity else self._of_any_table()

    def _of_an_entity(self) -> Stage:
        context, table = self._context, self._table
        column = {key: context.id(name) for key, name in table.columns.items()}
        times = (self._dialect.cast(column[key], TIMESTAMP) for key in ("valid_from", "valid_to"))
        return self._listed(
            [pair_of(column["from"], column["to"]), column["rate"], *times],
            f"{context.before_alias(table.relation)} AS rate_rows",
            f"WHERE {names.VALID_TO} IS NULL" if table.reads_current else "",
        )

    def _of_any_table(self) -> list[Stage]:
        """Nothing says what its types are, so it is read as strictly as a source."""
        dialect, table, type = self._dialect, self._table, self._table.rate_type
        extraction = Extraction(dialect, self._context.before_alias(table.relation))
        wide = decimal(MAX_PRECISION, MAX_PRECISION - type.whole_digits)
        types = {"from": STRING, "to": STRING, "rate": wide, "valid_from": TIMESTAMP}
        chains = {key: cast_chain(held) for key, held in types.items()} | {"valid_to": _END}
        given, to, rate, start, end = (
            extraction.read(f"fx_{key}", Path(table.columns[key]), chain)
            for key, chain in chains.items()
        )
        is_exact = dialect.has_decimals.format(rate.sql, type.scale, dialect.type_name(wide))
        # An end that cannot be read must not pass for an open one.
        usable = case([(f"{end.failed}", "NULL"), (is_exact, dialect.cast(rate.sql, type))])
        stages = extraction.stages(f"{self._prefix}__rate")
        values = [pair_of(given.sql, to.sql), usable, start.sql, end.sql]
        return [*stages, self._listed(values, stages[-1].name)]

    def _listed(self, values: list[str], rows: str, *clauses: str) -> Stage:
        projections = list(map(named, values, ("pair", "rate", "starts", "ends")))
        comment = "Each exchange rate, and when it holds."
        return Stage.of(self._name("rate_periods"), comment, projections, rows, *clauses)
