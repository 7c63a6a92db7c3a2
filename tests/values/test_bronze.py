"""Paths, JSON and typed columns, read from bronze and again from a reject's raw row."""

import json
import re
from decimal import Decimal

import pytest

from tests.databases import on_databricks_too
from tests.values.support import (
    FAILS,
    chain,
    create_table,
    mismatches,
    new_table_name,
    query,
    read,
    select,
    type_name,
)
from winze_engine.diagnostics import Invalid
from winze_engine.model.values.chains import EPOCH_SECONDS
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.types import STRING, VARIANT
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.scalars import reading
from winze_engine.sql.scalars.raw_rows import raw_column, raw_row, redacted
from winze_engine.sql.selfcheck.cases.case import Case, on_dialect
from winze_engine.sql.selfcheck.cases.documents import DOCUMENT, MEMBERS, STRICT_JSON, WIDE
from winze_engine.sql.text.keywords import KEYWORDS


def widest_in_json(database):
    """The JSON types of two databases hold a fraction as a float."""
    return "12345.123456789" if database.name in ("trino", "bigquery") else WIDE


@on_databricks_too
@pytest.mark.parametrize("typed", [False, True], ids=["text", "json"])
@pytest.mark.seldom_on("trino", "databricks")
def test_members(database, typed):
    wide = widest_in_json(database) if typed else WIDE
    rows = [[DOCUMENT.replace(WIDE, wide)], [None]]
    table = create_table(database, ["v"], rows, typed and {"v": "json"})
    fields = [(path, chain(type, transform)) for path, type, transform, _ in MEMBERS]
    values = [type(v)(wide) if str(v) == WIDE else v for *_, v in MEMBERS]
    assert read(database, table, fields) == [
        [on_dialect(database.dialect, value) for value in values],
        [None] * len(MEMBERS),
    ]


@pytest.mark.seldom_on("trino", "databricks")
def test_malformed_json_fails_and_blank_is_null(database):
    cases = list(STRICT_JSON.cases)
    cases += [(json.dumps({"b": ["x\n" * 9000] + ["y"] * 9000, "a": 1}), "1")]
    assert mismatches(database, [Case("string", [], cases, "$.v.a")]) == []


def typed_table(database):
    """A table of typed columns, with fields that read it and their values."""
    columns = {
        "zoned": ("zoned", "2024-11-03 04:00:00.25+00:00"),
        "midnight": ("zoned", "2024-03-01 00:00:00+00:00"),
        "naive": ("timestamp", "2024-03-10 02:30:00"),
        "day": ("date", "2024-03-01"),
        "far": ("date", None if database.name == "bigquery" else "12024-03-01"),
        "wide": ("decimal(38,9)", WIDE),
        "big": ("int", "9007199254740993"),
        "float": ("float", "12000000"),
        "small": ("float", "0.00005"),
        "flag": ("bool", "true"),
        "src": (None, 'a "b"'),
        "Doc": ("json", DOCUMENT.replace(WIDE, widest_in_json(database))),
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
        ("$.far", chain("date"), columns["far"][1] and FAILS),
        ("$.small", chain("decimal(6,4)"), "0.0001"),
        ("$.flag", chain("bool"), True),
        ("$.src", chain("string"), 'a "b"'),
        ("$.Doc.wide", chain("decimal(38,9)"), widest_in_json(database)),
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
        lambda dialect: (
            f"SELECT n, {dialect.text('raw', VARIANT)} FROM ({rows(dialect)}) AS t ORDER BY n"
        ),
    )
    database.create(name, rows(database.dialect))
    return name


def rejected(database, table, fields=()):
    """The raw rows of a table from which a mapping reads the fields."""
    read = {parse_path(path).column for path, _ in fields}

    def write(dialect):
        return raw_row(dialect, "src", read, listed_columns(database, dialect, table))

    return stored(database, table, write)


def listed_columns(database, dialect, table):
    """The names and the texts, as a run lists them."""
    if not dialect.lists_columns:
        return ()
    database.query(f"PREPARE listed FROM SELECT * FROM {table}")
    types = {row[0]: row[4] for row in database.query("DESCRIBE OUTPUT listed")}
    columns = [f"src.{dialect.identifier(name)}" for name in types]
    texts = (
        reading.text(dialect, f"CAST({column} AS JSON)" if is_nested else column)
        for column, type in zip(columns, types.values(), strict=True)
        for is_nested in [type.startswith(("row", "array", "map"))]
    )
    return dialect.strings(types), ", ".join(texts)


