"""What whoever loads the samples needs to know of the engine's SQL."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.model.names import INGESTED_AT, LOAD_ID, ROW_ID
from winze_engine.model.sources.sources import Source
from winze_engine.model.testing.given import STEP_OUTPUT
from winze_engine.model.values.chains import EPOCH_SECONDS, cast_chain
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects import DUCKDB
from winze_engine.sql.scalars import casts, reading
from winze_engine.sql.scalars.chains import Scalar
from winze_engine.sql.scalars.expressions import lower_chain
from winze_engine.sql.scalars.scope import Scope, any_of

quote_name, quote_text = DUCKDB.identifier, DUCKDB.string

_ROW_NUMBER = "CAST(ROW_NUMBER() OVER () AS TEXT)"


class Sample(Struct):
    """What a source's sample has to become, for a script to read it."""

    # Those that the model reads.
    paths: set[Path] = set()
    # The Python step whose output it stands in for.
    step: str | None = None
    private: set[Path] = set()
    types: dict[str, ColumnType] = {}
    # SQL for each column that a loader would add, and whether the model needs those.
    stand_ins: dict[str, str] = {}
    tracks_rows: bool = False
    # The warehouse's table may lack them too, unless a mapping reads one.
    may_be_plain: bool = False
    # Another name, case-folded, under which its file may be.
    other_name: str | None = None

    def absorb(self, other: "Sample") -> None:
        self.paths |= other.paths
        self.private |= other.private
        self.tracks_rows |= other.tracks_rows


class Stored(Struct, frozen=True):
    """Rows as the warehouse would hold them: with every column that is read, in its type."""

    query: str
    columns: tuple[str, ...]
    # What is declared of each typed column, and a query for how many rows belie each of those.
    declared: tuple[str, ...]
    misfits: str | None


def step_sample_names(index: Index, entity: str) -> list[str]:
    """The entity's bare name will do, unless a source has that too."""
    folded = entity.casefold()
    is_taken = index.linked("source", folded) or index.linked("readers", folded)
    return [STEP_OUTPUT + entity] if is_taken else [STEP_OUTPUT + entity, entity]


def time_of(load: int) -> datetime:
    """It is fixed, so that previews and tests repeat."""
    return datetime(2000, 1, 1, tzinfo=UTC) + timedelta(days=load - 1)


def sample_of(source: Source, load: int | None = None, row_id: str = _ROW_NUMBER) -> Sample:
    """`load` counts a test's, from 1, and `row_id` is SQL."""
    arrived, load_id = time_of(load or 1), f"'{load or 'sample'}'"
    time = f"'{arrived:%Y-%m-%dT%H:%M:%SZ}'"
    if not source.is_declared:
        own = {LOAD_ID: load_id, INGESTED_AT: time, ROW_ID: row_id}
        return Sample(stand_ins=own, may_be_plain=True)
    ingestion = source.ingestion
    stand_ins = dict.fromkeys(ingestion.row_id, row_id)
    if ingestion.loaded_at:
        is_epoch = ingestion.time_chain == EPOCH_SECONDS
        stand_ins[ingestion.loaded_at] = f"'{arrived.timestamp():.0f}'" if is_epoch else time
    if ingestion.load_id:
        stand_ins.setdefault(ingestion.load_id, load_id)
    needed = {path: sql for path, sql in stand_ins.items() if path.column not in source.optional}
    return Sample(
        # Nothing can stand in for a member of a column.
        {path for path in needed if path.steps},
        types={name: type for name, type in (source.columns or {}).items() if type != ANY},
        stand_ins={path.column: sql for path, sql in needed.items() if not path.steps},
    )


def by_table(sources: Mapping[str, Sample]) -> dict[str, Sample]:
    """Names that differ only in case are one table."""
    merged: dict[str, tuple[str, Sample]] = {}
    for name, source in sorted(sources.items()):
        _, first = merged.setdefault(name.lower(), (name, source))
        first.absorb(source)
    return dict(merged.values())


def as_stored(source: Sample, relation: str, present: Collection[str]) -> Stored:
    """`present` are the columns of `relation`."""
    read = [*(path.column for path in source.paths), *source.types]
    wanted = {column.lower(): (column, "CAST(NULL AS TEXT)") for column in sorted(read)}
    wanted |= {column.lower(): (column, sql) for column, sql in source.stand_ins.items()}
    lacking = sorted(wanted.keys() - set(map(str.lower, present)))
    added = dict(wanted[key] for key in lacking)
    projections = ["*", *(f"{sql} AS {quote_name(column)}" for column, sql in added.items())]
    rows = f"(SELECT {', '.join(projections)} FROM {relation}) AS src"
    typed, misfits = [], {}
    for column, type in source.types.items():
        value, failed = _as_declared(f"src.{quote_name(column)}", type)
        typed.append(f"{value} AS {quote_name(column)}")
        misfits[f"`{column}` is declared as {type}"] = f"COUNT(*) FILTER ({failed})"
    replaced = f" REPLACE ({', '.join(typed)})" if typed else ""
    counts = f"SELECT {', '.join(misfits.values())} FROM {rows}" if misfits else None
    return Stored(f"SELECT *{replaced} FROM {rows}", (*present, *added), tuple(misfits), counts)


def _as_declared(column: str, type: ColumnType) -> tuple[str, str]:
    """SQL for a sample's column in its declared type, and for whether a value is not of that."""
    scope, text = Scope(DUCKDB), reading.text(DUCKDB, column)
    if type.family in ("json", "struct", "list", "map"):
        value = casts.checked(
            scope, "json", text, f"TRY_CAST({reading.json(DUCKDB, column)} AS JSON)"
        )
    elif type.family == "float":
        value = casts.checked(scope, "float", text, f"TRY_CAST({text} AS DOUBLE)")
    else:
        value = lower_chain(scope, cast_chain(type.field_type or STRING), Scalar(text))
    if type.digits:
        # A cast would round it.
        too_long = DUCKDB.string(f"[.][0-9]{{{type.digits.scale}}}0*[1-9][0-9]*\\s*$")
        scope.failures.append(DUCKDB.regex_search.format(text, too_long))
    if type.family == "zoned_time":
        value = f"TIMEZONE('UTC', {value})"
    return value, any_of(scope.failures) or "FALSE"
