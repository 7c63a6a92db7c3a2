"""The generated models on two million TPC-H line items, against a SELECT written by hand."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb

import winze
from benchmarks.measure import Ratio, timed

ROWS = 2_000_000
RUNS = 3
SOURCES = ("east", "west")

# The entity's type, the transform, and the type of the plain cast.
_INT = ("int", "to_int", "BIGINT")
_MONEY = ('"decimal(15,2)"', "{to_decimal: [15, 2]}", "DECIMAL(15, 2)")
_DATE = ("date", "{parse_date: ISO8601}", "DATE")
_TEXT = ("string", "to_string", "TEXT")
KEY = {"l_orderkey": _INT, "l_linenumber": _INT}
FIELDS = {
    **dict.fromkeys(("l_partkey", "l_suppkey"), _INT),
    **dict.fromkeys(("l_quantity", "l_extendedprice", "l_discount", "l_tax"), _MONEY),
    **dict.fromkeys(("l_shipdate", "l_commitdate", "l_receiptdate"), _DATE),
    **dict.fromkeys(
        ("l_returnflag", "l_linestatus", "l_shipinstruct", "l_shipmode", "l_comment"), _TEXT
    ),
}


def run(scratch: Path) -> Iterator[Ratio]:
    os.environ["SQLMESH__DISABLE_ANONYMIZED_ANALYTICS"] = "true"
    what = f"sqlmesh run on {ROWS:,} line items in {{}} columns / a hand-written SELECT".format
    yield Ratio(what("text"), *_best_times(scratch / "text", is_typed=False), limit=2.2)
    yield Ratio(what("typed"), *_best_times(scratch / "typed", is_typed=True), limit=1.5)


def _best_times(scratch: Path, is_typed: bool) -> tuple[float, float]:
    """Of the generated project, and of the SELECT."""
    (scratch / "model").mkdir(parents=True)
    database = str(scratch / "warehouse.duckdb")
    warehouse = duckdb.connect(database)
    _load_bronze(warehouse, scratch, is_typed)
    (scratch / "model/line_item.yaml").write_text(model("line_item", "full"))
    if is_typed:
        (scratch / "model/sources.yaml").write_text(_typed_sources())
    with winze.connect(shared=False) as client:
        client.open(scratch / "model").compile(scratch / "out")

    from sqlmesh import Context
    from sqlmesh.core.config import Config, DuckDBConnectionConfig, GatewayConfig

    gateway = GatewayConfig(connection=DuckDBConnectionConfig(database=database))
    config = Config(gateways={"local": gateway}, model_defaults={"dialect": "duckdb"})
    context = Context(paths=scratch / "out", config=config)
    context.plan(auto_apply=True, no_prompts=True)

    def generated(day: datetime) -> None:
        assert context.run(execution_time=day, end=day, skip_janitor=True).is_success

    days = [datetime.now(UTC) + timedelta(days=n + 1) for n in range(RUNS)]
    turns = [(timed(generated, day), timed(warehouse.execute, _by_hand())) for day in days]
    columns = ", ".join(KEY | FIELDS)
    digest = f"SELECT COUNT(*), SUM(HASH({columns})) FROM {{}}".format
    assert (
        warehouse.sql(digest("silver.line_item")).fetchone()
        == warehouse.sql(digest("by_hand")).fetchone()
    )
    ours, by_hand = map(min, zip(*turns, strict=True))
    return ours, by_hand


def _load_bronze(warehouse: duckdb.DuckDBPyConnection, scratch: Path, is_typed: bool) -> None:
    """One row in twenty comes again in a second load."""
    types = {name: kind[2] if is_typed else "TEXT" for name, kind in (KEY | FIELDS).items()}
    columns = ", ".join(f"CAST({name} AS {type}) AS {name}" for name, type in types.items())
    generator = Path(sys.executable).with_name("tpchgen-cli")
    options = ["--scale-factor=0.34", "--tables=lineitem", f"--output-dir={scratch}"]
    subprocess.run([generator, "parquet", *options], check=True, capture_output=True)
    warehouse.execute(
        f"CREATE TEMP TABLE items AS FROM read_parquet(?) LIMIT {ROWS * 20 // 21 + 1}",
        [str(scratch / "lineitem.parquet")],
    )
    warehouse.execute("CREATE SCHEMA bronze")
    for half, source in enumerate(SOURCES):
        warehouse.execute(f"""
            CREATE TABLE bronze.{source} AS
            SELECT
              {columns},
              'load-' || n AS _load_id,
              TIMESTAMP '2024-01-01' + n * INTERVAL 1 DAY AS _ingested_at,
              n || '-' || items.rowid AS _source_row_id
            FROM items, (VALUES (1), (2)) AS loads (n)
            WHERE l_orderkey % 2 = {half} AND (n = 1 OR items.rowid % 20 = 0)
        """)
    warehouse.execute("DROP TABLE items")


def model(entity: str, materialization: str) -> str:
    def mapped(columns: dict[str, tuple[str, str, str]]) -> str:
        rule = {"l_quantity": ", quality: [{rule: range, min: 0, on_fail: quarantine}]"}
        return "".join(
            f"  {name}: {{from: $.{name}, transform: [{kind[1]}]{rule.get(name, '')}}}\n"
            for name, kind in columns.items()
        )

    fields = "".join(
        f"      {name}: {{type: {kind[0]}}}\n" for name, kind in (KEY | FIELDS).items()
    )
    return (
        f"spec_version: 1\nentities:\n  {entity}:\n    grain: one row per line item\n"
        f"    materialization: {materialization}\n"
        f"    key: [{', '.join(KEY)}]\n    fields:\n{fields}"
        "    dedupe: {keep: latest_by, field: _ingested_at, tie_break: [_load_id]}\n"
        "    quarantine: {retention: 90d}\n"
    ) + "".join(
        f"---\nmapping_version: 1\nsource: {source}\ntarget: {entity}\n"
        f"key:\n{mapped(KEY)}fields:\n{mapped(FIELDS)}"
        for source in SOURCES
    )


def _typed_sources() -> str:
    columns = {name: kind[2].lower() for name, kind in (KEY | FIELDS).items()}
    columns |= {"_load_id": "text", "_ingested_at": "timestamp", "_source_row_id": "text"}
    sources = {source: {"columns": columns} for source in SOURCES}
    return json.dumps({"sources_version": 1, "sources": sources})


def _by_hand() -> str:
    casts = ", ".join(
        f"CAST({name} AS {kind[2]}) AS {name}" for name, kind in (KEY | FIELDS).items()
    )
    branches = " UNION ALL ".join(
        f"SELECT {casts}, '{source}' AS _source, _load_id, _ingested_at, _source_row_id "
        f"FROM bronze.{source}"
        for source in SOURCES
    )
    order = "_ingested_at DESC, _load_id DESC, _source DESC, _source_row_id DESC"
    return (
        f"CREATE OR REPLACE TABLE by_hand AS SELECT * FROM ({branches}) "
        f"QUALIFY ROW_NUMBER() OVER (PARTITION BY {', '.join(KEY)} ORDER BY {order}) = 1"
    )
