"""Sources as loaders write them: where they are, their ids and times, deletions and types."""

import json
import re
from decimal import Decimal

import pytest

from tests.runners import Stopped, anywhere, on, on_both_tools
from tests.targets.small_models import entity, mapping

pytestmark = pytest.mark.slow

DEDUPE = "dedupe: {keep: latest_by, field: seen}"
QUARANTINE = "quarantine: {retention: 9d}"
FIELDS = "n: {type: int}, seen: {type: int}"
READ = "n: {from: $.n}, seen: {from: $.seen}"
T1, T2, T3 = (f"2024-01-0{day}T00:00:00Z" for day in "123")


def sources(**declared):
    return "---\nsources_version: 1\nsources:\n" + "".join(
        f"  {name}: {{{keys}}}\n" for name, keys in declared.items()
    )


def rows(runner, table="item"):
    return dict(runner.warehouse.rows(f"SELECT id, n FROM silver.{table}"))


def rejects(runner, table="item"):
    found = runner.warehouse.rows(
        f"SELECT CAST(key_values AS {runner.warehouse.text}), resolved_at IS NULL FROM silver.{table}__reject"
    )
    return sorted((key.split('"')[3], is_open) for key, is_open in found)


def fivetran(runner, values, table="f", more=()):
    columns = ["id", "n", "seen", "_fivetran_synced", "_fivetran_deleted:BOOLEAN", *more]
    runner.warehouse.load(table, columns, values, "raw")


def airbyte(runner, values, table="a"):
    columns = ["_airbyte_raw_id", "id", "n", "seen", "_airbyte_extracted_at", "_ab_cdc_deleted_at"]
    numbered = [(f"{(7 * number) % 10}{row}", *row) for number, row in enumerate(values)]
    runner.warehouse.load(table, columns, numbered, "raw")


@anywhere("dbt-duckdb", "sqlmesh-postgres")
def test_each_loaders_latest_version_stands_and_a_deletion_takes_its_key(runner):
    fivetran(runner, [
        ("kept", 1, 1, T1, False), ("null_mark", 1, 1, T1, None), ("gone", "junk", 1, T1, True),
        ("replaced", 1, 1, T2, True), ("replaced", 2, 1, T1, False),
        ("later", 1, 1, T1, False), ("later", 1, 2, T2, True),
        (None, 1, 1, T1, True), ("bad", "junk", 1, T1, False), ("moved", 1, 9, T3, True),
    ])  # fmt: skip
    airbyte(runner, [
        ("a_gone", 1, 5, T1, None), ("a_gone", None, None, T2, T2),
        ("a_back", 1, 5, T1, None), ("a_back", None, None, T2, T2), ("a_back", 2, 5, T3, ""),
        ("a_late", 1, 5, T1, None), ("a_late", None, None, T2, T2), ("a_late", 2, 4, T3, None),
        ("a_stale", 2, 6, T1, None), ("a_stale", 1, 5, T2, T2),
        ("a_tie", 1, 5, T2, None), ("a_tie", 2, 5, T1, None), ("moved", 3, 1, T1, None),
    ])  # fmt: skip
    # Neither has its loader's marker, or dlt's load id, as a child table has not.
    runner.warehouse.load("f2", ["id", "n", "seen", "_fivetran_synced"], [("f2", 1, 1, T1)], "raw")
    runner.warehouse.load("child", ["id", "n", "seen", "_dlt_id"], [("child", 1, 1, "x")], "raw")
    loads = [("d", 2, 1, "1704153600.25", "a"), ("d", 1, 1, "1704067200.5", "b")]
    runner.warehouse.load("d", ["id", "n", "seen", "_dlt_load_id", "_dlt_id"], loads, "raw")
    loaders = {"f": "fivetran", "f2": "fivetran", "a": "airbyte", "d": "dlt", "child": "dlt"}
    runner.deploy(
        sources(**{name: f"schema: raw, loader: {loader}" for name, loader in loaders.items()})
        + entity("item", FIELDS, f"{DEDUPE}, {QUARANTINE}")
        + "".join(mapping(name, "item", READ) for name in loaders)
    )
    assert rows(runner) == {
        "kept": 1, "null_mark": 1, "replaced": 2, "moved": 3, "f2": 1, "child": 1, "d": 2,
        "a_back": 2, "a_stale": 2, "a_tie": 1,
    }  # fmt: skip
    assert rejects(runner) == [("bad", True)]
    [raw] = runner.warehouse.json(
        f"SELECT {runner.warehouse.json_text('raw')} FROM silver.item__reject"
    )
    assert set(map(str.lower, raw)) == {"id", "n", "seen", "_fivetran_synced", "_fivetran_deleted"}
    arrival = (
        f"SELECT CAST(_ingested_at AS {runner.warehouse.text}) FROM silver.item WHERE id = 'd'"
    )
    assert runner.warehouse.rows(arrival) == [("2024-01-02 00:00:00.25",)]
    counts = "rows_evaluated, rows_failed, rows_deduplicated, rows_deleted"
    totals = f"SELECT {counts} FROM gold.mart_data_quality WHERE on_fail IS NULL"
    assert runner.warehouse.rows(totals) == [(11, 1, 7, 9)]

    fivetran(runner, [("bad", 7, 1, T2, False)])
    runner.run()
    assert (rows(runner)["bad"], rejects(runner)) == (7, [("bad", False)])


