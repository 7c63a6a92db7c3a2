"""A step's body gives DuckDB's values on every database, or is refused."""

from datetime import date, datetime

import duckdb
import pytest

from tests.values.support import create_table
from winze_engine.diagnostics import Invalid
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.step_bodies import respell

ROW = {
    "i": ("int", "7"),
    "none": ("int", None),
    "d": ("decimal(10,3)", "10.255"),
    "sunday": ("date", "2024-03-10"),
    "s": ("string", "a-b-c"),
    "blank": ("string", None),
}
EVERYWHERE = [
    *("i / 2", "i / 3", "d / 7", "i * 0.1 = 0.7", "CAST(d AS DECIMAL(10, 2))", "log(100)"),
    *("greatest(i, none)", "least(none, i, 9)", "avg(d) OVER ()", "md5(s)"),
    *("concat(s, blank)", "concat_ws('+', s, blank, i)", "split_part(s, '-', 5)"),
    *("regexp_matches(s, 'b')", "regexp_replace(s, '-', '')", "regexp_replace(s, '-', '', 'g')"),
    *("right(s, 9)", "left(s, 2)", "substr(s, 2, 3)", "trim(s || ' ')", "replace(s, '', 'x')"),
    *("upper(s)", "s LIKE 'a%'", "CAST(d + 0.5 AS INT)", "EXTRACT(month FROM sunday)"),
    "CAST('2024-03-10 02:30:45.123456' AS TIMESTAMP)",
    *(
        "date_trunc('week', sunday)",
        "sunday + INTERVAL (i) DAY",
        "sunday - INTERVAL 2 MONTH",
        "s || '{{ x }}'",
    ),
]
# PostgreSQL has an error of its own for these.
ELSEWHERE = ["regexp_extract(s, 'x')", "regexp_extract(s, '(a)-(b)', 2)", "s NOT LIKE 'a\\-%'"]
ELSEWHERE += ["CAST(i / 2 AS TEXT)"]


def comparable(value):
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime(*value.timetuple()[:3])
    return value if isinstance(value, str | bool) else pytest.approx(float(value), rel=1e-14)


def test_a_function_keeps_its_meaning(database):
    expressions = EVERYWHERE if database.name == "postgres" else EVERYWHERE + ELSEWHERE
    body = f'SELECT {", ".join(expressions)} FROM ":given" AS given'
    types = {name: type for name, (type, _) in ROW.items()}
    table = create_table(database, list(ROW), [[text for _, text in ROW.values()]], types)
    [got] = database.query(respell(body, database.dialect, {"given": table}))
    typed = ", ".join(f"CAST(? AS {type}) AS {name}" for name, type in types.items())
    right = duckdb.execute(
        body.replace('":given"', f"(SELECT {typed})"), [text for _, text in ROW.values()]
    ).fetchone()
    got = [value.replace(tzinfo=None) if isinstance(value, datetime) else value for value in got]
    assert dict(zip(expressions, map(comparable, got), strict=True)) == {
        sql: float(value) if hasattr(value, "as_tuple") else value
        for sql, value in zip(expressions, right, strict=True)
    }


@pytest.mark.parametrize("dialect", sorted(DIALECTS.keys() - {"duckdb", "postgres"}))
@pytest.mark.parametrize(
    "sql",
    [
        *("dayofweek(d)", "EXTRACT(week FROM d)", "epoch(d)", "regexp_replace(s, s, '')", "d // 2"),
        *("substr(s, 0, 2)", "TRY_CAST(s AS INT)", "last(s)", "regexp_extract(s, 'B', 0, 'i')"),
    ],
)
def test_one_that_would_not_is_refused(dialect, sql):
    with pytest.raises(Invalid, match=f"could give another value on {dialect}"):
        respell(f'SELECT {sql} FROM ":given"', DIALECTS[dialect], {"given": "given"})


def test_on_bigquery_a_column_cannot_have_its_tables_name():
    with pytest.raises(Invalid, match="whole row"):
        respell('SELECT status FROM ":status" AS status', DIALECTS["bigquery"], {"status": "s"})


@pytest.mark.parametrize("sql", ["E'{{ x }}'", "j ->> '$.\"{% x\"'"])
def test_text_that_a_tool_would_take_for_a_template_is_refused(sql):
    with pytest.raises(Invalid, match="as a template"):
        respell(f'SELECT {sql} FROM ":given"', DIALECTS["duckdb"], {"given": "{{ ref('g') }}"})
