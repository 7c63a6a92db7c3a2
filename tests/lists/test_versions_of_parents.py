"""Seeded loads of orders, against what Python makes of them."""

import json
from dataclasses import replace
from decimal import Decimal
from itertools import product
from random import Random

import duckdb
import pytest

from tests.history.things import INCREMENTAL, rows, thing
from tests.lists.orders import COLUMNS, Model, Shop, check
from tests.runners import Stopped, anywhere, on
from tests.support import engine_of
from tests.warehouses import Warehouse
from winze_engine.model.privacy import Privacy
from winze_engine.preview.script import ScriptWriter
from winze_selectors import Relation

MODELS = [
    Model(kind, dedupes, has_line_ids, is_merged)
    for kind, dedupes, has_line_ids, is_merged in product(
        ["full", "incremental", "versions"], *[[True, False]] * 3
    )
    if dedupes or kind != "full"
]


class FirstBuild(Warehouse):
    def __init__(self, shop):
        self.connection = duckdb.connect()
        shop.write(self)
        engine = engine_of(str(shop.model))
        assert engine.diagnostics() == []
        writer = ScriptWriter(engine.index, Privacy([]))
        writer.build(Relation.entity("line"))
        for statement in writer.script.statements:
            self.rows(statement.sql)
        assert [row for probe in writer.script.probes for row in self.rows(probe.sql)] == []

    def rows(self, sql):
        return self.connection.execute(sql).fetchall()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_first_build(model):
    shop = Shop(Random(repr(model)), model)
    shop.load(25)
    check(FirstBuild(shop), shop)


def run_through(runner, model, first=None):
    """`first` is what the entity was before it became `model`."""
    shop, warehouse = Shop(Random(f"{model!r}{runner.target}"), model), runner.warehouse
    if first:
        # A full entity does not remember the orders that it has no lines of.
        shop.send_in_order()
    shop.load(10)
    shop.write(warehouse)
    if first:
        runner.deploy(str(first))
        shop.purge()
        shop.write(warehouse)
    runner.deploy(str(model))
    check(warehouse, shop)
    for count in (2, 6):
        if model.kind != "full":
            shop.purge()
        shop.load(count)
        shop.write(warehouse)
        runner.run()
        check(warehouse, shop)
    return shop


def check_accounts(warehouse, shop):
    open_ones = "SELECT _source_row_id, element FROM silver.line__reject WHERE resolved_at IS NULL"
    assert warehouse.sorted(open_ones) == shop.open_rejects()
    counts = "rows_deleted, rows_filtered, rows_filtered_null, rows_empty"
    totals = warehouse.rows(f"SELECT {counts} FROM gold.mart_data_quality WHERE rule = '(entity)'")
    assert totals == [tuple(shop.counts())]


@anywhere("sqlmesh-duckdb", "dbt-postgres")
def test_a_full_entity(runner):
    check_accounts(runner.warehouse, run_through(runner, Model()))


@pytest.mark.slow
@anywhere("dbt-duckdb", "sqlmesh-postgres")
def test_lines_that_move_between_orders(runner):
    model = Model("incremental", has_line_ids=True, is_merged=True)
    check_accounts(runner.warehouse, run_through(runner, model))


@pytest.mark.slow
@anywhere("sqlmesh-duckdb", "dbt-postgres")
def test_versions(runner):
    run_through(runner, Model("versions", dedupes=False))


@pytest.mark.slow
@on("dbt-duckdb")
@pytest.mark.parametrize("has_line_ids", [False, True])
def test_the_lines_of_a_full_entity_stay_until_their_order_comes_again(runner, has_line_ids):
    first = Model(has_line_ids=has_line_ids, is_merged=has_line_ids)
    run_through(runner, replace(first, kind="incremental"), first)


@pytest.mark.slow
@on("dbt-duckdb")
def test_a_column_that_old_rows_lack_filters_nothing_and_erase_takes_a_whole_parent(runner):
    model, warehouse = str(Model("incremental", has_line_ids=True)), runner.warehouse
    lines = '[{"id": 1, "n": 1}, {"id": 2, "n": 1}]'
    warehouse.load("orders", ["id", "seen", "lines", "op"], [("a", "2024-01-01", lines, "U")])
    runner.deploy(model.replace("$.status <> 'test' AND ", ""))
    columns = ["id", "seen", "lines", "op", "status"]
    warehouse.load("orders", columns, [("b", "2024-01-02", '[{"id": 3, "n": 1}]', "U", "ok")])
    with pytest.raises(Stopped, match=r"never had \$\.status"):
        runner.deploy(model)
    runner.deploy(model.replace("    quarantine:", "    erase: [order_id = 'a']\n    quarantine:"))
    assert warehouse.rows("SELECT order_id, line FROM silver.line") == [("b", 3)]
    assert warehouse.rows("FROM winze_archive.orders__archive WHERE raw ->> 'id' = 'a'") == []