@on("sqlmesh-duckdb", "dbt-postgres")
def test_a_replaced_version_deletes_nothing_and_a_deletion_needs_no_dedupe(runner):
    keyless = [
        ("x", 2, 1, T1, False, "h2"),
        ("x", 1, 1, T2, True, "h1"),
        ("y", 1, 1, T1, True, "h"),
    ]
    fivetran(runner, keyless, more=["_fivetran_id"])
    history = [
        ("x", 1, 1, T2, None, False),
        ("x", 2, 1, T2, None, True),
        ("y", 1, 1, T1, None, False),
    ]
    fivetran(runner, history, "h", ["_fivetran_active:BOOLEAN"])
    fivetran(runner, [("x", 2, 1, T1, False), ("y", 1, 1, T1, True), ("z", 0, 1, T1, False)], "v")
    where = "schema: raw, loader: fivetran"
    runner.deploy(
        sources(
            f=where,
            h=where,
            v=f"{where}, deleted_when: $.n = 0",
            every=f"{where}, table: v, deleted_when: false",
        )
        + entity("by_arrival", FIELDS, "dedupe: {keep: latest_by, field: _ingested_at}")
        + mapping("f", "by_arrival", READ)
        + "".join(
            entity(f"of_{s}", FIELDS) + mapping(s, f"of_{s}", READ)
            for s in ("f", "h", "v", "every")
        )
    )
    for table in ("by_arrival", "of_f", "of_h", "of_v"):
        assert rows(runner, table) == {"x": 2}, table
    assert rows(runner, "of_every") == {"x": 2, "y": 1, "z": 0}


@anywhere("sqlmesh-duckdb", "dbt-postgres")
def test_a_plain_table_is_deduplicated_and_a_tie_that_matters_stops_the_run(runner):
    columns = ["id", "n", "seen", "card"]
    plain = [("a", 1, 1, "s1"), ("a", 2, 2, "s2"), ("a", 2, 2, "s3"), ("a", 3, 1, "s4")]
    plain += [(None, 1, 1, "secret")] * 2
    runner.warehouse.load("t", columns, plain)
    quarantine = "quarantine: {retention: 9d, redact: [$.card]}"
    runner.deploy(entity("item", FIELDS, f"{DEDUPE}, {quarantine}") + mapping("t", "item", READ))
    assert rows(runner) == {"a": 2}
    stored = "SELECT reject_id, _source_row_id FROM silver.item__reject"
    before = runner.warehouse.sorted(stored)
    assert len({reject_id for reject_id, _ in before}) == len(before) == 2
    for table in ("item__reject", "item__staged"):
        assert "secret" not in str(runner.warehouse.rows(f"SELECT * FROM silver.{table}"))

    # A row's id says nothing of what is redacted.
    runner.warehouse.load("t", columns, [(*row[:3], "other") for row in reversed(plain)])
    runner.run()
    assert runner.warehouse.sorted(stored) == before

    for tied in ([("a", 2, 2, ""), ("a", 9, 2, "")], [("a", None, 2, ""), ("a", "junk", 2, "")]):
        runner.warehouse.load("t", columns, tied)
        with pytest.raises(Stopped, match=r"item_dedupe_tie: rows that differ tie in t, key \(a\)"):
            runner.run()
        assert rows(runner) == {"a": 2}


