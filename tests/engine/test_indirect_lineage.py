"""What moves a number without being part of it, in lineage and in a plan alike."""

import pytest

from tests.engine.test_lineage import SALES, assert_lineage_is_reach, sales
from tests.engine.test_plan import MODEL, moved, plan
from tests.support import EXAMPLES, engine_of, files_in
from winze_engine.model.privacy import Privacy
from winze_engine.preview.script import ScriptWriter
from winze_engine.sql.lowering import QUALITY, tables_of


def reached(engine, column, direction="downstream"):
    """Each object with what its step is through: nothing for a value, and `*` beyond such a step."""
    found = engine.lineage(f"column:warehouse.{column}", direction)["rows"]
    marks = {}
    for row in found:
        mark = " ".join(row.get("through", "*" if row.get("indirect") else ""))
        marks.setdefault(row["object"].replace("warehouse.", ""), mark)
    return marks


def test_a_date_reaches_the_dashboard():
    found = reached(sales(), "bronze.legacy__orders.placed")
    assert found["column:gold.mart_orders.placed_day"] == ""
    assert (found["metric:revenue"], found["exposure:weekly_sales"]) == ("date", "*")


def test_one_json_column_may_hold_both_a_value_and_its_date():
    found = sales().lineage("metric:revenue", "upstream")["rows"]
    body = [(row["paths"], "indirect" in row) for row in found if row["object"].endswith(".body")]
    assert body == [(["$.body.total"], False), (["$.body.placed"], True)]


@pytest.mark.parametrize(
    "column, further, through",
    [
        ("silver.order.id", "table:silver.order", "key"),
        ("silver.line.seen", "table:silver.line", "dedupe rule"),
        ("silver.line.quantity", "table:silver.line__reject", "rule"),
        ("silver.line.note", "column:silver.line._quality_ok", "rule"),
        ("silver.line.note", "table:gold.mart_data_quality", "rule"),
        ("bronze.lines.op", "table:silver.line", "deletion"),
        ("silver.line.order_id", "column:gold.mart_sales.o_total", "join"),
        ("gold.mart_sales.seen", "metric:level", "date"),
        ("gold.mart_sales.note", "metric:units", "filter"),
        ("silver.member.tier", "table:silver.member", "version"),
        ("silver.order.id", "table:silver.buyer", "key"),
        ("bronze.lines.n", "column:silver.line__reject.raw", ""),
    ],
)
def test_each_kind_of_step_is_named(column, further, through):
    assert reached(engine_of(MODEL), column)[further] == through


def test_a_column_that_decides_nothing_reaches_only_its_own_values():
    assert set(reached(sales(), "bronze.legacy__orders.country").values()) == {""}
    assert "column:silver.line__reject.raw" not in reached(engine_of(MODEL), "bronze.lines.card")


def test_a_mapping_of_tables_is_seen_from_their_columns():
    load = """mapping load {
      target target warehouse schema bronze table webshop__orders
      source target legacy schema dbo table "Order Header"
    }"""
    engine = sales(**{"load.lineage": load})
    assert reached(engine, "bronze.webshop__orders.id", "upstream") == {"table:legacy.dbo.Order Header": "table"}  # fmt: skip
    found = engine.lineage("column:legacy.dbo.Order Header.country", "downstream")["rows"]
    assert "exposure:weekly_sales" in {row["object"] for row in found}


@pytest.mark.parametrize("model", [MODEL, files_in(EXAMPLES / "identity")], ids=["all", "identity"])
def test_lineage_shows_what_impact_follows(model):
    engine = engine_of(model)
    for table in engine.list_objects("tables"):
        for selector in [table["selector"], *(column["selector"] for column in table["columns"])]:
            assert_lineage_is_reach(engine, selector)


@pytest.mark.parametrize(
    "field, before, after",
    [
        ("placed_on", "$.placed", "$.day"),
        ("id", "$.order_no", "$.no"),
        ("email", "$.email", "$.mail"),
    ],
)
def test_a_plan_moves_just_what_lineage_reaches(field, before, after):
    old, new = (
        sales(),
        sales(**{"orders.yaml": (SALES / "orders.yaml").read_text().replace(before, after)}),
    )
    root = f"column:warehouse.silver.order.{field}"
    objects = {root, *(row["object"] for row in new.lineage(root, "downstream")["rows"])}
    objects |= {column for table in objects for column in new.graph().columns_of(table)}
    assert {row["object"] for row in new.plan(old)["downstream_impact"]} == objects
    assert ("column:warehouse.gold.mart_orders.total" in objects) == (field == "id")


def test_the_graph_has_the_tables_that_people_query_with_their_columns():
    engine = engine_of(MODEL)
    known = {
        table["name"]: {c["name"] for c in table["columns"]}
        for table in engine.list_objects("tables")
    }
    writer = ScriptWriter(engine.index, Privacy([]))
    writer.keeps_history = True
    for table in (t for key in [*engine.index.sites, QUALITY] for t in tables_of(key, writer)):
        if table.relation.role == "reject" or not table.relation.is_helper:
            assert known.pop(f"warehouse.{table.relation}") == {
                column.name for column in table.columns
            }
    assert all(name.startswith("warehouse.bronze.") for name in known)


def test_a_rule_moves_the_counts_and_one_that_quarantines_the_rejects():
    counts, rejects = "table:gold.mart_data_quality", "table:silver.line__reject"
    assert {counts, rejects} <= moved(plan("min: 0, max: 70", "min: 0, max: 60"))
    assert {counts, rejects} & moved(plan("quantity < 50", "quantity < 60")) == {counts}


def test_a_lineage_file_may_describe_the_rejects_and_the_quality_mart():
    tables = "schema silver { table line__reject { column raw json } } schema gold { table mart_data_quality { } }"
    engine = engine_of({"model.yaml": MODEL, "own.lineage": f"target warehouse {{ {tables} }}"})
    assert engine.diagnostics() == []


def test_a_metric_without_a_mart_follows_the_flags_that_it_filters_on():
    clean = "  clean: {grain: line, agg: count, filter: [{dimension: has_quality_flags, op: eq, values: [false]}]}\n"
    old = MODEL.replace("  order_total: {", clean + "  order_total: {")
    assert "metric:clean" in moved(plan("quantity < 50", "quantity < 60", old=old))


def test_the_order_of_edits_does_not_show():
    warm, cold = engine_of(MODEL), engine_of(MODEL)
    roots = ["exposure:board", "metric:revenue", "column:warehouse.bronze.lines.n"]
    for before in (
        "description: Sales., ",
        ", {date: o_placed, role: sold}",
        "price * ",
        "$.total",
    ):
        for text in (MODEL.replace(before, ""), MODEL):
            warm.update({"model.yaml": text.encode()})
            warm.graph()
        assert [warm.lineage(root) for root in roots] == [cold.lineage(root) for root in roots]
