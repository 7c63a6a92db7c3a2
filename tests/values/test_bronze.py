"""Paths, JSON and typed columns, read from bronze and again from a reject's raw row."""

import json
from decimal import Decimal

import pytest

from tests.values.support import (
    FAILS,
    Case,
    chain,
    create_table,
    mismatches,
    new_table_name,
    query,
    read,
    select,
)
from winze_engine.diagnostics import Invalid
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.transforms import EPOCH_SECONDS
from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.scalars.raw_rows import raw_column, raw_row, redacted
from winze_engine.sql.scalars.templates import reads_json
from winze_engine.sql.text.keywords import KEYWORDS

JSON_TYPES = {"duckdb": "JSON", "postgres": "JSONB", "spark": "VARIANT"}
ZONED = {"duckdb": "TIMESTAMPTZ", "postgres": "TIMESTAMPTZ", "spark": "TIMESTAMP"}
NAIVE = {"duckdb": "TIMESTAMP", "postgres": "TIMESTAMP", "spark": "TIMESTAMP_NTZ"}
WIDE = "12345678901234567890.123456789"
DOCUMENT = (
    f'{{"a": {{"b": "x \\"1\\" \\u00e9\\\\", "n": null}}, "wide": {WIDE}, "big": 9007199254740993,'
    ' "list": [{"b": -1}, true], "gap": [null, "null"],'
    ' "Order No.?": "7", "0": "key", "{{ x }}": "y", "s": "null",'
    ' "text": "{\\"k\\": 1.50}"}'
)
MEMBERS = [
    ("$.v.a.b", "string", [], 'x "1" é\\'),
    ("$.v.a.n", "string", [], None),
    ("$.v.a.b.c", "string", [], FAILS),
    ("$.v.A.b", "string", [], None),
    ("$.v.s", "string", [], "null"),
    ("$.v.s[0]", "string", [], FAILS),
    ("$.v.wide", "decimal(38,9)", [], WIDE),
    ("$.v.big", "int", [], 9007199254740993),
    ("$.v.list[0].b", "int", [], -1),
    ("$.v.list[1]", "bool", [], True),
    ("$.v.gap[0]", "string", [], None),
    ("$.v.gap[1]", "string", [], "null"),
    ("$.v.list[2]", "string", [], None),
    ("$.v.list['0']", "string", [], FAILS),
    ("$.v.list", "string", [], '[{"b":-1},true]'),
    ("$.v['Order No.?']", "int", [], 7),
    ("$.v['0']", "string", [], "key"),
    ("$.v[0]", "string", [], FAILS),
    ("$.v.list.b", "variant", [], FAILS),
    ("$.v.a.n.c", "string", [], None),
    ("$.v.nothing.c[0]", "string", [], None),
    ("$.v.list", "string", [{"json_path": "$.b"}, "to_string"], FAILS),
    ("$.v['{{ x }}']", "string", [], "y"),
    ("$.v.text", "string", [{"json_path": "$.k"}, "to_string"], "1.50"),
    ("$.v.s", "variant", [], "null"),
    ("$.v.a.n", "variant", [], None),
    ("$.v.wide", "variant", [], Decimal(WIDE)),
    ("$.v.list", "variant", [], [{"b": -1}, True]),
]


@pytest.mark.parametrize("typed", [False, True], ids=["text", "json"])
def test_members(database, typed):
    table = create_table(
        database, ["v"], [[DOCUMENT], [None]], typed and {"v": JSON_TYPES[database.name]}
    )
    fields = [(path, chain(type, transform)) for path, type, transform, _ in MEMBERS]
    assert read(database, table, fields) == [
        [value for *_, value in MEMBERS],
        [None] * len(MEMBERS),
    ]


