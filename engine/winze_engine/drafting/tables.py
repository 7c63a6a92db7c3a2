"""What a draft is made from, and what it is."""

from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.syntax.specs.sources import SourceSpec

# The one column of the table that a list's elements make.
ELEMENT = "element"


class Seen(Struct, frozen=True):
    """What is known of the values at a path."""

    # Each distinct text, without NULL. None if no row has been seen.
    texts: Sequence[str] | None = None
    # Those that the file's format says are numbers, as that of a CSV never does.
    numbers: frozenset[str] = frozenset()
    # Some are lists or objects.
    is_nested: bool = False
    # Some are lists that hold objects.
    has_objects: bool = False
    type: ColumnType = ANY


class Table(Struct, frozen=True):
    name: str
    columns: dict[Path, Seen]
    # Each list of objects among those, as a table of its elements.
    lists: dict[Path, "Table"] = {}
    # Whether some paths tell the rows apart. None if no row has been seen.
    is_key: Callable[[Sequence[Path]], bool] | None = None
    # The same, where NULL counts as a value.
    differ: Callable[[Sequence[Path]], bool] | None = None
    # Columns that the database, or a test, holds to be a key.
    known_key: tuple[str, ...] = ()
    # Where it is in the warehouse, with its `columns`. None for a file.
    source: SourceSpec | None = None
    # The schema or the dbt source that it is in.
    group: str = ""

    def with_values(self, seen: "Table") -> "Table":
        """This one, whose types are declared, with what some of its rows show."""
        types = {path: known.type for path, known in self.columns.items()}
        columns = {
            path: structs.replace(values, type=types.get(path, ANY))
            for path, values in seen.columns.items()
        }
        return structs.replace(
            seen, columns=columns, known_key=self.known_key, source=self.source, group=self.group
        )


class Draft(Struct, frozen=True):
    # By path from the model's folder. Only a source's `columns` ever change in one that exists.
    files: dict[str, bytes] = {}
    entities: list[str] = []
    # What was chosen, left out or is in doubt.
    notes: list[str] = []
    # What the table is called as a source.
    source: str = ""


def is_addressable(path: Path) -> bool:
    try:
        return parse_path(str(path)) == path
    except Invalid:
        return False
