"""What a mapping says of the currency of an amount, and the conversions that it asks for."""

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Steps
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.sources.calls import calls_of
from winze_engine.model.values.chains import Call
from winze_engine.model.values.denominations import Denomination, read_currency_code
from winze_engine.syntax.specs.mappings import CurrencyColumnSpec, KeyMappingSpec, MappingDocument


class Conversion(Struct, frozen=True):
    given: Denomination
    to: str
    # The field whose date or time chooses the rate.
    date: str


class Amount(Struct, frozen=True):
    """The currency in which a source gives it, and each `convert` that follows."""

    given: Denomination
    conversions: tuple[Conversion, ...] = ()

    @property
    def held(self) -> Denomination:
        """The currency in which the entity has it."""
        return Denomination(self.conversions[-1].to) if self.conversions else self.given

    @property
    def rated_by(self) -> list[str]:
        """The other fields from which a converted amount is made."""
        read = (name for one in self.conversions for name in (one.given.field, one.date))
        return list(dict.fromkeys(filter(None, read)))


def converts_in(written: KeyMappingSpec) -> dict[int, Call]:
    """By their places under `transform`."""
    return calls_of("convert", written)


def read_amount(spec: MappingDocument, field: Field, target: Entity) -> Amount | None:
    """For a field whose transforms are free of mistakes."""
    written = spec.key.get(field.name) or spec.fields[field.name]
    converts = converts_in(written)
    if written.currency_in is None and not converts:
        return None
    if written.currency_in is None:
        first = next(iter(converts.values())).args[0]
        named = Denomination(field=first) if first in target.fields else Denomination(first)
        message = f"nothing says which currency `{field.name}` is in before it is converted"
        raise Invalid("missing-key", message, f"add `currency_in: {named}`")
    if not (converts or (field.type and field.type.is_number)):
        message = f"only a number has a currency, and `{field.name}` is {field.type}"
        raise Invalid("type-mismatch", message, "remove `currency_in`", ("currency_in",))
    amount = Amount(_currency_in(written.currency_in, spec, target))
    for i, call in converts.items():
        conversion = _conversion(call, amount.held, spec, target, ("transform", i))
        amount = Amount(amount.given, (*amount.conversions, conversion))
    if converts and field.name in (*target.key, *target.dedupe, *spec.per):
        message = f"`{field.name}` tells rows apart or orders them, which a rate must not change"
        help = "convert the amount into a field of its own"
        raise Invalid("bad-key", message, help, ("transform", min(converts)))
    return amount


def _currency_in(
    written: str | CurrencyColumnSpec, spec: MappingDocument, target: Entity
) -> Denomination:
    if not isinstance(written, str):
        _check_sibling(written.column, ("string",), spec, target, ("currency_in", "column"))
        return Denomination(field=written.column)
    try:
        return Denomination(code=read_currency_code(written))
    except Invalid as error:
        help = f"write `{{column: {written}}}`" if written in target.fields else error.help
        raise Invalid(error.code, error.message, help, ("currency_in",)) from None


def _conversion(
    call: Call, held: Denomination, spec: MappingDocument, target: Entity, at: Steps
) -> Conversion:
    given, to, date = call.args
    if given != (expected := held.code or held.field):
        message = f"this converts from `{given}`, and the amount is in `{expected}` here"
        help = f"convert from `{expected}`, or mend `currency_in`"
        raise Invalid("wrong-currency", message, help, at)
    if held.code == to:
        raise Invalid("bad-argument", f"the amount is already in {to}", "remove `convert`", at)
    _check_sibling(date, ("date", "timestamp"), spec, target, at)
    return Conversion(held, to, date)


def _check_sibling(
    name: str, kinds: tuple[str, ...], spec: MappingDocument, target: Entity, at: Steps
) -> None:
    try:
        type = target.field(name).type
    except Invalid as error:
        raise error.placed(*at) from None
    if type and type.kind not in kinds:
        message = f"`{name}` is {type}, and this takes a {' or a '.join(kinds)}"
        raise Invalid("type-mismatch", message, "name a field that is one", at)
    written = spec.key.get(name) or spec.fields.get(name)
    if written is None:
        message = f"this mapping does not map `{name}`, so it would be NULL in every row"
        raise Invalid("unmapped-field", message, f"map `{name}` too", at)
    if converts_in(written):
        raise Invalid("type-mismatch", f"`{name}` is itself converted", "name another field", at)
