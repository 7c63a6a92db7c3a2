"""The tree of a user's SQL expression."""

from collections.abc import Iterator

from msgspec import Struct

from winze_engine.model.values.types import Type


class Node(Struct, frozen=True, cache_hash=True):
    """`op` is `column`, `constant`, `null`, `cast`, `case`, `case of`, `interval` or a function.

    `text` is a column's name, a constant, or a unit of time. The arguments of `case` are pairs of
    condition and result, then the default; `case of` starts with the value that it compares. The
    type is None where nothing says what it is. No node is shared, or a walk could take for ever.
    """

    op: str
    args: tuple["Node", ...] = ()
    text: str = ""
    type: Type | None = None

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()
