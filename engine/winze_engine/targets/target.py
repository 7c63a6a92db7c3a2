"""What a target must provide."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Protocol

from msgspec import structs

from winze_engine.diagnostics import Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.sql.context import Context
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.lowering import tables_of
from winze_engine.sql.tables import Keep, Patch, Table
from winze_engine.targets.artifacts import Artifacts
from winze_engine.targets.host import Clash, Host
from winze_engine.targets.limits import limits_of
from winze_selectors import Relation

# Stands for the files that belong to no one declaration.
PROJECT: Key = ("project", "")


class Target(Protocol):
    dialects: ClassVar[tuple[str, ...]]
    dialect: Dialect

    def __init__(self, index: Index, dialect: Dialect) -> None: ...

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        """What this target cannot do for one declaration, which may have errors of its own."""

    def files(self, index: Index, key: Key) -> Artifacts | None:
        """The files that one declaration gives. Only for a model without errors."""

    def clashes(self, host: Host, files: Artifacts) -> Iterable[Clash]:
        """What keeps these files from being put into a team's project."""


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
        for table in tables_of(key, self):
            files |= self.table_files(table)
        return files or None


def patch_options(table: Table, patch: Patch, name: Callable[[Relation], str]) -> dict[str, Any]:
    """What both runtimes are told of a table that is patched."""
    return {
        "inputs": list(map(name, patch.inputs)),
        "key": list(patch.key),
        "reads_archive": any(read.layer == "archive" for read in patch.inputs),
        "is_published": not table.relation.is_helper,
    }


def keep_options(keep: Keep, name: Callable[[Relation], str]) -> dict[str, Any]:
    """Its staged table shows what has built an entity."""
    tables = keep.opens and (Relation.entity(keep.opens), Relation.helper(keep.opens, "staged"))
    return structs.asdict(keep) | {"opens": list(map(name, tables or ()))}
