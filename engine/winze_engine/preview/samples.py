"""What whoever loads the samples needs to know of the engine's SQL."""

from collections.abc import Collection, Iterable

from winze_engine.diagnostics import nearest
from winze_engine.model.names import INGESTED_AT, LOAD_ID, ROW_ID
from winze_engine.model.values.paths import Path
from winze_engine.preview.privacy import overlap
from winze_engine.sql.dialects import DUCKDB
from winze_engine.sql.scalars import reading

quote_name, quote_text = DUCKDB.identifier, DUCKDB.string


def ingestion_values(row_number: str) -> dict[str, str]:
    """SQL for the columns that a loader would add. The time is fixed, so that previews repeat."""
    return {
        LOAD_ID: "'sample'",
        INGESTED_AT: "'2000-01-01T00:00:00Z'",
        ROW_ID: f"CAST({row_number} AS TEXT)",
    }


def nearest_path(path: Path, known: Iterable[Path], private: Collection[Path]) -> str | None:
    """The names within a private value are part of it, so none of those is offered."""
    offered = (
        other
        for other in known
        if not any(overlap(other, p) and len(other.steps) > len(p.steps) for p in private)
    )
    return nearest(str(path), map(str, offered), cutoff=0)


def exact_document(text: str) -> str:
    """NULL unless it is strict JSON. DuckDB's own reader takes numbers through a float."""
    return reading.parse_json(DUCKDB, text)


def exact_member(document: str, name: str) -> str:
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    return f"CAST({reading.member_json(DUCKDB, *DUCKDB.address(document, (escaped,)))} AS JSON)"


def exact_text(path: Path) -> str:
    """What a mapping reads there."""
    column = quote_name(path.column)
    if not path.steps:
        return reading.text(DUCKDB, column)
    document = exact_document(reading.json(DUCKDB, column))
    return reading.member_text(DUCKDB, *DUCKDB.address(document, path.steps))
