"""The currency that a metric's expression gives its value in."""

from winze_engine.diagnostics import Invalid
from winze_engine.incremental.index import Index
from winze_engine.model.currencies import Currency, currency_of
from winze_engine.model.expressions.expressions import Expression
from winze_engine.model.expressions.powers import powers_of
from winze_engine.model.expressions.units import Unit, unit_of


def currency_in(
    index: Index, expression: Expression, grain: str, fields: dict[str, str]
) -> Currency | None:
    declared = {name: currency_of(index, grain, field) for name, field in fields.items()}
    amounts = {name: currency for name, currency in declared.items() if currency}
    left = powers_of(expression.tree, {name: {str(c): 1} for name, c in amounts.items()})
    amounts = {name: currency for name, currency in amounts.items() if str(currency) in left}
    if lost := [fields[name] for name, currency in amounts.items() if currency.is_lost]:
        message = f"`{lost[0]}` comes through a step that does not keep its currency beside it"
        help = (
            "give the step's output the currency's column; if the step converts, link the amount "
            "to a canonical field with a `currency`"
        )
        raise Invalid("mixed-units", message, help)
    units = {name: Unit("currency", currency=str(currency)) for name, currency in amounts.items()}
    result = unit_of(expression.tree, units)
    # A fraction may be an exchange rate, but one fraction is not the rate of every currency.
    columns = sorted({column for currency in amounts.values() for column in currency.columns})
    return Currency(None if columns else result.currency, tuple(columns)) if amounts else None
