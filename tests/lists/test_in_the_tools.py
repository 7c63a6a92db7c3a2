"""What preview, masking, lineage, plan, merge and the editor make of a mapping with a list."""

import json

import pytest

import winze
from tests.engine.test_editing import applied, labels, position
from tests.support import encoded, engine_of
from winze_engine import BadRequest

MODEL = """\
spec_version: 1
entities:
  order_line:
    grain: one line of an order
    key: [order_id, line_no]
    dedupe: {keep: latest_by, field: placed_at}
    quarantine: {retention: 30d}
    fields:
      order_id: {type: string}
      line_no: {type: int}
      platform: {type: string}
      sku: {type: string}
      note: {type: string, classification: pii}
      note_ref: {type: string}
      net: {type: "decimal(12,2)"}
      placed_at: {type: timestamp}
---
mapping_version: 1
source: eu_orders
target: order_line
where: $.status <> 'test'
each: {line: $.line_items}
per: [order_id]
key:
  order_id: {from: $.id}
  line_no: {position_of: line}
fields:
  platform: {value: eu_shop}
  sku: {from: $line.sku}
  note: {from: $line.note}
  note_ref: {hash: [$.id, $line.note]}
  net: {expr: $line.quantity * $line.price}
  placed_at: {from: $.created, transform: [{parse_ts: epoch_seconds}]}
---
metrics_version: 1
metrics: {revenue: {grain: order_line, agg: sum, expr: net}}
"""
GOOD = {"sku": "mug", "note": "hush", "quantity": 3, "price": 0.1}
ORDERS = [
    ("a", 1, "ok", [GOOD, GOOD, GOOD]),
    ("a", 2, "ok", [GOOD | {"price": "free"}, GOOD]),
    ("b", 1, "ok", [GOOD]),
    ("b", 2, "test", [GOOD]),
    ("c", 1, None, [GOOD]),
    ("d", 1, "ok", []),
    ("e", 1, "ok", GOOD),
]


def preview(tmp_path, model=MODEL, orders=ORDERS):
    names = ("id", "created", "status", "line_items")
    sample = "\n".join(json.dumps(dict(zip(names, order, strict=True))) for order in orders)
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples/eu_orders.jsonl").write_text(sample)
    (tmp_path / "model.yaml").write_text(model)
    with winze.connect(shared=False) as client:
        return client.open(tmp_path).preview("order_line")


def test_a_preview_counts_every_element_and_masks_only_what_is_private(tmp_path):
    shown = preview(tmp_path)
    [row] = (dict(zip([c.name for c in shown.columns], row, strict=True)) for row in shown.rows)
    values = [row[name] for name in ("order_id", "line_no", "sku", "net", "note", "note_ref")]
    assert values == ["a", "2", "mug", "0.30", "•••", "•••"]
    counts = shown.counts
    assert (counts.kept, counts.rejected, counts.deduplicated) == (1, 2, 4)
    assert (counts.filtered, counts.filtered_null, counts.empty) == (2, 1, 1)
    assert [(bad.key, bad.rule, bad.raw) for bad in shown.bad_rows] == [
        ("a, 1", "net_coercible", {"$.line_items[*].price": "free", "$.line_items[*].quantity": "3"}),
        ("e", "each_coercible", {}),
    ]  # fmt: skip
    assert shown.missing_paths == [] and "hush" not in repr(shown)


def test_a_member_that_no_element_has_is_reported(tmp_path):
    [missing] = preview(tmp_path, MODEL.replace("$line.sku", "$line.skus")).missing_paths
    assert (missing.path, missing.nearest) == ("$.line_items[*].skus", "$.line_items[*].sku")


def stops(tmp_path, orders, model=MODEL):
    shown = preview(tmp_path, model, orders)
    return [audit.name.removeprefix("order_line_") for audit in shown.audits]


DEDUPE = "dedupe: {keep: latest_by, field: placed_at}"
INCREMENTAL = "materialization: incremental_by_key"
NO_IDS = "---\nsources_version: 1\nsources: {eu_orders: {loader: airbyte}}\n"


