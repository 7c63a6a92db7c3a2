"""`scd: type2`."""

from datetime import datetime

import pytest

from tests.history.things import QUARANTINE, N, deliver, rejects, thing
from tests.runners import anywhere, on
from tests.targets.small_models import mapping

pytestmark = pytest.mark.slow
COLUMNS = ("id", "n", "v", "op")
DELETES = "deleted_when: \"$.op = 'D'\""


def model(v_type, *keys, declared=DELETES):
    fields, read = f"n: {{type: int}}, v: {{type: {v_type}}}", f"{N}, v: {{from: $.v}}"
    dedupe = "dedupe: {keep: latest_by, field: v}"
    return thing("scd: type2", dedupe, *keys, fields=fields, read=read, declared=declared)


def versions(runner):
    """By key: `n`, and the days of January 2024 that it holds between. A run's is `run`."""

    def day(time):
        return "run" if time and time > datetime(2025, 1, 1) else time and time.day

    order = "ORDER BY id, valid_from, valid_to NULLS LAST, n"
    found = {}
    for id, n, *span in runner.warehouse.rows(
        f"SELECT id, n, valid_from, valid_to FROM silver.thing {order}"
    ):
        found.setdefault(id, []).append((n, *map(day, span)))
    return found


def january(day):
    return f"2024-01-{day:02}"


@anywhere("sqlmesh-duckdb", "dbt-postgres", "sqlmesh-bigquery")
def test_each_change_is_a_version_from_its_own_time(runner):
    first = [
        ("a", 1, 1, "U"),
        ("a", 4, 4, "U"),
        ("gone", 1, 1, "U"),
        ("bare", 1, 1, "U"),
        ("spoilt", 1, 1, "U"),
    ]
    deliver(runner, 10, *((id, n, january(v), op) for id, n, v, op in first), columns=COLUMNS)
    runner.deploy(model("date", QUARANTINE))
    second = [
        ("a", 4, 4, "U"),
        ("a", 2, 2, "U"),
        ("a", 5, 5, "U"),
        ("a", 6, 6, "U"),
        ("gone", 1, 3, "D"),
        ("gone", 7, 7, "U"),
        ("bare", None, None, "D"),
        ("spoilt", "bad", 2, "U"),
    ]
    deliver(
        runner, 20, *((id, n, v and january(v), op) for id, n, v, op in second), columns=COLUMNS
    )
    runner.run()
    assert versions(runner) == {
        "a": [(1, 1, 2), (2, 2, 4), (4, 4, 5), (5, 5, 6), (6, 6, None)],
        "gone": [(1, 1, 3), (7, 7, None)],
        "bare": [(1, 1, 20)],
        "spoilt": [(1, 1, 2)],
    }
    assert rejects(runner) == [("spoilt", "bad")]


@on("dbt-duckdb")
def test_without_a_time_of_its_own_a_version_starts_when_it_arrives(runner):
    deliver(runner, 1, ("a", 1, 1, "U"), columns=COLUMNS)
    runner.deploy(model("int"))
    for day, v in ((5, 3), (6, 3), (9, 2)):
        deliver(runner, day, ("a", v, v, "U"), columns=COLUMNS)
        runner.run()
    assert versions(runner) == {"a": [(1, 1, 5), (2, 5, 5), (3, 5, None)]}


@on("dbt-duckdb", "sqlmesh-postgres")
def test_a_whole_source_with_no_clock_gives_a_version_for_each_run_that_sees_a_change(runner):
    runner.warehouse.load("src", ["id", "n"], [("a", 1), ("b", 1)])
    runner.deploy(thing("scd: type2", declared="deleted_when: absent"))
    for held in ([("a", 2)], [("a", 1), ("b", 1)], [("a", 1), ("b", 1)]):
        runner.warehouse.load("src", ["id", "n"], held)
        runner.run()
    found = runner.warehouse.rows(
        "SELECT id, n, valid_from, valid_to FROM silver.thing ORDER BY 1, 3"
    )
    one, two, three = sorted({row[2] for row in found})
    assert found == [
        ("a", 1, one, two), ("a", 2, two, three), ("a", 1, three, None),
        ("b", 1, one, two), ("b", 1, three, None),
    ]  # fmt: skip


@on("dbt-duckdb")
def test_a_bulk_delete_closes_the_last_version_and_a_key_may_move_to_another_source(runner):
    columns = ["id", "n", "v", "_fivetran_synced", "_fivetran_deleted:BOOLEAN"]
    held = [(id, 1, january(1), january(2)) for id in ("a", "moves")]
    runner.warehouse.load("src", columns, [(*row, False) for row in held])
    deliver(runner, 1, columns=COLUMNS, table="other")
    other = mapping("other", "thing", f"{N}, v: {{from: $.v}}")
    runner.deploy(model("timestamp", declared="loader: fivetran") + other)
    runner.warehouse.load("src", columns, [(*row, True) for row in held])
    deliver(runner, 9, ("moves", 2, january(8), "U"), columns=COLUMNS, table="other")
    runner.run()
    assert versions(runner) == {"a": [(1, 1, "run")], "moves": [(1, 1, 8), (2, 8, None)]}
