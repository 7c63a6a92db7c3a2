"""Column edges from SQL. The oracle: a column that moves with a source's is downstream of it."""

import random

import duckdb
import pytest

from tests.handwritten.manifests import catalog_of, engine_with, manifest_of, objects
from winze_engine.model.handwritten import tracing

SOURCES = {"a": "id k x y", "b": "id k z"}
# Each with what its column `v` is made from, and after the bar what else moves it.
QUERIES = {
    "WITH s AS (SELECT * FROM raw.a), t AS (SELECT x + 1 AS v, y FROM s) SELECT * FROM t": "a.x |",
    "SELECT a.x AS v FROM raw.a JOIN raw.b AS o ON o.k = a.k WHERE o.z > 1": "a.x | a.k b.k b.z",
    "SELECT x AS v FROM raw.a UNION ALL SELECT z FROM raw.b UNION ALL SELECT 7 FROM raw.a WHERE y = 1": "a.x b.z | a.y",
    "SELECT x AS v, y FROM raw.a UNION SELECT z, k FROM raw.b": "a.x b.z | a.y b.k",
    "SELECT y, x AS v FROM raw.a UNION ALL BY NAME SELECT z AS v FROM raw.b": "a.x b.z |",
    "SELECT x AS v FROM raw.a EXCEPT SELECT z FROM raw.b": "a.x | b.z",
    "SELECT (SELECT MAX(b.z) FROM raw.b WHERE b.k = a.k) AS v FROM raw.a": "b.z | a.k b.k",
    "SELECT x AS v FROM raw.a WHERE k IN (SELECT z FROM raw.b)": "a.x | a.k b.z",
    "SELECT x AS v FROM raw.a WHERE EXISTS (SELECT * FROM raw.b WHERE b.z = a.y)": "a.x | a.y b.z",
    "SELECT SUM(x) OVER w AS v FROM raw.a WINDOW w AS (PARTITION BY k ORDER BY id)": "a.x | a.k a.id",
    "SELECT x AS v FROM raw.a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY id) = 1": "a.x | a.k a.id",
    "SELECT k % 2 AS g, SUM(x) FILTER (WHERE y > 1) AS v FROM raw.a GROUP BY g HAVING MIN(id) < 3": "a.x | a.k a.y a.id",
    "SELECT k, MAX(x) AS v FROM raw.a GROUP BY 1": "a.x | a.k",
    "SELECT k, MAX(x) AS v FROM raw.a GROUP BY ALL": "a.x | a.k",
    "SELECT DISTINCT y, x AS v FROM raw.a": "a.x | a.y",
    "SELECT DISTINCT ON (k) x AS v FROM raw.a ORDER BY k, y, id": "a.x | a.k a.y a.id",
    "SELECT x AS v FROM raw.a ORDER BY y, id LIMIT 3": "a.x | a.y a.id",
    "SELECT x AS v FROM raw.a ORDER BY y": "a.x |",
    "SELECT k AS v FROM raw.a FULL JOIN raw.b USING (k)": "a.k b.k |",
    "SELECT v FROM (SELECT * EXCLUDE (y) REPLACE (x * y AS x) RENAME (k AS j) FROM raw.a), LATERAL (SELECT x + j AS v)": "a.x a.y a.k |",
    "SELECT CASE WHEN y > 1 THEN x END AS w, w * 2 AS v FROM (SELECT x, y FROM raw.a)": "a.x a.y |",
    "SELECT u.v FROM raw.a, UNNEST([a.x, a.y]) AS u (v)": "a.x a.y |",
    "SELECT s.p.q AS v FROM (SELECT {'q': x} AS p FROM raw.a) AS s": "a.x |",
    "SELECT LIST_TRANSFORM([x], e -> e + y)[1] AS v FROM raw.a": "a.x a.y |",
    "WITH RECURSIVE r (v, w, n) AS (SELECT x, y, 0 FROM raw.a UNION ALL SELECT w, v, n + 1 FROM r WHERE n < 1) SELECT v FROM r": "a.x a.y |",
    "SELECT a.x AS v FROM raw.a ANTI JOIN raw.b ON a.id = b.z": "a.x | a.id b.z",
    "SELECT n.v FROM (raw.a JOIN raw.b ON a.id = b.z) JOIN (VALUES (1, 5), (2, 6)) AS n (k, v) ON n.k = a.k": "| a.id a.k b.z",
    "SELECT UPPER(j -> 'p' ->> 'q') AS v FROM (SELECT TO_JSON({'p': {'q': x}}) AS j FROM raw.a)": "a.x |",
    "SELECT x.add(1) + a.y.abs().add(k) AS v FROM raw.a": "a.x a.y a.k |",
    "SELECT x AS v, UNNEST(RANGE(y)) AS n FROM raw.a": "a.x | a.y",
    "SELECT SUM(x) OVER u AS v FROM raw.a WINDOW w AS (PARTITION BY k), u AS (w ORDER BY id)": "a.x | a.k a.id",
    "SELECT x AS v, k AS y FROM raw.a QUALIFY ROW_NUMBER() OVER (ORDER BY y, id) < 4": "a.x | a.k a.y a.id",
    "SELECT x + 1 AS w, w * 2 AS v FROM raw.a": "a.x |",
    'SELECT "X" AS V FROM DW.RAW.A /* raw.b is not read */': "a.x |",
}
LAYERS = {
    "kept": "SELECT id, x FROM raw.a WHERE y > 1",
    "counted": "SELECT COUNT(*) AS n, MAX(x) AS most FROM main.kept",
    "marked": "SELECT id, 'yes' AS mark FROM main.kept",
    "starred": "SELECT * FROM raw.b",
    "through_a_star": "SELECT s.z, c.n FROM main.starred AS s, main.counted AS c",
}
MODELS = {f"q{n}": sql for n, sql in enumerate(QUERIES)} | LAYERS


