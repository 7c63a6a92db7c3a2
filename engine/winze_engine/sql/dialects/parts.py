"""The parts of a `Dialect` that take several templates each."""

from collections.abc import Callable

from msgspec import Struct


class Spread(Struct, frozen=True):
    """Makes several rows of one: columns for its SELECT, and what they need after its FROM."""

    columns: str
    join: str = ""

    def format(self, *args: str) -> "Spread":
        return Spread(self.columns.format(*args), self.join.format(*args))


class OptionalColumns(Struct, frozen=True, kw_only=True):
    """Over the row `src`. Both take a column as SQL names it, and its name as text."""

    # The column, or a third argument if the table has no such column.
    value: str
    is_absent: str


class JsonEditing(Struct, frozen=True, kw_only=True):
    """How to rewrite a JSON value member by member, so that its numbers keep their digits.

    These nest once for each step of a path, and SQLMesh's parser has little stack: keep them flat.
    """

    # From what `json_document` gives to its value, and from a value to JSON text.
    root: str
    text: Callable[[str], str]
    # JSON text that holds no number, as a value.
    constant: str
    is_object: str
    # An object, which members it keeps, what each of them becomes, and how deep it lies.
    rebuilt: str
    # What those two know of a member, from that depth.
    name: str
    value: str
    is_null: str