LEDGER = sources(
    ledger="schema: erp, table: LEDGER, loaded_at: $.ETL_TS, row_id: [$.BATCH, $.SEQ], "
    "deleted_when: $.OP = 'D', columns: {ID: bigint, AMOUNT: 'decimal(18,2)', OP: text, "
    "BATCH: int, SEQ: int, ETL_TS: timestamp}"
)
ENTRY = entity(
    "entry", "amount: {type: 'decimal(12,2)'}", "dedupe: {keep: latest_by, field: _ingested_at}"
)
ENTRY += mapping("ledger", "entry", "amount: {from: $.AMOUNT}").replace("$.id", "$.ID")


def ledger(runner, values, **types):
    columns = {"ID": "BIGINT", "AMOUNT": "DECIMAL(18,2)", "OP": runner.warehouse.text}
    columns |= {"BATCH": "INT", "SEQ": "INT", "ETL_TS": "TIMESTAMP"} | types
    quote = runner.warehouse.quote
    dated = [(*row, "2024-01-01 00:00:00") for row in values]
    runner.warehouse.load(
        f"{quote}LEDGER{quote}", [f"{n}:{t}" for n, t in columns.items()], dated, "erp"
    )


@on("sqlmesh-duckdb", "dbt-postgres", "sqlmesh-spark")
def test_declared_columns_are_read_as_they_are_and_held_to_their_types(runner):
    values = [(1, "1.50", "I", 9, 10), (1, "2.50", "U", 10, 9), (1, "3.50", "U", 10, 10)]
    values += [
        (2, "1.00", "I", 1, 1),
        (2, None, "D", 1, 2),
        (3, None, "D", 2, 1),
        (3, "4.00", "I", 2, 2),
    ]
    ledger(runner, values)
    runner.deploy(LEDGER + ENTRY)
    right = [("1", Decimal("3.50")), ("3", Decimal("4.00"))]
    assert runner.warehouse.sorted("SELECT id, amount FROM silver.entry") == right
    staged = (runner.project / "models/silver/entry__staged.sql").read_text().lower()
    assert "winze_text" not in staged
    assert re.search(r"cast\(src\..amount. as decimal\(18, 2\)\) as amount__value", staged)

    double = "DOUBLE" if runner.warehouse.dialect == "spark" else "FLOAT8"
    for broken, types, message in (
        ([], {"ID": double}, "ID of ledger is declared as bigint, but is double"),
        (values, {"AMOUNT": "DECIMAL(18,4)"}, r"AMOUNT of ledger is declared as decimal\(18,2\)"),
        ([(None, None, "D", 1, 1)], {}, "cannot read the key of a deletion in ledger"),
        ([(1, "1.00", "I", 1, 1), (2, "1.00", "I", 1, 1)], {}, "entry_ingestion_columns"),
    ):
        ledger(runner, broken, **types)
        with pytest.raises(Stopped, match=message):
            runner.run()
        assert runner.warehouse.sorted("SELECT id, amount FROM silver.entry") == right


@on("sqlmesh-duckdb", "dbt-postgres")
def test_a_deletion_takes_a_row_out_of_an_incremental_entity(runner):
    fivetran(
        runner, [("bulk", 1, 1, T1, False), ("edit", 1, 1, T1, False), ("left", 1, 1, T1, False)]
    )
    airbyte(runner, [("a", 1, 1, T1, None), ("b", 1, 1, T1, None), ("c", "junk", 1, T1, None)])
    runner.warehouse.load("t", ["id", "n", "seen"], [("t", 1, 1)])
    history = f"materialization: incremental_by_key, {QUARANTINE}"
    runner.deploy(
        sources(f="schema: raw, loader: fivetran", a="schema: raw, loader: airbyte")
        + entity("item", FIELDS, f"{history}, {DEDUPE}")
        + entity("last", FIELDS, history)
        + "".join(mapping(s, target, READ) for s in "fat" for target in ("item", "last"))
    )
    fivetran(runner, [("bulk", 1, 1, T1, True), ("edit", 2, 1, T2, False)])
    airbyte(runner, [("a", None, None, T2, T2)])
    runner.warehouse.load("t", ["id", "n", "seen"], [("t", 2, 1)])
    for _ in range(2):
        runner.run()
        assert rows(runner) == rows(runner, "last") == {"edit": 2, "left": 1, "b": 1, "t": 2}
        assert rejects(runner) == [("c", True)]
        airbyte(runner, [])


