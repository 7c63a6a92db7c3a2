"""What a change does: no miss, no false alarm, and the right class."""

import json
import random
from pathlib import Path

import pytest
import yaml

from tests.engine.test_lineage import SALES, sales
from tests.support import EXAMPLES, engine_of, files_in
from winze_engine import Refused

MODEL = (Path(__file__).parent / "every_key.yaml").read_text()
DOCUMENTS = list(yaml.load_all(MODEL, yaml.BaseLoader))


def text_of(documents):
    return "\n---\n".join(map(json.dumps, documents))


def plan(*edits, old=MODEL):
    new = old
    for before, after in zip(edits[::2], edits[1::2], strict=True):
        assert before in new
        new = new.replace(before, after)
    return engine_of(new).plan(engine_of(old))


def classes(found):
    return {change["subject"]: change["class"] for change in found["changes"]}


def moved(found):
    return {row["object"].replace("warehouse.", "") for row in found["downstream_impact"]}


def test_moving_reordering_commenting_and_respelling_are_no_change():
    def shuffled(value):
        if isinstance(value, dict):
            return {key: shuffled(value[key]) for key in rng.sample(list(value), len(value))}
        return list(map(shuffled, value)) if isinstance(value, list) else value

    rng = random.Random(2)
    respelled = MODEL
    for before, after in [
        ("[trim]", "[{trim: []}]"),
        ("total / n", "( TOTAL/n )"),
        ("quantity < 50", "quantity<50"),
        ("$.order}", "\"$['order']\"}"),
        ("GROUP BY 1", "group   by 1"),
        (":gross / (1", ":gross/(1"),
        ("retention: 9d", "retention: 216h"),
        ("[revenue, units, level]", "[level, units, revenue]"),
    ]:
        assert before in respelled
        respelled = respelled.replace(before, after)
    documents = map(shuffled, yaml.load_all(respelled, yaml.BaseLoader))
    files = {
        f"{rng.random()}.yaml": "# A note.\n" + yaml.dump(d, sort_keys=False) for d in documents
    }
    nothing = {
        key: [] for key in ("backfill_scope", "changes", "downstream_impact", "replay_scope")
    }
    assert engine_of(files).plan(engine_of(MODEL)) == nothing | {"version": 1}


NEW_FIELD = "      net: {type", "      extra: {type: int%s}\n      net: {type"


@pytest.mark.parametrize(
    "edits, expected",
    [
        ((NEW_FIELD[0], NEW_FIELD[1] % ""), {"field/line.extra": "additive", "mart/sales": "additive"}),
        (("owner: commerce", "owner: sales"), {"entity/order": "additive"}),
        (("max: 99", "max: 98"), {"field/line.quantity": "additive"}),
        (
            ('total: {type: "decimal(10,2)"', 'total: {type: "decimal(12,2)"', "[10, 2]", "[12, 2]"),
            {"field/order.total": "widening", "mapping/order.orders": "widening", "mart/sales": "widening"},
        ),
        (
            ("placed: {type: date", "day: {renamed_from: placed, type: date", "  placed: {from", "  day: {from", "[placed]", "[day]", "o_placed", "o_day"),
            {"field/order.day": "rename", "mart/sales": "rename"},
        ),
        (("$.placed", "$.day"), {"mapping/order.orders": "restating"}),
        (("total / n", "total * n"), {"mapping/line.lines": "restating"}),
        (("field: seen", "field: price"), {"entity/line": "restating"}),
        (("price * quantity", "price"), {"metric/revenue": "restating"}),
        (("runtime_lock: one", "runtime_lock: two"), {"step/buyers": "restating"}),
        (("ref: buyers\nversion: 1", "ref: buyers\nversion: 2", "buyers@1", "buyers@2"), {"step/buyers": "restating"}),
        (("seed: 1", "seed: 2"), {"step/buyers": "restating"}),
        (("[trim]", "[upper]"), {"mapping/order.orders": "breaking"}),
        (("per order", "per invoice"), {"entity/order": "breaking"}),
        (("order_id: {type: string", "order_id: {required: true, type: string"), {"field/line.order_id": "breaking"}),
        (("  order_total: {", "  #"), {"metric/order_total": "breaking"}),
        (
            ('      net: {type: "decimal(10,2)"}\n', "", "  net: {step", "  #"),
            {"field/line.net": "breaking", "mart/sales": "breaking"},
        ),
    ],
)  # fmt: skip
def test_each_change_has_its_class(edits, expected):
    assert classes(plan(*edits)) == expected


