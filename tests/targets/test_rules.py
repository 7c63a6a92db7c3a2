"""Each rule and check, on rows, in the real tools."""

import re
from decimal import Decimal

import pytest

from tests.runners import Stopped, anywhere, on, on_both_tools
from tests.support import EXAMPLES, compiled, engine_of, files_in
from tests.targets.small_models import entity, flags, load, mapping
from winze_engine import Refused

# A field's type, chain and rule; then values that pass, and values that fire it.
RULES = {
    "not_null": ("string", "", "not_null", ["", "a"], [None]),
    "range_min": ('"decimal(4,2)"', "{to_decimal: [4, 2]}", "range, min: 0.1", ["0.1"], ["0.09"]),
    "range_max": (
        "date",
        "{parse_date: ISO8601}",
        "range, max: 2024-01-01",
        ["2024-01-01"],
        ["2024-01-02"],
    ),
    "length_min": ("string", "", "length, min: 2", ["ab", "é "], ["é", "😀", ""]),
    "length_max": ("string", "", "length, max: 1", ["😀"], ["a "]),
    "pattern": ("string", "", r"pattern, regex: 'a\d|b'", ["a1", "b"], ["a1\n", "xb", "a٣"]),
    "in_enum": ("string", "{enum_map: [x, ex]}", "in_enum", ["x", "ex"], ["X", ""]),
    "in_set": ("int", "to_int", "in_set, values: [1, 010]", ["1", "10"], ["8"]),
    "unique": ("string", "", "unique", ["a", "A"], ["b", "b"]),
    "charset": (
        "string",
        "",
        "charset, allow: [U+0009-U+007E, U+1F600], forbid: [U+005C-U+005D]",
        ["", "a[^-&\n😀"],
        ["\\", "]", "é", "😁"],
    ),
    "coercible": ("int", "to_int, {coalesce: 0}", "coercible", ["", "1"], ["1.5"]),
    "normalize": ("string", "", "normalize, form: nfc", ["\u00e9"], ["e\u0301"]),
}


@anywhere("sqlmesh-duckdb", "dbt-postgres", "sqlmesh-spark", "dbt-trino", "sqlmesh-bigquery")
def test_each_field_rule_fires_on_just_its_violations(runner):
    lacks = "normalize" if runner.warehouse.dialect in ("spark", "databricks", "snowflake") else ""
    rules = {name: rule for name, rule in RULES.items() if name != lacks}
    rows, expected = [], {}
    for name, (_, _, _, good, bad) in rules.items():
        for number, value in enumerate([*good, *bad]):
            id = f"{name}{number}"
            values = dict.fromkeys(rules) | {"not_null": "", name: value}
            rows.append((id, *values.values()))
            expected[id] = f"f_{name}_{name}" if number >= len(good) else ""
    runner.warehouse.load("src", ["id", *(f"f_{name}" for name in rules)], rows)
    fields = ", ".join(f"f_{name}: {{type: {rule[0]}}}" for name, rule in rules.items())
    mapped = ", ".join(
        f"f_{name}: {{from: $.f_{name}, transform: [{chain}], "
        f"quality: [{{rule: {rule}, on_fail: flag}}]}}"
        for name, (_, chain, rule, _, _) in rules.items()
    )
    runner.deploy(entity("thing", fields) + mapping("src", "thing", mapped))
    assert flags(runner, "thing") == expected


def test_what_an_engine_cannot_do_is_refused_by_name():
    rule = "s: {from: $.s, quality: [{rule: normalize, form: nfc, on_fail: flag}]}"
    engine = engine_of(entity("thing", "s: {type: string}") + mapping("src", "thing", rule))
    with pytest.raises(Refused) as refusal:
        engine.build("sqlmesh", "spark")
    assert re.search("spark.*`normalize`", refusal.value.diagnostics[0].message)