def _engine(has_catalog):
    declared = {
        name: {"compiled_code": sql, "depends_on": {"nodes": ["source.shop.raw.a"]}}
        for name, sql in MODELS.items()
        if "DW.RAW" in sql
    }
    return engine_with(
        manifest_of(MODELS | declared, SOURCES), catalog_of(SOURCES) if has_catalog else None
    )


@pytest.mark.parametrize("has_catalog", [True, False])
def test_a_column_has_the_edges_that_its_sql_gives_it(has_catalog):
    engine = _engine(has_catalog)
    for number, (sql, expected) in enumerate(QUERIES.items()):
        table = engine.get(f"table:dbt.shop.q{number}")
        [column] = (c["selector"] for c in table["columns"] if c["name"].lower() == "v")
        lineage = engine.lineage(column, "upstream")
        direct, indirect = (set(names.split()) for names in expected.split("|"))
        assert "coarse" not in lineage, (sql, lineage["coarse"])
        # A bare table stands for which rows it has.
        found = objects(lineage, False), {name for name in objects(lineage, True) if "." in name}
        assert found == (direct, indirect), sql


def _built(rows):
    with duckdb.connect() as database:
        database.execute("ATTACH ':memory:' AS dw; USE dw; CREATE SCHEMA raw")
        for name, columns in SOURCES.items():
            values = ", ".join(map(str, map(tuple, rows[name])))
            database.execute(
                f"CREATE TABLE raw.{name} AS FROM (VALUES {values}) AS t ({columns.replace(' ', ', ')})"
            )
        values = {}
        for name, sql in MODELS.items():
            result = database.execute(f"CREATE TABLE main.{name} AS {sql}; FROM main.{name}")
            columns, table = [column[0] for column in result.description], result.fetchall()
            values |= {
                f"{name}.{c}".lower(): sorted(repr(row[i]) for row in table)
                for i, c in enumerate(columns)
            }
        return values


