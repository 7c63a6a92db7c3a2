"""Rows and rejects that have left their source, through edits, reverts and the tools' commands."""

from unittest.mock import patch

import pytest

from tests.history.things import (
    INCREMENTAL,
    QUARANTINE,
    N,
    deliver,
    everything_stored,
    rejects,
    rows,
    thing,
)
from tests.runners import Stopped, anywhere, on, on_both_tools
from tests.targets.small_models import entity, load, mapping

pytestmark = pytest.mark.slow
KEPT = thing(INCREMENTAL, QUARANTINE)


def with_chain(chain):
    return KEPT.replace("[to_int]", f"[{chain}, to_int]")


@on("dbt-duckdb", "dbt-postgres")
def test_a_refresh_an_alias_and_a_build_without_rows_lose_nothing(runner):
    deliver(runner, 1, ("a", 1), ("x", "bad"))
    runner.compile(KEPT)
    runner.invoke("run", "--empty")
    runner.invoke("run")
    deliver(runner, 2, ("b", 2))
    with pytest.raises(Stopped, match="--empty would erase"):
        runner.invoke("run", "--empty")
    runner.invoke("build", "--full-refresh")
    assert (rows(runner), rejects(runner)) == ({"a": 1, "b": 2}, [("x", "bad")])

    (runner.project / "macros/alias.sql").write_text(
        "{% macro generate_alias_name(name, node) %}v2_{{ node.name }}{% endmacro %}"
    )
    for day, id in ((3, "c"), (4, "d")):
        deliver(runner, day, (id, day))
        runner.run()
    assert rows(runner, table="v2_thing") == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert runner.warehouse.rows("SELECT COUNT(*) FROM silver.v2_thing__reject") == [(1,)]


@on("dbt-postgres")
def test_a_teams_views_of_tables_that_are_built_whole_are_made_again(runner):
    deliver(runner, 1, ("a", 1), ("x", "bad"))
    runner.compile(thing(QUARANTINE, declared=""))
    for view, table in (("staged", "thing__staged"), ("rejects", "thing__reject")):
        sql = f"{{{{ config(materialized='view') }}}} SELECT 1 AS one FROM {{{{ ref('{table}') }}}}"
        (runner.project / f"models/{view}.sql").write_text(sql)
    for flags in ([], [], ["--full-refresh"]):
        runner.invoke("run", *flags)
    assert runner.warehouse.rows("SELECT COUNT(*) FROM ann.staged, ann.rejects") == [(2,)]


@on("dbt-duckdb")
def test_a_development_target_that_shares_productions_schemas_leaves_its_archive_alone(runner):
    def compile(model):
        runner.compile(model)
        (runner.project / "macros/generate_schema_name.sql").write_text(
            "{% macro generate_schema_name(name, node) %}{{ name }}{% endmacro %}"
        )

    deliver(runner, 1, ("a", 1))
    compile(KEPT)
    runner.invoke("run")
    before = runner.warehouse.sorted("SELECT * FROM winze_archive.src__archive")
    deliver(runner, 2, ("never", 2))
    compile(thing(INCREMENTAL, QUARANTINE, "erase: [\"id = 'a'\"]"))
    runner.invoke("run", target="dev")
    assert runner.warehouse.sorted("SELECT * FROM winze_archive.src__archive") == before
    deliver(runner, 3, ("b", 3))
    compile(KEPT)
    runner.invoke("run")
    assert rows(runner) == {"a": 1, "b": 3}


def test_a_revert_a_stale_promotion_an_empty_backfill_and_the_janitor_lose_nothing(runner):
    deliver(runner, 1, ("a", 1), ("x", "bad"))
    runner.deploy(KEPT)
    deliver(runner, 2, ("never", 1))
    runner.develop(with_chain("lower"))
    deliver(runner, 3, ("b", 1), ("y", "bad"))
    runner.deploy(with_chain("trim"))
    deliver(runner, 4)
    expected = {"a": 1, "b": 1}, [("x", "bad"), ("y", "bad")]
    for stale in (KEPT, with_chain("lower")):
        runner.deploy(stale)
        assert (rows(runner), rejects(runner)) == expected
    runner.deploy(with_chain("upper"), empty_backfill=True)
    runner.clean_up()
    runner.run()
    assert (rows(runner), rejects(runner)) == expected