@pytest.mark.parametrize("kind", [DEDUPE, f"{DEDUPE}\n    {INCREMENTAL}"])
@pytest.mark.parametrize(
    "orders, expected",
    [
        ([("a", 1, "ok", [GOOD]), ("a", 1, "ok", [GOOD])], []),
        ([("a", 1, "ok", [GOOD]), ("a", 1, "ok", [GOOD, GOOD])], ["dedupe_tie"]),
        ([("a", 1, "ok", [GOOD]), ("a", 1, "ok", [])], ["dedupe_tie"]),
        ([("a", 1, "ok", [GOOD]), ("a", 1, "test", [GOOD])], ["dedupe_tie"]),
        ([("a", 1, "test", [GOOD]), ("a", 1, "test", [])], []),
        # A row that is left out needs a place only among rows that are not.
        ([("a", "junk", "test", [GOOD]), ("b", 1, "ok", [GOOD])], []),
        ([("a", "junk", "test", [GOOD]), ("a", 1, "ok", [GOOD])], ["casts"]),
    ],
)
def test_a_run_stops_where_the_latest_version_is_unknown(tmp_path, kind, orders, expected):
    assert stops(tmp_path, orders, MODEL.replace(DEDUPE, kind) + NO_IDS) == expected


@pytest.mark.parametrize("other", [("ok", []), ("test", [GOOD])])
def test_without_dedupe_two_versions_in_one_load_stop_it(tmp_path, other):
    orders = [("a", 1, "ok", [GOOD]), ("a", 2, *other)]
    assert stops(tmp_path, orders, MODEL.replace(DEDUPE, INCREMENTAL)) == ["key_unique"]


@pytest.mark.parametrize("kind", [DEDUPE, f"{DEDUPE}\n    {INCREMENTAL}"])
def test_dedupe_does_not_choose_between_two_elements_of_one_key(tmp_path, kind):
    model = MODEL.replace(DEDUPE, kind).replace("{position_of: line}", "{from: $line.quantity}")
    assert stops(tmp_path, [("a", 1, "ok", [GOOD, GOOD])], model) == ["key_unique"]


def changes(*edits):
    new = MODEL
    for before, after in zip(edits[::2], edits[1::2], strict=True):
        assert before in new
        new = new.replace(before, after)
    plan = engine_of(new).plan(engine_of(MODEL))
    moved = {row["object"] for row in plan["downstream_impact"]}
    return [change["class"] for change in plan["changes"]], "metric:revenue" in moved


@pytest.mark.parametrize(
    "edits, expected",
    [
        (("'test'", "'draft'"), (["restating"], True)),
        (("where: $.status <> 'test'\n", ""), (["restating"], True)),
        (("$.status <> 'test'", "($['status']  !=  'test')"), ([], False)),
        (("$line.", "$item.", "{line:", "{item:", "of: line", "of: item"), ([], False)),
        (("$.line_items", "$.refunds"), (["breaking"], True)),
        (("per: [order_id]", "per: [order_id, platform]"), (["restating"], True)),
        (("eu_shop", "uk_shop"), (["restating"], False)),
        (("[$.id, $line.note]", "[$line.note, $.id]"), (["restating"], True)),
        (("quantity * ", "quantity + "), (["restating"], True)),
    ],
)
def test_a_plan(edits, expected):
    assert changes(*edits) == expected


def test_lineage_says_what_a_column_decides():
    graph = engine_of(MODEL).graph()

    def fed_by(column):
        start = f"column:warehouse.bronze.eu_orders.{column}"
        edges = graph.neighbours(start, "downstream")
        return {(target.rpartition(".")[2], edge.through) for target, edge, _ in edges}

    tables = ("order_line", "order_line__reject", "mart_data_quality")
    assert fed_by("status") == {("raw", None), *((table, "filter") for table in tables)}
    values = ("line_no", "sku", "note", "note_ref", "net", "raw")
    assert fed_by("line_items") == {*((v, None) for v in values), *((t, "each") for t in tables)}


