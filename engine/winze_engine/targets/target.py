"""What a target must provide."""

from abc import abstractmethod
from typing import ClassVar, Protocol

from winze_engine.diagnostics import Problem
from winze_engine.index import Index, Key
from winze_engine.sql.dialect import Dialect
from winze_engine.sql.lowering import tables_of
from winze_engine.sql.tables import Context, Table
from winze_engine.targets.artifacts import Artifacts
from winze_engine.targets.limits import limits_of

# Stands for the files that belong to no one declaration.
PROJECT: Key = ("project", "")


class Target(Protocol):
    dialects: ClassVar[tuple[str, ...]]

    def __init__(self, dialect: Dialect) -> None: ...

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        """What this target cannot do for one declaration, which may have errors of its own."""

    def files(self, index: Index, key: Key) -> Artifacts | None:
        """The files that one declaration gives. Only for a model without errors."""


class SqlTarget(Context):
    """Wraps the shared SQL in the files of a tool that builds tables."""

    dialects: ClassVar[tuple[str, ...]]

    @abstractmethod
    def project_files(self, index: Index) -> Artifacts: ...

    @abstractmethod
    def table_files(self, table: Table) -> Artifacts: ...

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        return limits_of(index, key, self) or None

    def files(self, index: Index, key: Key) -> Artifacts | None:
        if key == PROJECT:
            return self.project_files(index)
        files: Artifacts = {}
        for table in tables_of(index, key, self):
            files |= self.table_files(table)
        return files or None
