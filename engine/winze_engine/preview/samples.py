"""What whoever loads the samples needs to know of the engine's SQL."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from winze_engine.diagnostics import nearest
from winze_engine.incremental.index import Index
from winze_engine.model.names import INGESTED_AT, LOAD_ID, ROW_ID
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import EVERY, Path, overlap, spell_members
from winze_engine.model.values.transforms import EPOCH_SECONDS, cast_chain
from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects import DUCKDB
from winze_engine.sql.scalars import casts, reading
from winze_engine.sql.scalars.chains import Scalar
from winze_engine.sql.scalars.expressions import lower_chain
from winze_engine.sql.scalars.scope import Scope, any_of

quote_name, quote_text = DUCKDB.identifier, DUCKDB.string


# The sample of a Python step's output goes by this and the entity's name.
STEP_SAMPLES = "steps/"
ROW_NUMBER = "CAST(ROW_NUMBER() OVER () AS TEXT)"
# The time is fixed, so that previews repeat.
_TIME, _EPOCH_TIME = "'2000-01-01T00:00:00Z'", "'946684800'"
_OWN_STAND_INS = {LOAD_ID: "'sample'", INGESTED_AT: _TIME, ROW_ID: ROW_NUMBER}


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


def step_sample_names(index: Index, entity: str) -> list[str]:
    """The entity's bare name will do, unless a source has that too."""
    folded = entity.casefold()
    is_taken = index.linked("source", folded) or index.linked("readers", folded)
    return [STEP_SAMPLES + entity] if is_taken else [STEP_SAMPLES + entity, entity]


def sample_of(source: Source) -> Sample:
    if not source.is_declared:
        return Sample(stand_ins=_OWN_STAND_INS, may_be_plain=True)
    ingestion = source.ingestion
    stand_ins = dict.fromkeys(ingestion.row_id, ROW_NUMBER)
    if ingestion.loaded_at:
        stand_ins[ingestion.loaded_at] = (
            _EPOCH_TIME if ingestion.time_chain == EPOCH_SECONDS else _TIME
        )
    if ingestion.load_id:
        stand_ins.setdefault(ingestion.load_id, _OWN_STAND_INS[LOAD_ID])
    needed = {path: sql for path, sql in stand_ins.items() if path.column not in source.optional}
    return Sample(
        # Nothing can stand in for a member of a column.
        {path for path in needed if path.steps},
        types={name: type for name, type in (source.columns or {}).items() if type != ANY},
        stand_ins={path.column: sql for path, sql in needed.items() if not path.steps},
    )


def as_declared(column: str, type: ColumnType) -> tuple[str, str]:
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


def nearest_path(path: Path, known: Iterable[Path], private: Collection[Path]) -> str | None:
    """The names within a private value are part of it, so none of those is offered."""
    if path.element:
        known = {_through_lists(other) for other in known}
    offered = (
        other
        for other in known
        if not any(overlap(other, p) and len(other.steps) > len(p.steps) for p in private)
    )
    return nearest(str(path), map(str, offered), cutoff=0)


def _through_lists(path: Path) -> Path:
    return Path(path.column, tuple(EVERY if isinstance(s, int) else s for s in path.steps))


def json_address(path: Path) -> str:
    """Within its column, for DuckDB's own functions. Under `each` it has a wildcard."""
    steps = (
        f'."{step}"' if isinstance(step, str) else spell_members((step,))[1:] for step in path.steps
    )
    return quote_text("$" + "".join(steps))


def exact_document(text: str) -> str:
    """NULL unless it is strict JSON. DuckDB's own reader takes numbers through a float."""
    return reading.parse_json(DUCKDB, text)


def exact_member(document: str, name: str) -> str:
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    return f"CAST({reading.member_json(DUCKDB, *DUCKDB.address(document, (escaped,)))} AS JSON)"


def exact_elements(path: Path) -> str:
    """A row for each element of the list there, as JSON."""
    document = exact_document(reading.json(DUCKDB, quote_name(path.column)))
    elements = reading.elements(DUCKDB, *DUCKDB.address(document, path.steps))
    one = reading.member_json(DUCKDB, *DUCKDB.address(DUCKDB.element_document.format("one"), ()))
    return f"UNNEST(LIST_TRANSFORM({elements}, lambda one: CAST({one} AS JSON)))"


def exact_text(path: Path) -> str:
    """What a mapping reads there."""
    column = quote_name(path.column)
    if not path.steps:
        return reading.text(DUCKDB, column)
    document = exact_document(reading.json(DUCKDB, column))
    return reading.member_text(DUCKDB, *DUCKDB.address(document, path.steps))
