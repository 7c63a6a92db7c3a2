"""A small run reads little of a long history, by Trino's own count of what it reads from files."""

import pytest

from tests.history.things import INCREMENTAL, QUARANTINE, N, rejects, thing
from tests.runners import on

MODEL = thing(
    INCREMENTAL,
    QUARANTINE,
    fields="n: {type: int}, essay: {type: string}",
    read=f"{N}, essay: {{from: $.essay}}",
)
OLD_ROWS = 3000
# 6,400 characters, which cannot be compressed to much under half of that.
ESSAY = "ARRAY_JOIN(TRANSFORM(SEQUENCE(1, 50), i -> TO_HEX(SHA512(TO_BIG_ENDIAN_64(id * 50 + i)))), '')"  # fmt: skip


def deliver(warehouse, day, first, last, n):
    warehouse.rows("CREATE SCHEMA IF NOT EXISTS bronze")
    warehouse.rows(
        f"""CREATE OR REPLACE TABLE bronze.src AS SELECT
          CAST(id AS VARCHAR) AS id, {n} AS n, {ESSAY} AS essay, '{day}' AS _load_id,
          '2024-01-0{day}' AS _ingested_at, CAST(id AS VARCHAR) AS _source_row_id
        FROM UNNEST(SEQUENCE({first}, {last})) AS ids (id)"""
    )


@pytest.fixture
def bytes_read(monkeypatch):
    """By statement."""
    from trino.client import TrinoQuery

    read, update = {}, TrinoQuery._update_state

    def noting(query, status):
        update(query, status)
        read[query.query_id] = query.stats.get("physicalInputBytes", 0), query.query[:200]

    monkeypatch.setattr(TrinoQuery, "_update_state", noting)
    return read


@on("sqlmesh-trino")
def test_a_small_run_does_not_read_the_wide_columns_of_older_batches(runner, bytes_read):
    warehouse = runner.warehouse
    deliver(warehouse, 1, 1, OLD_ROWS, "'1'")
    runner.deploy(MODEL)
    deliver(warehouse, 2, OLD_ROWS + 1, OLD_ROWS + 10, "'2'")
    runner.run(days_later=0)
    # Five of yesterday's keys change, one of them to a reject, and five are new.
    deliver(warehouse, 3, OLD_ROWS + 6, OLD_ROWS + 15, f"IF(id = {OLD_ROWS + 6}, 'bad', '3')")
    bytes_read.clear()
    runner.run(days_later=0)
    of_the_run = sorted(bytes_read.values(), reverse=True)

    counts = warehouse.sorted("SELECT n, COUNT(*) FROM silver.thing GROUP BY n")
    assert (counts, len(rejects(runner))) == ([(1, OLD_ROWS), (2, 5), (3, 9)], 1)
    bytes_read.clear()
    warehouse.rows("SELECT MAX(raw) FROM winze_archive.src__archive")
    [(of_the_archive, _)] = bytes_read.values()
    assert of_the_archive > OLD_ROWS * 3000
    assert sum(size for size, _ in of_the_run) < of_the_archive / 3, of_the_run[:5]
