"""What plan, lineage, the editor and merge know of sources."""

import pytest

from tests.engine.test_editing import applied, labels, position
from tests.engine.test_merge import edited, merged
from tests.engine.test_plan import MODEL, classes, moved, plan
from tests.support import codes, compiled, engine_of
from tests.targets.small_models import entity, mapping

DECLARED = "  legacy: {ref: staging.legacy}\n"


@pytest.mark.parametrize(
    "before, after, expected, moves_revenue",
    [
        ("table: line_items", "table: lines_v2", {"source/lines": "restating"}, True),
        ("$.op = 'D'", "$.op = 'X'", {"source/lines": "restating"}, True),
        ("$.op = 'D'", "( $['op']='D' )", {}, False),
        ("loader: fivetran", "loader: airbyte", {"source/lines": "restating"}, True),
        ("batch: int", "batch: bigint", {"source/lines": "additive"}, False),
        ("n: int, total", "n: double, total", {"source/lines": "restating"}, True),
        (DECLARED, "", {"source/legacy": "restating"}, False),
        (DECLARED, DECLARED + "  unread: {schema: raw}\n", {"source/unread": "additive"}, False),
        (DECLARED, DECLARED + "  orders: {}\n", {"source/orders": "additive"}, False),
        (DECLARED, DECLARED + "  orders: {schema: raw}\n", {"source/orders": "restating"}, True),
        ("table: orders", "table: sales_orders", {"entity/order": "breaking"}, True),
        ("materialization: view", "materialization: full", {"mart/buyers": "additive"}, False),
    ],
)
def test_each_change_to_a_source_or_a_table_has_its_class(before, after, expected, moves_revenue):
    found = plan(before, after)
    assert classes(found) == expected
    assert ("metric:revenue" in moved(found)) == moves_revenue
    assert not any(".bronze." in table for table in found["backfill_scope"])


@pytest.mark.parametrize(
    "settings, severity, table",
    [("schemas: {bronze: raw}", "restating", "silver.order"), ("schemas: {silver: x}", "breaking", "silver.line")],
)  # fmt: skip
def test_a_schema_in_the_settings_moves_the_tables_in_it(settings, severity, table):
    found = engine_of({"model.yaml": MODEL, "winze.yaml": settings}).plan(engine_of(MODEL))
    assert classes(found) == {"settings/winze.yaml": severity}
    assert f"table:warehouse.{table}" in found["backfill_scope"]


def test_lineage_runs_through_an_entity_that_is_a_source():
    engine = engine_of(MODEL.replace("renamed_from: number", "classification: pii"))
    code = "column:warehouse.silver.code.code"
    assert {
        row["object"] for row in engine.lineage(code, "upstream", direct_only=True)["rows"]
    } == {
        f"column:warehouse.{table}.code"
        for table in ("bronze.legacy", "bronze.orders_again", "silver.order", "bronze.orders")
    }
    assert [found["object"] for found in engine.get(code)["downstream_of"]] == [
        "column:warehouse.silver.order.code"
    ]
    assert engine.get("column:warehouse.bronze.lines.total")["type"] == "decimal(12,2)"
    [row] = engine.lineage(
        "column:warehouse.silver.line._ingested_at", "upstream", direct_only=True
    )["rows"]
    assert row["object"] == "column:warehouse.bronze.lines.at"


def test_cube_hides_what_is_private_in_an_entity_that_is_a_source():
    mart = "---\nmarts_version: 1\nmarts: {codes: {base: code, grain: code}}"
    for note, is_public in (("classification: pii", False), ("description: Open.", True)):
        files = compiled(MODEL.replace("renamed_from: number", note) + mart, "cube")
        assert ('"code"' in files["model/views/codes_view.yml"]) == is_public


def test_the_editor_completes_finds_and_renames():
    engine = engine_of(MODEL)
    editor = engine.editor()
    assert labels(engine, "model.yaml", MODEL, "order_id: {from: $.o|rder}") == ["$.op", "$.order"]
    assert labels(engine, "model.yaml", MODEL, "source: leg|acy") == ["legacy"]
    assert labels(engine, "model.yaml", MODEL, "deleted_when: $.op| = ") == ["$.op"]
    for marked, declared in (("source: li|nes", "  |lines:"), ("from: $.s|een", " |seen: text")):
        span = editor.definition("model.yaml", *position(MODEL, marked))
        assert (span.line, span.column) == position(MODEL, declared)
    assert "`fivetran`" in editor.hover("model.yaml", *position(MODEL, "source: li|nes"))[0]
    engine = engine_of(MODEL.replace("orders: silver.order", "orders: bronze.orders"))
    editor = engine.editor()
    renamed = applied(engine, editor.rename("field/order.code", "label"))["model.yaml"]
    assert "source: orders_again\ntarget: code\nkey: {code: {from: $.label}}" in renamed


def test_two_branches_add_sources_and_columns():
    ours = [(DECLARED, DECLARED + "  a: {schema: x}\n"), ("x: text}", "x: text, y: int}")]
    theirs = [(DECLARED, DECLARED + "  b: {schema: y}\n"), ("{id: text,", "{w: date, id: text,")]
    text, conflicts = merged("model.yaml", MODEL, edited(MODEL, *ours), edited(MODEL, *theirs))
    assert conflicts == []
    assert engine_of(text).fingerprint() == engine_of(edited(MODEL, *ours, *theirs)).fingerprint()
    tables = (edited(MODEL, ("line_items", name)) for name in "ab")
    assert merged("model.yaml", MODEL, *tables)[1] == ["source/lines.table"]


def test_checks_that_wait_for_each_other_are_a_cycle():
    def model(*compared):
        checks = ", ".join(
            f"{{name: {a}{b}, left: {a}.n, right: {b}.n, tolerance: 0, on_fail: fail}}"
            for a, b in compared
        )
        return (
            "sources_version: 1\nsources: {of_a: {entity: a}, of_c: {entity: c}}\n"
            + "".join(
                entity(name, "n: {type: int}") + mapping(source, name, "")
                for name, source in {"a": "t", "b": "of_a", "c": "t", "d": "of_c"}.items()
            )
            + f"---\nspec_version: 1\nentities: {{}}\nreconcile: [{checks}]"
        )

    assert codes(model("ad", "ab", "cd")) == []
    assert codes(model("ad", "cb")) == ["cycle", "cycle"]


def test_dbt_is_told_a_models_package():
    files = compiled(MODEL.replace("ref: staging.legacy", "ref: [shop, legacy]"), "dbt")
    assert "ref('shop', 'legacy')" in files["models/silver/code__staged.sql"]