def test_rules_are_one_set_with_inputs_per_source(runner):
    state = "state: {from: $.s, transform: [{enum_map: [%s]}], quality: [{rule: in_enum, on_fail: flag}]}"
    model = (
        entity("thing", "state: {type: string}, n: {type: int}", "quarantine: {retention: 1d}")
        + mapping("a", "thing", state % "1, open" + ", n: {from: $.n, transform: [to_int]}")
        + mapping("b", "thing", state % "S, shut")
    )
    load(runner, "a", ["id", "s", "n"], [("a1", "1", "1"), ("a2", "shut", "1"), ("a3", "1", "x")])
    load(runner, "b", ["id", "s"], [("b1", "S"), ("b2", "1")])
    runner.deploy(model)
    assert flags(runner, "thing") == {
        "a1": "",
        "a2": "state_in_enum",
        "b1": "",
        "b2": "state_in_enum",
    }
    rejected = "SELECT mapping, key_values ->> 'id', failed_rules FROM silver.thing__reject"
    assert runner.warehouse.rows(rejected) == [("thing.a", "a3", ["n_coercible"])]


@on_both_tools
def test_what_stops_a_cleaned_entity(runner):
    rules = "[{rule: range, min: 0, on_fail: quarantine}, {rule: range, min: -9, on_fail: fail}]"
    cleaning = "dedupe: {keep: latest_by, field: v, tie_break: []}, quarantine: {retention: 1d}"
    model = entity("thing", "v: {type: int}, n: {type: int}", cleaning) + mapping(
        "src",
        "thing",
        f"v: {{from: $.v, transform: [to_int]}}, n: {{from: $.n, transform: [to_int], quality: {rules}}}",
    )
    good = [("a", "1", "-50"), ("a", "2", "1"), ("a", None, "2"), ("b", "1", "-1")]
    load(runner, "src", ["id", "v", "n"], good)
    runner.deploy(model)
    for row, reason in [
        (("c", "1", "-10"), r"n_range_min.* fired in src, key \(c\)"),
        (("c", "new", "1"), r"cannot read v in src, key \(c\)"),
    ]:
        load(runner, "src", ["id", "v", "n"], [*good, row])
        with pytest.raises(Stopped, match=reason):
            runner.run()
    for change in ("_source_row_id = 'same'", "_load_id = NULL"):
        load(runner, "src", ["id", "v", "n"], good)
        runner.warehouse.rows(f"UPDATE bronze.src SET {change}")
        with pytest.raises(Stopped, match="thing_ingestion_columns"):
            runner.run()
    assert runner.warehouse.rows("SELECT id, n FROM silver.thing") == [("a", 1)]


@pytest.mark.slow
@on("dbt-duckdb")
def test_conservation_stops_an_entity_that_would_miss_a_row_and_lets_bronze_grow(runner):
    load(runner, "src", ["id"], [("a",), ("b",)])
    runner.deploy(entity("thing", "", "quarantine: {retention: 1d}") + mapping("src", "thing", ""))
    load(runner, "src", ["id"], [("a",), ("b",), ("c",)])
    runner.invoke("run", "--select", "thing")
    for lost in "ab":
        runner.warehouse.rows(f"DELETE FROM silver.thing__staged WHERE id = '{lost}'")
        with pytest.raises(Stopped, match="thing_conservation"):
            runner.invoke("run", "--select", "thing")


def test_without_quarantine_a_null_key_stops_a_deduplicated_entity(runner):
    dedupe = "dedupe: {keep: latest_by, field: _ingested_at, tie_break: [_load_id]}"
    load(runner, "src", ["id"], [("a",), (None,), (None,)])
    with pytest.raises(Stopped, match="thing_key_not_null"):
        runner.deploy(entity("thing", "", dedupe) + mapping("src", "thing", ""))


def orders(on_missing="flag", agreements=""):
    quality = f"quality: [{{rule: referential, via: of, on_missing: {on_missing}}}]"
    number = "{from: $.amount, transform: [to_int]}"
    return (
        entity("orders", "total: {type: int}")
        + mapping("heads", "orders", f"total: {number}")
        + mapping("lines", "line", f"order_id: {{from: $.order_id}}, amount: {number}")
        + entity(
            "line",
            "order_id: {type: string}, amount: {type: int}",
            f"quarantine: {{retention: 1d}}, {quality}",
        )
        + "relationships: [{name: of, from: line, to: orders, via: {order_id: id}, "
        + f"cardinality: many_to_one}}]\n{agreements}"
    )


