"""TPC-H line items on a Trino of one coordinator and two workers, against DuckDB's rows.

On one node, SQL that depends on the order of rows or on where they are may seem right.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import tpch
from benchmarks.measure import Ratio
from tests.runners import Dbt
from tests.trino_server import trino_cluster
from tests.warehouses import DuckDBWarehouse, TrinoWarehouse, Warehouse

WORKERS = 2
# Of Trino's own generator: scale factor 0.01, with 60,175 line items.
_ITEMS = "tpch.tiny.lineitem"
# For each load, which items it has and their quantity. One that is negative is a reject.
_LOADS = {
    1: ("TRUE", "IF(orderkey % 101 = 0, -quantity, quantity)"),
    2: ("orderkey % 5 = 0", "IF(orderkey % 103 = 0, -quantity, quantity + 1)"),
}
_REJECT_COLUMNS = "reject_id, source_relation, _source_row_id, resolved_at IS NULL"


def run(scratch: Path) -> Iterator[Ratio]:
    model = f"{tpch.model('line_item', 'full')}---\n{tpch.model('kept_item', 'incremental_by_key')}"
    with trino_cluster(scratch / "cluster", WORKERS, connectors=["tpch"]) as port:
        trino, duckdb = TrinoWarehouse(port), DuckDBWarehouse(scratch)
        runners = [Dbt(warehouse, scratch / warehouse.dialect) for warehouse in (trino, duckdb)]
        for load in _LOADS:
            _deliver(trino, duckdb, load)
            for runner in runners:
                runner.compile(model)
                runner.invoke("run")
        busy = "SELECT COUNT(DISTINCT node_id) FROM system.runtime.tasks WHERE node_id LIKE 'work%'"
        assert trino.rows(busy) == [(WORKERS,)]
        for entity in ("line_item", "kept_item"):
            yield _compared(trino, duckdb, "*", f"silver.{entity}")
            yield _compared(trino, duckdb, _REJECT_COLUMNS, f"silver.{entity}__reject")


def _deliver(trino: TrinoWarehouse, duckdb: DuckDBWarehouse, load: int) -> None:
    """Adds a load to each source, with every column as text."""
    is_in_load, quantity = _LOADS[load]
    values = {name: name.removeprefix("l_") for name in tpch.KEY | tpch.FIELDS}
    values["l_quantity"] = quantity
    texts = ", ".join(f"CAST({sql} AS VARCHAR) AS {name}" for name, sql in values.items())
    for warehouse in (trino, duckdb):
        warehouse.rows("CREATE SCHEMA IF NOT EXISTS bronze")
    for half, source in enumerate(tpch.SOURCES):
        write = f"INSERT INTO bronze.{source}" if load > 1 else f"CREATE TABLE bronze.{source} AS"
        trino.rows(f"""
            {write} SELECT {texts}, 'load-{load}' AS _load_id, '2024-01-0{load}' AS _ingested_at,
              FORMAT('{load}-%d-%d', orderkey, linenumber) AS _source_row_id
            FROM {_ITEMS} WHERE orderkey % 2 = {half} AND {is_in_load}
        """)
        names = [*values, "_load_id", "_ingested_at", "_source_row_id"]
        delivered = pd.DataFrame(trino.rows(f"SELECT * FROM bronze.{source}"), columns=names)
        duckdb.connection.register("delivered", delivered)
        duckdb.rows(f"CREATE OR REPLACE TABLE bronze.{source} AS SELECT * FROM delivered")


def _compared(trino: Warehouse, duckdb: Warehouse, columns: str, table: str) -> Ratio:
    ours, theirs = (
        Counter(map(repr, warehouse.rows(f"SELECT {columns} FROM {table}")))
        for warehouse in (trino, duckdb)
    )
    differing = (ours - theirs).total() + (theirs - ours).total()
    what = f"rows of {table} on which {WORKERS} Trino workers and DuckDB differ / DuckDB's"
    return Ratio(what, differing, theirs.total(), limit=0, unit="rows")