@on_both_tools
def test_an_entity_is_a_source_and_tables_go_where_they_are_told(runner):
    runner.warehouse.load("t", ["id", "n", "seen"], [("a", 1, 1), ("b", "junk", 1)], "landing")
    stored = f"schema: core, table: dim_item, tags: [sales], materialization: incremental_by_key, {QUARANTINE}"
    configured = "config: {dbt: {meta: {tier: 1}}, sqlmesh: {cron: '@hourly', grain: [id]}}"
    model = (
        sources(items="entity: item")
        + entity("item", FIELDS, f"{stored}, {configured}")
        + mapping("t", "item", READ)
        + entity("twice", "n: {type: int}")
        + mapping("items", "twice", "n: {from: $.n, transform: [{multiply: 2}, to_int]}")
        + "---\nmarts_version: 1\nmarts: {m: {base: twice, grain: twice, table: wide, materialization: view}}"
    )
    settings = "database: warehouse\nschemas: {bronze: landing, silver: clean, gold: marts}"
    runner.deploy({"model.yaml": model, "winze.yaml": settings})
    runner.warehouse.load("t", ["id", "n", "seen"], [("c", 3, 1)], "landing")
    runner.run() if runner.target == "sqlmesh" else runner.invoke("run", "--select", "tag:sales+")
    assert runner.warehouse.sorted("SELECT id, n FROM marts.wide") == [("a", 2), ("c", 6)]
    assert runner.warehouse.rows("SELECT COUNT(*) FROM core.dim_item__reject") == [(1,)]
    assert runner.warehouse.rows("SELECT COUNT(*) FROM clean.twice") == [(2,)]
    if runner.target == "sqlmesh":
        models = {model.name: model for model in runner.context().models.values()}
        assert models["warehouse.core.dim_item__staged"].cron == "@hourly"
        assert models["warehouse.marts.wide"].kind.is_view
    else:
        kind = "SELECT table_type FROM information_schema.tables WHERE table_name = 'wide'"
        assert runner.warehouse.rows(kind) == [("VIEW",)]


DOUBLING = """
---
manifest_version: 1
ref: doubling
version: 1
kind: sql_model
determinism: pure
runtime_lock: none
inputs: {given: {requires: [id, n]}}
outputs: {doubled: {key: [id], produces: {id: {type: string}, n: {type: int}}}}
body: SELECT id, n * 2 AS n FROM :given
---
steps_version: 1
steps: [{use: doubling@1, inputs: {given: bronze.far}, outputs: {doubled: silver.doubled}}]
"""


@on_both_tools
def test_a_source_may_be_in_another_database_or_be_a_steps_output(runner):
    runner.warehouse.rows(f"ATTACH '{runner.folder}/raw.duckdb' AS raw")
    runner.warehouse.load("t", ["id", "n:INT"], [("decoy", 0)], "shop")
    runner.warehouse.load("t", ["id", "n:INT"], [("a", 1)], "raw.shop")
    runner.deploy(
        sources(far="database: raw, schema: shop, table: t", made="entity: doubled")
        + DOUBLING
        + entity("item", "n: {type: int}")
        + mapping("made", "item", "n: {from: $.n}")
    )
    assert rows(runner) == {"a": 2}
    runner.warehouse.load("t", ["id", "n:INT"], [("b", 5)], "raw.shop")
    runner.run()
    assert rows(runner) == {"b": 10}


@on("dbt-duckdb", "dbt-postgres")
def test_freshness_reads_a_time_in_any_form(runner):
    runner.warehouse.load(
        "t",
        ["id", "_ingested_at"],
        [("a", "2024-01-01T01:00:00+02:00"), ("b", "2023-12-31 23:30:00")],
    )
    runner.warehouse.load(
        "f", ["id", "_fivetran_synced:TIMESTAMPTZ"], [("a", "2023-12-31 23:30:00Z")]
    )
    runner.warehouse.load("d", ["id", "_dlt_load_id"], [("a", "1704065400.0")])
    fresh = "freshness: {warn_after: 1d, error_after: 9999w}\n"
    runner.compile(
        sources(f="loader: fivetran", d="loader: dlt, source: [app, d]")
        + "".join(entity(f"of_{s}", "") + mapping(s, f"of_{s}", "") + fresh for s in "tfd")
    )
    theirs = "version: 2\nsources: [{name: app, schema: bronze, tables: [{name: d}]}]"
    (runner.project / "models/theirs.yml").write_text(theirs)
    found = runner.invoke("source", "freshness")
    assert [(r.status, r.max_loaded_at.isoformat()) for r in found] == [
        ("warn", "2023-12-31T23:30:00+00:00")
    ] * 3