def load_orders(runner, heads, lines):
    load(runner, "heads", ["id", "amount"], heads)
    load(runner, "lines", ["id", "order_id", "amount"], lines)


@pytest.mark.parametrize(
    "on_missing, orphan",
    [
        ("flag", [("orphan", "z", ["of_referential"])]),
        ("unknown_member", [("orphan", "__unknown__", ["of_referential"])]),
        ("quarantine", []),
    ],
)
def test_an_orphan_is_routed_and_a_null_reference_is_none(runner, on_missing, orphan):
    load_orders(runner, [("a", 1)], [("child", "a", 1), ("loose", None, 1), ("orphan", "z", 1)])
    runner.deploy(orders(on_missing))
    rows = runner.warehouse.sorted("SELECT id, order_id, _quality_flags FROM silver.line")
    assert rows == [("child", "a", []), ("loose", None, []), *orphan]


AGREEMENTS = """
coverage: [{name: has_lines, relationship: of, on_fail: ON_FAIL}]
reconcile:
  - {name: totals, left: sum(line.amount) by order_id, right: orders.total, tolerance: 1, on_fail: ON_FAIL}
"""
COUNTS = "SELECT (SELECT COUNT(*) FROM silver.orders), (SELECT COUNT(*) FROM silver.line)"


@anywhere("dbt-duckdb", "sqlmesh-postgres")
def test_a_failed_check_between_entities_holds_both_back(runner):
    heads, lines = [("a", 10)], [("1", "a", 4), ("2", "a", 5)]
    load_orders(runner, heads, lines)
    runner.deploy(orders(agreements=AGREEMENTS.replace("ON_FAIL", "fail")))
    for more_heads, more_lines, reason in [
        ([("b", 0)], [("3", "a", 1)], r"has_lines_coverage: orders \(b\)"),
        ([("b", 5)], [("3", "b", 3)], r"totals_reconcile: .* \(b\)"),
    ]:
        load_orders(runner, heads + more_heads, lines + more_lines)
        with pytest.raises(Stopped, match=reason):
            runner.run()
        assert runner.warehouse.rows(COUNTS) == [(1, 2)]


@pytest.mark.slow
@on("dbt-duckdb")
def test_an_entity_that_is_held_back_holds_back_the_one_that_must_agree_with_it(runner):
    model = orders(agreements=AGREEMENTS.replace("ON_FAIL", "fail"))
    load_orders(runner, [("a", 1)], [("1", "a", 1)])
    runner.deploy(model.replace("amount: {type: int}", "amount: {type: int, assert: {max: 5}}"))
    load_orders(runner, [("a", 9)], [("1", "a", 9)])
    with pytest.raises(Stopped, match="line__amount__max"):
        runner.run()
    assert runner.warehouse.rows("SELECT total FROM silver.orders") == [(1,)]


@on_both_tools
def test_a_flagged_check_between_entities_warns_and_publishes(runner):
    load_orders(runner, [("a", 10), ("b", 0)], [("1", "a", 4)])
    runner.deploy(orders(agreements=AGREEMENTS.replace("ON_FAIL", "flag")))
    assert runner.warehouse.rows(COUNTS) == [(2, 1)]
    if runner.target == "dbt":
        warned = [result.node.name for result in runner.invoke("test") if result.status == "warn"]
    else:
        warned = set(re.findall(r"'(\w+)' audit error", runner.reported))
    assert sorted(warned) == ["has_lines_coverage", "totals_reconcile"]


