"""Previews over samples, and new models. Every value is its text, so that no digit is lost."""

from typing import Annotated

from msgspec import Meta, Struct

from winze_protocol.messages import ModelParams, Params

Cell = str | None
_Offset = Annotated[int, Meta(ge=0, le=1 << 50)]

# Stands for each private value, NULL or not.
MASK = "•••"


class PreviewParams(ModelParams, frozen=True):
    """`selector` is the name of an entity, mart or metric, with `entity/` and so on if need be.

    `offset` rows and `bad_offset` bad rows are passed over.
    """

    selector: str
    by: str | list[str] | None = None
    limit: int = 50
    reveal: bool = False
    offset: _Offset = 0
    bad_offset: _Offset = 0


class Column(Struct, frozen=True):
    name: str
    type: str
    masked: bool


class Counts(Struct, frozen=True):
    """Flagged rows are among the kept. A blocked row would stop a run.

    `filtered_null` are those of the filtered for which `where` was NULL, and `empty` counts the
    lists with no elements.
    """

    kept: int
    flagged: int
    rejected: int
    deduplicated: int
    blocked: int
    deleted: int = 0
    filtered: int = 0
    filtered_null: int = 0
    empty: int = 0


class BadRow(Struct, frozen=True):
    """One rule that one row broke. `raw` has the text at each path that the rule depends on."""

    outcome: str
    source: str
    key: str
    rule: str
    raw: dict[str, Cell]


class FailedAudit(Struct, frozen=True):
    """`offenders` describes the first of `count` rows, by their keys."""

    name: str
    description: str
    blocking: bool
    count: int
    offenders: list[str]


class MissingPath(Struct, frozen=True):
    source: str
    path: str
    nearest: str | None


class Preview(Struct, frozen=True):
    """When a real run `stops`, there are no rows, as there would be none in the warehouse.

    `rules` says in words what each rule in `bad_rows` asks.
    """

    kind: str
    name: str
    stops: bool
    columns: list[Column]
    rows: list[list[Cell]]
    total: int
    counts: Counts | None
    bad_rows: list[BadRow]
    bad_total: int
    rules: dict[str, str]
    audits: list[FailedAudit]
    missing_paths: list[MissingPath]
    notes: list[str]


class ChangedValue(Struct, frozen=True):
    key: str
    before: Cell
    after: Cell


class ChangedColumn(Struct, frozen=True):
    name: str
    rows: int
    examples: list[ChangedValue]


class MovedRows(Struct, frozen=True, omit_defaults=True):
    entity: str
    added: int
    removed: int
    changed: int
    columns: list[ChangedColumn]
    test: str | None = None


class MovedMetric(Struct, frozen=True, omit_defaults=True):
    name: str
    before: Cell
    after: Cell
    moves: bool
    test: str | None = None


class Moves(Struct, frozen=True):
    """What a change does to the samples. `summary` says it in sentences without a row's values.

    With no samples it is `of_tests`, and each part names the `test` on whose rows it moves.
    """

    summary: list[str]
    entities: list[MovedRows]
    metrics: list[MovedMetric]
    notes: list[str]
    of_tests: bool = False


class InitParams(Params, frozen=True):
    """It drafts from `files` or from one project's `tables`. With neither, it writes an example.

    `into` names the entity to map the files onto. The keys after it say how to read them.
    """

    path: str
    files: list[str] = []
    track_samples: bool = False
    dbt: str | None = None
    sqlmesh: str | None = None
    duckdb: str | None = None
    tables: list[str] = []
    into: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    no_header: bool = False
    header_line: int | None = None
    keep_all: bool = False


class Initialized(Struct, frozen=True):
    """`updated` had a source whose `columns` were out of date. `notes` are for the user to read."""

    written: list[str]
    entities: list[str]
    updated: list[str] = []
    notes: list[str] = []
