"""One of a test's runs, with the archives and ledgers that the runs before it have left."""

import json
from collections.abc import Sequence

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.model.archives import archive_of
from winze_engine.model.dependencies import behind_source
from winze_engine.model.privacy import Privacy
from winze_engine.preview.bronze import Bronze
from winze_engine.preview.samples import time_of
from winze_engine.preview.script import ScriptWriter
from winze_engine.sql.context import Sql
from winze_engine.sql.entities.history.arrivals import Arrivals
from winze_engine.sql.keeping import slots
from winze_engine.sql.tables import Keep, Table
from winze_selectors import Relation

_KEPT = "_winze_kept"


class Run(Struct, frozen=True):
    # From 1.
    number: int
    # Each source in lower case, with the columns of its table.
    columns: tuple[tuple[str, tuple[str, ...]], ...]


def runs_over(tables: Sequence[Sequence[Bronze]]) -> list[Run]:
    """`tables` are those of each load."""
    columns = tuple((table.source.lower(), table.rows.columns) for table in tables[0])
    return [Run(number, columns) for number, _ in enumerate(tables, 1)]


class RunWriter(ScriptWriter):
    """A `Keep` model's own table holds all its batches, and every other is built whole."""

    keeps_history = True

    def __init__(self, index: Index, privacy: Privacy, run: Run, prefix: str = "") -> None:
        self.run_time = f"'{time_of(run.number):%Y-%m-%d}'"
        super().__init__(index, privacy, prefix)
        self._number, self._columns = run.number, dict(run.columns)

    def slot(self, kind: str, default: str, *args: str | Sql | Relation) -> str:
        if kind == "batch":
            return str(self._number)
        return _KEPT if kind == "kept" and self._number > 1 else default

    def each_column(self, source: Relation, skipped: str, template: str) -> str:
        # An entity's tables are lowered together with archives that this run may not need.
        names = self._columns.get(source.name.lower(), ())
        if not (entity := behind_source(self.index, source)).is_source:
            table = self._lowered.get(entity) or self._lower(entity)
            names = tuple(column.name for column in table.columns)
        left_out = json.loads(skipped)
        kept = (name for name in names if name.lower() not in left_out)
        return ", ".join(self._for_column(name, template) for name in kept)

    def _for_column(self, name: str, template: str) -> str:
        parts = (
            p.replace(slots.COLUMN, f"src.{self.id(name)}") for p in template.split(slots.NAME)
        )
        return self.dialect.string(name).join(parts)

    def _lower(self, name: Relation) -> Table:
        if name.role != "arrivals":
            return super()._lower(name)
        kept = archive_of(self.index, name.owner)
        assert kept
        self._lowered[name] = Arrivals(kept, self).table()
        return self._lowered[name]

    def _writing(self, table: Table) -> str:
        if not isinstance(table.load, Keep) or self._number == 1:
            return super()._writing(table)
        own = self.ref(table.relation)
        write = super()._writing(table) if table.load.replaces else f"INSERT INTO {own}"
        return f"CREATE OR REPLACE TABLE {_KEPT} AS FROM {own};\n{write}"
