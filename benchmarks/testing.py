"""`winze test` of many small tests, against dbt's unit test of one of them."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import duckdb

import winze
from benchmarks.measure import Ratio, timed

TESTS, TURNS = 100, 3


def run(scratch: Path) -> Iterator[Ratio]:
    folder, out = scratch / "model", scratch / "out"
    with winze.connect(shared=False) as client:
        client.init(folder)
        tests = {f"order_{number}": _test(number) for number in range(TESTS)}
        (folder / "tests.yaml").write_text(json.dumps({"tests_version": 1, "tests": tests}))
        client.open(folder).compile(out, target="dbt")
    _add_a_unit_test(out)

    def command(*words: str | Path) -> None:
        environment = os.environ | {"DO_NOT_TRACK": "1"}
        program = Path(sys.executable).with_name(str(words[0]))
        subprocess.run(
            [program, *words[1:]], cwd=out, env=environment, check=True, capture_output=True
        )

    # This also leaves dbt its parsed project, so it is at its quickest.
    command("dbt", "run")
    ours, theirs = ("winze", "test", folder, "--no-daemon"), ("dbt", "test", "--select", "one")
    turns = [(timed(command, *ours), timed(command, *theirs)) for _ in range(TURNS)]
    what = f"winze test of {TESTS} tests / dbt test of one unit test"
    yield Ratio(what, *map(median, zip(*turns, strict=True)), limit=1)


def _rows(number: int) -> list[dict[str, str]]:
    totals = (f"{number}.50", "7", "n/a")
    return [
        {"Order No": f"A-{number}-{i}", "Country": "de", "Total": total, "Date": "14.01.2024"}
        for i, total in enumerate(totals)
    ]


def _expected(number: int) -> list[dict[str, str]]:
    good = _rows(number)[:2]
    return [{"order_id": row["Order No"], "country": "DE", "amount": row["Total"]} for row in good]


def _test(number: int) -> dict[str, object]:
    return {"given": {"shop__orders": _rows(number)}, "expect": {"order": _expected(number)}}


def _add_a_unit_test(out: Path) -> None:
    with duckdb.connect(out / "warehouse.duckdb") as warehouse:
        columns = ", ".join(f'"{name}" TEXT' for name in (*_rows(0)[0], "Email"))
        warehouse.execute(f"CREATE SCHEMA bronze; CREATE TABLE bronze.shop__orders ({columns})")
    output = {"type": "duckdb", "path": "warehouse.duckdb"}
    profile = {"winze": {"target": "prod", "outputs": {"prod": output}}}
    (out / "profiles.yml").write_text(json.dumps(profile))
    given = [{"input": "source('bronze', 'shop__orders')", "rows": _rows(0)[:2]}]
    test = {"name": "one", "model": "order__staged", "given": given}
    test["expect"] = {"rows": _expected(0)}
    (out / "models/unit.yml").write_text(json.dumps({"unit_tests": [test]}))
