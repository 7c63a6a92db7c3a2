"""Each way in which a loader writes, and the rows that an incremental entity then has."""

import json

import pytest

from tests.history.things import (
    INCREMENTAL,
    QUARANTINE,
    deliver,
    rejects,
    rows,
    thing,
    versioned,
)
from tests.runners import Stopped, anywhere, on
from tests.targets.small_models import entity, mapping
from winze_engine.sql.dialects import DIALECTS

pytestmark = pytest.mark.slow
WITH_V = ("id", "n", "v")
FIVETRAN = ["id", "n", "v", "_fivetran_synced", "_fivetran_deleted:BOOLEAN"]
T1, T2, T3 = "2024-01-01", "2024-01-20", "2024-01-21"


def plain(runner, *values, columns=("id", "n")):
    runner.warehouse.load("src", columns, values)


def then(runner):
    runner.run(days_later=0)
    return rows(runner)


@on("dbt-duckdb", "sqlmesh-postgres")
def test_only_the_latest_version_is_judged_and_a_delete_holds(runner):
    columns = (*WITH_V, "op")
    first = [
        ("spoilt", 1, 1, "U"),
        ("gone", 1, 5, "U"),
        ("bare", 1, 5, "U"),
        ("mended", "bad", 1, "U"),
    ]
    deliver(runner, 1, *first, columns=columns)
    runner.deploy(versioned(QUARANTINE, declared="deleted_when: \"$.op = 'D'\""))
    second = [
        ("bare", None, None, "D"),
        ("spoilt", "bad", 2, "U"),
        ("gone", "junk", 6, "D"),
        ("mended", 2, 2, "U"),
    ]
    deliver(runner, 2, *second, columns=columns)
    assert then(runner) == {"mended": 2}
    deliver(
        runner, 3, ("gone", 2, 4, "U"), ("bare", 2, 4, "U"), ("mended", 9, 0, "U"), columns=columns
    )
    assert then(runner) == {"mended": 2}
    assert rejects(runner) == [("spoilt", "bad")]
    assert rejects(runner, "resolved_at IS NOT NULL") == [("mended", "bad")]


@on("dbt-duckdb", "sqlmesh-postgres")
@pytest.mark.parametrize("materialization", ["full", "incremental_by_key"])
def test_ids_that_start_again_lose_no_reject(runner, materialization):
    deliver(runner, 1, ("x", "bad"), ("y", "worse"))
    runner.deploy(thing(f"materialization: {materialization}", QUARANTINE))
    deliver(runner, 2, ("z", "worst"), ("a", 1))
    assert then(runner) == {"a": 1}
    assert rejects(runner) == [("x", "bad"), ("y", "worse"), ("z", "worst")]
    ids = runner.warehouse.rows("SELECT COUNT(DISTINCT reject_id) FROM silver.thing__reject")
    assert ids == [(3,)]


@on("dbt-duckdb")
def test_a_row_is_archived_before_a_check_stops_the_run_and_may_be_mended_in_place(runner):
    deliver(runner, 1, ("a", 1, 1), ("b", "two", 1), ("c", 3, "late"), columns=WITH_V)
    with pytest.raises(Stopped, match="thing_casts"):
        runner.deploy(versioned())
    runner.warehouse.rows("UPDATE bronze.src SET v = 1 WHERE id = 'c'")
    with pytest.raises(
        Stopped, match="cannot read n in src, key \\(b\\): `two`; rows that fail: 1"
    ):
        runner.run()
    deliver(runner, 2, columns=WITH_V)
    runner.deploy(versioned().replace("[to_int]", "[{enum_map: [two, 2]}, to_int]"))
    assert rows(runner) == {"a": 1, "b": 2, "c": 3}


def test_a_first_plan_that_is_stopped_has_archived_its_rows(runner):
    deliver(runner, 1, ("a", 1), ("b", "two"))
    with pytest.raises(Stopped, match="thing_casts"):
        runner.deploy(thing(INCREMENTAL))
    deliver(runner, 2)
    runner.deploy(thing(INCREMENTAL, QUARANTINE))
    assert (rows(runner), rejects(runner)) == ({"a": 1}, [("b", "two")])


