"""What plan, merge and the editor make of tests."""

import pytest

from tests.engine.test_editing import applied, labels, position
from tests.engine.test_merge import both
from tests.history.things import versioned
from tests.support import encoded, engine_of
from tests.testing.orders import MODEL, document, write

REFUND = """given:
  shop_orders: [{id: 1, total: 5, kind: refund}]
expect:
  order: [{id: 1, total: -5}]
  rejects/order: []
  metric/revenue: [{kind: refund, revenue: -5}]
"""
TESTS = document(refund=REFUND)


def test_a_test_is_in_no_plan_and_no_output():
    without, with_one = engine_of(MODEL), engine_of({"model.yaml": MODEL, "tests.yaml": TESTS})
    assert with_one.plan(without)["changes"] == []
    assert with_one.build().artifacts == without.build().artifacts


def test_without_samples_a_plan_uses_each_tests_rows_and_says_so(client, tmp_path):
    sale = "given: [{shop_orders: [{id: 1, total: 7}]}, {shop_orders: [{id: 1, total: 2, kind: refund}]}]\nexpect: {order: []}"  # fmt: skip
    old = write(tmp_path / "old", MODEL.replace("-$.total", "$.total"))
    model = client.open(write(tmp_path / "new", refund=REFUND, sale=sale))
    moves = model.plan(path=old, data=True).data
    assert moves.summary == [
        "There are no samples, so this uses the rows of 2 tests.",
        "In `refund`: This change lowers `revenue` from 5.00 to -5.00.",
        "In `refund`: `order`: 1 row changed, with `total` in 1.",
        "In `sale`, load 2: This change lowers `revenue` from 2.00 to -2.00.",
        "In `sale`, load 2: `order`: 1 row changed, with `total` in 1.",
    ]
    for format in ("text", "markdown"):
        assert "On the rows of the tests" in model.render_plan(format, path=old, data=True).text
    (tmp_path / "new/samples").mkdir()
    (tmp_path / "new/samples/shop_orders.csv").write_text("id,total\n1,3\n")
    assert model.plan(path=old, data=True).data.summary == [
        "No row or metric of the samples moves."
    ]


def test_a_plan_sees_what_only_the_history_of_a_test_shows(client, tmp_path):
    test = (
        "given: [{src: [{id: a, n: 1, v: 5}]}, {src: [{id: a, n: 2, v: 2}]}]\nexpect: {thing: []}"
    )
    old = write(tmp_path / "old", versioned().replace("field: v", "field: n"))
    moves = client.open(write(tmp_path / "new", versioned(), late=test)).plan(path=old, data=True)
    assert moves.data.summary[1].startswith("In `late`, load 2: `thing`: 1 row changed")


@pytest.mark.parametrize(
    "marked, new, edits",
    [
        ("      tot|al: {type", "amount", [("1, total: -5", "1, amount: -5")]),
        ("      ki|nd: {type", "sort", [("[{kind", "[{sort")]),
        ("  ord|er:\n", "sale", [(" order:", " sale:"), ("/order", "/sale")]),
    ],
)
def test_a_rename_reaches_what_is_expected_and_not_what_is_given(marked, new, edits):
    engine, expected = engine_of({"model.yaml": MODEL, "tests.yaml": TESTS}), TESTS
    editor = engine.editor()
    symbol, _, _ = editor.renamable("model.yaml", *position(MODEL, marked))
    for before, after in edits:
        expected = expected.replace(before, after)
    assert applied(engine, editor.rename(symbol, new))["tests.yaml"] == expected != TESTS


@pytest.mark.parametrize(
    "old, typed, expected",
    [
        ("shop_orders", "shop|", ["shop_orders"]),
        ("kind: refund}]\n    expect", "ki|}]\n    expect", ["kind"]),
        ("rejects/order", "rej|", ["rejects/order"]),
        ("total: -5", "placed|", ["placed_at"]),
    ],
)
def test_completion(old, typed, expected):
    engine, (before, after) = (
        engine_of({"model.yaml": MODEL, "tests.yaml": TESTS}),
        TESTS.split(old),
    )
    left, right = typed.split("|")
    text = before + left + right + after
    engine.update(encoded({"tests.yaml": text}))
    assert labels(engine, "tests.yaml", text, before[-12:] + left + "|") == expected


@pytest.mark.parametrize(
    "ours, theirs",
    [
        (("", "  a: {given: {}}\n"), ("", "  b: {given: {}}\n")),
        (("total: -5", "total: -6"), ("rejects/order: []", "rejects/order: [{}]")),
    ],
)
def test_two_branches_merge_by_name(ours, theirs):
    text, conflicts = both(TESTS, ours, theirs)
    assert conflicts == [] and ours[1] in text and theirs[1] in text
