"""`each`, `where` and the ways to fill a field, as one SELECT on every database."""

import hashlib
from datetime import date, datetime
from decimal import Decimal
from random import Random

import pytest

from tests.support import engine_of
from tests.values import oracle
from tests.values.support import FAILS, chain, create_table, mismatches, new_table_name, query
from winze_engine.model.pipelines import pipeline
from winze_engine.model.values.number_formats import ANY_CURRENCY
from winze_engine.model.values.paths import Path
from winze_engine.sql.context import Context
from winze_engine.sql.entities.staged import Staging
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.selfcheck.cases.case import Case


class OverOneTable(Context):
    run_time = "NULL"

    def __init__(self, index, dialect, table):
        super().__init__(index, dialect)
        self.table = table

    def name_overhead(self, schema):
        return 0

    def spell(self, relation):
        return self.table

    def slot(self, kind, default, *args):
        return default


def staged(database, table, fields, selection="", shown=()):
    """Each row's `n`, then `fields`, which are pairs of a type and a mapping, then `shown`."""
    types = "".join(f', f{i}: {{type: "{type}"}}' for i, (type, _) in enumerate(fields))
    mapped = ", ".join(f"f{i}: {{{written}}}" for i, (_, written) in enumerate(fields))
    engine = engine_of(f"""
spec_version: 1
entities: {{thing: {{grain: g, key: [n], fields: {{n: {{type: int}}{types}}}}}}}
---
mapping_version: 1
source: src
target: thing
key: {{n: {{from: $.n}}}}
fields: {{{mapped}}}
{selection}
""")
    assert engine.diagnostics() == []
    columns = ", ".join(["n", *(f"f{i}" for i in range(len(fields))), *shown])

    def write(dialect):
        context = OverOneTable(engine.index, dialect, table)
        rows = Staging(pipeline(engine.index, "thing"), context).query().sql
        order = ", _winze_element" * ("each" in selection)
        return f"SELECT {columns} FROM ({rows}) AS staged ORDER BY n{order}"

    return query(database, write)


VERDICT = ("_winze_outcome", "_winze_failed_cast")


def test_a_row_for_each_element_of_lists_that_nest(database):
    wide = "12345678901234567890.123456789"
    documents = [
        f'{{"id": "a", "lines": [{{"sku": "é", "taxes": [1, {wide}]}}, {{"taxes": []}}, null]}}',
        '{"lines": [{"sku": "x", "taxes": {"0": 1}}, 7, {"sku": "y", "taxes": ["?"]}]}',
        *('{"lines": []}', '{"lines": null}', "{}", " ", None),
        *('{"lines": "[1]"}', '{"lines": {"sku": "x"}}', '{"lines": 0}', "[]", '{"lines": ['),
    ]
    table = create_table(database, ["v"], [[text] for text in documents])
    fields = [
        ("string", "from: $.v.id"),
        ("int", "position_of: line"),
        ("string", "from: $line.sku"),
        ("string", "position_of: tax"),
        ("decimal(38,9)", "from: $tax"),
    ]
    rows = staged(database, table, fields, "each: {line: $.v.lines, tax: $line.taxes}", VERDICT)
    nothing = (None,) * 5
    assert rows == [
        (0, "a", 1, "é", "1", 1, "kept", None),
        (0, "a", 1, "é", "2", Decimal(wide), "kept", None),
        (0, "a", 2, None, None, None, "empty", None),
        (0, "a", 3, None, None, None, "empty", None),
        (1, None, 1, "x", None, None, "kept", "each"),
        (1, None, 2, None, None, None, "kept", "each"),
        (1, None, 3, "y", "1", None, "kept", "f4=?"),
        *((n, *nothing, "empty", None) for n in range(2, 7)),
        *((n, *nothing, "kept", "each") for n in range(7, 12)),
    ]


