"""What a target must provide."""

from abc import abstractmethod
from collections.abc import Iterable

from winze_engine.diagnostics import Problem
from winze_engine.index import Index, Key
from winze_engine.sql.entities import entity_tables
from winze_engine.sql.quality_mart import quality_mart
from winze_engine.sql.tables import Context, Table
from winze_engine.targets.artifacts import Artifacts
from winze_engine.targets.limits import limits_of

# The files that belong to no one declaration.
PROJECT: Key = ("project", "")
QUALITY: Key = ("project", "quality")


class SqlTarget(Context):
    """Wraps the shared SQL in the files of a tool that builds tables."""

    name: str
    dialects: tuple[str, ...]

    @abstractmethod
    def project_files(self) -> Artifacts: ...

    @abstractmethod
    def table_files(self, table: Table) -> Artifacts: ...

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        return limits_of(index, key, self) or None

    def files(self, index: Index, key: Key) -> Artifacts | None:
        """The files that one declaration gives. Only for a model without errors."""
        if key == PROJECT:
            return self.project_files()
        files: Artifacts = {}
        for table in self._tables(index, key):
            files |= self.table_files(table)
        return files or None

    def _tables(self, index: Index, key: Key) -> Iterable[Table]:
        if key == QUALITY:
            return filter(None, [quality_mart(index, self)])
        return entity_tables(index, key[1], self) if key[0] == "entity" else ()
