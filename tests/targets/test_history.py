"""Rows and rejects that have left bronze, through edits, reverts and refreshes."""

import pytest

from tests.runners import EVERY_STACK, Stopped, on, on_both_tools
from tests.targets.small_models import entity, load, mapping

INCREMENTAL = "materialization: incremental_by_key"
QUARANTINE = "quarantine: {retention: 30d}"


def model(chain="", rule="", extra=QUARANTINE, m="m: {type: string}"):
    number = f"n: {{from: $.n, transform: [{chain}to_int]}}"
    text = f"{m.partition(':')[0]}: {{from: $.m, quality: [{rule}]}}"
    return entity("thing", f"n: {{type: int}}, {m}", f"{INCREMENTAL}, {extra}") + mapping(
        "src", "thing", f"{number}, {text}"
    )


def deliver(runner, load_id, *rows):
    load(runner, "src", ["id", "n", "m"], [(*row, None)[:3] for row in rows], load_id)


def ids(runner):
    rejected = "SELECT _source_row_id FROM silver.thing__reject WHERE resolved_at IS NULL"
    queries = "SELECT id FROM silver.thing", rejected
    return [" ".join(id for (id,) in runner.warehouse.sorted(query)) for query in queries]


@on("sqlmesh-duckdb", "sqlmesh-postgres")
def test_a_revert_a_stale_promotion_and_an_empty_backfill_lose_nothing(runner):
    deliver(runner, "one", ("a", 1), ("x", "bad"))
    runner.deploy(model())
    deliver(runner, "dev", ("never", 1))
    runner.deploy(model("lower, "), environment="dev")
    deliver(runner, "two", ("b", 1), ("y", "bad"))
    runner.deploy(model("trim, "))
    deliver(runner, "none")
    for stale in (model(), model("lower, ")):
        runner.deploy(stale)
    runner.deploy(model("upper, "), empty_backfill=True)
    runner.run()
    assert ids(runner) == ["a b", "one1 two1"]


@on("dbt-duckdb")
def test_dbts_empty_flag_cannot_erase_history(runner):
    deliver(runner, "one", ("a", 1), ("x", "bad"))
    runner.compile(model())
    runner.invoke("run", "--empty")
    runner.invoke("run")
    with pytest.raises(Stopped):
        runner.invoke("run", "--empty")
    with pytest.raises(Stopped, match="--empty would erase"):
        runner.invoke("run", "--empty", "--select", "thing__reject")
    assert ids(runner) == ["a", "one1"]


def test_an_old_reject_neither_outranks_a_good_row_nor_stops_a_run(runner):
    dedupe = f"{QUARANTINE}, dedupe: {{keep: latest_by, field: n, tie_break: []}}"
    rules = "{rule: unique, on_fail: fail}, {rule: length, max: 1, on_fail: quarantine}"
    deliver(runner, "one", ("a", 99, "long"), (None, 1, "x"), (None, 1, None))
    runner.deploy(model(rule=rules, extra=dedupe))
    deliver(runner, "two", ("a", 2, "x"))
    runner.deploy(model(rule=rules + ", {rule: not_null, on_fail: fail}", extra=dedupe))
    assert ids(runner) == ["a", "one0 one1 one2"]


@pytest.mark.parametrize("on_fail", ["fail", "quarantine"])
def test_unique_counts_the_old_rows_that_stay_and_no_others(runner, on_fail):
    deliver(runner, "one", ("a", 1, "x"))
    runner.deploy(model(rule=f"{{rule: unique, on_fail: {on_fail}}}"))
    deliver(runner, "two", ("a", 1, "y"), ("b", 1, "x"))
    runner.run()
    stopping = [[("b", "bad", "z"), ("c", 1, "x")]] if on_fail == "fail" else []
    for rows in [*stopping, [("b", 1, "y"), ("c", 1, "x")]]:
        deliver(runner, "three", *rows)
        with pytest.raises(Stopped, match="m_unique"):
            runner.run()
    assert runner.warehouse.sorted("SELECT id, m FROM silver.thing") == [("a", "y"), ("b", "x")]