def test_impact_is_column_by_column_and_scopes_follow_it():
    found = plan("from: $.total, transform", "from: $.sum, transform")
    [change] = found["changes"]
    assert change == {
        "anchor": {"path": "model.yaml", "line": 51, "column": 3},
        "class": "restating",
        "detail": "`total` is read from `$.sum`, not `$.total`, in its archived rows too",
        "id": "logical:mapping:order.orders",
        "subject": "mapping/order.orders",
    }
    assert found["downstream_impact"] == [
        {
            "object": "column:warehouse.bronze.orders_again.total",
            "reason": "mapping source/orders_again",
        },
        {"object": "column:warehouse.gold.mart_sales.o_total", "reason": "mapping mart/sales"},
        {"object": "column:warehouse.silver.order.total", "reason": "mapping order.orders"},
        {"object": "exposure:board", "reason": "mapping exposure/board"},
        {"object": "metric:order_total", "reason": "mapping metric/order_total"},
    ]
    assert found["backfill_scope"] == [
        "table:warehouse.gold.mart_sales",
        "table:warehouse.silver.order",
    ]
    assert (found["replay_scope"], found["exposures"][0]["owner"]) == ([], "finance")


def test_a_column_that_decides_rows_or_joins_moves_more_than_itself():
    assert "metric:revenue" not in moved(plan("$.note", "$.text"))
    assert "metric:revenue" in moved(plan("$.seen", "$.at"))
    assert "metric:revenue" in moved(plan("[trim]", "[upper]"))
    unchecked = MODEL.replace("      - {rule: referential", "      #")
    joined = moved(plan("$.order}", "$.head}", old=unchecked))
    assert "column:gold.mart_sales.o_total" in joined
    assert "column:gold.mart_sales.quantity" not in joined


def test_a_date_role_and_a_new_cast_that_may_reject_rows_move_metrics():
    assert "metric:revenue" in moved(plan("$.placed", "$.day"))
    field = NEW_FIELD[0], NEW_FIELD[1] % ""
    found = plan(*field, "  net: {step", "  extra: {from: $.x, transform: [to_int]}\n  net: {step")
    assert "metric:revenue" in moved(found)


def test_another_default_dialect_is_a_change_either_way():
    plain, postgres = (
        engine_of(MODEL),
        engine_of({"model.yaml": MODEL, "winze.yaml": "dialect: postgres"}),
    )
    for found in (postgres.plan(plain), plain.plan(postgres)):
        assert classes(found) == {"settings/winze.yaml": "restating"}
    assert "settings/winze.yaml" not in classes(postgres.plan(None))


def test_the_order_of_a_filters_values_is_no_change():
    old = MODEL.replace("op: eq, values: [b]", "op: in, values: [b, c]")
    assert plan("op: in, values: [b, c]", "op: in, values: [c, b]", old=old)["changes"] == []


@pytest.mark.parametrize(
    "edits, replays",
    [
        (("min: 0, max: 70", "min: -5, max: 70"), True),
        (("min: 0, max: 70", "min: 5, max: 60"), False),
        (("$.n, transform: [", "$.n, transform: [trim, "), True),
        (("[trim]", "[upper]"), True),
        (("quantity < 50", "quantity < 60"), False),
    ],
)
def test_rejects_are_replayed_only_when_they_may_pass(edits, replays):
    assert plan(*edits)["replay_scope"] == ["table:warehouse.silver.line"] * replays


def test_adding_and_removing_a_source_name_it_and_the_metrics_that_move():
    orders = (SALES / "orders.yaml").read_text()
    one, two = sales(**{"orders.yaml": orders.rpartition("---")[0]}), sales()
    added, removed = two.plan(one), one.plan(two)
    assert (added["backfill_scope"], set(classes(added).values())) == ([], {"additive"})
    assert added["changes"][0]["detail"] == (
        "adds the source `webshop__orders` to `order`, and the column `_source` arrives; "
        "it moves `revenue`"
    )
    assert set(classes(removed).values()) == {"restating"}
    assert "metric:revenue" in moved(added) & moved(removed)


@pytest.mark.parametrize(
    "before, after, severity, moves",
    [
        ('"net + vat"', '"net"', "restating", True),
        ("column net as net", "column net as n", "restating", True),
        ('"net + vat"', '"net + vat" notes "Gross."', "additive", False),
        ("legacy__orders column amount", "legacy__orders column email", "breaking", True),
    ],
)
def test_a_declared_mapping_reaches_the_dashboard(before, after, severity, moves):
    text = (SALES / "legacy.lineage").read_text()
    found = sales(**{"legacy.lineage": text.replace(before, after)}).plan(sales())
    [change] = found["changes"]
    assert (change["id"], change["class"]) == ("logical:mapping:export_amount", severity)
    assert ("exposure:weekly_sales" in moved(found)) == moves


