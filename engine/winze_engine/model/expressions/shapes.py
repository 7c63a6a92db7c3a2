"""Whether two expressions say the same."""

from collections.abc import Callable
from hashlib import blake2b

from winze_engine.model.expressions.expressions import Expression
from winze_engine.model.values.nodes import Node


def formula(expression: Expression | None, name_of: Callable[[str], str] = str) -> object:
    """Equal for two expressions that differ only in their columns' names and types."""

    def digest(op: str, *parts: object) -> bytes:
        """A part may stand twice, and comparing nested tuples would then take for ever."""
        return blake2b(repr((op, *parts)).encode()).digest()

    def shape(node: Node) -> bytes:
        args = list(map(shape, node.args))
        if node.op == "between":
            value, low, high = args
            return digest("and", digest(">=", value, low), digest("<=", value, high))
        if node.op == "case of":
            value, *args = args
            args[:-1:2] = [digest("=", value, other) for other in args[:-1:2]]
            return digest("case", *args)
        if node.op in ("cast", "constant"):
            return digest(node.op, node.text, node.type, *args)
        text = name_of(node.text) if node.op == "column" else node.text
        return digest(node.op, *filter(None, [text]), *args)

    return expression and shape(expression.tree)
