"""What a number is measured in, and which sums of such numbers mean nothing."""

from collections.abc import Mapping
from functools import partial, reduce

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.types import INT


class Unit(Struct, frozen=True):
    """None where the catalog does not say, which goes with anything."""

    unit: str | None = None
    tax_basis: str | None = None
    currency: str | None = None


_WHY_NOT = {
    "unit": "the result would be neither money nor a count",
    "tax_basis": "the result would include some of the tax",
    "currency": "the result would be in no currency",
}
_KEEP_THE_UNIT = ("abs", "cast", "ceil", "floor", "negative", "nullif", "round", "trunc")


def unit_of(node: Node, columns: Mapping[str, Unit]) -> Unit:
    if node.op == "column":
        return columns.get(node.text, Unit())
    units = [unit_of(arg, columns) for arg in node.args]
    if node.op in ("+", "-"):
        return _summed(node.op, *units)
    if node.op in ("*", "/"):
        return _scaled(node, *units)
    if node.op in _KEEP_THE_UNIT:
        return units[0]
    if node.op == "case of":
        return reduce(partial(_summed, "CASE"), [*units[2::2], units[-1]])
    if node.op in ("case", "coalesce", "greatest", "least"):
        return reduce(partial(_summed, node.op.upper()), units)
    return Unit()


def _summed(op: str, left: Unit, right: Unit) -> Unit:
    for aspect, why in _WHY_NOT.items():
        ours, theirs = getattr(left, aspect), getattr(right, aspect)
        if ours and theirs and ours != theirs:
            noun = aspect.replace("_", " ")
            message = f"`{op}` joins the {noun} `{ours}` with `{theirs}`, so {why}"
            raise Invalid("mixed-units", message, f"bring both sides to one {noun} first")
    return Unit(*(getattr(left, aspect) or getattr(right, aspect) for aspect in _WHY_NOT))


def _scaled(node: Node, left: Unit, right: Unit) -> Unit:
    if node.op == "/" and right.unit in ("currency", left.unit) and right.unit:
        return Unit()
    swapped = node.op == "*" and (right.unit == "currency" or left == Unit())
    amount, factor = (right, left) if swapped else (left, right)
    # A fraction may be an exchange rate or a tax rate. A whole number is a quantity.
    is_quantity = node.args[not swapped].type == INT or factor.unit == "count"
    return amount if is_quantity else Unit(amount.unit)
