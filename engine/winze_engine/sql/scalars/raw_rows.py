"""A whole bronze row as JSON, for the reject table, and its columns back from that JSON.

Every column is stored as its text, which is all that a mapping ever sees of it.
"""

from collections.abc import Collection, Sequence

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.paths import Path
from winze_engine.sql.dialects.dialect import REDACTED, Dialect, Removals
from winze_engine.sql.scalars import reading
from winze_engine.sql.scalars.macros import Macro, case
from winze_engine.sql.scalars.texts import trim

HASH_PREFIX = "winze:"


def raw_row(
    dialect: Dialect, alias: str, as_text: Collection[str], as_json: Collection[str]
) -> str:
    """The row of the relation `alias`, given how mappings read its columns.

    Select it as a column of its own: DuckDB allows few operators around an unpacked star.
    """
    readers = dict.fromkeys(as_json, reading.json) | dict.fromkeys(as_text, reading.text)
    texts = {
        column: read(dialect, f"{alias}.{dialect.identifier(column)}")
        for column, read in sorted(readers.items())
        if read is reading.json or not dialect.row_texts_are_exact
    }
    return dialect.row_json(row_texts(dialect, alias), texts)


def raw_column(dialect: Dialect, raw_sql: str, column: str) -> str:
    return raw_text(dialect, raw_sql, dialect.string(column))


def redacted(dialect: Dialect, raw_sql: str, redact: Sequence[Path]) -> str:
    """A raw row less the paths, whose columns match in any case. A second time changes nothing."""
    dropped = {path.column.lower() for path in redact if not path.steps}
    nested: dict[str, Removals] = {}
    for path in sorted(redact, key=lambda path: (len(path.steps), str(path))):
        if path.column.lower() not in dropped:
            _add_removal(dialect, nested.setdefault(path.column.lower(), {}), path)
    row = raw_sql
    for column in sorted(dropped):
        row = raw_without(dialect, row, dialect.string(column))
    for column, removals in sorted(nested.items()):
        kept = _without_members(dialect, raw_column(dialect, raw_sql, column), removals)
        row = raw_with(dialect, row, dialect.string(column), kept)
    return row


@Macro
def row_texts(dialect: Dialect, relation: str) -> str:
    """The name and the text of every column in the row."""
    return dialect.row_texts.format(relation, reading.text(dialect, f"COLUMNS({relation}.*)"))


@Macro
def row_hash(dialect: Dialect, raw: str) -> str:
    """An id for a raw row that has none. Only rows with the same values share one."""
    return f"('{HASH_PREFIX}' || MD5({dialect.raw_content.format(raw)}))"


@Macro
def raw_own(dialect: Dialect, raw: str) -> str:
    """A raw row without the working columns that winze added while reading it."""
    return dialect.raw_own.format(raw)


@Macro
def raw_text(dialect: Dialect, raw: str, name: str) -> str:
    """A column of a raw row, named in any case."""
    return dialect.raw_text.format(raw, name)


@Macro
def raw_without(dialect: Dialect, raw: str, name: str) -> str:
    """A raw row without the column, which is named in lower case."""
    return dialect.raw_without.format(raw, name)


@Macro
def raw_with(dialect: Dialect, raw: str, name: str, text: str) -> str:
    """A raw row with other text in the column, which is named in lower case, if it has it."""
    return dialect.raw_with.format(raw, name, text)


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


def _without_members(dialect: Dialect, text: str, removals: Removals) -> str:
    kept = dialect.json_without("_document", removals)
    kept = case([("_document IS NULL", f"'{REDACTED}'")], kept)
    kept = dialect.let.format("_document", reading.parse_json(dialect, text), kept)
    return case([(f"{trim(dialect, text)} <> ''", kept)])