@pytest.mark.parametrize("suffix_target", ["schema", "table", "catalog"])
def test_development_adds_nothing_until_it_is_promoted(runner, suffix_target):
    runner.configure(f"environment_suffix_target: {suffix_target}")
    runner.warehouse.rows("ATTACH ':memory:' AS warehouse__dev")
    deliver(runner, 1, ("a", 1))
    runner.deploy(KEPT)
    runner.deploy(with_chain("trim"))
    # Production has had this version, and shares the next one.
    for model in (KEPT, with_chain("trim")):
        deliver(runner, 2, ("never", 2))
        runner.develop(model)
        runner.run(environment="dev")
        assert rows(runner) == {"a": 1}
    deliver(runner, 3, ("b", 3))
    runner.run()
    assert rows(runner) == {"a": 1, "b": 3}

    deliver(runner, 4, ("c", 4))
    runner.develop(with_chain("lower"))
    runner.plan()
    deliver(runner, 5)
    runner.run()
    assert rows(runner) == {"a": 1, "b": 3, "c": 4}


@pytest.mark.parametrize("mode", ["forward_only", "dev_only"])
@on("sqlmesh-duckdb", "sqlmesh-postgres")
def test_a_change_in_place_keeps_a_renamed_fields_values(runner, mode):
    options = {"forward_only": True} if mode == "forward_only" else {}
    if mode == "dev_only":
        runner.configure("virtual_environment_mode: dev_only")
    deliver(runner, 1, ("a", 1), ("x", "bad"))
    runner.deploy(KEPT)
    deliver(runner, 2)
    renamed = {"fields": "m: {type: int, renamed_from: n}", "read": "m: {from: $.n}"}
    runner.deploy(thing(INCREMENTAL, QUARANTINE, **renamed), **options)
    assert (rows(runner, "m"), rejects(runner)) == ({"a": 1}, [("x", "bad")])
    moved = {"source": "new", "declared": "table: src, renamed_from: src"}
    runner.deploy(thing(INCREMENTAL, QUARANTINE, **renamed, **moved), **options)
    assert (rows(runner, "m"), rejects(runner)) == ({"a": 1}, [("x", "bad")])


@on_both_tools
def test_what_an_edit_hides_is_back_after_a_revert(runner):
    fields, read = "n: {type: int}, region__c: {type: string}", f"{N}, region__c: {{from: $.r}}"
    model = thing(INCREMENTAL, fields=fields, read=read)
    columns = ("id", "n", "r")
    deliver(runner, 1, ("a1", 1, "north"), columns=columns)
    runner.deploy(model)
    deliver(runner, 2, ("A1", 2, "south"), ("b", 2, "east"), columns=columns)
    runner.run()
    deliver(runner, 3, columns=columns)
    elsewhere = thing(INCREMENTAL, source="new", declared="table: src")
    for edited, count in ((thing(INCREMENTAL), 3), (thing(), 0), (elsewhere, 0)):
        runner.deploy(edited)
        assert len(rows(runner)) == count
        runner.deploy(model)
        assert rows(runner, "region__c") == {"a1": "north", "A1": "south", "b": "east"}

    # The first deployment had no rejects, nor a table for them.
    edited = thing(INCREMENTAL, QUARANTINE, fields=fields, read=read).replace("region__c", "region")
    runner.deploy(edited.replace("$.id}", "$.id, transform: [upper]}"))
    assert rows(runner, "region") == {"A1": "south", "B": "east"}


