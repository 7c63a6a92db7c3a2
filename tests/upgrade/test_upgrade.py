"""A warehouse that winze 0.1.0 built keeps every row and reject when it is deployed again."""

import json
import shutil
from datetime import datetime
from decimal import Decimal

import pytest

import winze
from tests.runners import Stopped, on
from tests.upgrade import hotel
from tests.upgrade.hotel import MODEL, booking, contents, load, rejected_keys

pytestmark = pytest.mark.slow

FIXED = MODEL.replace("$.nights, transform: [", '$.nights, transform: [{strip_suffix: " nights"}, ')
RENAMED = FIXED.replace("  price: {", "  total: {").replace("  wing: {", "  area: {")
RENAMING = RENAMED.replace("total: {type", "total: {renamed_from: price, type").replace(
    "area: {type", "area: {renamed_from: wing, type"
)
UPPER_KEYS = RENAMED.replace("$.ref}", "$.ref, transform: [upper]}").replace(
    "$.code}", "$.code, transform: [upper]}"
)


def compile_again(runner):
    """As `winze compile` does it: over the release's files, and leaving those that are the team's."""
    folder = runner.folder / "model"
    folder.mkdir()
    (folder / "model.yaml").write_text(MODEL, encoding="utf-8")
    with winze.connect(shared=False) as client:
        stack = {"target": runner.target, "dialect": runner.warehouse.dialect}
        client.open(folder).compile(runner.project, **stack)
    assert not list(runner.project.glob("macros/winze_history.*"))


def refresh(runner):
    if runner.target == "dbt":
        runner.invoke("build", "--full-refresh")
    else:
        runner.plan(restate_models=["silver.*", "*archive*"])


def with_renamed_column(rows, old, new):
    return {
        key: {new if name == old else name: value for name, value in row.items()}
        for key, row in rows.items()
    }


def in_upper_case(rows, column, less):
    return {
        key.upper(): row | {column: key.upper()} for key, row in rows.items() if key not in less
    }


@on("sqlmesh-duckdb", "dbt-postgres")
def test_everything_is_kept_through_the_upgrade_and_the_loads_and_edits_after_it(runner):
    hotel.build_with_release(runner)
    kept = hotel.to_be_kept(runner)
    compile_again(runner)
    hotel.apply(runner)
    assert contents(runner) == kept

    # A newer version outranks an opening row, and a late older one does not.
    desk = [booking("changed", 9, 5), booking("left", 4, 8), booking("LONG", 9, 6)]
    rooms = [("r2", "south"), ("R1", "annex")]
    load(runner, 4, desk=desk, rooms=rooms, guests=[("Ann", 32)])
    runner.run(days_later=0)
    loaded = contents(runner)
    newer = {ref: loaded["booking"][ref] for ref in ("changed", "LONG")}
    assert [row["nights"] for row in newer.values()] == [5, 6]
    assert loaded["booking"] == kept["booking"] | newer
    moved = {code: {"code": code, "wing": wing, "_source": "rooms"} for code, wing in rooms}
    assert loaded["room"] == kept["room"] | moved
    assert loaded["booking__reject"] == kept["booking__reject"]
    assert loaded["guest__reject"] == kept["guest__reject"]

    load(runner, 5)
    refresh(runner)
    assert contents(runner) == loaded | {"guest": {}}

    # A mended mapping lets in a reject that had left its source before the upgrade.
    runner.deploy(FIXED)
    fixed = contents(runner)
    wordy = fixed["booking"]["wordy"]
    assert (wordy["nights"], wordy["price"], wordy["_load_id"]) == (3, Decimal("33.30"), "load1")
    assert fixed["booking"] == loaded["booking"] | {"wordy": wordy}
    assert fixed["booking__reject"].keys() == kept["booking__reject"].keys()
    assert rejected_keys(fixed["booking__reject"], resolved=True) == {"mended", "outdated", "wordy"}

    runner.deploy(RENAMING)
    renamed = contents(runner)
    assert renamed["booking"] == with_renamed_column(fixed["booking"], "price", "total")
    assert renamed["room"] == with_renamed_column(fixed["room"], "wing", "area")

    # With `renamed_from` taken out and `upper` on the keys, each pair leaves its newer row.
    runner.deploy(UPPER_KEYS)
    merged = contents(runner)
    assert merged["booking"] == in_upper_case(renamed["booking"], "ref", less={"long", "twin"})
    assert merged["room"] == in_upper_case(renamed["room"], "code", less={"r1"})