@on("dbt-duckdb", "dbt-postgres")
def test_a_table_with_no_ingestion_columns_may_go_back_and_may_be_mended(runner):
    plain(runner, ("a", 1), ("b", 1))
    runner.deploy(thing(INCREMENTAL))
    for n in (2, 1):
        plain(runner, ("a", n))
        assert then(runner) == {"a": n, "b": 1}
    plain(runner, ("a", 1), ("c", 1), ("c", 2), ("d", 1), ("d", 1))
    with pytest.raises(Stopped, match="thing_key_unique"):
        runner.run()
    plain(runner, ("a", 1), ("c", 1), ("d", 1))
    assert then(runner) == {"a": 1, "b": 1, "c": 1, "d": 1}
    runner.invoke("run", "--full-refresh")
    assert rows(runner) == {"a": 1, "b": 1, "c": 1, "d": 1}


@on("dbt-duckdb", "sqlmesh-postgres")
def test_a_key_that_a_whole_source_no_longer_has_is_deleted(runner):
    plain(runner, ("purged", 1))
    runner.deploy(thing(INCREMENTAL))
    plain(runner, ("a", 1), ("b", 1))
    runner.deploy(thing(INCREMENTAL, declared="deleted_when: absent"))
    assert rows(runner) == {"a": 1, "b": 1}
    for held in ([("a", 2)], [], [("b", 1)]):
        plain(runner, *held)
        assert then(runner) == dict(held)


@on("dbt-duckdb", "dbt-postgres")
@pytest.mark.parametrize("dedupe", [True, False])
def test_fivetrans_marks_count_without_its_clock_and_spare_a_newer_version(runner, dedupe):
    def mirror(*values):
        runner.warehouse.load("src", [*FIVETRAN, "_fivetran_id"], values)

    model = versioned(declared="loader: fivetran")
    mirror(("bulk", 1, 1, T1, False, None), ("keyless", 1, 9, T1, False, "old"))
    runner.deploy(model if dedupe else model.replace("dedupe: {keep: latest_by, field: v}", ""))
    newer = ("keyless", 2, 1, T2, False, "new")
    mirror(("bulk", 1, 1, T1, True, None), ("keyless", 1, 9, T1, False, "old"), newer)
    assert "bulk" not in then(runner)
    mirror(("bulk", 1, 1, T1, False, None), ("keyless", 1, 9, T3, True, "old"), newer)
    assert then(runner) == {"bulk": 1, "keyless": 2}
    mirror(("keyless", 2, 1, T2, True, "new"))
    assert then(runner) == {"bulk": 1}


@anywhere("sqlmesh-duckdb", "dbt-postgres")
def test_arrival_lag_bounds_the_search_for_new_rows_but_not_for_marks(runner):
    held = [
        ("old", 1, 1, T1, False),
        ("recent", 1, 1, T2, False),
        ("future", 1, 1, "2999-01-01", False),
    ]
    runner.warehouse.load("src", FIVETRAN, held)
    runner.deploy(versioned(QUARANTINE, declared="loader: fivetran, arrival_lag: 3d"))
    held[0] = ("old", 1, 1, T1, True)
    held += [("late", 1, 1, "2024-01-17", False), ("too_late", 1, 1, "2024-01-10", False)]
    runner.warehouse.load("src", FIVETRAN, held)
    assert then(runner).keys() == {"recent", "future", "late"}


@on("dbt-duckdb", "dbt-postgres")
@pytest.mark.parametrize(
    "declared, column, times",
    [
        ("loader: dlt", "_dlt_load_id", ["1705708800.5", "1705536000.5", "1704067200.5"]),
        (
            "loaded_at: $.at, columns: {id: text, n: text, at: timestamp}",
            "at:TIMESTAMP",
            [T2, "2024-01-18", T1],
        ),
    ],
)
def test_arrival_lag_reads_a_time_in_any_form(runner, declared, column, times):
    held = [
        (id, 1, time, id) for id, time in zip(["first", "late", "too_late"], times, strict=True)
    ]
    runner.warehouse.load("src", ["id", "n", column, "_dlt_id"], held[:1])
    runner.deploy(thing(INCREMENTAL, declared=f"{declared}, arrival_lag: 3d"))
    runner.warehouse.load("src", ["id", "n", column, "_dlt_id"], held)
    assert then(runner).keys() == {"first", "late"}


