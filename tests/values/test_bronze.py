"""Paths, JSON and typed columns, read from bronze and again from a reject's raw row."""

import json
from decimal import Decimal

import pytest

from tests.values.support import FAILS, Case, chain, create_table, mismatches, query, read, select
from winze_engine.diagnostics import Invalid
from winze_engine.model.paths import Path, parse_path
from winze_engine.model.types import STRING
from winze_engine.sql.dialect import DIALECTS
from winze_engine.sql.keywords import KEYWORDS
from winze_engine.sql.raw_rows import raw_column, raw_row
from winze_engine.sql.values import Extraction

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
    ("$.v.a.b.c", "string", [], None),
    ("$.v.A.b", "string", [], None),
    ("$.v.s", "string", [], "null"),
    ("$.v.s[0]", "string", [], None),
    ("$.v.wide", "decimal(38,9)", [], WIDE),
    ("$.v.big", "int", [], 9007199254740993),
    ("$.v.list[0].b", "int", [], -1),
    ("$.v.list[1]", "bool", [], True),
    ("$.v.gap[0]", "string", [], None),
    ("$.v.gap[1]", "string", [], "null"),
    ("$.v.list[2]", "string", [], None),
    ("$.v.list['0']", "string", [], None),
    ("$.v.list", "string", [], '[{"b":-1},true]'),
    ("$.v['Order No.?']", "int", [], 7),
    ("$.v['0']", "string", [], "key"),
    ("$.v[0]", "string", [], None),
    ("$.v['{{ x }}']", "string", [], "y"),
    ("$.v.text", "string", [{"json_path": "$.k"}, "to_string"], "1.50"),
    ("$.v.s", "variant", [], "null"),
    ("$.v.a.n", "variant", [], None),
    ("$.v.wide", "variant", [], Decimal(WIDE)),
    ("$.v.list", "variant", [], [{"b": -1}, True]),
]


@pytest.mark.parametrize("typed", [False, True], ids=["text", "json"])
def test_members(engine, typed):
    table = create_table(
        engine, ["v"], [[DOCUMENT], [None]], typed and {"v": JSON_TYPES[engine.name]}
    )
    fields = [(path, chain(type, transform)) for path, type, transform, _ in MEMBERS]
    assert read(engine, table, fields) == [[value for *_, value in MEMBERS], [None] * len(MEMBERS)]


def test_malformed_json_fails_and_blank_is_null(engine):
    malformed = ["{", "a", '{"a":1,}', "{'a':1}", '{"a":NaN}', '{"a":01}', '{"a":1} x', "{},{}"]
    malformed += ['{"a":"\n"}', "{1:2}", '{"a":-inf}', '{"a":1}]', '{"a":1 2}', '{"a":"\\x"}']
    cases = [(text, FAILS) for text in malformed] + [(" ", None), ("7", None), ("null", None)]
    cases += [('{"a":1.10}', "1.10"), (' {"a" : 1E3}\n', "1E3"), ('{"a":",] nan 1"}', ",] nan 1")]
    cases += [(json.dumps({"b": ["x\n" * 9000] + ["y"] * 9000, "a": 1}), "1")]
    assert mismatches(engine, [Case("string", [], cases, "$.v.a")]) == []


def typed_table(engine):
    """A table of typed columns, with fields that read it and their values."""
    columns = {
        "zoned": (ZONED[engine.name], "2024-11-03 04:00:00.25+00:00"),
        "midnight": (ZONED[engine.name], "2024-03-01 00:00:00+00:00"),
        "naive": (NAIVE[engine.name], "2024-03-10 02:30:00"),
        "day": ("DATE", "2024-03-01"),
        "wide": ("DECIMAL(38, 9)", WIDE),
        "big": ("BIGINT", "9007199254740993"),
        "float": ("DOUBLE" if engine.name == "spark" else "FLOAT8", "12000000"),
        "small": ("DOUBLE" if engine.name == "spark" else "FLOAT8", "0.00005"),
        "flag": ("BOOLEAN", "true"),
        "src": (None, 'a "b"'),
        "Doc": (JSON_TYPES[engine.name], DOCUMENT),
    }
    fields = [
        ("$.zoned", chain("timestamp", [], "Asia/Tokyo"), "2024-11-03 04:00:00.250000"),
        ("$.midnight", chain("date"), "2024-03-01"),
        ("$.midnight", chain("string"), "2024-03-01 00:00:00Z"),
        ("$.naive", chain("timestamp"), "2024-03-10 02:30:00"),
        ("$.naive", chain("timestamp", [], "Asia/Tokyo"), "2024-03-09 17:30:00"),
        ("$.day", chain("timestamp"), "2024-03-01 00:00:00"),
        ("$.wide", chain("decimal(38,9)"), WIDE),
        ("$.wide", chain("int"), FAILS),
        ("$.big", chain("string"), "9007199254740993"),
        ("$.float", chain("int"), 12000000),
        ("$.small", chain("decimal(6,4)"), "0.0001"),
        ("$.flag", chain("bool"), True),
        ("$.src", chain("string"), 'a "b"'),
        ("$.Doc.wide", chain("decimal(38,9)"), WIDE),
    ]
    rows = [[text for _, text in columns.values()], [None] * len(columns)]
    table = create_table(engine, list(columns), rows, {n: type for n, (type, _) in columns.items()})
    values = [[value for *_, value in fields], [None] * len(fields)]
    return table, list(columns), [field[:2] for field in fields], values