def test_malformed_json_fails_and_blank_is_null(database):
    malformed = ["{", "a", '{"a":1,}', "{'a':1}", '{"a":NaN}', '{"a":01}', '{"a":1} x', "{},{}"]
    malformed += ['{"a":"\n"}', "{1:2}", '{"a":-inf}', '{"a":1}]', '{"a":1 2}', '{"a":"\\x"}']
    malformed += ['{"a":[1}]', '{"a":"b}', '{"a":\x02}', '{"a":truefalse}', '{"a":.5}', '{"a"}']
    cases = [(text, FAILS) for text in malformed] + [(" ", None), ("7", FAILS), ("null", None)]
    cases += [('{"a":1.10}', "1.10"), (' {"a" : 1E3}\n', "1E3"), ('{"a":",] nan 1"}', ",] nan 1")]
    cases += [('{"b":[[],{},[{"c":[null]}]],"a":"\\ud83d\\ude00\\/"}', "😀/")]
    cases += [(json.dumps({"b": ["x\n" * 9000] + ["y"] * 9000, "a": 1}), "1")]
    assert mismatches(database, [Case("string", [], cases, "$.v.a")]) == []


def typed_table(database):
    """A table of typed columns, with fields that read it and their values."""
    columns = {
        "zoned": (ZONED[database.name], "2024-11-03 04:00:00.25+00:00"),
        "midnight": (ZONED[database.name], "2024-03-01 00:00:00+00:00"),
        "naive": (NAIVE[database.name], "2024-03-10 02:30:00"),
        "day": ("DATE", "2024-03-01"),
        "far": ("DATE", "12024-03-01"),
        "wide": ("DECIMAL(38, 9)", WIDE),
        "big": ("BIGINT", "9007199254740993"),
        "float": ("DOUBLE" if database.name == "spark" else "FLOAT8", "12000000"),
        "small": ("DOUBLE" if database.name == "spark" else "FLOAT8", "0.00005"),
        "flag": ("BOOLEAN", "true"),
        "src": (None, 'a "b"'),
        "Doc": (JSON_TYPES[database.name], DOCUMENT),
    }
    fields = [
        ("$.zoned", chain("timestamp", [], "Asia/Tokyo"), "2024-11-03 04:00:00.250000"),
        ("$.float", chain("string"), "12000000"),
        ("$.midnight", chain("date"), "2024-03-01"),
        ("$.midnight", chain("string"), "2024-03-01 00:00:00Z"),
        ("$.naive", chain("timestamp"), "2024-03-10 02:30:00"),
        ("$.naive", chain("timestamp", [], "Asia/Tokyo"), "2024-03-09 17:30:00"),
        ("$.day", chain("timestamp"), "2024-03-01 00:00:00"),
        ("$.wide", chain("decimal(38,9)"), WIDE),
        ("$.wide", chain("int"), FAILS),
        ("$.big", chain("string"), "9007199254740993"),
        ("$.float", chain("int"), 12000000),
        ("$.big", chain("int"), 9007199254740993),
        ("$.big", chain("decimal(9,2)"), FAILS),
        ("$.wide", chain("decimal(23,3)"), "12345678901234567890.123"),
        ("$.wide", chain("string"), WIDE),
        ("$.naive", chain("date"), "2024-03-10"),
        ("$.flag", chain("string"), "true"),
        ("$.flag", chain("int"), FAILS),
        ("$.big", chain("bool"), FAILS),
        ("$.far", chain("date"), FAILS),
        ("$.small", chain("decimal(6,4)"), "0.0001"),
        ("$.flag", chain("bool"), True),
        ("$.src", chain("string"), 'a "b"'),
        ("$.Doc.wide", chain("decimal(38,9)"), WIDE),
    ]
    rows = [[text for _, text in columns.values()], [None] * len(columns)]
    table = create_table(
        database, list(columns), rows, {n: type for n, (type, _) in columns.items()}
    )
    values = [[value for *_, value in fields], [None] * len(fields)]
    return table, columns, [field[:2] for field in fields], values


def stored(database, table, write):
    """A new table of `n` and the `raw` that `write` makes of a dialect and the row `src`."""

    def rows(dialect):
        return f"SELECT src.n, {write(dialect)} AS raw FROM {table} AS src"

    name = new_table_name()
    query(
        database,
        lambda dialect: f"SELECT n, {dialect.cast('raw', STRING)} FROM ({rows(dialect)}) AS t",
    )
    database.query(
        f"CREATE TABLE {name} {'USING parquet ' * (database.name == 'spark')}AS {rows(database.dialect)}"
    )
    return name


def rejected(database, table, fields=()):
    """The raw rows of a table from which a mapping reads the fields."""
    ways = [(parse_path(path).column, reads_json(parse_path(path), c)) for path, c in fields]
    as_text, as_json = (
        {column for column, way in ways if way == wanted} for wanted in (False, True)
    )
    return stored(database, table, lambda dialect: raw_row(dialect, "src", as_text, as_json))