@on("dbt-duckdb", "sqlmesh-postgres")
def test_an_old_row_follows_its_parent_and_the_rows_that_share_its_value(runner):
    rule = "quality: [{rule: referential, via: owned, on_missing: unknown_member}]"
    read = "n: {from: $.n, quality: [{rule: unique, on_fail: quarantine}]}, owner: {from: $.owner}"
    model = thing(
        INCREMENTAL, QUARANTINE, rule, fields="n: {type: int}, owner: {type: string}", read=read
    )
    model += (
        entity("owner", "")
        + "relationships: [{name: owned, from: thing, to: owner, via: {owner: id}, cardinality: many_to_one}]\n"
    )
    columns = ("id", "n", "owner")
    runner.warehouse.load("owners", ["id"], [])
    deliver(runner, 1, ("a", 1, "ann"), ("b", 2, None), columns=columns)
    runner.deploy(model + mapping("owners", "owner", ""))
    assert rows(runner, "owner") == {"a": "__unknown__", "b": None}
    runner.warehouse.load("owners", ["id"], [("ann",)])
    deliver(runner, 2, ("c", 2, None), columns=columns)
    assert (then(runner), rows(runner, "owner")) == ({"a": 1}, {"a": "ann"})
    deliver(runner, 3, ("c", 3, None), columns=columns)
    assert (then(runner), rejects(runner)) == ({"a": 1, "b": 2, "c": 3}, [])


@on("dbt-duckdb")
def test_a_run_writes_only_the_keys_that_have_something_new(runner):
    deliver(runner, 1, *((f"k{n}", n, 1) for n in range(50)), columns=WITH_V)
    runner.deploy(versioned(QUARANTINE))
    # A run that wrote these rows again would undo it.
    runner.warehouse.rows("UPDATE silver.thing SET n = -1")
    deliver(runner, 2, ("k1", 7, 2), ("new", 8, 1), columns=WITH_V)
    assert {id: n for id, n in then(runner).items() if n != -1} == {"k1": 7, "new": 8}
    again = "SELECT COUNT(*) FROM silver.thing__staged WHERE _winze_patch > 0"
    assert runner.warehouse.rows(again) == [(3,)]
    runner.warehouse.rows("DELETE FROM silver.thing WHERE id = 'k2'")
    assert then(runner)["k3"] == 3


ZONED = "'2024-01-01 00:00:00+01:00'"
TYPED = {
    "duckdb": {"s": "{A: 1}", "j": """'"12"'::JSON""", "z": f"{ZONED}::TIMESTAMPTZ", "l": "[1, 2]"},
    "postgres": {"s": """'{"A": 1}'::JSONB""", "j": """'"12"'::JSONB""", "z": f"{ZONED}::TIMESTAMPTZ", "l": "ARRAY[1, 2]", "f": "1e15::FLOAT8"},
    "spark": {"s": "NAMED_STRUCT('A', 1)", "j": """'"12"'""", "z": f"TIMESTAMP {ZONED}", "l": "ARRAY(1)", "t": "TIMESTAMP_NTZ '2024-01-01 10:00:00'"},
    "trino": {"s": """'{"A": 1}'""", "j": """'"12"'""", "z": f"TIMESTAMP {ZONED}", "l": "'[1]'", "bytes": "X'00FF'", "nested": "ARRAY[CAST(ROW(1) AS ROW(a INT))]"},
    "bigquery": {"s": "STRUCT(1 AS A)", "j": """JSON '"12"'""", "z": f"TIMESTAMP {ZONED}", "l": "[1]", "d": "'1.50'", "t": "DATETIME '2024-01-01 10:00:00'"},
    "snowflake": {"s": """AS_OBJECT(TRY_PARSE_JSON('{"A": 1}'))""", "j": """TRY_PARSE_JSON('"12"')""", "z": f"{ZONED}::TIMESTAMP_TZ", "l": "ARRAY_CONSTRUCT(1)", "f": "1e15::FLOAT"},
}  # fmt: skip
TYPED["databricks"] = TYPED["spark"] | {"j": """PARSE_JSON('"12"')"""}


