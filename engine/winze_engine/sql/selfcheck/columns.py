"""The cases of a source's typed columns: their values, and what is known of their types."""

from collections.abc import Iterator

from winze_engine.model.values.column_types import ANY, ColumnType, Family
from winze_engine.model.values.types import BOOL, DATE, STRING
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars import archived_rows, reading
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.selfcheck.cases.columns import COLUMNS
from winze_engine.sql.selfcheck.fields import reading_of, type_named
from winze_engine.sql.selfcheck.groups import ROW_NO, Group, fact, given_texts
from winze_engine.sql.selfcheck.native_types import MADE_BY
from winze_engine.sql.text.layout import named

# For the facts about types: each column's type and text.
_ROW = {
    "words": ("string", "a"),
    "whole": ("int", "7"),
    "cents": ("decimal(8,2)", "1.50"),
    "flag": ("bool", "true"),
    "dated": ("date", "2024-03-01"),
    "naive": ("timestamp", "2024-03-01 12:00:00"),
    "zoned": ("zoned_time", "2024-03-01 12:00:00+00:00"),
    "small": ("float", "1001"),
    "huge": ("float", "9007199254740993"),
    "quoted": ("json", '"7"'),
}


def column_groups(dialect: Dialect) -> Iterator[Group]:
    yield _values("undeclared", dialect)
    yield _values("declared", dialect)
    yield _types(dialect)


def _values(name: str, dialect: Dialect) -> Group:
    cases = [(type, case) for type, of_type in COLUMNS.items() for case in of_type]
    columns = {f"v{number}": pair for number, pair in enumerate(cases)}
    texts = {column: [text for text, _ in case.cases] for column, (_, case) in columns.items()}
    types = {column: type for column, (type, _) in columns.items()}
    stages = _typed(name, types, given_texts(name, texts, dialect), dialect)
    declared = {c: _column_type(type) if name == "declared" else ANY for c, type in types.items()}
    extraction = Extraction(dialect, stages[-1].name, declared)
    readings = [
        reading_of(case, column, column, extraction, f" in a column of {type}, {name}")
        for column, (type, case) in columns.items()
    ]
    extraction.keep(ROW_NO, f"src.{ROW_NO}")
    return Group(name, [*stages, *extraction.stages(name)], list(filter(None, readings)))


def _types(dialect: Dialect) -> Group:
    """What a source's guard, a key and an archive ask of a column."""
    given = given_texts("types", {column: [text] for column, (_, text) in _ROW.items()}, dialect)
    types = {column: type for column, (type, _) in _ROW.items()}
    facts = []
    for column, type in types.items():
        declared = _column_type(type)
        regex = dialect.type_names[declared.family]
        if digits := declared.digits:
            regex = regex.format(digits.precision, digits.scale)
        is_known = dialect.matches_regex(reading.type_of(dialect, column), regex)
        facts.append(fact(f"a column of {type} is known as one", is_known, BOOL, True))
    notes = {"words": None, "cents": "number:n", "huge": "inexact:n", "quoted": "string:n"}
    for column, note in notes.items():
        sql = archived_rows.note(dialect, column, "'N'")
        facts.append(fact(f"an archive's note on a column of {types[column]}", sql, STRING, note))
    for column in ("dated", "naive"):
        day = archived_rows.rough_day(dialect, column)
        facts.append(fact(f"the day of a column of {types[column]}", day, DATE, "2024-03-01"))
    notes_of = dialect.join_list.format(dialect.list_of.format("words, NULLIF(words, 'a'), 'b'"))
    facts.append(fact("an archive's notes together", notes_of, STRING, "a,b"))
    key = reading.key_text(dialect, "small", "'small'")
    facts.append(fact("a whole float as a key", key, STRING, "1001"))
    return Group("types", _typed("types", types, given, dialect), facts)


def _typed(group: str, types: dict[str, str], given: Stage, dialect: Dialect) -> list[Stage]:
    def made(column: str, type: str) -> str:
        if family := _native(type):
            return MADE_BY[dialect.name][family].format(column)
        return dialect.cast(column, type_named(type))

    columns = [ROW_NO, *(named(made(column, type), column) for column, type in types.items())]
    comment = "As a source would hold it."
    return [given, Stage.of(f"{group}__source", comment, columns, given.name, dialect.fence)]


def _column_type(type: str) -> ColumnType:
    family = _native(type)
    return ColumnType(family, type) if family else ColumnType.of_field(type_named(type))


def _native(type: str) -> Family | None:
    return next((family for family in MADE_BY["duckdb"] if family == type), None)
