"""A chain with `convert`, in two parts: one that reads the amount, and one that waits for rates."""

from collections.abc import Sequence

from winze_engine.model.values.chains import INFERRED_NUMBER, Call, Chain
from winze_engine.model.values.types import INT, Type, decimal
from winze_engine.sql.scalars import numbers
from winze_engine.sql.scalars.chains import Operand, Scalar, as_type
from winze_engine.sql.scalars.expressions import lower_call
from winze_engine.sql.scalars.numbers import Exact
from winze_engine.sql.scalars.scope import Scope


def before_rates(chain: Chain) -> Chain:
    """All of it if it converts nothing. It ends at a cast, so no digit is lost between the two."""
    if not chain.converts:
        return chain
    first = [call.name for call in chain.calls].index("convert")
    casts = {i: type for i, call in enumerate(chain.calls[:first]) if (type := _number_from(call))}
    return Chain(chain.calls[: max(casts) + 1], casts[max(casts)], can_fail=True)


def lower_at_rates(scope: Scope, chain: Chain, amount: str, rates: Sequence[Exact]) -> str:
    """`amount` is what `before_rates` gave. There is a rate, or NULL, for each `convert`."""
    head, unused = before_rates(chain), list(rates)
    value: Operand = Exact(amount, head.type)
    for call in chain.calls[len(head.calls) :]:
        if call.name != "convert":
            value = lower_call(scope, value, call)
            continue
        assert not isinstance(value, Scalar)
        value, rate = numbers.bound(scope, value), numbers.bound(scope, unused.pop(0))
        scope.failures.append(f"NOT ({numbers.is_present(rate)}) AND {numbers.is_present(value)}")
        value = numbers.multiply(scope, value, rate)
    return as_type(scope, value, chain.type)


def _number_from(call: Call) -> Type | None:
    if call.step:
        return call.step.gives if call.step.gives.is_number else None
    if call.name == "to_decimal":
        return decimal(*map(int, call.args))
    return {"to_int": INT, "to_unrounded": INFERRED_NUMBER}.get(call.name)