@on_both_tools
def test_a_renamed_source_keeps_its_rows_however_late_that_is_declared(runner):
    def deploy(day, source, declared=""):
        deliver(runner, day, (f"k{day}", day), (f"x{day}", "bad"))
        runner.deploy(
            thing(INCREMENTAL, QUARANTINE, source=source, declared=f"table: src, {declared}")
        )
        runner.run(days_later=0)
        return sorted(rows(runner).values()), len(rejects(runner))

    deploy(1, "first")
    assert deploy(2, "second") == ([2], 1)
    assert deploy(3, "second", "renamed_from: first") == ([1, 2, 3], 3)
    assert deploy(4, "third", "renamed_from: second") == ([1, 2, 3, 4], 4)
    assert deploy(5, "third") == ([1, 2, 3, 4, 5], 5)
    assert deploy(6, "first") == ([1, 2, 3, 4, 5, 6], 6)

    reused = entity("other", "n: {type: int}", INCREMENTAL) + mapping("third", "other", N)
    deliver(runner, 7, ("foreign", 7), table="third")
    with pytest.raises(Stopped, match="a name that was never used"):
        runner.deploy(
            thing(INCREMENTAL, QUARANTINE, source="first", declared="table: src") + reused
        )
    runner.deploy(thing(INCREMENTAL, QUARANTINE, source="first", declared="table: src"))
    assert "foreign" not in rows(runner)


@on("sqlmesh-duckdb", "dbt-duckdb", "dbt-postgres")
def test_a_column_that_older_rows_never_had_is_no_quiet_null(runner):
    def model(paths, more=""):
        fields = 'n: {type: "decimal(6,2)"}, note: {type: string}'
        return thing(INCREMENTAL, QUARANTINE, fields=fields, read=f"n: {{from: {paths}}}{more}")

    deliver(runner, 1, ("a", "10.00"), ("x", "bad"), columns=("id", "amt"))
    runner.deploy(model("$.amt"))
    deliver(runner, 2, ("b", "2.50", "new"), columns=("id", "amount", "note"))
    remedies = r"never had \$\.amount.*from: \[\$\.amount, .*older_rows_lack: \[\$\.amount\]"
    with pytest.raises(Stopped, match=remedies):
        runner.deploy(model("$.amount"))
    runner.deploy(
        model("[$.amount, $.amt]", ", note: {from: $.note}") + "older_rows_lack: [$.note]"
    )
    assert {id: str(n) for id, n in rows(runner).items()} == {"a": "10.00", "b": "2.50"}
    assert rows(runner, "note") == {"a": None, "b": "new"}


@on("dbt-duckdb")
def test_older_rows_lack_is_no_way_to_a_misspelt_column_and_a_full_entity_falls_back(runner):
    deliver(runner, 1, ("a", 1), ("b", " "))
    with pytest.raises(Stopped, match="newest rows lack `nn` too"):
        runner.deploy(thing(INCREMENTAL, read="n: {from: $.nn}") + "older_rows_lack: [$.nn]")
    runner.deploy(thing(QUARANTINE, read="n: {from: [$.n, $.Gone, $._load_id]}"))
    assert rows(runner) == {"a": 1, "b": 1}


@on("sqlmesh-duckdb", "dbt-postgres")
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
    load(runner, "a", ["id", "zone", "s"], [(None, "z", "4")])
    with pytest.raises(Stopped, match="thing_key_unique"):
        runner.run()
    assert runner.warehouse.sorted(
        "SELECT id, zone, renamed, added, _source FROM silver.thing"
    ) == [
        ("gone", None, "1", None, "a"),
        ("moves", "y", "3", None, "a"),
        ("other", None, None, None, "b"),
    ]


@on("sqlmesh-spark")
def test_a_write_that_fails_on_spark_leaves_the_last_good_rows(runner):
    from sqlmesh.core.engine_adapter import EngineAdapter

    deliver(runner, 1, ("a", 1))
    runner.deploy(thing("materialization: incremental_by_partition, partition_by: [n]"))
    execute = EngineAdapter._execute

    def failing(adapter, sql, *args, **kwargs):
        if "'kept'" in sql and "`_winze_patch` > -1" in sql:
            sql = sql.replace("`_winze_patch` > -1", "RAISE_ERROR(`id`) IS NULL")
        return execute(adapter, sql, *args, **kwargs)

    deliver(runner, 2, ("b", 2))
    with patch.object(EngineAdapter, "_execute", failing), pytest.raises(Stopped):
        runner.run()
    assert rows(runner) == {"a": 1}
    deliver(runner, 3, ("a", 3))
    runner.run()
    assert rows(runner) == {"a": 3, "b": 2}


