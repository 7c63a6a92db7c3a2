"""SQL that reads a path in a sample as a mapping does, and the path that may have been meant."""

from collections.abc import Collection, Iterable

from winze_engine.diagnostics import nearest
from winze_engine.model.values.paths import EVERY, Path, overlap, spell_members
from winze_engine.preview.samples import quote_name, quote_text
from winze_engine.sql.dialects import DUCKDB
from winze_engine.sql.scalars import reading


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


def exact_text(path: Path) -> str:
    """What a mapping reads there."""
    column = quote_name(path.column)
    if not path.steps:
        return reading.text(DUCKDB, column)
    document = exact_document(reading.json(DUCKDB, column))
    return reading.member_text(DUCKDB, *DUCKDB.address(document, path.steps))