@on("dbt-duckdb", "sqlmesh-postgres", "sqlmesh-spark")
def test_everything_is_kept_on_the_other_stacks(runner):
    hotel.build_with_release(runner)
    kept = hotel.to_be_kept(runner)
    compile_again(runner)
    hotel.apply(runner)
    assert contents(runner) == kept


def assert_kept_for_good(runner, kept):
    """With the sources emptied and the release's tables dropped, only the archives can have it."""
    load(runner, 4)
    runner.clean_up()
    runner.run(days_later=0)
    assert contents(runner) == kept | {"guest": {}}


def test_an_upgrade_through_a_development_environment(runner):
    load(runner, 1, **hotel.FIRST)
    hotel.deploy_release(runner)
    load(runner, 2, **hotel.SECOND)
    runner.develop(MODEL)
    # Production goes on with the release, so it has rows and rejects that development never saw.
    runner.run()
    load(runner, 3, **hotel.THIRD)
    runner.run()
    kept = hotel.to_be_kept(runner)
    runner.plan()
    assert contents(runner) == kept
    assert_kept_for_good(runner, kept)


def test_an_upgrade_by_a_forward_only_plan(runner):
    hotel.build_with_release(runner)
    kept = hotel.to_be_kept(runner)
    runner.deploy(MODEL, forward_only=True)
    assert contents(runner) == kept
    assert_kept_for_good(runner, kept)


def test_an_upgrade_that_skips_the_backfill(runner):
    hotel.build_with_release(runner)
    kept = hotel.to_be_kept(runner)
    runner.deploy(MODEL, skip_backfill=True)
    # A full entity waits for a run, as any model would. History does not.
    shown = contents(runner)
    for table in ("booking", "booking__reject", "room"):
        assert shown[table] == kept[table]
    assert shown["guest__reject"].keys() == kept["guest__reject"].keys()
    runner.clean_up()
    load(runner, 4, guests=[("Eve", 40)])
    runner.run(days_later=0)
    after = contents(runner)
    assert after == kept | {"guest": {"Eve": after["guest"]["Eve"]}}


def test_an_upgrade_where_production_has_no_views(runner, monkeypatch):
    monkeypatch.setenv("SQLMESH__VIRTUAL_ENVIRONMENT_MODE", "dev_only")
    hotel.build_with_release(runner)
    kinds = (
        "SELECT DISTINCT table_type FROM information_schema.tables WHERE table_schema = 'silver'"
    )
    assert runner.warehouse.rows(kinds) == [("BASE TABLE",)]
    kept = hotel.to_be_kept(runner)
    runner.deploy(MODEL)
    assert contents(runner) == kept
    assert_kept_for_good(runner, kept)


def test_an_upgrade_after_a_revert_that_no_run_has_followed(runner):
    load(runner, 1, **hotel.FIRST)
    hotel.deploy_release(runner, earlier=True)
    load(runner, 2, **hotel.SECOND)
    hotel.deploy_release(runner)
    load(runner, 3, **hotel.THIRD)
    runner.plan(restate_models=["silver.*"])
    kept = hotel.to_be_kept(runner)
    hotel.deploy_release(runner, earlier=True)
    shown = contents(runner)
    assert ("mended" in shown["booking"], shown["room"]["r2"]["wing"]) == (False, "east")
    runner.deploy(MODEL)
    assert contents(runner) == kept
    assert_kept_for_good(runner, kept)


HAND_WRITTEN = """
{{ config(materialized='incremental', unique_key='ref', schema='silver') }}
SELECT
  ref,
  CAST(changed AS TIMESTAMP) AS changed_at,
  CAST(nights AS INT) AS nights,
  CAST(price AS DECIMAL(8, 2)) AS price
FROM bronze.desk
"""
SCHEMA_AS_GIVEN = "{% macro generate_schema_name(name, node) %}{{ name }}{% endmacro %}"