def test_a_typed_list_is_read_as_one_in_json(database):
    numbers, structs = {
        "duckdb": ("[4, NULL, 6]", "[{'Sku': 'x'}]"),
        "postgres": ("ARRAY[4, NULL, 6]", "ARRAY[CAST(ROW('x') AS part)]"),
        "spark": ("ARRAY(4, NULL, 6)", "ARRAY(NAMED_STRUCT('Sku', 'x'))"),
        "trino": ("ARRAY[4, NULL, 6]", """ARRAY[CAST(ROW('x') AS ROW("Sku" VARCHAR))]"""),
        "bigquery": ("[4, NULL, 6]", "[STRUCT('x' AS Sku)]"),
    }[database.name]
    table = new_table_name()
    row = f"SELECT 0 AS n, {numbers} AS numbers, {structs} AS structs"
    if database.name == "postgres":
        database.query(f'CREATE TYPE {table}_part AS ("Sku" TEXT)')
        row = row.replace("part", f"{table}_part")
    database.create(table, row)
    fields = [("int", "position_of: one"), ("int", "from: $one")]
    assert staged(database, table, fields, "each: {one: $.numbers}") == [(0, 1, 4), (0, 2, None), (0, 3, 6)]  # fmt: skip
    fields = [("string", "from: $one.Sku"), ("string", "from: $one.sku")]
    assert staged(database, table, fields, "each: {one: $.structs}", VERDICT[1:]) == [(0, "x", None, "f1=")]  # fmt: skip


def test_where_drops_what_is_false_or_null_and_hides_no_failure_of_its_own(database):
    rows = [["2", "1"], ["0", "junk"], [None, "junk"], ["many", "1"], ["2", "junk"]]
    table = create_table(database, ["size", "v"], rows)
    assert staged(database, table, [("int", "from: $.v")], "where: $.size > 1", VERDICT) == [
        (0, 1, "kept", None),
        (1, None, "filtered", None),
        (2, None, "filtered_null", None),
        (3, 1, "kept", "where"),
        (4, None, "kept", "f0=junk"),
    ]


def test_a_where_on_elements_does_not_hide_that_there_is_no_list(database):
    table = create_table(database, ["v"], [['[{"a": 1}, {}]'], ['{"a": 1}'], ["[]"]])
    selection = "each: {one: $.v}\nwhere: $one.a IS NOT NULL"
    assert staged(database, table, [], selection, VERDICT) == [
        (0, "kept", None),
        (0, "filtered", None),
        (1, "kept", "each"),
        (2, "empty", None),
    ]


def test_constants_and_expressions(database):
    table = create_table(
        database, ["a", "b", "day", "clock"], [["0.1", "3", "01.03.2024", "10:00"]]
    )
    fields = [
        ("string", "value: \"it's {{ x }} @y\""),
        ("string", "value: ''"),
        ("string", "value: 007"),
        ("decimal(30,2)", "value: -1234567890123456789012.5"),
        ("bool", "value: no"),
        ("date", "value: 2024-03-01"),
        ("decimal(8,2)", "expr: $.a * $.b-$.a / 3"),
        ("bool", "expr: $.a + $.a + $.a = 0.3"),
        ("string", "expr: \"'$.a is ' || $.a\""),
        ("timestamp", "expr: $.day || ' ' || $.clock, transform: [{parse_ts: '%d.%m.%Y %R'}], zone_in: Europe/Paris"),
    ]  # fmt: skip
    assert staged(database, table, fields) == [
        (0, "it's {{ x }} @y", "", "007", Decimal("-1234567890123456789012.50"), False, date(2024, 3, 1), Decimal("0.27"), True, "$.a is 0.1", datetime(2024, 3, 1, 9))
    ]  # fmt: skip


def digest(*texts):
    spelled = "".join("-" if text is None else f"{len(text)}:{text}" for text in texts)
    return hashlib.md5(spelled.encode()).hexdigest()


def test_a_hash_tells_every_list_of_values_apart(database):
    texts = [None, "", " ", "a", "ab", "bc", "c", "-", "1:a", "é😀"]
    pairs = [[a, b] for a in texts for b in texts]
    table = create_table(database, ["a", "b"], pairs)
    hashes = [hash for _, hash in staged(database, table, [("string", "hash: [$.a, $.b]")])]
    assert hashes == [digest(*pair) for pair in pairs]
    assert len(set(hashes)) == len(pairs)


