"""What a target must provide."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, ClassVar, Protocol

from msgspec import structs

from winze_engine.diagnostics import Invalid, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.sql.context import Context
from winze_engine.sql.dialects import DIALECTS, Dialect
from winze_engine.sql.lowering import tables_of
from winze_engine.sql.tables import Keep, Patch, Table
from winze_engine.targets.artifacts import Artifacts
from winze_engine.targets.host import Clash, Host
from winze_engine.targets.limits import limits_of
from winze_engine.targets.platforms import PLATFORMS
from winze_engine.targets.storing import dated_by, storage_limits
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

    dialects: ClassVar[tuple[str, ...]] = tuple(DIALECTS)

    def __init__(self, index: Index, dialect: Dialect) -> None:
        super().__init__(index, dialect)
        self.platform = PLATFORMS[dialect.name]
        self.skips_blocks = self.platform.skips_blocks
        self.stores_stages = self.platform.repeats_ctes

    @abstractmethod
    def project_files(self, index: Index) -> Artifacts: ...

    @abstractmethod
    def table_files(self, table: Table) -> Artifacts: ...

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        of_storage = storage_limits(index, key, self.dialect, self.check_role)
        return [*limits_of(index, key, self), *of_storage] or None

    def files(self, index: Index, key: Key) -> Artifacts | None:
        if key == PROJECT:
            return self.project_files(index)
        files: Artifacts = {}
        for table in tables_of(key, self):
            files |= self.table_files(table)
        return files or None

    def check_role(self, role: str) -> None:
        """Raises if the project cannot grant to it."""
        name, prefixes = self.dialect.name, self.platform.role_prefixes
        if self.platform.grants == "outside_sql":
            message = f"{name} leaves access to its server's own rules"
            raise Invalid("engine-limit", message, "give the role access there")
        if prefixes and not role.startswith(prefixes):
            message = f"{name} names a reader with its kind"
            raise Invalid("engine-limit", message, f"start it with one of {', '.join(prefixes)}")

    def readers(self, table: Table) -> list[str] | None:
        """None if the project is to leave the table's grants alone."""
        if table.grants is None or self.platform.grants in ("outside_sql", "no_roles"):
            return None
        roles = []
        for role in table.grants:
            with suppress(Invalid):
                self.check_role(role)
                roles.append(role)
        # To grant to none of them would only take away what someone has granted by hand.
        return None if table.grants and not roles else roles

    def patch_options(
        self, table: Table, patch: Patch, name: Callable[[Relation], str]
    ) -> dict[str, Any]:
        """What both runtimes are told of a table that is patched."""
        return {
            "inputs": list(map(name, patch.inputs)),
            "key": list(patch.key),
            "reads_archive": any(read.layer == "archive" for read in patch.inputs),
            "is_published": not table.relation.is_helper,
        } | _given(dated_by=self.skips_blocks and dated_by(table, self), stored=self._stored(table))

    def keep_options(
        self, table: Table, keep: Keep, name: Callable[[Relation], str]
    ) -> dict[str, Any]:
        """Its staged table shows what has built an entity."""
        tables = keep.opens and (Relation.entity(keep.opens), Relation.helper(keep.opens, "staged"))
        options = structs.asdict(keep) | {"opens": list(map(name, tables or ()))}
        return options | _given(layout=self.platform.archive_layout, stored=self._stored(table))

    def _stored(self, table: Table) -> list[str]:
        stages = table.query.stages if table.query and self.stores_stages else ()
        return [stage.name for stage in stages if stage.is_shared]


def _given(**options: object) -> dict[str, object]:
    """The others are left out, since a new option builds a table again."""
    return {name: value for name, value in options.items() if value}