def renamed(marked, new_name, model=MODEL):
    engine = engine_of(model)
    editor = engine.editor()
    symbol, _, _ = editor.renamable("model.yaml", *position(model, marked))
    return applied(engine, editor.rename(symbol, new_name))["model.yaml"]


def test_a_rename_reaches_per_and_every_use_of_a_list():
    assert "per: [number]" in renamed("per: [or|der_id]", "number")
    expected = MODEL.replace("$line.", "$item.").replace("{line:", "{item:")
    assert renamed("* $li|ne.price", "item") == expected.replace("of: line", "of: item")
    with pytest.raises(BadRequest, match="cannot be used as a name"):
        renamed("{li|ne: $", "a b")


def test_a_rename_reaches_the_expressions_that_read_an_entity():
    model = MODEL + """---
sources_version: 1
sources: {lines: {entity: order_line}}
---
spec_version: 1
entities: {large: {grain: g, key: [id], fields: {id: {type: string}, twice: {type: "decimal(14,2)"}}}}
---
mapping_version: 1
source: lines
target: large
where: $.net > 9 AND $.sku <> '$.net'
key: {id: {hash: [$.order_id, $.net]}}
fields: {twice: {expr: $.net + $.net}}
"""  # fmt: skip
    text = renamed("      n|et: {type", "amount", model)
    assert text.count("$.amount") == 4 and text.count("$.net") == 1


@pytest.mark.parametrize(
    "old, typed, expected",
    [
        ("{position_of: line}", "{position_of: l|}", ["line"]),
        ("per: [order_id]", "per: [ord|]", ["order_id"]),
        ("{from: $line.sku}", "{from: $line.s|}", ["$line.sku"]),
        ("[$.id, $line.note]", "[$.id, $line.no|]", ["$line.note"]),
        ("* $line.price}", "* $line.pr|}", ["$line.price"]),
        ("where: $.status <> 'test'", "where: $.st|", ["$.status"]),
        ("{line: $.line_items}", "{line: $.line_|}", ["$.line_items"]),
        ("{parse_ts: epoch_seconds}", "{parse_ts: epoch_m|}", ["epoch_millis", "epoch_micros"]),
        ("{value: eu_shop}", "{ha|}", ["hash"]),
    ],
)
@pytest.mark.parametrize("is_closed", [True, False])
def test_completion(old, typed, expected, is_closed):
    element = "struct(sku text, note text, quantity int, price double)"
    columns = f'{{id: text, status: text, created: bigint, line_items: "{element}[]"}}'
    sources = f"sources_version: 1\nsources: {{eu_orders: {{columns: {columns}}}}}"
    engine = engine_of({"model.yaml": MODEL, "sources.yaml": sources})
    before, after = MODEL.split(old)
    left, right = typed.split("|")
    text = before + left + (right + after if is_closed else after[after.index("\n") :])
    engine.update(encoded({"model.yaml": text}))
    assert labels(engine, "model.yaml", text, before[-12:] + left + "|") == expected


def test_a_key_is_made_by_a_recipe_and_a_macro(tmp_path):
    model = """
catalog_version: 1
vertical: shops
canonical_fields:
  place:
    {entity: order_line, type: int, recipes: [{id: next, requires: [n], types: {n: int}, expr: n + 1}]}
---
manifest_version: 1
ref: shout
version: 1
kind: sql_macro
determinism: pure
runtime_lock: none
accepts: {text: string}
body: UPPER(:text)
---
spec_version: 1
entities:
  order_line:
    grain: one line
    key: [order_id, line_no]
    fields: {order_id: {type: string}, line_no: {type: int, canonical: place}}
---
mapping_version: 1
source: eu_orders
target: order_line
key:
  order_id: {step: shout@1, from: {text: $.id}}
  line_no: {recipe: next, from: {n: $.created}}
"""
    assert preview(tmp_path, model, [("a", 1, "ok", [])]).rows == [["A", "2"]]
