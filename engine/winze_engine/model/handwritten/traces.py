"""What one query makes of the tables that it reads. Column names are in lower case here."""

from typing import Literal, NamedTuple

from msgspec import Struct

from winze_engine.syntax.projects.nodes import Stored

Through = Literal["filter", "join", "key", "window", "each"]
# As a column's name, it stands for all of a table's.
WHOLE = "*"


class Origin(NamedTuple):
    table: str
    column: str
    # None if a value flows.
    through: Through | None = None


class Given(Struct, frozen=True):
    """A table that a query may read."""

    selector: str
    places: tuple[Stored, ...]
    cte: str | None
    # As it spells them. It may have more, unless `has_all_columns`.
    columns: tuple[str, ...]
    has_all_columns: bool


class Rest(Struct, frozen=True):
    """The columns that `*` takes from a table, and that nothing names."""

    table: str
    but: frozenset[str] = frozenset()


class Trace(Struct, frozen=True):
    # By their names as they are spelled.
    columns: dict[str, frozenset[Origin]] = {}
    lists_all_columns: bool = False
    rest: Rest | None = None
    # What decides which rows it has.
    rows: frozenset[Origin] = frozenset()
    # Each table and column that it names, whether or not anything comes of that.
    named: frozenset[tuple[str, str]] = frozenset()
    # Those that become its own columns without being named.
    passed: frozenset[tuple[str, str]] = frozenset()
    tables: frozenset[str] = frozenset()
    # Those that it reads and that no project or model has.
    unknown_tables: tuple[str, ...] = ()
    # Why nothing could be told of it, but perhaps the names of its columns.
    coarse: str | None = None
    # Of a coarse one: a column that it reads and its tables lack, if that is why.
    lacks: str | None = None
    # Of a coarse one: it may read a column whose name is not in its SQL.
    may_read_any: bool = True


class Unclear(Exception):
    """The text says why a query's columns cannot be told apart."""


class Lacking(Unclear):
    def __init__(self, column: str) -> None:
        super().__init__(f"it reads `{column}`, which none of its tables is known to have")
        self.column = column