@anywhere("dbt-duckdb", "sqlmesh-postgres", "dbt-databricks", "dbt-trino")
def test_an_archived_column_of_any_type_reads_as_it_does_in_its_source(runner):
    dialect = runner.warehouse.dialect
    values = {"d": "1.50", "f": "1e15", "t": "TIMESTAMP '2024-01-01 10:00:00'", "It's": "TRUE"}
    values |= TYPED[dialect]
    selected = ", ".join(
        f"{sql} AS {DIALECTS[dialect].identifier(name)}" for name, sql in values.items()
    )
    runner.warehouse.rows("CREATE SCHEMA IF NOT EXISTS bronze")
    runner.warehouse.rows(
        f"CREATE TABLE bronze.src AS SELECT CAST('a' AS {runner.warehouse.text}) AS id, {selected}"
    )
    paths = {f"c{i}": f"$.{name}" for i, name in enumerate("sjzldft")}
    paths |= {"member": "$.s.A", "flag": '$["It\'s"]'}
    fields = "".join(f"{name}: {{type: string}}, " for name in paths)
    fields += "whole: {type: variant}, miscased: {type: string}"
    read = "".join(f"{name}: {{from: {json.dumps(path)}}}, " for name, path in paths.items())
    read += (
        "whole: {from: $.j}, miscased: {from: $.s.a, quality: [{rule: coercible, on_fail: flag}]}"
    )
    both = entity("fresh", fields) + mapping("src", "fresh", read)
    runner.deploy(thing(INCREMENTAL, fields=fields, read=read) + both)
    shown = f"SELECT {', '.join(paths)}, {runner.warehouse.json_text('whole')}, _quality_flags"
    [archived] = runner.warehouse.rows(f"{shown} FROM silver.thing")
    assert [archived] == runner.warehouse.rows(f"{shown} FROM silver.fresh")
    assert archived[4:7] == ("1.50", "1000000000000000", "2024-01-01 10:00:00")
    if dialect == "trino":
        # It cannot cast these to text, so a full entity reads them only if they are declared.
        [raw] = runner.warehouse.json(
            "SELECT raw FROM winze_archive.src__archive WHERE kind = 'row'"
        )
        assert (raw["bytes"], raw["nested"]) == ("00FF", '[{"a":1}]')


@on("dbt-duckdb")
def test_a_float_that_is_too_large_for_a_key_stops_the_run_from_the_archive_too(runner):
    plain(runner, (2**53, 1), columns=("id:DOUBLE", "n"))
    with pytest.raises(Stopped, match="a float too large to hold a key exactly"):
        runner.deploy(thing(INCREMENTAL))


@on("dbt-duckdb", "sqlmesh-postgres")
def test_a_source_that_changes_as_it_is_read_stops_the_run_until_that_column_is_redacted(runner):
    runner.warehouse.load("stored", ["id", "n"], [("a", 1)])
    runner.warehouse.rows("CREATE VIEW bronze.src AS SELECT *, RANDOM() AS luck FROM bronze.stored")
    with pytest.raises(Stopped, match="changes each time it is read"):
        runner.deploy(thing(INCREMENTAL))
    runner.deploy(thing(INCREMENTAL, "quarantine: {retention: 9d, redact: [$.luck]}"))
    assert rows(runner) == {"a": 1}


@on("dbt-duckdb")
def test_rows_that_arrive_again_with_a_new_column_keep_their_order(runner):
    columns = ("id", "n", "op")
    log = [("gone", 1, "U"), ("a", 1, "U"), ("gone", 1, "D"), ("a", 2, "U"), ("a", 1, "U")]
    runner.compile(thing("scd: type2", declared="deleted_when: \"$.op = 'D'\""))
    for count in (2, 4, 5):
        plain(runner, *log[:count], columns=columns)
        runner.run()
    versions = "SELECT id, n, valid_to IS NULL FROM silver.thing ORDER BY id, valid_from"
    expected = [("a", 1, False), ("a", 2, False), ("a", 1, True), ("gone", 1, False)]
    assert runner.warehouse.rows(versions) == expected
    runner.warehouse.rows("ALTER TABLE bronze.src ADD COLUMN extra TEXT DEFAULT 'x'")
    runner.run()
    assert runner.warehouse.rows(versions) == expected


@on("dbt-duckdb")
def test_values_that_duckdb_hashes_alike_are_a_change(runner):
    fields = 'left_at: {type: "decimal(20,2)"}, tags: {type: string}'
    model = thing("scd: type2", fields=fields, read="left_at: {from: $.n}, tags: {from: $.tags}")
    runner.compile(model)
    for n, tags in (("0", None), ("-0.01", None), ("-0.01", "[]")):
        plain(runner, ("a", n, tags), columns=("id", "n:DECIMAL(38,2)", "tags:TEXT[]"))
        runner.run()
    assert runner.warehouse.rows("SELECT COUNT(*) FROM silver.thing") == [(3,)]