@pytest.mark.slow
@on("dbt-duckdb", "dbt-postgres")
def test_an_archived_number_has_no_marks_to_read_either(runner):
    read = 'n: {from: $.n, transform: [{parse_number: "1.234,56"}]}'
    model = thing(INCREMENTAL, fields='n: {type: "decimal(9,3)"}', read=read)
    runner.warehouse.load("src", ["id", "n:DECIMAL(9,3)"], [("number", "1.234")])
    runner.deploy(model)
    runner.warehouse.load("src", ["id", "n"], [("text", "1.234")])
    runner.run()
    assert rows(runner) == {"number": Decimal("1.234"), "text": 1234}


@pytest.mark.slow
@on("dbt-duckdb")
def test_a_version_that_is_left_out_hides_those_before_it_however_often_it_comes(runner):
    model, columns = str(Model("incremental")), ["id", "seen", "status", "lines", "op"]
    line = '[{"n": 1}]'
    gone = {"a": ("test", line, "U"), "b": ("ok", "[]", "U"), "c": ("ok", line, "D")}
    held = [(order, "2024-01-01", *rest) for order, rest in gone.items()]
    runner.warehouse.load("orders", columns, held)
    runner.deploy(model)
    held += [(order, "2024-01-02", "ok", line, "U") for order in "abcd"]
    held += [(order, "2024-01-03", *rest) for order, rest in gone.items()]
    runner.warehouse.load("orders", columns, held)
    runner.run()
    assert runner.warehouse.rows("SELECT order_id FROM silver.line") == [("d",)]


@pytest.mark.slow
@on("dbt-duckdb", "sqlmesh-postgres")
def test_rejects_outlast_a_mended_list_and_the_start_of_an_archive(runner):
    full, warehouse = Model(has_line_ids=True), runner.warehouse
    incremental = str(replace(full, kind="incremental"))

    def load(*orders):
        rows = [
            (order, f"2024-01-0{day}", "ok", json.dumps(lines), "U", day, f"2024-02-0{day}", order)
            for order, day, lines in orders
        ]
        warehouse.load("orders", COLUMNS["orders"], rows)

    def check_state(lines, is_open):
        assert warehouse.sorted("SELECT line, n FROM silver.line") == lines
        rejects = "SELECT _source_row_id, resolved_at IS NULL FROM silver.line__reject"
        assert warehouse.sorted(rejects) == list(zip("abc", is_open, strict=True))

    def listed(*pairs):
        return {"data": [{"id": id, "n": n} for id, n in pairs]}

    def mended(model):
        return model.replace("$.lines}", "$.lines.data}")

    a, b = ("a", 1, listed((1, 1), (2, "x"))), ("b", 1, listed((3, "x"), (4, 1)))
    load(("c", 1, listed((5, 1))))
    runner.deploy(str(full))
    load(a, b, ("c", 1, listed((5, 1))))
    runner.deploy(mended(str(full)))
    load(a, ("b", 2, listed()))
    runner.run()
    check_state([(1, 1)], [True, False, False])
    load()
    runner.deploy(mended(incremental))
    check_state([(1, 1)], [True, False, False])
    seven = "$line.n, transform: [{enum_map: [x, '7']}, to_int],"
    runner.deploy(mended(incremental).replace("$line.n,", seven))
    check_state([(1, 1), (2, 7)], [False, False, False])
    archived = "SELECT COUNT(*) FROM winze_archive.orders__archive WHERE raw IS NOT NULL"
    assert warehouse.rows(archived) == [(3,)]


@pytest.mark.slow
@on("dbt-duckdb", "sqlmesh-postgres")
def test_rows_that_look_alike_stay_old_when_their_source_gains_a_column(runner):
    model, held = thing(INCREMENTAL).replace("target: thing", "target: thing\nwhere: $.n > 0"), []
    for n, other in ((-1, 5), (-2, 5), (3, 6)):
        held += [("filtered", n), ("repeated", other)]
        runner.warehouse.load("src", ["id", "n"], held)
        runner.run() if held[2:] else runner.deploy(model)
    runner.warehouse.load("src", ["id", "n", "new"], [(*row, "x") for row in held])
    runner.run()
    assert rows(runner) == {"filtered": 3, "repeated": 6}
