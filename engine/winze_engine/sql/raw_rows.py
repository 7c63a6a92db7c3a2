"""A whole bronze row as JSON, for the reject table, and its columns back from that JSON.

Every column is stored as its text, which is all that a mapping ever sees of it.
"""

from collections.abc import Sequence

from winze_engine.diagnostics import Invalid
from winze_engine.model.paths import Path
from winze_engine.model.types import STRING
from winze_engine.sql.spellings import Dialect, Removals

# Stands for a column that could not be searched. It is no JSON either, so a replay fails as well.
REDACTED = "[redacted]"


def raw_row(dialect: Dialect, alias: str, redact: Sequence[Path], exact: Sequence[str]) -> str:
    """The row of the relation `alias`, less what is redacted. Columns are redacted in any case.

    Select it as a column of its own: DuckDB allows few operators around an unpacked star.
    """
    dropped = {path.column.lower() for path in redact if not path.steps}
    nested: dict[str, Removals] = {}
    for path in sorted(redact, key=lambda path: (len(path.steps), str(path))):
        if path.column.lower() not in dropped:
            column = next((c for c in nested if c.lower() == path.column.lower()), path.column)
            _add_removal(dialect, nested.setdefault(column, {}), path)
    hidden = dropped | {column.lower() for column in nested}

    def source(column: str) -> str:
        return f"{alias}.{dialect.identifier(column)}"

    texts = {
        column: dialect.column_text.format(source(column))
        for column in sorted(set(exact))
        if column.lower() not in hidden and not dialect.row_json_is_exact
    }
    for column, removals in sorted(nested.items()):
        texts[column] = _redacted(dialect, dialect.cast(source(column), STRING), removals)
    return dialect.row_json(alias, sorted(hidden), texts)


def raw_column(dialect: Dialect, raw_sql: str, column: str) -> str:
    return dialect.row_column(raw_sql, column)


def _add_removal(dialect: Dialect, removals: Removals, path: Path) -> None:
    """Shorter paths come first, so a member that is already removed whole is seen to be."""
    for depth, member in enumerate(path.steps, 1):
        if isinstance(member, int):
            raise Invalid(
                "unsupported",
                f"`{path}` redacts inside an array, which is not supported on {dialect.name}",
                f"redact the whole array, `{Path(path.column, path.steps[: depth - 1])}`",
            )
        if member in removals and not removals[member]:
            return
        removals = removals.setdefault(member, {})


def _redacted(dialect: Dialect, text: str, removals: Removals) -> str:
    kept = dialect.json_without("_document", removals)
    kept = f"CASE WHEN _document IS NULL THEN '{REDACTED}' ELSE {kept} END"
    kept = dialect.let.format("_document", dialect.json_document.format("_trimmed"), kept)
    unless_blank = f"CASE WHEN _trimmed <> '' THEN {kept} END"
    return dialect.let.format("_trimmed", dialect.trim.format(text), unless_blank)
