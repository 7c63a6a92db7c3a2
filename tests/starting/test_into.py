"""`init --into`: one more mapping onto an entity."""

from textwrap import dedent

import pytest

from winze_engine import BadRequest

MODEL = dedent(r"""
    spec_version: 1
    entities:
      order:
        grain: one row per order
        key: [platform, order_id]
        quarantine: {retention: 90d}
        fields:
          platform: {type: string}
          order_id: {type: string}
          customer_id: {type: int}
          total: {type: "decimal(10,2)"}
          status: {type: string}
          quantity: {type: int}
          ordered_at: {type: timestamp}
          paid: {type: bool}
    ---
    mapping_version: 1
    source: web
    target: order
    key:
      platform: {value: web}
      order_id: {from: $.id}
    fields:
      customer_id: {from: $.buyer}
      total:
        from: $.total
        transform: [to_int, {divide: 100}, {to_decimal: [10, 2]}]
        quality: [{rule: range, min: 0, on_fail: quarantine}]
      status:
        from: $.state
        transform: [{enum_map: [P, paid, O, open]}]
        quality: [{rule: in_enum, on_fail: flag}]
""")


def test_a_second_source_is_merged_with_the_first(init, rows, tmp_path):
    (tmp_path / "model/samples").mkdir(parents=True)
    (tmp_path / "model/order.yaml").write_text(MODEL)
    (tmp_path / "model/samples/web.csv").write_text("id,buyer,total,state\n1,5,150,P\n")
    made = init(
        "eu.csv",
        "Order ID;Buyer;Total;Status;Qty;Ordered At;Paid;Extra\n"
        "1;6;1.234,50;open;2.0;25/01/2024;Y;x\n2;7;-1,00;open;1.0;26/01/2024;N;x\n",
        into="order",
    )
    assert "order_eu.yaml" in made.written
    assert "unpaired columns: `$.Extra`" in made.notes
    assert (tmp_path / "model/order.yaml").read_text() == MODEL
    assert [tuple(row.values()) for row in rows("order")] == [
        ("eu", "1", "6", "2024-01-25 00:00:00", "true", "2", "open", "1234.50"),
        ("web", "1", "5", None, None, None, "paid", "1.50"),
    ]


@pytest.mark.parametrize(
    "field, name, value, doubt",
    [
        ("customer_id", "customer_id", "C-1", "it is string, not int"),
        ("total", "total_cents", "150", "their names are only alike"),
        ("total", "total", "150", "another source scales a column of this name"),
        ("total", "total", "1.2345", "it has more decimals"),
        ("total", "total", "123456789012.5", "it has more digits"),
        ("total", "total", "1.250", "Which mark is the decimal one?"),
        ("status", "state", "secret", "it has values that no other source gives"),
        ("ordered_at", "ordered_at", "01/02/2024", "Is the day or the month first?"),
    ],
)
def test_a_pair_that_could_give_wrong_values_is_a_comment(draft, field, name, value, doubt):
    text, notes = draft("eu.csv", f"id,{name}\n1,{value}", MODEL, "order")
    assert f'  # {field}: {{from: "$.{name}"' in text
    assert f"unsure: `{field}` from `$.{name}` is left as a comment; {doubt}" in notes
    assert "secret" not in text + notes


def test_what_is_unpaired_is_listed(draft):
    text, notes = draft("eu.csv", "ref,colour\nA,red", MODEL, "order")
    assert 'order_id: {from: "$.ref"}' in text
    assert "unsure: `order_id` from `$.ref` is paired" in notes
    assert "unpaired field: `total`, so it is NULL" in notes
    assert 'unmapped: ["$.colour"]' in text


def test_a_key_with_no_column_is_left_for_the_user(draft):
    _, notes = draft("eu.csv", "weight\n1.5", MODEL, "order", errors=["unmapped-field"])
    assert "unpaired field: `order_id`, so it must be mapped" in notes


def test_the_elements_of_a_list_are_paired_if_they_fit_better(draft):
    text, _ = draft("eu.json", '{"page": 1, "orders": [{"id": 1, "total": 2.5}]}', MODEL, "order")
    assert 'each: {order: "$.orders"}' in text
    assert 'order_id: {from: "$order.id"}' in text
    assert 'unmapped: ["$.page"]' in text


def test_its_loader_is_declared(draft):
    text, _ = draft("eu.csv", "id,_fivetran_synced\n1,2024-01-01", MODEL, "order")
    assert "  eu:\n    loader: fivetran" in text


@pytest.mark.parametrize(
    "name, into, message",
    [
        ("eu.csv", "ordr", "did you mean `order`"),
        ("web.csv", "order", "from `web` already"),
        ("order.csv", None, "--into order"),
    ],
)
def test_a_name_that_is_unknown_or_taken_is_refused(draft, name, into, message):
    with pytest.raises(BadRequest, match=message):
        draft(name, "id\n1", MODEL, into)
