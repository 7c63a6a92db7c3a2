"""The rows that a first run finds in a table that was written by hand."""

from datetime import datetime

import pytest

from tests.history.things import INCREMENTAL, QUARANTINE, N, deliver, rows, thing
from tests.runners import Stopped, anywhere, on
from tests.targets.small_models import entity, mapping

pytestmark = pytest.mark.slow


def by_hand(runner, columns, *values):
    runner.warehouse.load("thing", ["id", "n:BIGINT", *columns], values, "silver")


@on("dbt-duckdb")
def test_an_id_that_has_started_again_is_not_an_opening_rows_original(runner):
    by_hand(runner, ["_source_row_id"], ("a", 1, "1"))
    runner.warehouse.load("src", ["id", "n", "seq"], [("b", 2, 1)])
    runner.deploy(thing(INCREMENTAL, QUARANTINE, declared="row_id: $.seq"))
    assert rows(runner) == {"a": 1, "b": 2}


@on("dbt-duckdb")
def test_an_older_row_in_the_source_does_not_outrank_an_opening_row(runner):
    by_hand(runner, ["_ingested_at:TIMESTAMP"], ("a", 9, "2024-02-01"))
    deliver(runner, 1, ("a", 1))
    runner.deploy(thing(INCREMENTAL))
    assert rows(runner) == {"a": 9}


@on("dbt-duckdb")
@pytest.mark.parametrize("scd", ["type1", "type2"])
def test_a_table_of_versions_keeps_its_dates_and_a_key_that_it_closed_stays_closed(runner, scd):
    y20, y21, y24 = (datetime(year, 1, 1) for year in (2020, 2021, 2024))
    found = [("a", 1, y20, y21), ("a", 2, y21, None), ("b", 1, y20, y21), ("c", 1, y20, None)]
    by_hand(runner, ["valid_from:TIMESTAMP", "valid_to:TIMESTAMP"], *found)
    deliver(runner, 1, ("a", 2), ("c", 2))
    runner.deploy(thing(INCREMENTAL, f"scd: {scd}"))
    if scd == "type1":
        assert rows(runner) == {"a": 2, "c": 2}
    else:
        versions = runner.warehouse.sorted("SELECT id, n, valid_from, valid_to FROM silver.thing")
        assert versions == [*found[:3], ("c", 1, y20, y24), ("c", 2, y24, None)]


@on("dbt-duckdb")
def test_a_field_is_read_from_the_latest_of_its_former_names_that_the_table_had(runner):
    by_hand(runner, ["oldest"], ("a", 1, "7"))
    deliver(runner, 1)
    fields = "m: {type: int, renamed_from: [oldest, n, never_deployed]}"
    runner.deploy(thing(INCREMENTAL, fields=fields, read="m: {from: $.n}"))
    assert rows(runner, "m") == {"a": 1}


def test_a_table_with_capitals_keeps_them_too(runner):
    deliver(runner, 1, ("old", 1))
    runner.deploy(thing("table: DimThing"))
    deliver(runner, 2, ("new", 2))
    runner.deploy(thing("table: DimThing", INCREMENTAL))
    assert rows(runner, table="DimThing") == {"old": 1, "new": 2}


@anywhere("dbt-duckdb")
def test_an_erasure_reaches_those_of_another_entity_of_the_source(runner):
    def model(erase=""):
        owner = entity("owner", "", f"{INCREMENTAL}, erase: [{erase}]") + mapping(
            "src", "owner", ""
        )
        things = thing(INCREMENTAL, fields="who: {type: string}", read="who: {from: $.who}")
        return things + owner.replace("$.id", "$.who")

    found = [("a", "ann"), ("b", "secret"), ("secret", "cy")]
    runner.warehouse.load("thing", ["id", "who"], found[:2], "silver")
    deliver(runner, 1, found[2], columns=("id", "who"))
    runner.deploy(model())
    runner.deploy(model("id = 'secret'"))
    assert rows(runner, "who") == {"a": "ann", "secret": "cy"}
    assert "secret" not in str(
        runner.warehouse.rows("SELECT * FROM winze_archive.thing__opening_rows")
    )


@anywhere("sqlmesh-duckdb")
def test_a_key_that_is_mapped_anew_in_the_first_deployment_does_not_stand_twice(runner):
    new = thing(INCREMENTAL, fields="n: {type: int}, m: {type: int}", read=f"{N}, m: {{from: $.n}}")
    rekeyed = new.replace("$.id", "$.id, transform: [{concat: '!'}]")
    deliver(runner, 1, ("purged", 1), ("a", 2))
    runner.deploy(thing())
    deliver(runner, 2, ("a", 2))
    with pytest.raises(Stopped, match="under other keys"):
        runner.deploy(rekeyed)
    runner.deploy(new)
    runner.deploy(rekeyed)
    assert rows(runner) == {"purged": 1, "a!": 2}


@anywhere("dbt-duckdb")
def test_rows_that_only_look_alike_both_stand_once_the_model_says_so(runner):
    by_hand(runner, [], ("purged", 1))
    deliver(runner, 1, ("new", 1))
    with pytest.raises(Stopped, match="under other keys"):
        runner.deploy(thing(INCREMENTAL))
    runner.deploy(thing(INCREMENTAL, "opening_keys_match: true"))
    assert rows(runner) == {"purged": 1, "new": 1}


@on("dbt-duckdb")
def test_an_erasure_from_one_source_spares_a_row_that_may_be_from_another(runner):
    who = "who: {from: $.who}"
    owner = entity("owner", "", f"{INCREMENTAL}, erase: [id = '42']") + mapping("src", "owner", "")
    things = thing(
        INCREMENTAL, "erase_covers: {owner: [id = '42']}", fields="who: {type: string}", read=who
    )
    found = [("a", "42", "src"), ("b", "42", "other"), ("c", "42", None)]
    runner.warehouse.load("thing", ["id", "who", "_source"], found, "silver")
    for table in ("src", "other"):
        deliver(runner, 1, columns=("id", "who"), table=table)
    runner.deploy(things + mapping("other", "thing", who) + owner.replace("$.id", "$.who"))
    assert rows(runner, "who") == {"b": "42", "c": "42"}
