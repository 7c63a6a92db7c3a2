"""One of a test's runs, with the archives and ledgers that the runs before it have left."""

from collections.abc import Mapping, Sequence

from winze_engine.incremental.index import Index
from winze_engine.model.privacy import Privacy
from winze_engine.preview.samples import time_of
from winze_engine.preview.script import ScriptWriter
from winze_engine.sql.context import Sql
from winze_engine.sql.keeping import slots
from winze_engine.sql.tables import Keep, Table
from winze_selectors import Relation

_KEPT = "_winze_kept"


class RunWriter(ScriptWriter):
    """A `Keep` model's own table holds all its batches, and every other is built whole."""

    keeps_history = True

    def __init__(self, index: Index, number: int, columns: Mapping[str, Sequence[str]]) -> None:
        """`number` counts from 1. `columns` are by source."""
        self.run_time = f"'{time_of(number):%Y-%m-%d}'"
        super().__init__(index, Privacy([]))
        self._number = number
        self._columns = {name.lower(): found for name, found in columns.items()}

    def slot(self, kind: str, default: str, *args: str | Sql | Relation) -> str:
        if kind == "batch":
            return str(self._number)
        return _KEPT if kind == "kept" and self._number > 1 else default

    def each_column(self, source: Relation, skipped: str, template: str) -> str:
        # An entity's tables are lowered together with archives that this run may not need.
        names = self._columns.get(source.name.lower(), ())
        kept = (name for name in names if f",{name.lower()}," not in skipped)
        return ", ".join(self._for_column(name, template) for name in kept)

    def _for_column(self, name: str, template: str) -> str:
        parts = (
            p.replace(slots.COLUMN, f"src.{self.id(name)}") for p in template.split(slots.NAME)
        )
        return self.dialect.string(name).join(parts)

    def _writing(self, table: Table) -> str:
        if not isinstance(table.load, Keep) or self._number == 1:
            return super()._writing(table)
        own = self.ref(table.relation)
        write = super()._writing(table) if table.load.replaces else f"INSERT INTO {own}"
        return f"CREATE OR REPLACE TABLE {_KEPT} AS FROM {own};\n{write}"
