"""Seeded loads of orders, against what Python makes of them."""

from itertools import product
from random import Random

import duckdb
import pytest

from tests.lists.orders import Model, Shop, check
from tests.runners import Warehouse, on
from tests.support import engine_of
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


@on("sqlmesh-duckdb", "dbt-postgres", "sqlmesh-spark")
def test_a_full_entity(runner):
    check_accounts(runner.warehouse, run_through(runner, Model()))


@pytest.mark.slow
@on("dbt-duckdb", "sqlmesh-postgres")
def test_lines_that_move_between_orders(runner):
    model = Model("incremental", has_line_ids=True, is_merged=True)
    check_accounts(runner.warehouse, run_through(runner, model))


@pytest.mark.slow
@on("sqlmesh-duckdb", "dbt-postgres", "sqlmesh-spark")
def test_versions(runner):
    run_through(runner, Model("versions", dedupes=False))