def replayed(database, raw, columns):
    """The relation that a replay reads."""

    def rows(dialect):
        texts = (f"{raw_column(dialect, 'raw', c)} AS {dialect.identifier(c)}" for c in columns)
        return f"SELECT n, {', '.join(texts)} FROM {raw}"

    query(database, rows)
    return f"({rows(database.dialect)})"


def test_typed_columns_read_alike_from_bronze_and_from_the_raw_row(database):
    table, columns, fields, values = typed_table(database)
    assert read(database, table, fields) == values
    declared = {name: type or "text" for name, (type, _) in columns.items()}
    assert read(database, table, fields, declared) == values
    assert (
        read(database, replayed(database, rejected(database, table, fields), columns), fields)
        == values
    )
    unforeseen = read(database, replayed(database, rejected(database, table), columns), fields)
    assert [row[:1] + row[4:] for row in unforeseen] == [row[:1] + row[4:] for row in values]


def test_redaction_leaks_nothing_and_keeps_the_rest(database):
    documents = [
        f'{{"card": "secret", "who": {{"mail": ["secret"], "id": 1e3, "v": {{"k": null}}}},'
        f' "w": {WIDE}}}',
        '{"who": [{"mail": "secret"}], "w": 1}',
        '{"card": "secret", "w": 1',
        '["secret"]',
        '{"card": 1, "card": "secret", "who": {"mail": "secret"}, "who": {"mail": "secret"}}',
        " ",
    ]
    table = create_table(
        database, ["Pin", "doc", "other"], [["secret", d, "kept"] for d in documents]
    )
    paths = ["$.pin", "$.DOC.card", "$.doc.who.mail", "$.doc.card.number", "$.gone", "$.absent.a"]
    fields = [(path, chain("string")) for path in ("$.doc.w", "$.doc.who.id", "$.other")]
    fields.append(("$.doc.who.v", chain("variant")))

    def redact(dialect):
        return redacted(dialect, "src.raw", list(map(parse_path, paths)))

    once = stored(database, rejected(database, table, fields), redact)
    rows, again = (
        str(database.query(f"SELECT * FROM {raw} ORDER BY n"))
        for raw in (once, stored(database, once, redact))
    )
    assert "secret" not in rows and "absent" not in rows and rows == again
    assert read(database, replayed(database, once, ["doc", "other"]), fields) == read(
        database, table, fields
    )


def test_a_json_column_that_holds_no_object(database):
    rows = [[text] * 3 for text in ('"7"', '"a \\"b\\""', "null", "1.5", None)]
    table = create_table(
        database, list("tjm"), rows, dict.fromkeys("tjm", JSON_TYPES[database.name])
    )
    fields = [("$.t", chain("string")), ("$.t", chain("int"))]
    fields += [("$.j", chain("variant")), ("$.m.a", chain("string"))]
    values = [
        ["7", 7, "7", FAILS],
        ['a "b"', FAILS, 'a "b"', FAILS],
        [None] * 4,
        ["1.5", FAILS, Decimal("1.5"), FAILS],
        [None] * 4,
    ]
    assert read(database, table, fields) == values
    assert (
        read(database, replayed(database, rejected(database, table, fields), "tjm"), fields)
        == values
    )


