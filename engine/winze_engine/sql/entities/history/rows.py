"""An archived row as a mapping reads it: each column gives what it would give in its source."""

from collections.abc import Sequence

from winze_engine.model import names
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars import archived_rows, reading, typed_columns
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.sources import NO_ID, SourceRows
from winze_engine.sql.text.layout import case, named
from winze_engine.sql.text.quoting import plain_stem, shorten

_TEXT = ColumnType.of_field(STRING)
_LONGEST_ALIAS = 50


class ArchivedRows(SourceRows):
    """Each column is restored when it is first asked for, so `stages` comes last."""

    def __init__(self, source: Source, prefix: str, context: Context) -> None:
        super().__init__(source, (), context)
        self._prefix, self.dialect = prefix, context.dialect
        self._restored: dict[str, str] = {}

    @property
    def sql(self) -> str:
        return self.context.working(f"{self._prefix}__restored")

    def extraction(self) -> Extraction:
        return _ArchivedExtraction(self)

    def stages(self, rows: str, *clauses: str) -> list[Stage]:
        """`rows` has an archive's columns."""
        dialect = self.dialect
        parts = [
            named(archived_rows.raw_names(dialect, "raw"), "raw_names"),
            named(archived_rows.raw_values(dialect, "raw"), "raw_values"),
        ]
        name, comment = self.context.working(f"{self._prefix}__archived"), "The rows, taken apart."
        archived = Stage.of(name, comment, ["*", *parts], rows, *clauses, dialect.fence)
        restored = [named(sql, alias) for alias, sql in self._restored.items()]
        comment = "Each column's text. One that the row never had is NULL."
        return [archived, Stage.of(self.sql, comment, restored, name, dialect.fence)]

    def restore(self, alias: str, sql: str) -> str:
        """An expression over the archived row, as a column of `src`."""
        self._restored[alias] = sql
        return f"src.{alias}"

    def has(self, column: str) -> str:
        return self.dialect.raw_has.format("raw_names", self.dialect.string(column))

    def lacks_all(self, columns: Sequence[str]) -> str:
        return " AND ".join(f"NOT {self.has(column)}" for column in columns)

    def has_note(self, note: str, column: str) -> str:
        wanted = self.dialect.string(note + column.lower())
        return archived_rows.has_note(self.dialect, "notes", wanted)

    def column(self, name: str, as_json: bool = False) -> str:
        dialect = self.dialect
        text = dialect.raw_value.format("raw_names", "raw_values", dialect.string(name))
        alias = shorten(plain_stem(name), _LONGEST_ALIAS) + ("__json" if as_json else "__raw")
        if as_json:
            is_string = self.has_note(archived_rows.JSON_STRING, name)
            text = case([(is_string, dialect.json_string.format(text))], text)
        self.restore(alias, text)
        return alias

    def text(self, path: Path) -> str:
        column = f"src.{self.column(path.column, as_json=bool(path.steps))}"
        if not path.steps:
            return column
        return typed_columns.path_text(self.dialect, column, _TEXT, path.steps)

    def id_text(self, path: Path) -> str:
        if path == Path(names.ROW_ID) and names.ROW_ID in self.source.optional:
            has_id = self.restore(names.WORKING_PREFIX + "has_id", self.has(names.ROW_ID))
            return case([(has_id, self.text(path))], NO_ID)
        return self.text(path)

    def struct_in_lower_case(self, column: str) -> str:
        alias = self.column(column)
        is_struct = self.restore(f"{alias}_struct", self.has_note(archived_rows.STRUCT, column))
        return case([(is_struct, reading.in_lower_case(self.dialect, f"src.{alias}"))])


class _ArchivedExtraction(Extraction):
    def __init__(self, rows: ArchivedRows) -> None:
        super().__init__(rows.dialect, rows.sql)
        self._rows = rows

    def locate(self, column: str, as_json: bool) -> tuple[str, ColumnType]:
        return self._rows.column(column, as_json), _TEXT

    def struct_in_lower_case(self, column: str) -> str:
        return self._rows.struct_in_lower_case(column)

    def is_number(self, column: str) -> str:
        has_note = self._rows.has_note(archived_rows.NUMBER, column)
        return self._rows.restore(f"{self._rows.column(column)}_number", has_note)

    def may_be_a_number(self, column: str) -> str | None:
        dialect, rows = self.dialect, self._rows
        if (rows.source.columns or {}).get(column, ANY).family == "text":
            return None
        is_old = archived_rows.has_note(dialect, "notes", dialect.string(archived_rows.FORMAT_1))
        has_point = dialect.matches_regex(f"src.{rows.column(column)}", "-?[0-9]+[.][0-9]+")
        is_old = rows.restore(names.WORKING_PREFIX + "is_format_1", is_old)
        return f"COALESCE({is_old} AND {has_point}, FALSE)"