def test_every_column_that_moves_with_a_source_column_is_downstream_of_it():
    draw = random.Random(19)
    rows = {
        name: [[n, *(draw.randrange(4) for _ in columns.split()[1:])] for n in range(9)]
        for name, columns in SOURCES.items()
    }
    before, engines, ever_moved = _built(rows), (_engine(True), _engine(False)), set()
    for source, columns in SOURCES.items():
        for position, column in enumerate(columns.split()):
            changed = [
                [
                    *row[:position],
                    8 - row[0] if position == 0 else draw.randrange(6),
                    *row[position + 1 :],
                ]
                for row in rows[source]
            ]
            after = _built(rows | {source: changed})
            moved = {name for name in before if before[name] != after[name]}
            ever_moved |= moved
            for engine in engines:
                reached = engine.graph().reach([f"column:dbt.shop.{source}.{column}"], "downstream")
                known = {
                    c["selector"].lower()
                    for name in MODELS
                    for c in engine.get(f"table:dbt.shop.{name}")["columns"]
                }
                lacking = {f"column:dbt.shop.{name}" for name in moved} & known - set(
                    map(str.lower, reached)
                )
                assert not lacking, (source, column)
    assert {"counted.n", "marked.mark", "through_a_star.n"} <= ever_moved
    # And not simply everything is.
    assert "column:dbt.shop.counted.n" not in engines[0].graph().reach(
        ["column:dbt.shop.a.x"], "downstream"
    )


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"compiled_code": None}, "`dbt compile`"),
        ({"compiled_code": "import pandas", "language": "python"}, "Python"),
        ({"compiled_code": "SELECT x FROM raw.a WHERE"}, "does not parse"),
        (
            {"compiled_code": "SELECT z AS total FROM raw.a JOIN raw.b ON a.k = b.k"},
            "`z` could be a column of more than one",
        ),
        ({"compiled_code": "SELECT * FROM raw.a UNION ALL SELECT * FROM raw.b"}, "not known"),
        (
            {"compiled_code": "SELECT (SELECT MAX(y + z) FROM raw.b) AS total FROM raw.a"},
            "than one",
        ),
        ({"compiled_code": "SELECT * ILIKE 'x%' FROM raw.a"}, "only the database"),
        ({"compiled_code": "SELECT * FROM raw.a, raw.b"}, "more than one table"),
        ({"compiled_code": "SELECT COLUMNS('x.*') FROM raw.a, raw.b"}, "only the database"),
        ({"compiled_code": "SELECT * FROM raw.a PIVOT (SUM(x) FOR k IN (1, 2)), raw.b"}, "PIVOT"),
        ({"compiled_code": "SELECT " + "(" * 5000 + "1" + ")" * 5000}, "nested too deeply"),
    ],
)
def test_what_cannot_be_told_depends_on_whole_tables_and_says_so(keys, why):
    parents = {"depends_on": {"nodes": ["source.shop.raw.a", "source.shop.raw.b"]}}
    models = {
        "unclear": keys | parents,
        "after": "SELECT total FROM main.unclear",
        "other": "SELECT y FROM raw.a",
    }
    engine = engine_with(manifest_of(models, SOURCES))
    lineage = engine.lineage("column:dbt.shop.after.total", "upstream")
    assert {"a", "b"} <= objects(lineage, True) and ["coarse"] in [
        row.get("through") for row in lineage["rows"]
    ]
    assert why in lineage["coarse"]["table:dbt.shop.unclear"]
    assert "after.total" in objects(engine.lineage("column:dbt.shop.a.y", "downstream"))
    values_only = engine.lineage("column:dbt.shop.a.y", "downstream", direct_only=True)
    assert (
        objects(values_only) == {"other.y"}
        and why in values_only["coarse"]["table:dbt.shop.unclear"]
    )


@pytest.mark.parametrize(
    ("adapter", "sql"),
    [
        ("bigquery", "SELECT item.sku AS v FROM `dw`.`raw`.`a` AS t, UNNEST(t.x) AS item"),
        (
            "snowflake",
            "SELECT f.value:sku::text AS v FROM dw.raw.a, LATERAL FLATTEN(input => x) AS f",
        ),
        ("databricks", "SELECT e AS v FROM raw.a LATERAL VIEW EXPLODE(x) t AS e"),
        ("postgres", "SELECT e ->> 'sku' AS v FROM raw.a, JSONB_ARRAY_ELEMENTS(x) AS e"),
        ("postgres", "SELECT JSONB_ARRAY_LENGTH(x -> 'a' || x -> 'b') AS v FROM raw.a"),
        ("postgres", "SELECT MAX(x) OVER a AS v FROM raw.a WINDOW a AS (b), b AS (a)"),
        ("unheard_of", "SELECT x AS v FROM raw.a"),
    ],
)
def test_each_adapters_sql_is_read_in_its_dialect(adapter, sql):
    model = {"compiled_code": sql, "depends_on": {"nodes": ["source.shop.raw.a"]}}
    engine = engine_with(manifest_of({"m": model}, ["a"], adapter), catalog_of({"a": "ID X"}))
    assert objects(engine.lineage("column:dbt.shop.m.v", "upstream")) == {"a.x"}


def test_sql_is_parsed_when_first_needed_and_again_only_if_it_changes(monkeypatch):
    parsed, trace = [], tracing.trace
    monkeypatch.setattr(
        tracing, "trace", lambda sql, *more: parsed.append(sql) or trace(sql, *more)
    )
    chain = {f"link{n}": f"SELECT once FROM main.link{n - 1}" for n in range(1, 1200)}
    models = {
        "link0": "SELECT x AS once FROM raw.a",
        **chain,
        "apart": "SELECT z AS never FROM raw.b",
    }
    engine = engine_with(manifest_of(models, SOURCES))
    assert engine.diagnostics() == [] and parsed == []
    assert "a.x" in objects(engine.lineage("column:dbt.shop.link1199.once", "upstream"))
    assert len(parsed) == 1200
    again = engine_with(manifest_of(models | {"link0": "SELECT y AS once FROM raw.a"}, SOURCES))
    assert "a.y" in objects(again.lineage("column:dbt.shop.link1199.once", "upstream"))
    assert parsed[1200:] == ["SELECT y AS once FROM raw.a"]