@on("dbt-duckdb")
@pytest.mark.parametrize("materialization", ["full", "incremental_by_key"])
def test_selecting_the_entity_records_its_rejects(runner, materialization):
    deliver(runner, 1, ("a", 1), ("x", "bad"))
    runner.compile(thing(f"materialization: {materialization}", QUARANTINE))
    runner.invoke("build", "--select", "+thing")
    deliver(runner, 2)
    runner.invoke("build", "--full-refresh")
    assert rejects(runner) == [("x", "bad")]


def test_each_sqlmesh_run_loads_unless_the_model_sets_a_schedule(runner):
    daily = entity(
        "daily", "n: {type: int}", f"{INCREMENTAL}, config: {{sqlmesh: {{cron: '@daily'}}}}"
    )
    mart = "---\nmarts_version: 1\nmarts: {all: {base: thing, grain: thing}}\n"
    deliver(runner, 1, ("a", 1))
    runner.deploy(thing(INCREMENTAL) + daily + mapping("src", "daily", N) + mart)
    for day, id in ((2, "b"), (3, "c")):
        deliver(runner, day, (id, day))
        runner.run(days_later=0)
    assert runner.warehouse.rows("SELECT SUM(n) FROM gold.mart_all") == [(6,)]
    assert rows(runner, table="daily") == {"a": 1}
    runner.run()
    assert rows(runner, table="daily") == rows(runner) == {"a": 1, "b": 2, "c": 3}


def test_an_edit_after_days_of_stopped_runs_deploys(runner):
    deliver(runner, 1, ("a", 1))
    runner.deploy(thing(INCREMENTAL))
    deliver(runner, 2, ("b", "bad"))
    with pytest.raises(Stopped):
        runner.run(days_later=3)
    deliver(runner, 3)
    runner.deploy(KEPT)
    assert (rows(runner), rejects(runner)) == ({"a": 1}, [("b", "bad")])


@anywhere("dbt-duckdb", "sqlmesh-postgres")
def test_erase_and_a_new_redaction_reach_the_archive_for_good(runner):
    def model(redact="", erase=""):
        keys = f"quarantine: {{retention: 9d, redact: [{redact}]}}, erase: [{erase}]"
        return thing(INCREMENTAL, keys).replace("$.id}", "$.id, transform: [upper]}")

    columns, document = ("id", "n", "card", "doc"), '{"SSN": "hush", "town": "Ely"}'
    deliver(
        runner,
        1,
        *((id, n, "hush", document) for id, n in [("a", 1), ("gone", 1), ("x", "bad")]),
        columns=columns,
    )
    runner.deploy(model())
    deliver(runner, 2, ("Gone", "bad", "hush", None), ("b", 2, "hush", document), columns=columns)
    runner.deploy(model("$.card, $.doc.ssn", "\"id = 'GONE'\""))
    deliver(runner, 3, columns=columns)
    runner.deploy(model())
    assert (rows(runner), rejects(runner, "TRUE")) == ({"A": 1, "B": 2}, [("x", "bad")])
    tables = ("src__archive", "thing__rejects")
    stored = str(
        [runner.warehouse.rows(f"SELECT * FROM winze_archive.{table}") for table in tables]
    )
    assert ("hush" in stored, "gone" in stored.lower(), "Ely" in stored) == (False, False, True)


@on_both_tools
def test_a_full_entitys_rejects_outlive_a_refresh_and_a_new_redaction_reaches_them(runner):
    def model(redact):
        return thing(f"quarantine: {{retention: 9d, redact: [{redact}]}}")

    columns = ("id", "n", "card", "doc")
    deliver(runner, 1, ("a", "x", "hush", '{"ssn": "hush", "town": "Ely"}'), columns=columns)
    runner.deploy(model(""))
    deliver(runner, 2, columns=columns)
    runner.deploy(model("$.card, $.doc.ssn"))
    if runner.target == "dbt":
        runner.invoke("build", "--full-refresh")
    else:
        runner.plan(restate_models=["silver.thing__staged"])
    stored = everything_stored(runner, "silver", "winze_archive")
    assert ("hush" in stored, "Ely" in stored) == (False, True)


