"""What a mapping says of the currency of an amount."""

from collections.abc import Collection

from winze_engine.diagnostics import Invalid
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.values.denominations import Denomination, read_currency_code
from winze_engine.syntax.specs.mappings import CurrencyColumnSpec


def read_currency_in(
    written: str | CurrencyColumnSpec, amount: Field, target: Entity, mapped: Collection[str]
) -> Denomination:
    if amount.type and not amount.type.is_number:
        message = f"only a number has a currency, and `{amount.name}` is {amount.type}"
        raise Invalid("type-mismatch", message, "remove `currency_in`")
    if isinstance(written, str):
        if written in target.fields and not written.isupper():
            message = f"`{written}` is not a currency code"
            raise Invalid("bad-value", message, f"write `{{column: {written}}}`")
        return Denomination(code=read_currency_code(written))
    try:
        _check_sibling(written.column, ("string",), target, mapped)
    except Invalid as error:
        raise error.placed("column") from None
    return Denomination(field=written.column)


def _check_sibling(
    name: str, kinds: tuple[str, ...], target: Entity, mapped: Collection[str]
) -> None:
    type = target.field(name).type
    if type and type.kind not in kinds:
        message = f"`{name}` is {type}, and this takes a {' or a '.join(kinds)}"
        raise Invalid("type-mismatch", message, "name a field that is one")
    if name not in mapped:
        message = f"this mapping does not map `{name}`, so it would be NULL in every row"
        raise Invalid("unmapped-field", message, f"map `{name}` too")