def replayed(engine, table, columns, redact=(), exact=()):
    """The relation that a replay reads, from raw rows that have been stored."""
    dialect, raw = engine.dialect, f"{table}_raw{len(exact)}"
    row = raw_row(dialect, "src", [parse_path(path) for path in redact], exact)
    rows = f"SELECT src.n, {row} AS raw FROM {table} AS src"
    query(engine, rows, dialect.needs_prelude(row))
    engine.query(f"CREATE TABLE {raw} {'USING parquet ' * (engine.name == 'spark')}AS {rows}")
    texts = ", ".join(
        f"{raw_column(dialect, 'raw', c)} AS {dialect.identifier(c)}" for c in columns
    )
    return f"(SELECT n, {texts} FROM {raw})", raw


def test_typed_columns_read_alike_from_bronze_and_from_the_raw_row(engine):
    table, columns, fields, values = typed_table(engine)
    assert read(engine, table, fields) == values
    assert read(engine, replayed(engine, table, columns, exact=columns)[0], fields) == values
    unforeseen = read(engine, replayed(engine, table, columns)[0], fields)
    assert [row[:1] + row[3:] for row in unforeseen] == [row[:1] + row[3:] for row in values]


def test_redaction_leaks_nothing_and_keeps_the_rest(engine):
    documents = [
        f'{{"card": "secret", "who": {{"mail": ["secret"], "id": 1e3, "v": {{"k": null}}}},'
        f' "w": {WIDE}}}',
        '{"who": [{"mail": "secret"}], "w": 1}',
        '{"card": "secret", "w": 1',
        '["secret"]',
        " ",
    ]
    table = create_table(
        engine, ["Pin", "doc", "other"], [["secret", d, "kept"] for d in documents]
    )
    redact = ["$.pin", "$.doc.card", "$.doc.who.mail", "$.doc.card.number"]
    relation, raw = replayed(engine, table, ["doc", "other"], redact, ["doc", "other"])
    assert "secret" not in str(engine.query(f"SELECT * FROM {raw}"))
    fields = [(path, chain("string")) for path in ("$.doc.w", "$.doc.who.id", "$.other")]
    fields.append(("$.doc.who.v", chain("variant")))
    assert read(engine, relation, fields) == read(engine, table, fields)


@pytest.mark.parametrize("name", DIALECTS)
def test_redaction_inside_an_array_is_refused(name):
    with pytest.raises(Invalid, match=name) as refusal:
        raw_row(DIALECTS[name], "src", [parse_path("$.doc.list[0].mail")], [])
    assert (refusal.value.code, refusal.value.help[-12:]) == ("unsupported", "`$.doc.list`")


def test_awkward_names(engine):
    columns = ["@timestamp", "Order No", 'a"b`c', "é", "x" * 62 + "1", "x" * 62 + "2"]
    columns += sorted(KEYWORDS)[:: 9 if engine.name == "spark" else 1]
    table = create_table(engine, columns, [[str(n) for n in range(len(columns))]])
    extraction = Extraction(engine.dialect, table)
    paths = [parse_path(str(Path(column))) for column in columns]
    values = [extraction.read(path.column, path, chain("string", ["trim"])) for path in paths]
    rows = select(engine, extraction, values, [STRING] * len(values))
    assert rows == [[str(n) for n in range(len(columns))]]