@on("dbt-postgres")
def test_no_grant_reaches_the_archive(runner):
    deliver(runner, 1, ("a", 1), ("x", "bad"))
    runner.compile(thing(INCREMENTAL, QUARANTINE, "grants: {select: [public]}"))
    with (runner.project / "dbt_project.yml").open("a") as project:
        project.write("models: {+grants: {select: [public]}}\n")
    for _ in range(2):
        runner.invoke("run")
    granted = "SELECT table_schema, table_name FROM information_schema.table_privileges WHERE grantee = 'PUBLIC'"
    tables = runner.warehouse.rows(granted)
    assert ("silver", "thing") in tables and "winze_archive" not in dict(tables)


@on("sqlmesh-postgres")
def test_the_longest_names_fit_through_a_change_in_place(runner):
    source, name = "Source with a long name-" + "s" * 39, "e" * 24
    runner.warehouse.load("src", ["id", "n"], [("a", 1)])
    model = thing(INCREMENTAL, QUARANTINE, source=source, declared="table: src").replace(
        "thing", name
    )
    runner.deploy(model)
    runner.deploy(model.replace("[to_int]", "[to_int, {multiply: 2}, to_int]"), forward_only=True)
    assert rows(runner, table=name) == {"a": 2}


@anywhere("dbt-duckdb", "sqlmesh-postgres")
def test_erase_reaches_the_archive_of_an_entity_that_is_a_source(runner):
    def model(erase=""):
        copy = entity("copy", "n: {type: int}", f"{INCREMENTAL}, {QUARANTINE}")
        positive = "n: {from: $.n, quality: [{rule: range, min: 1, on_fail: quarantine}]}"
        source = "---\nsources_version: 1\nsources: {things: {entity: thing}}\n"
        erasing = thing(INCREMENTAL, f"erase: [{erase}]")
        return erasing + copy + mapping("things", "copy", positive) + source

    deliver(runner, 1, ("a", 1), ("gone", 1), ("gone too", 0))
    runner.deploy(model())
    assert rows(runner, table="copy") == {"a": 1, "gone": 1}
    deliver(runner, 2, ("b", 2))
    runner.deploy(model("\"id LIKE 'gone%' OR id IS NULL\""))
    assert rows(runner, table="copy") == {"a": 1, "b": 2}
    tables = ("winze_archive.things__archive", "winze_archive.copy__rejects", "silver.copy__reject")
    assert "gone" not in str([runner.warehouse.rows(f"SELECT * FROM {table}") for table in tables])


@anywhere("sqlmesh-duckdb")
def test_it_spares_a_row_from_before_the_key_had_its_type(runner):
    covers = "erase_covers: {thing: [id IS NULL, id = 2]}"
    copy = entity("copy", "n: {type: int}", f"{INCREMENTAL}, {covers}")
    copy += mapping("things", "copy", N)
    copy += "---\nsources_version: 1\nsources: {things: {entity: thing}}\n"
    deliver(runner, 1, ("A1", 1), ("2", 2))
    runner.deploy(thing(INCREMENTAL) + copy.replace(covers, ""))
    erasing = thing(INCREMENTAL, "erase: [id IS NULL, id = 2]")
    erasing = erasing.replace("id: {type: string}", "id: {type: int}")
    runner.deploy(erasing.replace("$.id", "$.id, transform: [{replace: [A, '']}, to_int]") + copy)
    assert rows(runner, table="copy") == {"A1": 1, "1": 1}


@on("dbt-duckdb", "sqlmesh-duckdb")
@pytest.mark.parametrize("declared", ["", "row_id: $.id"])
def test_a_reject_that_has_left_its_source_is_replayed_with_the_types_it_had(runner, declared):
    fields = 'n: {type: int}, text: {type: string}, doc: {type: variant}, x: {type: "decimal(9,3)"}'
    read = f"{N}, text: {{from: $.j}}, doc: {{from: $.j}}, "
    read += 'x: {from: "$[\'it@s x\']", transform: [{parse_number: "1.234,56"}]}'
    columns = ["id", "n", "j:JSON", "It@s X:DECIMAL(9,3)"]
    runner.warehouse.load("src", columns, [("a", "many", '"12"', "1.234")])
    runner.deploy(thing(QUARANTINE, fields=fields, read=read, declared=declared))
    runner.warehouse.load("src", columns, [])
    read = read.replace("[to_int]", "[{enum_map: [many, 9]}, to_int]")
    runner.deploy(thing(INCREMENTAL, QUARANTINE, fields=fields, read=read, declared=declared))
    [(text, doc, x)] = runner.warehouse.rows("SELECT text, CAST(doc AS TEXT), x FROM silver.thing")
    assert (text, doc, str(x)) == ("12", '"12"', "1.234")


