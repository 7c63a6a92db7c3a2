"""Whether all that is said of an amount's currency agrees, and the rates can be read."""

from itertools import takewhile

from winze_engine.checks.building import reads_built_entities
from winze_engine.checks.unions import field_place
from winze_engine.diagnostics import Place
from winze_engine.incremental.index import Index
from winze_engine.model.currencies import (
    Currency,
    catalog_currency,
    currencies_by_mapping,
    inherited_currency,
)
from winze_engine.model.entities.entities import Field
from winze_engine.model.locations import has_location, location_of, stored_at
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.fields import Reading
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.rates import RateTable
from winze_engine.model.sources.sources import source_named
from winze_engine.model.zones import unzoned


def currencies_agree(index: Index, built: Pipeline, found: Findings) -> None:
    if not any(reader.amounts or reader.source.entity for reader in built.mappings):
        return
    for field in built.entity.fields.values():
        if not (field.type and field.type.is_number):
            continue
        given = currencies_by_mapping(index, built, field.name)
        for reader in built.mappings:
            if reader.name not in given:
                continue
            _copy_keeps_its_currency(index, built, reader, field.name, found)
            place = field_place(built, reader, field.name)
            if code := catalog_currency(index, field):
                _is_the_catalogs(field, code, given[reader.name], place, found)
            elif given[reader.name] is None:
                _none_declares(built, field.name, given, place, found)


def _is_the_catalogs(
    field: Field, code: str, given: Currency | None, place: Place, found: Findings
) -> None:
    if given is None or given.code == code:
        return
    assert field.canonical
    held_in = given.code or "each row's own currency"
    found.add(
        "wrong-currency",
        f"the catalog has `{field.canonical}` in {code}, and this gives it in {held_in}",
        f"`convert` it to {code}, or write `currency_in: {code}` if every row is in that",
        place,
        [("the canonical field", Place("canonical_field", field.canonical, ("currency",)))],
    )


def _none_declares(
    built: Pipeline, field: str, given: dict[str, Currency | None], place: Place, found: Findings
) -> None:
    if other := next((reader for reader in built.mappings if given.get(reader.name)), None):
        found.add(
            "partial-currency",
            f"`{other.source.name}` gives `{field}` in a known currency and this mapping does "
            "not, so nothing says whether their amounts add up",
            "add `currency_in: <code>` or `currency_in: {column: <field>}`",
            place,
            [("the other mapping", field_place(built, other, field))],
        )


def _copy_keeps_its_currency(
    index: Index, built: Pipeline, reader: Mapping, field: str, found: Findings
) -> None:
    """A calculation may be a conversion by hand, and a filter may leave one currency of many."""
    amount, value = reader.amounts.get(field), reader.fields[field]
    if not (amount and amount.given.code and isinstance(value, Reading)):
        return
    unconverted = takewhile(lambda call: call.name != "convert", value.chain.calls)
    if any(call.step or call.name in ("multiply", "divide") for call in unconverted):
        return
    given = inherited_currency(index, built, reader, field)
    if given and given.code and given.code != amount.given.code:
        found.add(
            "wrong-currency",
            f"`{reader.source.entity}` has this amount in {given.code}, not {amount.given}",
            f"write `currency_in: {given.code}`",
            field_place(built, reader, field, "currency_in"),
        )


def rates_are_chosen_by_zoned_times(index: Index, built: Pipeline, found: Findings) -> None:
    for reader in built.mappings:
        for field, amount in reader.amounts.items():
            for date in dict.fromkeys(conversion.date for conversion in amount.conversions):
                if lacking := unzoned(index, built.entity.name, date):
                    message = f"{lacking.cause}, so rows near midnight could get another day's rate"
                    place = field_place(built, reader, field, "transform")
                    found.add("unzoned-time", message, lacking.help, place)


def rates_can_be_read(index: Index, rates: RateTable, found: Findings) -> None:
    name, place = rates.relation.owner, found.here.at("relation")
    if rates.entity:
        reads_built_entities(index, [name], place, found)
        return
    source, help = source_named(index, name), f"map it to an entity named `{name}`"
    if readers := index.linked("readers", name.casefold()):
        message = f"`{name}` is a source that the model reads, and no table in the silver schema"
        found.add("name-clash", message, help, place, [("read here", Place(*readers[0]))])
    elif source.entity:
        message = f"`{name}` stands for the entity `{source.entity}`"
        found.add("name-clash", message, f"write `relation: {source.entity}`", place)
    elif source.has_deletions:
        message = f"`{name}` marks deleted rows, which would still be taken for rates"
        found.add("bad-value", message, help, place)
    elif has_location(index, rates.relation):
        stored = stored_at(index, location_of(index, rates.relation))
        if builder := next((table.owner for table in stored if table.role == "entity"), None):
            message = f"`{name}` is the table of the entity `{builder}`, which must be built first"
            found.add("name-clash", message, f"write `relation: {builder}`", place)
