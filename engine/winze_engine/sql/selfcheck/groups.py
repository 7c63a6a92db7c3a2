"""A group of cases: stages that work values out, and what each of those must be."""

import json
import re
from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct

from winze_engine.model.values.types import BOOL, STRING, TIMESTAMP, VARIANT, Type
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.selfcheck.cases.case import FAILS
from winze_engine.sql.text.layout import case, named

# The column that numbers a group's rows, from 0.
ROW_NO = "row_no"

_NULL = "NULL"
_LONGEST_QUOTE = 60
_JSON = msgspec.json.Encoder(decimal_format="number")


class Reading(Struct, frozen=True):
    """A value over a group's last stage."""

    value: Value
    type: Type
    # For each row in turn, the name of the case and the right value.
    cases: Sequence[tuple[str, object]]


class Group(Struct, frozen=True):
    name: str
    # The last has `ROW_NO`.
    stages: Sequence[Stage]
    readings: Sequence[Reading]


def fact(name: str, sql: str, type: Type, right: object) -> Reading:
    """The reading of a group that has one row."""
    return Reading(Value(sql), type, [(name, right)])


def quoted(text: str | None) -> str:
    """For the name of a case."""
    if text is None:
        return _NULL
    cut = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."
    return json.dumps(cut, ensure_ascii=False)


def given_texts(group: str, columns: Mapping[str, Sequence[str | None]], dialect: Dialect) -> Stage:
    """A table of text columns. The shorter ones end in NULLs."""

    def cell(texts: Sequence[str | None], row: int) -> str:
        text = texts[row] if row < len(texts) else None
        sql = "NULL" if text is None else dialect.string(text)
        return sql if row else dialect.cast(sql, STRING)

    count = max(map(len, columns.values()))
    rows = [[str(row), *(cell(texts, row) for texts in columns.values())] for row in range(count)]
    names = [ROW_NO, *map(dialect.identifier, columns)]
    return Stage(f"{group}__given", "What the cases are given.", [dialect.basics.rows(names, rows)])


def compared(group: Group, dialect: Dialect) -> list[Stage]:
    """The last has each `case_name`, `expected` and `got`, which is NULL if its row is lost."""
    columns = [f"got_{number}" for number in range(len(group.readings))]
    texts = [_shown(reading, dialect) for reading in group.readings]
    shown = Stage.of(
        f"{group.name}__shown",
        "Each value as text.",
        [ROW_NO, *map(named, texts, columns)],
        group.stages[-1].name,
        dialect.fence,
    )
    rows = [
        [str(number), str(row), dialect.string(name), dialect.string(_spelled(right, reading.type))]
        for number, reading in enumerate(group.readings)
        for row, (name, right) in enumerate(reading.cases)
    ]
    names = ["reading", ROW_NO, "case_name", "expected"]
    cases = Stage(f"{group.name}__cases", "What each must be.", [dialect.basics.rows(names, rows)])
    got = case([(f"reading = {number}", column) for number, column in enumerate(columns)])
    results = Stage.of(
        f"{group.name}__results",
        "Both side by side.",
        ["case_name", "expected", named(got, "got")],
        f"{cases.name} AS cases",
        f"LEFT JOIN {shown.name} AS shown ON shown.{ROW_NO} = cases.{ROW_NO}",
    )
    return [*group.stages, shown, cases, results]


def _shown(reading: Reading, dialect: Dialect) -> str:
    sql, type = reading.value.sql, reading.type
    if type == STRING:
        # In quotes, it can be neither padded nor taken for NULL.
        text = f"""'"' || {sql} || '"'"""
    elif type == VARIANT:
        text = f"REPLACE({dialect.text(sql, VARIANT)}, ' ', '')"
    elif type.is_number:
        # With no cast to the type first, which would hide digits that should not be there.
        text = dialect.number_text(sql, type)
    else:
        text = dialect.text(sql, type)
    text = f"COALESCE({text}, '{_NULL}')"
    return case([(reading.value.failed, f"'{FAILS}'")], text) if reading.value.failed else text


def _spelled(value: object, type: Type) -> str:
    """What `_shown` gives for it."""
    if value is None:
        return _NULL
    if value == FAILS:
        return FAILS
    if type == STRING:
        return f'"{value}"'
    if type in (VARIANT, BOOL):
        return _JSON.encode(value).decode().replace(" ", "")
    return re.sub(r"(\.[0-9]*?)0+$", r"\1", str(value)) if type == TIMESTAMP else str(value)