def replayed(database, raw, columns):
    """The relation that a replay reads."""

    def rows(dialect):
        texts = (f"{raw_column(dialect, 'raw', c)} AS {dialect.identifier(c)}" for c in columns)
        return f"SELECT n, {', '.join(texts)} FROM {raw}"

    query(database, lambda dialect: f"{rows(dialect)} ORDER BY n")
    return f"({rows(database.dialect)})"


@on_databricks_too
def test_typed_columns_read_alike_from_bronze_and_from_the_raw_row(database):
    table, columns, fields, values = typed_table(database)
    assert read(database, table, fields) == values
    declared = {name: type_name(database, type or "string") for name, (type, _) in columns.items()}
    declared["wide"] = "decimal(38,9)"
    assert read(database, table, fields, declared) == values
    assert (
        read(database, replayed(database, rejected(database, table, fields), columns), fields)
        == values
    )
    unforeseen = read(database, replayed(database, rejected(database, table), columns), fields)
    assert [row[:1] + row[4:] for row in unforeseen] == [row[:1] + row[4:] for row in values]


@on_databricks_too
@pytest.mark.seldom_on("trino", "databricks")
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
    table = create_table(database, list("tjm"), rows, dict.fromkeys("tjm", "json"))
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
    # However it is read, since an archive has a note for the quotes.
    raw = replayed(database, rejected(database, table, fields), "tjm")
    texts = read(database, raw, [(f"$.{column}", chain("string")) for column in "tjm"])
    assert texts == [row[:1] * 3 for row in values]


@pytest.mark.seldom_on("trino", "databricks")
def test_structs_lists_and_maps_are_read_like_json(database):
    wide, at = (
        f"CAST('{WIDE}' AS {type_name(database, 'decimal(38,9)')})",
        f"CAST('2024-03-01 10:00:00+02:00' AS {type_name(database, 'zoned')})",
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
        # Trino makes no JSON of a zoned time.
        "trino": (
            f"CAST(ROW({wide}, TIMESTAMP '2024-03-01 08:00:00', ARRAY['a \"b\"'], NULL)"
            " AS ROW(wide DECIMAL(38, 9), at TIMESTAMP, tags ARRAY(VARCHAR), none INT))",
            "ARRAY[9007199254740993, NULL]",
            "MAP(ARRAY['k'], ARRAY['v'])",
        ),
        "bigquery": (
            f"STRUCT({wide} AS wide, {at} AS `at`, ['a \"b\"'] AS tags, NULL AS none)",
            "[9007199254740993, NULL]",
            "STRUCT('v' AS k)",
        ),
    }[database.name]
    table = f"(SELECT 0 AS n, {struct} AS s, {items} AS l, {pairs} AS m UNION ALL SELECT 1, NULL, NULL, NULL)"
    big = '"9007199254740993"' if database.name == "bigquery" else 9007199254740993
    cases = [
        ("$.s.wide", "decimal(38,9)", WIDE),
        ("$.s.at", "timestamp", "2024-03-01 08:00:00"),
        ("$.s.tags[0]", "string", 'a "b"'),
        ("$.s.none", "int", None),
        ("$.l[0]", "int", 9007199254740993),
        ("$.l", "string", f"[{big},null]"),
        ("$.m", "variant", {"k": "v"}),
    ]
    fields = [(path, chain(type)) for path, type, _ in cases]
    values = [[value for *_, value in cases], [None] * len(cases)]
    # Trino takes a nested column whole as text only if it is declared.
    undeclared = (
        {"l": "bigint[]", **dict.fromkeys("nsm", "any")} if database.name == "trino" else {}
    )
    assert read(database, table, fields, undeclared) == values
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


@pytest.mark.seldom_on("trino", "databricks")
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
    columns = [
        name for name in columns if not re.search(database.dialect.bad_in_a_name or "^$", name)
    ]
    columns += sorted(KEYWORDS)[:: 1 if database.name in ("duckdb", "postgres") else 9]
    table = create_table(database, columns, [[str(n) for n in range(len(columns))]])
    paths = [parse_path(str(Path(column))) for column in columns]

    def extract(extraction):
        return [extraction.read(path.column, path, chain("string", ["trim"])) for path in paths]

    rows = select(database, table, extract, [STRING] * len(paths))
    assert rows == [[str(n) for n in range(len(columns))]]


def test_a_whole_float_is_written_as_an_integer_and_a_huge_one_is_no_key(database):
    floats = {"v": "float"}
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