@on("dbt-postgres", "sqlmesh-postgres")
def test_a_granted_role_can_read_the_table_and_no_other_can(runner):
    warehouse, roles = runner.warehouse, ["bi-readers", "ann.lee", "BI_Readers"]
    for role in roles:
        if not warehouse.rows(f"SELECT 1 FROM pg_roles WHERE rolname = '{role}'"):
            warehouse.rows(f'CREATE ROLE "{role}"')

    def can_read(role, table):
        warehouse.rows(f'SET ROLE "{role}"')
        try:
            return warehouse.rows(f"SELECT id FROM {table}") == [("a",)]
        except Exception as error:
            assert "permission denied" in str(error)
            return False
        finally:
            warehouse.rows("RESET ROLE")

    warehouse.load("t", ["id"], [("a",)])
    for granted in (roles, roles[:1]):
        grants = f"grants: {{select: [{', '.join(granted)}]}}"
        mart = f"---\nmarts_version: 1\nmarts: {{m: {{base: item, grain: item, materialization: view, {grants}}}}}"
        runner.deploy(entity("item", "", grants) + mapping("t", "item", "") + mart)
        runner.run()
        for table in ("silver.item", "gold.mart_m"):
            assert [role for role in roles if can_read(role, table)] == granted
        assert not can_read(roles[0], "silver.item__staged")


@on("dbt-postgres", "sqlmesh-postgres")
def test_a_model_can_be_shown_without_being_built(runner):
    runner.warehouse.load("t", ["id", "day", "doc"], [("a", "2024-02-29", '{"n": 1}')])
    read = "day: {from: $.day}, n: {from: $.doc.n}"
    runner.compile(entity("item", "day: {type: date}, n: {type: int}") + mapping("t", "item", read))
    if runner.target == "dbt":
        [shown] = runner.invoke("show", "--select", "item__staged", "--indirect-selection", "empty")
        assert shown.agate_table.rows[0]["n"] == 1
    else:
        when = dict.fromkeys(("start", "end", "execution_time"), "2024-01-01")
        assert list(runner.context().evaluate("silver.item__staged", **when)["n"]) == [1]


@anywhere("dbt-duckdb", "sqlmesh-postgres")
def test_defaults_nulls_and_ids_of_any_type_put_versions_in_their_order(runner):
    changes = [("default", 1, 5, "r"), ("default", None, None, "d")]
    changes += [("snapshot", None, 5, "r"), ("snapshot", 77, None, "d"), ("kept", 1, 1, "r")]
    runner.warehouse.load("t", ["id", "n", "seen", "op"], changes)
    ids = {
        "wide": ("9.000", "10.000"),
        "minus": ("-2", "-1"),
        "time": ("2024-01-01 10:00:00Z", "2024-01-01 10:00:00.5Z"),
    }
    runner.warehouse.load(
        "u",
        ["id", "n", "seen", "seq"],
        [(id, n, 1, seq) for id, pair in ids.items() for n, seq in enumerate(pair)],
    )
    runner.deploy(
        sources(t="deleted_when: $.op = 'd'", u="row_id: $.seq")
        + entity("item", FIELDS, "dedupe: {keep: latest_by, field: seen, tie_break: [n]}")
        + mapping("t", "item", READ.replace("$.seen", "$.seen, transform: [to_int, {coalesce: 0}]"))
        + entity("by_id", FIELDS, DEDUPE)
        + mapping("u", "by_id", READ)
    )
    assert rows(runner) == {"kept": 1}
    assert rows(runner, "by_id") == dict.fromkeys(ids, 1)


@on("sqlmesh-duckdb", "dbt-postgres")
def test_a_new_redaction_leaves_no_old_hash_and_no_second_reject(runner):
    def deploy(redact, pin):
        runner.warehouse.load(
            "t", ["id", "n", "seen", "pin"], [("a", "junk", 1, pin), (None, 1, 1, pin)] * 2
        )
        kept = f"materialization: incremental_by_key, quarantine: {{retention: 9d, redact: [{redact}]}}"
        runner.deploy(entity("item", FIELDS, kept) + mapping("t", "item", READ))
        return runner.warehouse.sorted(
            "SELECT reject_id, _source_row_id, resolved_at FROM silver.item__reject"
        )

    before, after = deploy("", "1234"), deploy("$.pin", "1234")
    assert len(before) == len(after) == 4 and not any(resolved for *_, resolved in after)
    assert {id for row in before for id in row[:2]}.isdisjoint(id for row in after for id in row)
    runner.warehouse.load("t", ["id", "n", "seen", "pin"], [])
    runner.run()
    assert (
        runner.warehouse.sorted(
            "SELECT reject_id, _source_row_id, resolved_at FROM silver.item__reject"
        )
        == after
    )


