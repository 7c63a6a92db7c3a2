"""The stages that convert a source's amounts, once its currencies and dates have been read."""

from collections.abc import Iterator
from itertools import count

from winze_engine.model.sources.amounts import Conversion
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.types import STRING, TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.entities.rates import UNUSABLE, Lookup, Rates, pair_of
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars.layers import Layers
from winze_engine.sql.scalars.scope import Value, any_of
from winze_engine.sql.scalars.templates import OWNER, RECIPE_INPUT, converting_template
from winze_engine.sql.text.layout import case, named


def lookups_of(reader: Mapping) -> list[Lookup]:
    return [lookup for of_field in _by_field(reader).values() for lookup in of_field]


def _by_field(reader: Mapping) -> dict[str, dict[Lookup, Conversion]]:
    numbers = count(1)
    return {
        field: {Lookup(next(numbers)): conversion for conversion in amount.conversions}
        for field, amount in reader.amounts.items()
        if amount.conversions
    }


class Converting:
    """`values` are the mapping's, in which each such amount has only been read."""

    def __init__(self, reader: Mapping, values: dict[str, Value], context: Context) -> None:
        assert reader.rates
        self._reader, self._values, self._context = reader, values, context
        self._dialect, self._rate_type = context.dialect, reader.rates.rate_type
        self._rates = Rates(reader.rates, reader.source.name, context)
        self._fields, self._layers = _by_field(reader), Layers(context.dialect)
        # Valid over the last of `stages`.
        self.converted = {field: self._converted(field) for field in self._fields}

    def stages(self, previous: str) -> list[Stage]:
        prefix, lookups = self._reader.source.name, lookups_of(self._reader)
        asking = Stage.of(
            self._context.working(f"{prefix}__asking"),
            "Which exchange rates each row needs.",
            ["*", *(column for field in self._fields for column in self._asked(field))],
            previous,
            self._dialect.fence,
        )
        rated = Stage.of(
            self._context.working(f"{prefix}__rated"),
            "Each row with its rates.",
            [f"{asking.name}.*", *(named(self._rates.found(one), one.rate) for one in lookups)],
            asking.name,
            *map(self._rates.join, lookups),
        )
        stages = [asking, *self._rates.looked_up(asking.name, lookups), rated]
        return stages + self._layers.after(f"{prefix}__converted", rated.name)

    def _asked(self, field: str) -> list[str]:
        dialect, projections = self._dialect, [named(self._values[field].sql, self._amount(field))]
        for lookup, conversion in self._fields[field].items():
            given, to = self._currency(conversion), dialect.string(conversion.to)
            pair = case([(f"{given} <> {to}", pair_of(given, to))])
            time = dialect.cast(self._values[conversion.date].sql, TIMESTAMP)
            projections += [named(pair, lookup.pair), named(time, lookup.time)]
        return projections

    def _amount(self, field: str) -> str:
        return f"{next(iter(self._fields[field])).stem}_amount"

    def _currency(self, conversion: Conversion) -> str:
        if conversion.given.field:
            return f"({self._values[conversion.given.field].sql})"
        return self._dialect.string(conversion.given.code or "")

    def _converted(self, field: str) -> Value:
        read, chain = self._values[field], self._reader.fields[field].chain
        assert chain
        owner = next(iter(self._fields[field])).stem
        inputs = [self._amount(field), *(self._factor(*one) for one in self._fields[field].items())]

        def fill(sql: str) -> str:
            return RECIPE_INPUT.sub(lambda input: inputs[int(input[1])], sql.replace(OWNER, owner))

        template = converting_template(self._dialect, chain, self._rate_type)
        for depth, lines in enumerate(template.layers, 2):
            self._layers.at(depth).extend(map(fill, lines))
        failures = [*filter(None, [read.failed]), *map(fill, template.failures)]
        return Value(fill(template.sql), any_of(failures), self._given(field))

    def _factor(self, lookup: Lookup, conversion: Conversion) -> str:
        """NULL where the row has no rate to use."""
        factor = f"NULLIF({lookup.rate}, {UNUSABLE})"
        if conversion.given.field:
            is_unchanged = f"{self._currency(conversion)} = {self._dialect.string(conversion.to)}"
            factor = case([(is_unchanged, self._dialect.cast("1", self._rate_type))], factor)
        name = f"{lookup.stem}_factor"
        self._layers.at(1).append(named(self._dialect.cast(factor, self._rate_type), name))
        return name

    def _given(self, field: str) -> str:
        """For the message of a stopped run: the amount as it came, and what it lacks."""
        lacks = [lack for one in self._fields[field].items() for lack in self._lacks(*one)]
        amount = self._values[field].given or self._dialect.cast(self._amount(field), STRING)
        return self._dialect.joined(", with ", [amount, case(lacks)])

    def _lacks(self, lookup: Lookup, conversion: Conversion) -> Iterator[tuple[str, str]]:
        string, is_needed = self._dialect.string, f"{lookup.pair} IS NOT NULL"
        wanted = f"{lookup.pair} || ' at ' || {self._dialect.cast(lookup.time, STRING)}"
        if currency := conversion.given.field:
            yield f"{self._currency(conversion)} IS NULL", string(f"no {currency}")
        yield f"{is_needed} AND {lookup.time} IS NULL", string(f"no {conversion.date}")
        yield f"{is_needed} AND {lookup.rate} IS NULL", f"'no rate from ' || {wanted}"
        yield f"{lookup.rate} = {UNUSABLE}", f"'several rates, or a bad one, from ' || {wanted}"
