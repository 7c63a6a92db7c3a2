"""Loads one day of the app's orders with dlt: `python loads/app.py 1`."""

import os
import sys
from pathlib import Path

os.environ.setdefault("RUNTIME__DLTHUB_TELEMETRY", "false")

import dlt

COLUMNS = ("reference", "total_cents", "changed_at", "is_deleted")
DAYS = {
    "1": [
        ("A-1", 1500, "2024-06-01T07:00:00Z", False),
        ("A-2", 2499, "2024-06-01T19:20:00Z", False),
    ],
    "2": [
        ("A-1", 1750, "2024-06-02T07:05:00Z", False),
        ("A-2", None, None, True),
        ("A-3", 999, "2024-06-02T21:00:00Z", False),
    ],
}


def load(day: str, destination: object, work: Path) -> None:
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in DAYS[day]]
    pipeline = dlt.pipeline("app_loader", str(work), destination=destination, dataset_name="app")
    pipeline.run(rows, table_name="orders", write_disposition="append")


if __name__ == "__main__":
    load(sys.argv[1], dlt.destinations.duckdb("warehouse.duckdb"), Path(".dlt").absolute())