@on("dbt-duckdb")
def test_a_reject_that_has_left_its_source_is_judged_as_it_would_be_there(runner):
    def model(least, deleted):
        rule = f"quality: [{{rule: range, min: {least}, on_fail: quarantine}}]"
        read = f"n: {{from: $.n, {rule}}}, seen: {{from: $.seen}}"
        return (
            sources(
                a="schema: raw, loader: airbyte",
                f="schema: raw, loader: fivetran",
                t=f"deleted_when: {deleted}",
            )
            + entity(
                "item",
                f"{FIELDS}, x: {{type: int}}, y: {{type: int}}",
                f"materialization: incremental_by_key, {QUARANTINE}, {DEDUPE}",
            )
            + mapping("a", "item", read)
            + mapping("f", "item", read)
            + mapping("t", "item", f"{read}, x: {{from: $.doc.x}}, y: {{from: $.s.y}}")
        )

    columns = ["id", "n", "seen", "doc", "s:STRUCT(Y INT)"]
    plain = [
        ("json", 1, 1, '{"X": 1}', None),
        ("struct", 5, 1, None, "{Y: 1}"),
        ("void", 2, 1, None, None),
    ]
    runner.warehouse.load("t", columns, plain)
    airbyte(runner, [("a", "junk", 99, T1, None)])
    fivetran(runner, [("f", "junk", 1, T1, False)])
    runner.deploy(model(5, "false"))
    runner.warehouse.load("t", columns, [])
    airbyte(runner, [("a", None, None, T2, T2), ("a", 6, 100, T3, None)])
    fivetran(runner, [("f", 7, 1, T2, False)])
    runner.deploy(model(0, "$.n = 2"))
    assert rows(runner) == {"json": 1, "a": 6, "f": 7}
    assert [key for key, is_open in rejects(runner) if is_open] == ["struct"]


@on("dbt-duckdb", "sqlmesh-spark")
def test_a_structs_members_are_held_to_their_types(runner):
    def load(member):
        runner.warehouse.rows("CREATE SCHEMA IF NOT EXISTS bronze")
        runner.warehouse.rows("DROP TABLE IF EXISTS bronze.t")
        struct = (
            f"STRUCT({member} AS n)" if runner.warehouse.dialect == "spark" else f"{{n: {member}}}"
        )
        runner.warehouse.rows(f"CREATE TABLE bronze.t AS SELECT 'a' AS id, {struct} AS s")

    load("1")
    declared = sources(t="columns: {id: text, s: 'struct(n bigint)'}")
    runner.deploy(
        declared + entity("item", "n: {type: int}") + mapping("t", "item", "n: {from: $.s.n}")
    )
    assert rows(runner) == {"a": 1}
    load("CAST(1 AS DOUBLE)")
    with pytest.raises(Stopped, match="s of t is declared as struct"):
        runner.run()


@on("dbt-postgres")
def test_a_build_without_rows_runs(runner):
    ledger(runner, [(1, "1.50", "I", 1, 1)])
    runner.compile(
        LEDGER + ENTRY + "---\nmarts_version: 1\nmarts: {m: {base: entry, grain: entry}}"
    )
    runner.invoke("build", "--empty")
    assert runner.warehouse.rows("SELECT * FROM gold.mart_m") == []


@on("dbt-duckdb")
def test_dbt_is_told_of_the_columns_that_are_described_or_under_a_contract(runner):
    runner.warehouse.load("t", ["id", "n", "seen"], [("a", 1, 1)])
    fields = FIELDS.replace("int}", "int, description: How many.}", 1)
    contract = "config: {dbt: {contract: {enforced: true}}}"
    runner.deploy(
        entity("plain", fields)
        + mapping("t", "plain", READ)
        + entity("bound", fields, contract)
        + mapping("t", "bound", READ)
    )
    nodes = json.loads((runner.project / "target/manifest.json").read_text())["nodes"]
    assert list(nodes["model.winze.plain"]["columns"]) == ["n"]
    assert list(nodes["model.winze.bound"]["columns"]) == ["id", "n", "seen"]
    assert runner.warehouse.rows("SELECT id, n FROM silver.bound") == [("a", 1)]
