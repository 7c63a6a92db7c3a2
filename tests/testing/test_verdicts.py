"""What passes, and what is said of what does not."""

from tests.testing.orders import MODEL, write

TWO = "given: {shop_orders: [{id: 1, total: 12.50, kind: refund}, {id: 2, total: 5}]}\n"


def of_two(**expectations):
    return {name: f"{TWO}expect: {{{text}}}" for name, text in expectations.items()}


def test_only_the_named_columns_count_in_any_order_and_spelling(run):
    typed = """
given:
  shop_orders:
    - {id: "007", paid: yes, placed: "2024-03-01T10:00:00+02:00", extra: '{"a": [1.50, true, null]}'}
expect:
  order:
    - {id: "007", total: null, paid: True, placed_at: 2024-03-01 08:00, extra: '{"a":[1.5,true,null]}', _quality_flags: []}
"""
    found = run(
        typed=typed,
        nothing="given: {shop_orders: []}\nexpect: {order: [], rejects/order: []}",
        quotes="""given: {shop_orders: [{id: "'); --", "a \\" b": x}]}\nexpect: {order: [{id: "'); --"}]}""",
        **of_two(
            reversed='order: [{id: 2, total: 5.0}, {id: "1", total: -12.5}], metric/revenue: -7.5',
            counted="entity/order: [{}, {}]",
            grouped="metric/revenue: [{kind: refund, revenue: -12.50}, {kind: null, revenue: 5}]",
        ),
    )
    assert list(found.values()) == [[]] * 6


def test_each_row_that_differs_is_named(run):
    assert run(
        **of_two(
            changed="order: [{id: 1, total: 12.50}, {id: 2, total: 5.001}]",
            others="order: [{id: 1}, {id: 3}]",
            text="order: [{id: 1}, {id: 2.0}]",
            twice="order: [{id: 1}, {id: 1}, {id: 2}]",
            unnamed="order: [{id: 1, total: -12.5}, {id: 2}]",
            empty="order: [{id: 1, kind: refund}, {id: 2, kind: ''}]",
            none="order: []",
            figure="metric/revenue: 17.50",
        )
    ) == {
        "changed": [
            "in `order` at {id: 1}, `total` is -12.50, not 12.50",
            "in `order` at {id: 2}, `total` is 5.00, not 5.001",
        ],
        "others": ["`order` lacks {id: 3}", "`order` has a row that is not expected: {id: 2}"],
        "text": ["`order` lacks {id: 2.0}", "`order` has a row that is not expected: {id: 2}"],
        "twice": ["`order` lacks {id: 1}"],
        "unnamed": ["in `order` at {id: 2}, `total` is 5.00, not null"],
        "empty": ['in `order` at {id: 2}, `kind` is null, not ""'],
        "none": [f"`order` has a row that is not expected: {{id: {id}}}" for id in (1, 2)],
        "figure": ["`metric/revenue` is -7.50, not 17.50"],
    }


def test_json_keeps_its_types(run):
    tests = {
        name: f"given: {{shop_orders: [{{id: 1, extra: {given}}}]}}\nexpect: {{order: [{{extra: {expected}}}]}}"
        for name, given, expected in (
            ("same", "{a: [1]}", "{a: [1]}"),
            ("text", "{a: 1}", """'{"a": 1}'"""),
            ("truth", "'[1]'", "'[true]'"),
        )
    }  # fmt: skip
    assert {name: len(failures) for name, failures in run(**tests).items()} == {"same": 0, "text": 1, "truth": 1}  # fmt: skip


def test_a_failure_is_on_its_value_and_has_both_rows(client, tmp_path):
    body = f"{TWO}expect:\n  order:\n    - id: 1\n      total: 99\n    - {{id: 2, total: 5}}"
    [result] = client.open(write(tmp_path, wrong=body)).test().tests
    [failure] = result.failures
    assert (failure.path, failure.source_line[failure.column - 1 :]) == ("tests.yaml", "99")
    assert (failure.expected, failure.actual) == tuple(
        {"id": "1", "total": n} for n in ("99", "-12.50")
    )
    assert result.span.line == 3


def test_a_reject_and_its_rule(run):
    given = "given: {shop_orders: [{id: 1, total: free}, {id: 2, total: 5000}, {id: 3}]}\n"
    rejects = "[{id: 1, failed_rules: total_coercible}, {id: 2, failed_rules: [RULE]}]"
    tests = {
        name: f"{given}expect: {{order: [{{id: 3}}], rejects/order: {rejects.replace('RULE', rule)}}}"
        for name, rule in (("right", "total_range_max"), ("wrong", "total_coercible"))
    }
    expected = 'in `rejects/order` at {id: 2}, `failed_rules` is ["total_range_max"], not ["total_coercible"]'
    private_key = MODEL.replace("id: {type: string}", "id: {type: string, classification: pii}")
    assert run(**tests) == run(private_key, **tests) == {"right": [], "wrong": [expected]}


def test_a_stop_and_its_check(run):
    twice = "given: {shop_orders: [{id: 1}, {id: 1}]}\n"
    stop = "the run stops at `order_key_unique`: a repeated or NULL key in shop_orders, key (1)"
    assert run(
        right=f"{twice}stops_at: order_key_unique",
        other=f"{twice}stops_at: order_conservation",
        unexpected=f"{twice}expect: {{order: [{{id: 1}}, {{id: 1}}]}}",
        passes=f"{TWO}stops_at: order_key_unique",
        misspelt=f"{twice}stops_at: order_key_uniq",
    ) == {
        "right": [],
        "other": [stop],
        "unexpected": [stop],
        "passes": ["the run passes `order_key_unique`, and does not stop"],
        "misspelt": [
            "no check `order_key_uniq` can stop these rows: did you mean `order_key_unique`?"
        ],
    }


def test_a_test_that_cannot_run_fails_alone(run):
    model = f"""{MODEL}---
sources_version: 1
sources:
  unread: {{}}
  shop_orders:
    columns: {{id: int, kind: text, email: text, total: "decimal(9,2)", paid: boolean, placed: text, extra: json}}
"""
    assert run(
        model,
        a_misfit="given: {shop_orders: [{id: x}]}\nexpect: {order: []}",
        b_elsewhere="given: {unread: [{id: 1}]}\nexpect: {order: []}",
        **of_two(c_fine="metric/revenue: -7.5"),
    ) == {
        "a_misfit": ["`id` is declared as int, which it is not in 1 row of `shop_orders`"],
        "b_elsewhere": ["nothing that it expects is made from the rows that it gives"],
        "c_fine": [],
    }


def test_a_remembered_outcome_follows_the_model_and_the_rows(client, tmp_path):
    model = client.open(write(tmp_path, **of_two(sum="metric/revenue: -7.5")))
    tests = (tmp_path / "tests.yaml").read_text()
    edits = [
        ("model.yaml", MODEL.replace("-$.total", "$.total")),
        ("model.yaml", None),
        ("tests.yaml", tests.replace("total: 5", "total: 6")),
        ("tests.yaml", "# moved\n" + tests),
    ]
    failed = []
    for path, text in edits:
        model.overlay(path, text)
        failed.append(model.test(cached=True).failed)
    assert failed == [True, False, True, False]