def test_structs_lists_and_maps_are_read_like_json(database):
    wide, at = (
        f"CAST('{WIDE}' AS DECIMAL(38, 9))",
        f"CAST('2024-03-01 10:00:00+02:00' AS {ZONED[database.name]})",
    )
    if database.name == "postgres":
        database.query("CREATE TYPE item AS (wide DECIMAL, at TIMESTAMPTZ, tags TEXT[], none INT)")
    struct, items, pairs = {
        "duckdb": (
            f"{{'wide': {wide}, 'at': {at}, 'tags': ['a \"b\"'], 'none': NULL::INT}}",
            "[9007199254740993, NULL]",
            "MAP {'k': 'v'}",
        ),
        "postgres": (
            f"ROW({wide}, {at}, ARRAY['a \"b\"'], NULL)::item",
            "ARRAY[9007199254740993, NULL]",
            """'{"k": "v"}'::JSON""",
        ),
        "spark": (
            f"STRUCT({wide} AS wide, {at} AS at, ARRAY('a \"b\"') AS tags, INT(NULL) AS none)",
            "ARRAY(9007199254740993, NULL)",
            "MAP('k', 'v')",
        ),
    }[database.name]
    table = f"(SELECT 0 AS n, {struct} AS s, {items} AS l, {pairs} AS m UNION ALL SELECT 1, NULL, NULL, NULL)"
    cases = [
        ("$.s.wide", "decimal(38,9)", WIDE),
        ("$.s.at", "timestamp", "2024-03-01 08:00:00"),
        ("$.s.tags[0]", "string", 'a "b"'),
        ("$.s.none", "int", None),
        ("$.l[0]", "int", 9007199254740993),
        ("$.l", "string", "[9007199254740993,null]"),
        ("$.m", "variant", {"k": "v"}),
    ]
    fields = [(path, chain(type)) for path, type, _ in cases]
    values = [[value for *_, value in cases], [None] * len(cases)]
    assert read(database, table, fields) == values
    astray = [(path, chain("string")) for path in ("$.s.Wide", "$.s.tags.a", "$.l.a", "$.n.a")]
    assert read(database, table, astray) == [[FAILS] * 4, [None, None, None, FAILS]]
    nested = {"s": "any" if database.name == "postgres" else "struct", "l": "bigint[]"}
    assert read(database, table, fields, nested) == values
    for foreseen in (fields, ()):
        assert (
            read(database, replayed(database, rejected(database, table, foreseen), "slm"), fields)
            == values
        )


@pytest.mark.parametrize("name", DIALECTS)
def test_redaction_inside_an_array_is_refused(name):
    with pytest.raises(Invalid, match=name) as refusal:
        redacted(DIALECTS[name], "raw", [parse_path("$.doc.list[0].mail")])
    assert (refusal.value.code, refusal.value.help[-12:]) == ("unsupported", "`$.doc.list`")


def test_awkward_names(database):
    columns = [
        "@timestamp",
        "Order No",
        'a"b`c',
        "it's \\ }}",
        "9",
        "Order_No",
        "é",
        "x" * 62 + "1",
        "x" * 62 + "2",
    ]
    columns += sorted(KEYWORDS)[:: 9 if database.name == "spark" else 1]
    table = create_table(database, columns, [[str(n) for n in range(len(columns))]])
    paths = [parse_path(str(Path(column))) for column in columns]

    def extract(extraction):
        return [extraction.read(path.column, path, chain("string", ["trim"])) for path in paths]

    rows = select(database, table, extract, [STRING] * len(paths))
    assert rows == [[str(n) for n in range(len(columns))]]


def test_a_whole_float_is_written_as_an_integer_and_a_huge_one_is_no_key(database):
    floats = {"v": "DOUBLE" if database.name == "spark" else "FLOAT8"}
    texts = ["1001", "-5", "0", "10000000", "12345678.5", "1000000000000000", "9007199254740991"]

    def keys(texts, types):
        table = create_table(database, ["v"], [[text] for text in texts], floats)

        def extract(extraction):
            return [extraction.read("id", Path("v"), chain("string"), is_key=True)]

        return [key for (key,) in select(database, table, extract, [STRING], types)]

    for types in ({}, {"v": "double"}):
        assert keys(texts, types) == texts
        with pytest.raises(Exception, match="v is a float too large"):
            keys(["9007199254740993"], types)


def test_seconds_since_1970(database):
    cases = {
        "1798689600.1234567": "2026-12-31 04:00:00.123456",
        "1798689600.5": "2026-12-31 04:00:00.500000",
        "0": "1970-01-01 00:00:00",
        "1e9": FAILS,
        None: None,
    }
    table = create_table(database, ["v"], [[text] for text in cases])
    assert read(database, table, [("$.v", EPOCH_SECONDS)]) == [[time] for time in cases.values()]


def test_a_whole_float_in_a_struct_is_written_as_an_integer(duckdb_database):
    table = "(SELECT 0 AS n, {a: 1001::DOUBLE, b: '1.0', c: 1.05::DOUBLE} AS s)"
    fields = [(f"$.s.{member}", chain("string")) for member in "abc"]
    assert read(duckdb_database, table, fields) == [["1001", "1.0", "1.05"]]
