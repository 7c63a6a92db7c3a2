"""The currencies that a calculation's result is in, each with its power: a rate has 1 and -1."""

from collections import Counter
from collections.abc import Mapping

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.nodes import Node

Powers = dict[str, int]


def powers_of(node: Node, columns: Mapping[str, Powers], is_strict: bool = False) -> Powers:
    """A number in no currency goes with any. With `is_strict`, two currencies do not."""
    if node.op == "column":
        return columns.get(node.text, {})
    if node.op == "sign" or not (node.type and node.type.is_number):
        return {}
    args = node.args[1:] if node.op == "case of" else node.args
    if node.op in ("case", "case of"):
        args = (*args[1::2], args[-1])
    given = [powers_of(arg, columns, is_strict) for arg in args]
    if node.op in ("*", "/"):
        return combined(given[0], given[1], 1 if node.op == "*" else -1)
    first, *others = [powers for powers in given if powers] or [{}]
    if is_strict and (other := next((powers for powers in others if powers != first), None)):
        message = (
            f"`{node.op.upper()}` joins the currency `{_spelled(first)}` with `{_spelled(other)}`, "
            "so the result would be in no currency"
        )
        raise Invalid("mixed-units", message, "`convert` the amounts to one currency first")
    return {name: power for powers in (*others, first) for name, power in powers.items()}


def combined(left: Powers, right: Powers, sign: int) -> Powers:
    """Of a product, or with the sign -1 of a quotient."""
    total = Counter(left)
    total.update({name: sign * power for name, power in right.items()})
    return {name: power for name, power in total.items() if power}


def _spelled(powers: Powers) -> str:
    return " ".join(name if n == 1 else f"{name}^{n}" for name, n in sorted(powers.items()))
