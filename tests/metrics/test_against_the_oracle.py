"""Drawn questions on drawn data: the warehouse's SQL on each database, and the samples' rows."""

import csv
import os
from datetime import date

import pytest

import winze
from tests.metrics import drawn
from tests.metrics.oracle import Oracle
from tests.support import encoded, engine_of
from winze_engine import Asked
from winze_engine.model.values.types import STRING
from winze_engine.sql.asking.warehouse import Warehouse
from winze_engine.sql.lowering import tables_of

SEEDS = range(int(os.environ.get("WINZE_METRIC_SEEDS", "1")))
ENTITIES = {"sales": "sale", "ad_days": "ad_day", "stocks": "stock"}


def build(database, rows):
    """The entities are given, and the marts built from them. Gives the model's engine."""
    schemas = "schemas: {silver: drawn_silver, gold: drawn_gold}\n"
    engine = engine_of(drawn.MODEL | {"winze.yaml": drawn.MODEL["winze.yaml"] + schemas})
    assert engine.diagnostics() == []
    context, dialect = Warehouse(engine.index, database.dialect), database.dialect
    for schema in ("drawn_gold", "drawn_silver"):
        database.query(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
        database.query(f"CREATE SCHEMA {schema}")
    for source, entity in ENTITIES.items():
        published = tables_of(("entity", entity), context)[1]
        cells = [
            [
                dialect.string(str(v)) if v is not None else dialect.cast("NULL", STRING)
                for v in row.values()
            ]
            for row in rows[source]
        ]
        typed = ", ".join(
            f"CAST({context.id(c.name)} AS {c.type}) AS {context.id(c.name)}"
            for c in published.columns
        )
        given = dialect.basics.rows([*map(context.id, drawn.COLUMNS[source])], cells)
        database.query(f"CREATE TABLE drawn_silver.{entity} AS SELECT {typed} FROM ({given}) AS t")
    for key in (
        ("mart", "sales"),
        ("mart", "ads"),
        ("mart", "stocks"),
        ("rollup", "monthly_sales"),
    ):
        [table] = tables_of(key, context)
        database.query(f"CREATE TABLE {context.ref(table.relation)} AS {table.query.sql}")
    return engine


@pytest.mark.parametrize("seed", SEEDS)
def test_the_sql_for_the_warehouse_gives_the_oracles_figures(database, seed):
    rows = drawn.rows_from(seed)
    engine, oracle = build(database, rows), Oracle(rows)
    # Those take a second or more for each.
    together = 1 if database.name in ("spark", "trino") else 3
    for question in drawn.questions_from(f"{database.name} {seed}", together=together):
        asked = Asked(question.metrics, tuple(question.by), question.where)
        oracle.check(question, database.query(engine.query_sql(asked, database.name)))


def test_the_samples_give_the_oracles_figures(tmp_path):
    rows = drawn.rows_from("samples")
    for path, data in encoded(drawn.MODEL).items():
        (tmp_path / path).write_bytes(data)
    (tmp_path / "samples").mkdir()
    for source, given in rows.items():
        with (tmp_path / "samples" / f"{source}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, drawn.COLUMNS[source])
            writer.writeheader()
            writer.writerows(given)
    metrics = ("revenue", "roas", "buyers_1m", "carried", "monthly_growth")
    with winze.connect(shared=False) as client:
        model = client.open(tmp_path)
        for question in drawn.questions_from("samples", metrics):
            answer = model.query(*question.metrics, by=question.by, where=question.where)
            assert [column.name for column in answer.columns] == [*question.by, *question.metrics]
            for row in answer.rows if question.unit else ():
                row[0] = row[0] and date.fromisoformat(row[0])
            Oracle(rows).check(question, answer.rows)