@pytest.mark.parametrize(
    "type, texts",
    [
        ("float", ["1001", "0.00015", "0.0001", "1e-05", "-1.5e-10", "12345678.5", "1e+16", "1.5e+300"]),
        ("decimal(2,2)", ["0.50", "-0.05"]),
        ("bool", ["true"]),
        ("date", ["2024-03-01"]),
    ],
)  # fmt: skip
def test_a_hash_of_a_typed_column_is_that_of_one_text(database, type, texts):
    if type.startswith("decimal") and database.name == "bigquery":
        # Its columns have no scale.
        texts = [text.rstrip("0") for text in texts]
    table = create_table(database, ["v"], [[text] for text in texts], {"v": type})
    found = staged(database, table, [("string", "from: $.v"), ("string", "hash: [$.v]")])
    assert found == [(n, text, digest(text)) for n, text in enumerate(texts)]


def test_a_hash_of_a_declared_member_is_that_of_one_text(database):
    time, price = "CAST('2024-03-01 10:00:00' AS TIMESTAMP)", "CAST(1.5 AS DECIMAL(9, 2))"
    struct = {
        "duckdb": f"{{'price': {price}, 'seen': {time}}}",
        "postgres": f"TO_JSONB((SELECT m FROM (SELECT {price} AS price, {time} AS seen) AS m))",
        "spark": f"NAMED_STRUCT('price', {price}, 'seen', CAST({time} AS TIMESTAMP_NTZ))",
        "trino": f"CAST(ROW({price}, {time}) AS ROW(price DECIMAL(9, 2), seen TIMESTAMP(6)))",
        "bigquery": "STRUCT(NUMERIC '1.5' AS price, DATETIME '2024-03-01 10:00:00' AS seen)",
    }[database.name]
    columns = '{n: int, v: "struct(price decimal(9,2), seen timestamp)"}'
    declared = f"---\nsources_version: 1\nsources: {{src: {{columns: {columns}}}}}"
    fields = [("string", "hash: [$.v.price, $.v.seen]")]
    found = staged(database, f"(SELECT 0 AS n, {struct} AS v)", fields, declared)
    assert found == [(0, digest("1.50", "2024-03-01 10:00:00"))]


def test_seeded_numbers_and_counts_against_the_oracle(database):
    random, cases = Random(16), []
    for example in ("1,234.56", "1.234,56", "1 234,56", "1'234.56"):
        texts = []
        for _ in range(60):
            plain = f"{random.randrange(10 ** random.randint(1, 11)) / 100:,.2f}"
            text = plain.translate({ord(","): example[1], ord("."): example[5]})
            text = random.choice(["{}", "-{}", "({})", "{}-", "€ {}", "{} CHF", "(${})"]).format(
                text
            )
            spot = random.randrange(len(text) + 1)
            texts.append(text[:spot] + random.choice(["", "", *",. '-0"]) + text[spot:])
        cases.append(("decimal(14,2)", [{"parse_number": example}], texts))
    for format, digits in (
        ("epoch_seconds", 12),
        ("epoch_millis", 15),
        ("epoch_micros", 19),
        ("excel", 7),
    ):
        counts = [random.choice([1, 1, -1]) * random.randrange(10 ** random.randint(1, digits)) for _ in range(60)]  # fmt: skip
        texts = [f"{count}{random.choice(['', f'.{random.randrange(10**9)}'])}" for count in counts]
        cases.append(("timestamp", [{"parse_ts": format}], texts))
    drawn = [
        Case(
            type,
            chain,
            [(text, oracle.expected(type, chain, text)) for text in texts],
            currency=ANY_CURRENCY,
        )
        for type, chain, texts in cases
    ]
    assert all(0 < [value for _, value in case.cases].count(FAILS) < 60 for case in drawn)
    assert mismatches(database, drawn) == []


def test_a_field_may_have_the_name_of_its_source(database):
    table = create_table(database, ["v"], [["7"]])

    def write(dialect):
        extraction = Extraction(dialect, table)
        value = extraction.read("country", Path("v"), chain("string"))
        stages = extraction.stages("country")
        return Query([*stages, Stage.of("", "", [value.sql], stages[-1].name)], ()).sql

    assert query(database, write) == [("7",)]