@on("dbt-duckdb")
def test_the_rows_of_a_hand_written_model_stay_until_newer_ones_outrank_them(runner):
    theirs = {
        "dbt_project.yml": "{name: winze, profile: winze}",
        "macros/schemas.sql": SCHEMA_AS_GIVEN,
        "models/booking.sql": HAND_WRITTEN,
    }
    for path, content in theirs.items():
        (runner.project / path).parent.mkdir(parents=True, exist_ok=True)
        (runner.project / path).write_text(content)
    load(runner, 1, desk=[booking("left", 5, 2, "120.50"), booking("changed", 1, 1)])
    runner.invoke("run")
    load(runner, 2, desk=[booking("here", 2, 3)], portal=[booking("web", 2, 7)])
    runner.invoke("run")
    fields = "SELECT ref, changed_at, nights, price FROM silver.booking"
    left = ("left", datetime(2024, 3, 5, 10, 30, 0, 123456), 2, Decimal("120.50"))
    changed, here, _ = before = runner.warehouse.sorted(fields)
    assert left in before

    runner.deploy(MODEL)
    *_, web = rows = runner.warehouse.sorted(fields)
    assert (rows, web[0]) == ([changed, here, left, web], "web")

    load(runner, 3, desk=[booking("left", 4, 8)], portal=[booking("changed", 9, 5)])
    runner.run()
    changed, *others = runner.warehouse.sorted(fields)
    assert changed[2] == 5
    # The version of `left` that came late is older than the one that was found.
    assert others == [here, left, web]


def rooms(runner):
    return [code for (code,) in runner.warehouse.sorted("SELECT code FROM silver.room")]


@pytest.mark.slow
@pytest.mark.parametrize("attempt", ["stopped", "in_development"])
def test_what_the_release_loads_after_a_first_attempt_is_kept(runner, attempt):
    hotel.load(runner, 1, rooms=[("r1", "east")])
    hotel.deploy_release(runner)
    if attempt == "stopped":
        hotel.load(runner, 2, guests=[("g", 1)])
        runner.warehouse.rows("UPDATE bronze.guests SET _load_id = NULL")
        with pytest.raises(Stopped):
            runner.deploy(hotel.MODEL)
    else:
        runner.develop(hotel.MODEL)
    hotel.load(runner, 3, rooms=[("r3", "east")], desk=[hotel.booking("bad", 3, "x")])
    runner.run()
    hotel.load(runner, 4, rooms=[("r4", "east")])
    runner.run()
    if attempt == "in_development":
        runner.run(days_later=0, environment="dev")
    runner.deploy(hotel.MODEL)
    assert rooms(runner) == ["r1", "r3", "r4"]
    assert runner.warehouse.rows("SELECT COUNT(*) FROM silver.booking__reject") == [(1,)]


@pytest.mark.slow
@on("dbt-duckdb")
def test_what_the_release_loads_after_a_rollback_is_kept(runner):
    for day in (1, 2):
        shutil.rmtree(runner.project, ignore_errors=True)
        hotel.load(
            runner, day, rooms=[(f"r{day}", "east")], desk=[hotel.booking(f"b{day}", 1, "x")]
        )
        hotel.deploy_release(runner)
        hotel.load(runner, 9)
        runner.deploy(hotel.MODEL)
    assert rooms(runner) == ["r1", "r2"]
    assert runner.warehouse.rows("SELECT COUNT(*) FROM silver.booking__reject") == [(2,)]


@on("dbt-duckdb", "sqlmesh-postgres")
def test_an_old_reject_that_may_have_held_a_number_is_not_read_as_thousands(runner):
    prices = {"point": "1.234", "comma": "1,5"}
    load(runner, 1, desk=[booking(ref, 1, "3 nights", price) for ref, price in prices.items()])
    hotel.deploy_release(runner)
    load(runner, 2, desk=[booking("here", 1, "3 nights", "2.345")])
    runner.run()
    compile_again(runner)
    hotel.apply(runner)
    local = FIXED.replace("[{to_decimal", '[{parse_number: "1.234,56"}, {to_decimal')
    runner.deploy(local)
    after = contents(runner)
    read = {ref: row["price"] for ref, row in after["booking"].items()}
    assert read == {"comma": Decimal("1.50"), "here": Decimal("2345.00")}
    assert rejected_keys(after["booking__reject"], resolved=False) == {"point"}

    text = dict.fromkeys([*hotel.BOOKING, *hotel.INGESTION], "text")
    sources = {"sources_version": 1, "sources": {"desk": {"columns": text}}}
    runner.deploy(f"{local}\n---\n{json.dumps(sources)}")
    assert contents(runner)["booking"]["point"]["price"] == Decimal("1234.00")
