"""A small load on a long history, against a dbt `merge` written by hand and a shorter history."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import duckdb
from msgspec import Struct

import winze
from benchmarks.measure import Ratio, timed

ROWS = 3_000_000
FEWER_ROWS = 300_000
NEW_ROWS = 1_000
RUNS = 3
# Over which the first load arrived.
DAYS = 1000
BAD_ROWS = 4

# The entity's type, the rest of its mapping, the type of the plain cast, and a value from the
# row's key and load.
_TEXT = ("string", "transform: [to_string]", "TEXT")
_INT = ("int", "transform: [to_int]", "BIGINT")
KEY = {"order_id": (*_INT, "id")}
FIELDS = {
    "customer_id": (*_INT, "id * 7 % 50000"),
    "status": (*_TEXT, "['open', 'paid', 'shipped'][(id + load) % 3 + 1]"),
    "note": (*_TEXT, "MD5(id || '-' || load)"),
    "quantity": (
        "int",
        "transform: [to_int], quality: [{rule: range, min: 1, on_fail: quarantine}]",
        "BIGINT",
        "IF(is_bad AND id % 2 = 0, 0, id % 9 + 1)",
    ),
    "amount": (
        '"decimal(12,2)"',
        "transform: [{to_decimal: [12, 2]}]",
        "DECIMAL(12, 2)",
        "IF(is_bad AND id % 2 = 1, 'n/a', CAST((id + load) % 100000 * 0.01 AS TEXT))",
    ),
    "ordered_on": (
        "date",
        "transform: [{parse_date: ISO8601}]",
        "DATE",
        "DATE '2020-01-01' + CAST(id % 1400 AS INT)",
    ),
    "changed_at": (
        "timestamp",
        "transform: [{parse_ts: ISO8601}], zone_in: UTC",
        "TIMESTAMP",
        "TIMESTAMP '2024-01-01' + TO_DAYS(load) + TO_SECONDS(id % 86400)",
    ),
}
COLUMNS = KEY | FIELDS


class Case(Struct, frozen=True):
    what: str
    truncates: bool = False
    has_lag: bool = False

    @property
    def reads_every_row(self) -> bool:
        return not (self.truncates or self.has_lag)


CASES = [
    Case("from a loader that truncates", truncates=True),
    Case("from one that appends, with arrival_lag", has_lag=True),
    Case("from one that appends"),
]


def run(scratch: Path) -> Iterator[Ratio]:
    for number, case in enumerate(CASES):
        folder = scratch / str(number)
        model, long, short, by_hand = (folder / n for n in ("model", "long", "short", "by_hand"))
        model.mkdir(parents=True)
        (model / "orders.yaml").write_text(_model() + (_with_lag() if case.has_lag else ""))
        with winze.connect(shared=False) as client:
            for project in (long, short):
                client.open(model).compile(project, target="dbt", dialect="duckdb")
        _write_by_hand(by_hand, case.truncates)
        sizes = {long: ROWS, short: FEWER_ROWS, by_hand: ROWS}
        seconds: dict[Path, list[float]] = {project: [] for project in sizes}
        for load in range(RUNS + 1):
            for project, rows in sizes.items():
                _deliver(project, rows, load, case.truncates)
                seconds[project].append(timed(_dbt_run, project))
        assert _digest(long) == _digest(by_hand)
        took = {project: median(times[1:]) for project, times in seconds.items()}
        what = f"dbt run of {NEW_ROWS:,} rows on {ROWS:,}, {case.what}"
        yield Ratio(f"{what} / a hand-written merge", took[long], took[by_hand], limit=2)
        # To look through a source costs what that source holds.
        limit = 1.5 if case.reads_every_row else 1.3
        yield Ratio(f"{what} / the same on {FEWER_ROWS:,}", took[long], took[short], limit=limit)
        shutil.rmtree(folder)


def _with_lag() -> str:
    columns = dict.fromkeys([*COLUMNS, "card", "_load_id", "_source_row_id"], "text")
    source = {"arrival_lag": "3d", "columns": columns | {"_ingested_at": "timestamp"}}
    return "---\n" + json.dumps({"sources_version": 1, "sources": {"shop": source}})


def _warehouse(project: Path) -> str:
    return str(project / "warehouse.duckdb")


def _deliver(project: Path, rows: int, load: int, truncates: bool) -> None:
    """Load 0 has `rows` keys. Each later one is half new keys, and half updates all over those."""
    half = NEW_ROWS // 2
    start, end = rows + (load - 1) * half if load else 0, rows + load * half
    # Only keys that never come again are bad, because a merge would leave the row before.
    keys = f"SELECT range AS id, id >= {end - BAD_ROWS} AS is_bad FROM RANGE({start}, {end})"
    if load:
        step = (rows - BAD_ROWS - RUNS) // half
        keys += f" UNION ALL SELECT range * {step} + {load}, FALSE FROM RANGE({half})"
    texts = ", ".join(f"CAST({kind[3]} AS TEXT) AS {name}" for name, kind in COLUMNS.items())
    delivery = f"""
        SELECT
          {texts},
          CAST(4000000000000000 + id AS TEXT) AS card,
          'load-' || load AS _load_id,
          TIMESTAMP '2024-01-02' + TO_DAYS(IF(load > 0, load, (id - {rows}) * {DAYS} // {rows}))
            AS _ingested_at,
          load || '-' || id AS _source_row_id
        FROM ({keys}), (SELECT {load} AS load)
    """
    with duckdb.connect(_warehouse(project)) as warehouse:
        warehouse.execute("CREATE SCHEMA IF NOT EXISTS bronze")
        warehouse.execute(f"CREATE TABLE IF NOT EXISTS bronze.shop AS {delivery} LIMIT 0")
        if truncates:
            warehouse.execute("TRUNCATE bronze.shop")
        warehouse.execute(f"INSERT INTO bronze.shop {delivery}")


def _dbt_run(project: Path) -> None:
    output = {
        "type": "duckdb",
        "path": _warehouse(project),
        "schema": "silver",
        "threads": 1,
        "settings": {"threads": 1},
    }
    profile = {"winze": {"target": "prod", "outputs": {"prod": output}}}
    (project / "profiles.yml").write_text(json.dumps(profile))
    dbt = Path(sys.executable).with_name("dbt")
    options = ["--quiet", "--no-send-anonymous-usage-stats", "--profiles-dir=."]
    subprocess.run([dbt, "run", *options], cwd=project, check=True)


def _digest(project: Path) -> object:
    with duckdb.connect(_warehouse(project)) as warehouse:
        digest = f"SELECT COUNT(*), SUM(HASH({', '.join(COLUMNS)})) FROM silver.orders"
        return warehouse.sql(digest).fetchone()


def _model() -> str:
    def mapped(columns: dict[str, tuple[str, str, str, str]]) -> str:
        return "".join(
            f"  {name}: {{from: $.{name}, {kind[1]}}}\n" for name, kind in columns.items()
        )

    fields = "".join(f"      {name}: {{type: {kind[0]}}}\n" for name, kind in COLUMNS.items())
    return (
        "spec_version: 1\nentities:\n  orders:\n    grain: one row per order\n"
        f"    key: [{', '.join(KEY)}]\n    fields:\n{fields}"
        "    materialization: incremental_by_key\n"
        "    dedupe: {keep: latest_by, field: changed_at, tie_break: [_load_id]}\n"
        "    quarantine: {retention: 90d, redact: [$.card]}\n"
        "    quality: [{rule: expression, name: is_small, expr: amount < 990, on_fail: flag}]\n"
        "---\nmapping_version: 1\nsource: shop\ntarget: orders\n"
        f"key:\n{mapped(KEY)}fields:\n{mapped(FIELDS)}"
    )


def _write_by_hand(project: Path, truncates: bool) -> None:
    casts = ", ".join(f"TRY_CAST({name} AS {kind[2]}) AS {name}" for name, kind in COLUMNS.items())
    only_new = (
        "{% if is_incremental() %}"
        " WHERE _ingested_at > (SELECT MAX(_ingested_at) FROM {{ this }}) "
        "{% endif %}"
    )
    (project / "models").mkdir(parents=True)
    (project / "dbt_project.yml").write_text("name: by_hand\nprofile: winze\n")
    (project / "models/orders.sql").write_text(
        "{{ config(materialized='incremental', incremental_strategy='merge', "
        f"unique_key={list(KEY)}) }}}}\n"
        f"SELECT * FROM (SELECT {casts}, _load_id, _ingested_at, _source_row_id "
        f"FROM bronze.shop {'' if truncates else only_new})\n"
        "WHERE quantity >= 1 AND amount IS NOT NULL\n"
        f"QUALIFY ROW_NUMBER() OVER (PARTITION BY {', '.join(KEY)} "
        "ORDER BY changed_at DESC, _load_id DESC) = 1\n"
    )
