"""An edit through to fresh rows: `preview` against compiling and `sqlmesh plan`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import duckdb

import winze
from benchmarks.measure import Ratio, timed

ROWS = 10_000
EDITS = 3


def run(scratch: Path) -> Iterator[Ratio]:
    folder, out, database = scratch / "model", scratch / "out", str(scratch / "warehouse.duckdb")
    environment = os.environ | {
        "SQLMESH__GATEWAYS__LOCAL__CONNECTION__TYPE": "duckdb",
        "SQLMESH__GATEWAYS__LOCAL__CONNECTION__DATABASE": database,
        "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
    }
    with winze.connect(shared=False) as client:
        client.init(folder)
        _fill(folder / "samples/shop__orders.csv", database)
        model, file = client.open(folder), folder / "shop.yaml"
        text = file.read_text()

        def edit_and_preview(number: int) -> None:
            file.write_text(text.replace("[upper]", f"[upper, {{concat: x{number}}}]"))
            shown = model.preview("order")
            assert shown.counts and shown.counts.kept + shown.counts.rejected == ROWS
            assert f"DEx{number}" in shown.rows[0]

        def plan() -> None:
            command = [Path(sys.executable).with_name("sqlmesh"), "plan", "--auto-apply"]
            subprocess.run(command, cwd=out, env=environment, check=True, capture_output=True)

        model.compile(out)
        plan()
        turns = []
        for number in range(EDITS):
            previewed = timed(edit_and_preview, number)
            model.compile(out)
            turns.append((previewed, timed(plan)))
    what = f"edit, then preview {ROWS:,} rows / sqlmesh plan"
    yield Ratio(what, *map(median, zip(*turns, strict=True)), limit=0.1)


def _fill(sample: Path, database: str) -> None:
    """One row in a hundred is bad."""
    with duckdb.connect(database) as warehouse:
        warehouse.execute(
            f"""CREATE SCHEMA bronze;
            CREATE TABLE bronze.shop__orders AS SELECT
              'A-' || n AS "Order No", 'buyer' || n || '@example.com' AS Email, 'de' AS Country,
              IF(n % 100 = 99, 'n/a', n || '.50') AS Total, '14.01.2024' AS Date,
              '1' AS _load_id, '2024-02-01T00:00:00Z' AS _ingested_at, '' || n AS _source_row_id
            FROM RANGE({ROWS}) AS numbers(n)"""
        )
        warehouse.table("bronze.shop__orders").write_csv(str(sample))
