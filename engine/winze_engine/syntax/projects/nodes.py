"""What a team's project holds, in one form for both tools."""

from typing import Literal

from msgspec import Struct

from winze_selectors import Ref

Kind = Literal["model", "snapshot", "seed", "source", "semantic_model", "metric", "exposure"]

# How the name starts of an ephemeral model that dbt has pasted into a query.
PASTED_IN = "__dbt__cte__"


class Stored(Struct, frozen=True):
    """Where a table is, in lower case."""

    database: str | None
    schema: str
    table: str

    @staticmethod
    def of(database: str | None, schema: str, table: str) -> "Stored":
        return Stored(
            database.casefold() if database else None, schema.casefold(), table.casefold()
        )

    def may_be(self, other: "Stored") -> bool:
        databases = {self.database, other.database} - {None}
        return (self.schema, self.table) == (other.schema, other.table) and len(databases) < 2


class Read(Struct, frozen=True):
    """A column of a semantic model that a metric reads."""

    parent: str
    column: str
    through: Literal["date", "filter"] | None = None


class Node(Struct, frozen=True, kw_only=True):
    # The tool's own, which `parents` go by.
    id: str
    ref: Ref
    kind: Kind
    # What `ref` or `source` calls it.
    name: str
    # From the model's folder.
    file: str
    owner: str | None = None
    description: str | None = None
    stored: Stored | None = None
    parents: tuple[str, ...] = ()
    # Whatever in its text looks like a table's id. Those that are one are parents too.
    mentions: tuple[str, ...] = ()
    # It has a `depends_on`, even an empty one.
    declares_parents: bool = False
    sql: str | None = None
    # Its own, in place of the project's.
    dialect: str | None = None
    # Of one that is built from its parents, and has no `sql`.
    why_no_sql: str | None = None
    # Each with its type. They are all of them if `has_all_columns`.
    columns: dict[str, str | None] = {}
    has_all_columns: bool = False
    # A run adds to the rows that it has.
    keeps_rows: bool = False
    # The columns by which its new rows replace its old ones.
    key: tuple[str, ...] = ()
    # Those that a snapshot adds.
    version_columns: tuple[str, ...] = ()
    # What its readers' SQL calls an ephemeral model.
    cte: str | None = None
    reads: tuple[Read, ...] = ()
    # An exposure's.
    exposure_kind: str | None = None
    url: str | None = None
    # winze wrote it.
    is_generated: bool = False
    # Other selectors that name it.
    aliases: tuple[Ref, ...] = ()

    @property
    def is_end(self) -> bool:
        """It reads tables and is none."""
        return self.kind in ("metric", "exposure")


class Files(Struct, frozen=True):
    """Those that a manifest was made from, by their paths in one package."""

    known: set[str] = set()
    # The team's own, whose removal would change the graph.
    needed: set[str] = set()


class Project(Struct, frozen=True, eq=False):
    """Two are the same only if they are one object, since comparing them is slow."""

    tool: Literal["dbt", "sqlmesh"]
    # As sqlglot calls it.
    dialect: str | None = None
    nodes: dict[str, Node] = {}
    # dbt's, by package.
    files: dict[str, Files] = {}
    name: str | None = None


class Shortcoming(Struct, frozen=True):
    """Why the graph may lack a part of a project."""

    # The keys in `winze.yaml` that name what is at fault.
    setting: tuple[str, ...]
    message: str
    help: str
    # Nothing at all is known of the project.
    is_total: bool = False


class Projects(Struct, frozen=True):
    read: tuple[Project, ...] = ()
    shortcomings: tuple[Shortcoming, ...] = ()


class Unusable(Exception):
    """A project's file cannot be read. The text follows its path in a message."""
