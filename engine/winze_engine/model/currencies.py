"""Which currency the rows of an amount are in, wherever that was declared."""

from collections.abc import Mapping as ByName

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model import names
from winze_engine.model.dependencies import is_in_a_cycle, published_before
from winze_engine.model.entities.catalog import canonical_field
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.expressions.powers import powers_of
from winze_engine.model.pipelines import Pipeline, pipeline
from winze_engine.model.sources.fields import Computation, Reading
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.step_inputs import made_from
from winze_engine.model.steps.steps import find_entity, writer_of
from winze_engine.model.values.types import STRING

# These never give two currencies one spelling.
_TIDYING = ("trim", "upper", "lower")


class Currency(Struct, frozen=True):
    """Either the one currency of every row, or the columns that together settle a row's.

    Where an amount was copied without its currency, only the entity's key settles it.
    """

    code: str | None
    columns: tuple[str, ...] = ()
    # A step has dropped the currency, and may have added up amounts in several.
    is_lost: bool = False

    def __str__(self) -> str:
        return self.code or " and ".join(self.columns)


@query
def currency_of(index: Index, entity: str, field: str) -> Currency | None:
    """None where nothing is declared, here or in what the field is made from."""
    owner = find_entity(index, entity)
    amount = owner.fields.get(field) if owner else None
    if not (owner and amount and amount.type and amount.type.is_number):
        return None
    if code := catalog_currency(index, amount):
        return Currency(code)
    if built := pipeline(index, entity):
        return _of_union(index, built, field)
    return _of_step_output(index, owner, field)


def catalog_currency(index: Index, field: Field) -> str | None:
    canonical = canonical_field(index, field.canonical) if field.canonical else None
    return canonical.currency if canonical else None


def currencies_by_mapping(index: Index, built: Pipeline, field: str) -> dict[str, Currency | None]:
    """For each mapping that maps the field, by its name."""
    return {
        reader.name: _declared(reader, field) or inherited_currency(index, built, reader, field)
        for reader in built.mappings
        if field in reader.fields
    }


def inherited_currency(
    index: Index, built: Pipeline, reader: Mapping, field: str
) -> Currency | None:
    """That of the amounts which the field is made from, if its source is an entity."""
    origin, value = reader.source.entity, reader.fields[field]
    if origin is None or is_in_a_cycle(index, reader.entity):
        return None
    read = {path.column: currency_of(index, origin, path.column) for path in value.paths}
    amounts = {column: currency for column, currency in read.items() if currency}
    if isinstance(value, Computation) and not _gives_an_amount(value, amounts):
        return None
    return _carried(set(amounts.values()), _copies(reader), built.entity)


def _declared(reader: Mapping, field: str) -> Currency | None:
    if field not in reader.amounts:
        return None
    held_in = reader.amounts[field].held
    return Currency(None, (held_in.field,)) if held_in.field else Currency(held_in.code)


def _of_union(index: Index, built: Pipeline, field: str) -> Currency | None:
    found = set(currencies_by_mapping(index, built, field).values())
    if len(found) <= 1:
        return next(iter(found), None)
    columns = {column for currency in found if currency for column in currency.columns}
    is_lost = any(currency.is_lost for currency in found if currency)
    return Currency(None, (*sorted(columns), names.SOURCE), is_lost)


def _of_step_output(index: Index, output: Entity, field: str) -> Currency | None:
    """A step may group its rows, so the key of its output settles no currency."""
    wired = writer_of(index, output.name)
    if wired is None or wired.manifest is None or is_in_a_cycle(index, output.name):
        return None

    def read_for(name: str) -> list[tuple[str, str]]:
        """Entities and their fields. Of Python, only a namesake is taken for the same."""
        read = made_from(index, wired, name)
        return [(t.name, c) for t, c, _ in read if not t.is_source and (wired.query or c == name)]

    if not any(_has_amounts(index, entity) for entity in published_before(index, output.name)):
        return None
    given = set(filter(None, (currency_of(index, *column) for column in read_for(field))))
    if not given:
        return None
    texts = (name for name, made in output.fields.items() if made.type == STRING)
    sources = {name: {column for _, column in read_for(name)} for name in texts}
    copies = {min(columns): name for name, columns in sources.items() if len(columns) == 1}
    only, *others = given
    if others or only.is_lost or not set(only.columns) <= copies.keys():
        return Currency(None, output.key, is_lost=True)
    return _carried(given, copies, output)


@query
def _has_amounts(index: Index, entity: str) -> bool:
    """Asked first, since to trace a step's SQL is slow."""
    owner = find_entity(index, entity)
    return any(currency_of(index, entity, field) for field in (owner.fields if owner else ()))


def _carried(given: set[Currency], copies: ByName[str, str], into: Entity) -> Currency | None:
    """`copies` has the field of `into` that each column of the given amounts' table became."""
    if not given:
        return None
    only, *others = given
    is_lost = any(currency.is_lost for currency in given)
    if others or is_lost or not set(only.columns) <= copies.keys():
        return Currency(None, into.key, is_lost)
    return Currency(only.code, tuple(copies[column] for column in only.columns))


def _copies(reader: Mapping) -> dict[str, str]:
    return {
        value.path.column: field
        for field, value in reader.fields.items()
        if isinstance(value, Reading) and _is_copy(value)
    }


def _is_copy(value: Reading) -> bool:
    is_whole_column = not (value.path.steps or value.fallbacks)
    is_text = value.chain.type.kind == "string"
    changes_it = is_text and any(call.name not in _TIDYING for call in value.chain.calls)
    return is_whole_column and not changes_it


def _gives_an_amount(value: Computation, amounts: ByName[str, Currency]) -> bool:
    """One amount over another does not, nor does a choice that only tests one."""
    powers = {
        n: {str(amounts[p.column]): 1} for n, p in value.inputs.items() if p.column in amounts
    }
    return bool(powers_of(value.recipe.expression.tree, powers))