@pytest.mark.parametrize(
    "folder, path, before, after, mapping, severity",
    [
        ("../common", "countries.lineage", "code string", "code int", "export_country", "breaking"),
        ("sources/erp", "erp.lineage", "(200)", "(20)", "contact_email", "breaking"),
        ("sources/erp", "erp.lineage", "(200)", "(300)", "contact_email", "widening"),
        ("sources/erp", "erp.lineage", "id int", "id date", None, None),
    ],
)
def test_a_column_of_another_model_is_retyped(folder, path, before, after, mapping, severity):
    old, new = sales(), sales()
    new.update_external(
        folder,
        {path: (SALES / folder / path).read_bytes().replace(before.encode(), after.encode())},
    )
    found = new.plan(old)
    assert classes(found) == ({f"mapping/{mapping}": severity} if mapping else {})
    assert (new.fingerprint() == old.fingerprint()) == (mapping is None)
    assert bool(moved(found)) == (severity == "breaking")


def test_the_owner_of_a_dashboard_that_is_removed_or_reads_a_renamed_column_is_named():
    board = {
        "name": "board",
        "kind": "dashboard",
        "owner": "finance",
        "url": "https://bi.example/1",
    }
    renamed = plan(
        "      net: {type", "      less: {renamed_from: net, type", "  net: {step", "  less: {step"
    )
    assert (renamed["exposures"], renamed["downstream_impact"]) == ([board], [])
    assert plan("  board: {", "  #")["exposures"] == [board | {"removed": True}]


def test_a_table_that_a_mapping_loads_anew_is_backfilled_whatever_else_has_changed():
    text = (SALES / "legacy.lineage").read_text().replace("column email string", "column email int")
    assert sales(**{"legacy.lineage": text}).plan(sales())["backfill_scope"] == []
    found = sales(**{"legacy.lineage": text.replace("coalesce(", "least(")}).plan(sales())
    assert found["backfill_scope"] == ["table:crm.public.contact"]


@pytest.mark.parametrize(
    "one, other",
    [
        ("quantity BETWEEN 1 AND 50", "quantity >= 1 AND quantity <= 50"),
        (
            "CASE note WHEN 'a' THEN TRUE ELSE FALSE END",
            "CASE WHEN note = 'a' THEN TRUE ELSE FALSE END",
        ),
    ],
)
def test_a_shorthand_is_the_expression_that_it_stands_for(one, other):
    old = MODEL.replace("quantity < 50", one)
    assert plan(one, other, old=old)["changes"] == []
    assert plan(one, other.replace("=", "" if "<" in other else "<>"), old=old)["changes"] != []


def test_a_source_system_is_not_backfilled():
    text = (SALES / "legacy.lineage").read_text().replace("vat money", "vat int")
    assert sales(**{"legacy.lineage": text}).plan(sales())["backfill_scope"] == [
        f"table:warehouse.{table}"
        for table in ("bronze.legacy__orders", "gold.mart_orders", "silver.order")
    ]


@pytest.mark.parametrize(
    "left", ["", "target warehouse { schema bronze { table webshop__orders { } } }"]
)
def test_a_bronze_table_that_is_still_read_loses_nothing_with_its_declaration(left):
    declared = "target warehouse { schema bronze { table webshop__orders { column body json } } }"
    found = sales(**{"bronze.lineage": left}).plan(sales(**{"bronze.lineage": declared}))
    assert (list(classes(found).values()), moved(found)) == (["additive"], set())


def test_an_edit_to_a_steps_python_restates_it():
    files = files_in(EXAMPLES / "identity")
    found = engine_of(files | {"steps/match.py": "def resolve(): ..."}).plan(engine_of(files))
    assert classes(found) == {"step/resolve_customers": "restating"}
    assert "metric:customer_count" in moved(found)


def test_a_first_deployment_is_all_additive_and_in_order():
    changes = engine_of(MODEL).plan(None)["changes"]
    kinds = list(dict.fromkeys(change["id"].split(":")[1] for change in changes))
    assert kinds[:7] == ["source", "entity", "relationship", "mapping", "step", "metric", "mart"]
    assert {change["class"] for change in changes} == {"additive"}


def test_a_rename_of_nothing_and_a_broken_base_are_refused():
    with pytest.raises(Refused) as refusal:
        plan("renamed_from: number", "renamed_from: nothing")
    assert [found.code for found in refusal.value.diagnostics] == ["bad-rename"]
    with pytest.raises(Refused, match="the base has 1 error"):
        engine_of(MODEL).plan(engine_of(MODEL.replace("owner: commerce", "ownr: commerce")))