@on_both_tools
def test_each_source_has_its_own_direct_path_and_a_difference_stops_the_run(runner):
    recipe = "price: {recipe: per_unit, from: {total: $.%s, n: $.n}, direct: $.%s}"
    model = (
        entity("line", 'price: {type: "decimal(8,2)", canonical: price}')
        + mapping("a", "line", recipe % ("total", "each"))
        + mapping("b", "line", recipe % ("gross", "unit"))
        + mapping("c", "line", "")
        + "---\ncatalog_version: 1\nvertical: retail\ncanonical_fields:\n"
        + '  price: {entity: line, type: "decimal(8,2)", recipes: [{id: per_unit, '
        + "requires: [total, n], types: {total: int, n: int}, expr: total / n}]}"
    )
    load(runner, "a", ["id", "total", "n", "each"], [("a", 7, 2, "3.5")])
    load(runner, "b", ["id", "gross", "n", "unit"], [("b", 1, 3, "0.33")])
    load(runner, "c", ["id"], [("c",)])
    runner.deploy(model)
    assert runner.warehouse.sorted("SELECT id, price, price__direct FROM silver.line") == [
        ("a", Decimal("3.5"), Decimal("3.5")),
        ("b", Decimal("0.33"), Decimal("0.33")),
        ("c", None, None),
    ]
    for row, reason in [
        (("b", 1, 3, "0.34"), "line__price__direct"),
        (("b", 1, 0, None), "read price"),
    ]:
        load(runner, "b", ["id", "gross", "n", "unit"], [row])
        with pytest.raises(Stopped, match=reason):
            runner.run()


@on("sqlmesh-postgres", "dbt-postgres")
def test_grants_reach_postgres_and_the_longest_name_fits(runner):
    name, role = "e" * (32 if runner.target == "sqlmesh" else 51), f"{runner.target}_reader"
    runner.warehouse.rows(f"CREATE ROLE {role}")
    load(runner, "src", ["id"], [("a",)])
    runner.deploy(entity(name, "", f"grants: {{select: [{role}]}}") + mapping("src", name, ""))
    runner.run()
    may_read = f"SELECT has_table_privilege('{role}', 'silver.{name}', 'SELECT')"
    assert runner.warehouse.rows(may_read) == [(True,)]


@pytest.mark.slow
@on("dbt-duckdb")
def test_freshness_reaches_dbt_once_for_a_shared_source(runner):
    freshness = "freshness: {warn_after: 1h, error_after: %s}\n"
    runner.warehouse.load("src", ["id", "_ingested_at:TIMESTAMP"], [("a", "2024-01-01")])
    runner.compile(
        entity("a", "") + mapping("src", "a", "") + freshness % "9999w"
        + entity("b", "") + mapping("src", "b", "") + freshness % "2d"
    )  # fmt: skip
    with pytest.raises(Stopped, match="src"):
        runner.invoke("source", "freshness")


@pytest.mark.parametrize("target", ["sqlmesh", "dbt"])
def test_a_small_cleaned_entity_stays_reviewable(target):
    fields = (
        "n: {from: $.n, transform: [to_int], quality: [{rule: range, min: 0, on_fail: quarantine}]}, "
        "s: {from: $.doc.s, transform: [trim], quality: [{rule: not_null, on_fail: flag}]}"
    )
    cleaning = (
        "dedupe: {keep: latest_by, field: _ingested_at, tie_break: [_load_id]}, "
        "quarantine: {retention: 90d}"
    )
    model = entity("thing", "n: {type: int}, s: {type: string}", cleaning)
    files = compiled(model + mapping("a", "thing", fields) + mapping("b", "thing", fields), target)
    shared = compiled(entity("unfed", "", "quarantine: {retention: 90d}"), target)
    own = [text for path, text in files.items() if path.endswith(".sql") and path not in shared]
    assert sum(text.count("\n") for text in own) <= 550


@pytest.mark.parametrize("target", ["sqlmesh", "dbt"])
def test_no_file_of_an_incremental_entity_is_long(target):
    files = compiled(files_in(EXAMPLES / "cleaning"), target)
    lengths = [
        text.count("\n")
        for path, text in files.items()
        if "booking" in path and path.endswith(".sql")
    ]
    assert len(lengths) > 5 and max(lengths) <= 210