@on("dbt-duckdb", "sqlmesh-postgres")
@pytest.mark.parametrize("declared", ["", "row_id: $.id"])
def test_so_is_one_whose_json_column_is_then_read_as_text_or_the_other_way(runner, declared):
    def model(*keys, doc, text, n=N):
        fields = f"n: {{type: int}}, {doc}: {{type: variant}}, {text}: {{type: string}}"
        read = f"{n}, a: {{from: $.a}}, b: {{from: $.b}}"
        return thing(QUARANTINE, *keys, fields=fields, read=read, declared=declared)

    columns = ["id", "n", "a:JSON", "b:JSON"]
    runner.warehouse.load("src", columns, [("a", "many", '"12"', '"34"')])
    runner.deploy(model(doc="a", text="b"))
    runner.warehouse.load("src", columns, [])
    mended = N.replace("[to_int]", "[{enum_map: [many, 9]}, to_int]")
    runner.deploy(model(INCREMENTAL, doc="b", text="a", n=mended))
    assert runner.warehouse.rows("SELECT a, CAST(b AS TEXT) FROM silver.thing") == [("12", '"34"')]


@anywhere("dbt-duckdb", "dbt-postgres", "sqlmesh-postgres", "dbt-trino")
@pytest.mark.parametrize("declared", ["", "row_id: $.id"])
def test_so_is_one_whose_column_was_not_mapped_before(runner, declared):
    columns = ["id", "n", "s", "x:DECIMAL(9,3)"]
    fields, read = "n: {type: int}, s: {type: string}", f"{N}, s: {{from: $.s}}"
    runner.warehouse.load("src", columns, [("a", "many", "text", "1.234")])
    runner.deploy(thing(QUARANTINE, fields=fields, read=read, declared=declared))
    runner.warehouse.load("src", columns, [])
    fields += ', x: {type: "decimal(9,3)"}'
    read = read.replace("[to_int]", "[{enum_map: [many, 9]}, to_int]")
    read += ', x: {from: $.x, transform: [{parse_number: "1.234,56"}]}'
    runner.deploy(thing(INCREMENTAL, QUARANTINE, fields=fields, read=read, declared=declared))
    assert str(rows(runner, "x")["a"]) == "1.234"


@on("dbt-postgres", "sqlmesh-postgres")
def test_a_column_may_be_named_like_a_blank_or_like_two_that_are_redacted(runner):
    odd = ["'_winze_name'", "src._winze_column", "src._winze_stored", "a,b"]
    runner.warehouse.load("src", ["id", "n", *odd], [("a", "bad", "1", "2", "3", "4")])
    redacting = "quarantine: {retention: 90d, redact: [$.a, $.b]}"
    runner.deploy(thing(INCREMENTAL, redacting, declared=""))
    [(raw,)] = runner.warehouse.rows("SELECT raw FROM silver.thing__reject")
    assert [raw[name] for name in odd] == ["1", "2", "3", "4"]


@on("dbt-trino")
def test_a_column_whose_name_would_end_a_stage_stops_the_run(runner):
    runner.warehouse.load("src", ["id", "n", "price (\n)"], [("a", "1", "2")])
    with pytest.raises(Stopped, match="a line of its name starts with"):
        runner.deploy(thing(INCREMENTAL, declared=""))


@on("dbt-duckdb")
def test_a_description_that_is_taken_out_leaves_no_comment(runner):
    runner.warehouse.load("src", ["id", "n"], [("a", "1")])
    persisting = "config: {dbt: {persist_docs: {columns: true}}}"
    comments = (
        "SELECT comment FROM duckdb_columns() WHERE table_name = 'thing' AND comment LIKE 'Old%'"
    )
    for described, expected in ((", description: Old.", [("Old.",)]), ("", [])):
        fields = f"n: {{type: int{described}}}"
        runner.deploy(thing(INCREMENTAL, persisting, fields=fields, declared=""))
        assert runner.warehouse.rows(comments) == expected
