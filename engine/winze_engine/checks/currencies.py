"""Whether all that is said of an amount's currency agrees."""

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
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.fields import Reading
from winze_engine.model.sources.mappings import Mapping


def currencies_agree(index: Index, built: Pipeline, found: Findings) -> None:
    if not any(reader.currencies or reader.source.entity for reader in built.mappings):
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
    declared, value = reader.currencies.get(field), reader.fields[field]
    if not (declared and declared.code and isinstance(value, Reading)):
        return
    if any(call.step or call.name in ("multiply", "divide") for call in value.chain.calls):
        return
    given = inherited_currency(index, built, reader, field)
    if given and given.code and given.code != declared.code:
        found.add(
            "wrong-currency",
            f"`{reader.source.entity}` has this amount in {given.code}, not {declared.code}",
            f"write `currency_in: {given.code}`",
            field_place(built, reader, field, "currency_in"),
        )