@on("sqlmesh-duckdb", "dbt-duckdb", "dbt-postgres")
def test_an_edit_that_would_round_or_drop_old_values_is_stopped(runner):
    deliver(runner, "one", ("a", 1, "1.50"))
    runner.deploy(model(m='m: {type: "decimal(4,2)"}'))
    deliver(runner, "none")
    with pytest.raises(Stopped, match="values of `m` that BIGINT would change"):
        runner.deploy(model(m="m: {type: int}"))
    with pytest.raises(Stopped, match="lose the history of `m`"):
        runner.deploy(model(m='k: {type: "decimal(4,2)"}'))
    runner.deploy(model(m='m: {type: "decimal(9,1)"}'))
    assert runner.warehouse.rows("SELECT CAST(m AS TEXT) FROM silver.thing") == [("1.5",)]


def test_a_first_rule_takes_a_published_row_out(runner):
    deliver(runner, "one", ("a", 1, "long"), ("b", 1, "x"))
    runner.deploy(model(extra=""))
    deliver(runner, "one", ("a", 1, "long"))
    runner.deploy(model(rule="{rule: length, max: 1, on_fail: quarantine}"))
    assert ids(runner) == ["b", "one0"]


@on(*EVERY_STACK)
def test_an_incremental_entity_keeps_its_rows_through_a_change_of_shape(runner):
    incremental = "materialization: incremental_by_partition, partition_by: [zone]"
    zone = "zone: {from: $.zone}"
    load(runner, "a", ["id", "zone", "s"], [("gone", None, "1"), ("moves", "x", "2")])
    runner.deploy(
        entity("thing", "zone: {type: string}, old: {type: string}", incremental)
        + mapping("a", "thing", zone + ", old: {from: $.s}")
    )
    load(runner, "a", ["id", "zone", "s"], [("moves", "y", "3")])
    load(runner, "b", ["id"], [("other",)])
    fields = "zone: {type: string}, renamed: {type: string, renamed_from: old}, added: {type: int}"
    runner.deploy(
        entity("thing", fields, incremental)
        + mapping("a", "thing", zone + ", renamed: {from: $.s}")
        + mapping("b", "thing", "")
    )
    load(runner, "a", ["id", "zone", "s"], [("moves", "z", "4")])
    runner.run()
    load(runner, "a", ["id", "zone", "s"], [(None, "z", "4")])
    with pytest.raises(Stopped, match="thing_key_unique"):
        runner.run()
    assert runner.warehouse.sorted(
        "SELECT id, zone, renamed, added, _source FROM silver.thing"
    ) == [
        ("gone", None, "1", None, "a"),
        ("moves", "z", "4", None, "a"),
        ("other", None, None, None, "b"),
    ]


@on_both_tools
def test_a_full_refresh_keeps_the_rejects_and_a_new_redaction_reaches_them(runner):
    def model(redact):
        quarantine = f"quarantine: {{retention: 9d, redact: [{redact}]}}"
        number = "n: {from: $.n, transform: [to_int]}"
        return entity("thing", "n: {type: int}", quarantine) + mapping("src", "thing", number)

    columns = ["id", "n", "card", "doc"]
    load(runner, "src", columns, [("a", "x", "hush", '{"ssn": "hush", "town": "Ely"}')])
    runner.deploy(model(""))
    load(runner, "src", columns, [], "second")
    runner.deploy(model("$.card, $.doc.ssn"))
    if runner.target == "dbt":
        runner.invoke("build", "--full-refresh")
    else:
        runner.deploy(model("$.card, $.doc.ssn"), restate_models=["silver.thing__staged"])
    [(raw,)] = runner.warehouse.rows("SELECT CAST(raw AS TEXT) FROM silver.thing__reject")
    assert ("hush" in raw, "Ely" in raw) == (False, True)
