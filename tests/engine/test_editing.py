"""What an editor asks. In a text, `|` is the cursor."""

import itertools
import re

import pytest

from tests.engine.test_lineage import SALES, sales
from tests.engine.test_plan import MODEL, classes
from tests.preview.shop import ORDER, SHOP, with_sql_step
from tests.support import encoded, engine_of
from winze_engine import BadRequest, Rejected
from winze_engine.editing.texts import Text

LEGACY = (SALES / "legacy.lineage").read_text()


def position(text, marked):
    left, _, right = marked.rpartition("|")
    before = text[: text.index(left + right)] + left
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1


def applied(engine, edits):
    paths = {edit.span.path for edit in edits}
    texts = {path: Text(path, engine.index.texts[path]) for path in paths}
    return {path: text.edited(e for e in edits if e.span.path == path).decode() for path, text in texts.items()}  # fmt: skip


def labels(engine, path, text, marked):
    return [choice.label for choice in engine.editor().complete(path, *position(text, marked))[0]]


@pytest.mark.parametrize(
    "old, typed, expected",
    [
        ("    owner: commerce", "    own|", ["owner"]),
        ("      total: {type: \"decimal(10,2)\", classification: internal}", "      total: {type: da|", ["date"]),
        ("      net: {type: \"decimal(10,2)\"}", "      net: {type: int, class|", ["classification"]),
        ("      net: {type: \"decimal(10,2)\"}", "      net:\n        required: |", ["true", "false"]),
        ("tie_break: [quantity]}", "tie_break: [quantity, pr|", ["price"]),
        ("      - {rule: referential, via: of, on_missing: quarantine}", "      - {rule: referential, |", ["via", "on_missing"]),
        ("      - {rule: in_enum, on_fail: flag}", "      - rule: length\n        m|", ["min", "max"]),
        ("      - {rule: in_enum, on_fail: flag}", "      - {rule: in_|", ["in_enum", "in_set"]),
        ("to: order, via: {order_id: id}, cardinality: many_to_one}", "to: order, via: {order_id: co|", ["code"]),
        ("target: order", "target: |", ["buyer", "code", "line", "member", "order", "part", "refund"]),
        ("  total: {from: $.total, transform: [{to_decimal: [10, 2]}]}", "  |", ["total"]),
        ("transform: [to_int], quality: [{rule: range, min: 0, max: 70, on_fail: quarantine}]}", "transform: [trim, to_d|", ["to_decimal"]),
        ("    transform: [{enum_map: [a, b]}]", "    transform:\n    - {strip_|", ["strip_prefix", "strip_suffix"]),
        ("  price: {recipe: each, from: {total: $.total, n: $.n}, direct: $.price}", "  price: {recipe: |", ["each"]),
        ("  net: {step: untax@1, from: {gross: $.total}, parameters: {rate: 0.2}}", "  net: {step: |", ["tag@1", "untax@1"]),
        ("  fee: {from: $.fee, currency_in: EUR}", "  fee: {from: $.fee, currency_in: {column: mo|", ["money"]),
        ("  fee: {from: $.fee, currency_in: EUR}", "  fee: {from: $.fee, transform: [{convert: [EUR, USD, pa|", ["paid_on"]),
        ("      till: {type: string, determines: [money]}", "      till: {determines: [mo|", ["money"]),
        ("fx_rates: {relation: fx, from: base, to: quote, rate: rate, valid_from: since, valid_to: until}", "fx_rates: {relation: refund, to: mo|", ["money"]),
        ("  - use: buyers@1", "  - use: |", ["buyers@1"]),
        ("    measures: [revenue, units, level]", "    measures: [revenue, un|", ["units"]),
        ("  order_total: {grain: order, agg: sum, expr: total}", "  order_total: {grain: order, expr: 2 * to|", ["total"]),
        ("    owner: commerce", "    owner: commerce  # own|", []),
    ],
)  # fmt: skip
def test_completion_on_a_line_that_is_half_typed(old, typed, expected):
    assert old in MODEL
    text = MODEL.replace(old + "\n", typed.replace("|", "") + "\n", 1)
    before = MODEL[: MODEL.index(old + "\n")] + typed
    engine = engine_of({"model.yaml": text.encode()})  # As bytes, a blank line keeps its indent.
    diagnostics = engine.diagnostics()
    assert labels(engine, "model.yaml", text, before) == expected
    assert engine.diagnostics() == diagnostics


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("so|", ["source"]),
        ("source |", ["target", "library", "model"]),
        ("source target |", ["crm", "legacy", "warehouse"]),
        ("source target warehouse schema |", ["bronze", "gold", "silver"]),
        ('source target legacy schema dbo table "Ord|', ["Order Header"]),
        ("source target warehouse schema silver table order |", ["column", "as"]),
        ("source target warehouse schema silver table order column em|", ["email"]),
        (
            "source library common target common schema public table country column |",
            ["code", "name"],
        ),
        ('source model "sources/erp" target erp schema dbo table |', ["party"]),
    ],
)
def test_completion_of_each_part_of_a_reference(typed, expected):
    marked = "\nmapping new {\n  " + typed
    text = LEGACY + marked.replace("|", "")
    assert labels(sales(**{"legacy.lineage": text}), "legacy.lineage", text, marked) == expected


def test_only_a_new_document_of_the_model_is_offered_a_version_key():
    engine = sales(**{"new.yaml": "mapp", "compose.yaml": "services: {}\nmapp"})
    assert labels(engine, "new.yaml", "mapp", "mapp|") == ["mapping_version"]
    assert labels(engine, "compose.yaml", "services: {}\nmapp", "mapp|") == []
    assert labels(engine, ".github/unread.yaml", "", "|") == []


def test_hover_tells_the_type_the_sources_and_what_lies_downstream():
    text = (SALES / "serving.yaml").read_text()
    markdown, span = sales().editor().hover("serving.yaml", *position(text, "expr: to|tal"))
    assert span.end_column - span.column == len("total")
    for fact in ("decimal(10,2)", "bronze.legacy__orders.amount", "exposure:weekly_sales"):
        assert fact in markdown


def test_hover_counts_what_a_key_moves_as_downstream_of_it():
    text = (SALES / "orders.yaml").read_text()
    markdown, _ = sales().editor().hover("orders.yaml", *position(text, "i|d: {type"))
    assert "exposure:weekly_sales" in markdown.partition("Feeds:")[2]


@pytest.mark.parametrize(
    "path, marked, target",
    [
        ("legacy.lineage", "table country column co|de", ("../common/countries.lineage", 4)),
        ("legacy.lineage", "table order column e|mail", ("orders.yaml", 11)),
        ("orders.yaml", "tidy|_code@1", ("../common/tidy_code.yaml", 1)),
        ("serving.yaml", "measures: [rev|enue]", ("serving.yaml", 3)),
        ("serving.yaml", "base: o|rder", ("orders.yaml", 3)),
    ],
)
def test_definition(path, marked, target):
    span = sales().editor().definition(path, *position((SALES / path).read_text(), marked))
    assert (span.path, span.line) == target


def test_references_and_symbols():
    editor = sales().editor()
    found = editor.references(
        "orders.yaml", *position((SALES / "orders.yaml").read_text(), "e|mail")
    )
    assert [(span.path, declares) for span, declares in found] == [
        ("legacy.lineage", False),
        ("orders.yaml", True),
        ("orders.yaml", False),
    ]
    assert [s["name"] for s in editor.symbols("serving.yaml", "")] == [
        "revenue",
        "orders",
        "weekly_sales",
    ]
    assert [(s["kind"], s.get("container")) for s in editor.symbols(None, "EMAIL")] == [
        ("mapping", None),
        ("field", "order"),
        ("column", "crm.public.contact"),
    ]


def test_every_field_can_be_renamed_and_the_plan_calls_it_a_rename():
    block_style = MODEL.replace(
        "placed: {type: date, description: When.}", "placed:\n        type: date  # Why."
    )
    block_style = block_style.replace(
        "expr: quantity < 50", 'expr: "\\"quantity\\" < 50 OR note = \'quantity\'"'
    )
    block_style = block_style.replace(
        "filter: [{dimension: note,",
        "filter: [{dimension: o_total, op: gt, values: [0]}, {dimension: note,",
    )
    block_style = block_style.replace("partition_by: [sold_day]", "partition_by: [o_placed]")
    base = engine_of(block_style)
    for entity in ("order", "line", "member"):
        for field in base.get(f"entity/{entity}")["fields"]:
            if field["name"] == "code":
                continue
            edits = base.editor().rename(f"field/{entity}.{field['name']}", "fresh")
            found = engine_of(applied(base, edits)).plan(base)
            assert classes(found)[f"field/{entity}.fresh"] == "rename"
            for change in found["changes"]:
                for detail in change["detail"].split("; "):
                    assert re.fullmatch(r"is renamed from \S+|\S+ is now \S+", detail), (
                        field,
                        change,
                    )


@pytest.mark.parametrize("names", ["b c", "b c d", "b day", "b day c"])
def test_a_field_may_be_renamed_again_whichever_name_was_deployed(names):
    versions = [SHOP]
    for old, new in itertools.pairwise(["day", *names.split()]):
        engine = engine_of(versions[-1])
        versions.append(
            versions[-1] | applied(engine, engine.editor().rename(f"field/order.{old}", new))
        )
    for name, files in zip(["day", *names.split()], versions, strict=True):
        found = classes(engine_of(versions[-1]).plan(engine_of(files)))
        assert set(found.values()) <= {"rename", "additive"}
        assert (found.get(f"field/order.{new}") == "rename") == (name != new)


@pytest.mark.parametrize(
    "written", ["'a'", "[a, 'b']", "[a, b,]", "\n            - a\n            - 'b'  # Why."]
)
def test_a_former_name_joins_the_others_however_they_are_written(written):
    field = f"day:\n            type: date\n            renamed_from: {written}"
    engine = engine_of(SHOP | {"order.yaml": ORDER.replace("day: {type: date}", field)})
    engine.update(encoded(applied(engine, engine.editor().rename("field/order.day", "z"))))
    assert engine.get("entity/order")["fields"][-1]["renamed_from"] == [
        "a",
        *("b" if "b" in written else ""),
        "day",
    ]


def test_a_rename_leaves_sql_words_that_are_spelled_like_the_field():
    expr = "EXTRACT(day FROM {0} + INTERVAL '1' DAY) > 1".format
    rule = f'quality: [{{rule: expression, name: late, expr: "{expr("day")}", on_fail: flag}}]'
    engine = engine_of(SHOP | {"order.yaml": ORDER.replace("key:", f"{rule}\n        key:")})
    renamed = applied(engine, engine.editor().rename("field/order.day", "month"))
    assert expr("month") in renamed["order.yaml"]


def test_a_rename_cannot_capture_a_canonical_name_or_strand_a_sql_step():
    order = ORDER.replace('2)"}', '2)", canonical: net}')
    catalog = "{catalog_version: 1, vertical: a, canonical_fields: {net: {entity: order, type: 'decimal(10,2)'}}}"  # fmt: skip
    editor = engine_of(with_sql_step("domain") | {"order.yaml": order, "c.yaml": catalog}).editor()
    with pytest.raises(BadRequest, match="stands for `total`"):
        editor.rename("field/order.day", "net")
    with pytest.raises(BadRequest, match="step `probe` names `domain`"):
        editor.rename("field/order.domain", "host")


def test_an_entity_and_a_declared_column_are_renamed_everywhere():
    engine = sales()
    for symbol, name in [("entity/order", "sale"), ("column:legacy.dbo.Order Header.vat", "tax 1")]:
        engine.update(encoded(applied(engine, engine.editor().rename(symbol, name))))
    assert engine.diagnostics() == []
    rows = engine.lineage("column:legacy.dbo.Order Header.tax 1")["rows"]
    assert rows[1]["object"] == "column:warehouse.silver.sale.total"
    every_key = engine_of(MODEL)
    renamed = applied(every_key, every_key.editor().rename("entity/line", "item"))
    assert engine_of(renamed).diagnostics() == []


@pytest.mark.parametrize(
    "symbol, name, reason",
    [
        ("field/line.net", "Price", "is taken"),
        ("field/line.net", "True", "as a value"),
        ("field/line.net", "_source", "is kept for"),
        ("field/line.net", "o_total", "would break"),
        ("field/order.code", "number2", "step `buyers` names `code`"),
        ("field/buyer.n", "m", "made by a step"),
        ("entity/line", "order", "is taken"),
        ("library:common:column:a.b.c.d", "e", "read-only"),
    ],
)
def test_a_rename_that_would_collide_or_break_is_refused(symbol, name, reason):
    engine = engine_of(MODEL)
    with pytest.raises(BadRequest, match=reason):
        engine.editor().rename(symbol, name)
    assert engine.fingerprint() == engine_of(MODEL).fingerprint()


@pytest.mark.parametrize(
    "old, new",
    [
        ("owner: commerce", "ownr: commerce"),
        ("target: order", "target: ordr"),
        ("expr: quantity < 50", "expr: quantty < 50"),
        ("[trim]", "[trm]"),
        ("key: {id: {from: $.id}}\n", "key: {}\n"),
        ("key: {id: {from: $.id}}\n", "key:\n"),
    ],
)
def test_a_quick_fix_mends_the_model(old, new):
    engine = engine_of(MODEL.replace(old, new))
    [fix] = engine.editor().fixes("model.yaml", 1, 999)
    assert engine_of(applied(engine, fix.edits)).fingerprint() == engine_of(MODEL).fingerprint()


def test_quick_fixes_in_a_lineage_file_and_for_a_missing_section():
    engine = sales(**{"legacy.lineage": LEGACY.replace("silver table order", "silvr table ordr")})
    [fix] = engine.editor().fixes("legacy.lineage", 1, 999)
    assert applied(engine, fix.edits) == {"legacy.lineage": LEGACY}
    mapping = "mapping_version: 1\r\nsource: more\r\ntarget: order\r\nkey: {id: {from: $.id}}\r\n"
    orders = (SALES / "orders.yaml").read_text().replace('(10,2)"}', '(10,2)", required: true}')
    engine = sales(**{"orders.yaml": orders, "more.yaml": mapping.encode()})
    [fix] = engine.editor().fixes("more.yaml", 1, 9)
    engine.update({"more.yaml": applied(engine, fix.edits)["more.yaml"].encode()})
    assert engine.diagnostics() == []


def test_the_sql_of_what_is_under_the_cursor():
    engine = sales()
    found = engine.editor().inspect(
        "orders.yaml", *position((SALES / "orders.yaml").read_text(), "$.am|ount")
    )
    assert (found["built"], found["lineage"]) == ("entity/order", "table:warehouse.silver.order")
    files = engine.sql(found["built"])
    assert next(iter(files)) == "models/silver/order__staged.sql"
    assert all(engine.build().artifacts[path].content == text for path, text in files.items())


COMMENTED = LEGACY.replace('  expression "net + vat"', '  # Gross.\n  expression "net + vat"')


def test_replacing_adding_and_deleting_a_mapping_change_only_its_text():
    engine = sales(**{"legacy.lineage": COMMENTED})
    editor, mapping = engine.editor(), engine.get("mapping/export_amount")
    saved = editor.put_mapping(mapping | {"expression": 'net\n"x"', "name": "a b"}, "export_amount")
    expected = COMMENTED.replace('"net + vat"', r'"net\n\"x\""').replace("export_amount", '"a b"')
    assert saved == {"legacy.lineage": expected.encode()}

    copy = engine.get("mapping/contact_email") | {"name": "copy"}
    engine.update(editor.put_mapping(copy, None))
    assert engine.get("mapping/copy")["inputs"] == copy["inputs"]
    assert engine.editor().delete_mapping("copy") == {"mappings.lineage": b""}
    start, end = COMMENTED.index("mapping export_amount"), COMMENTED.index("mapping export_country")
    assert (
        editor.delete_mapping("export_amount")["legacy.lineage"].decode()
        == COMMENTED[:start] + COMMENTED[end:]
    )


@pytest.mark.parametrize(
    "change, field",
    [
        ({"target": "contact.email"}, "target"),
        ({"target": "library:common:column:common.public.country.code"}, "target"),
        ({"inputs": []}, "inputs"),
        ({"inputs": [{"source": "column:crm.public.contact.email"}, {"source": "column:crm.public.contac.email"}]}, "inputs.1"),
        ({"name": ""}, "name"),
        ({"name": "export_country"}, "name"),
        ({"name": "order.legacy__orders"}, "name"),
        ({"inputs": [{"source": "column:warehouse.silver.order.total", "alias": "a\tb"}]}, "inputs.0"),
        ({"properties": {"a\tb": "c"}}, "properties"),
    ],
)  # fmt: skip
def test_an_invalid_mapping_is_never_written_and_its_field_is_named(change, field):
    engine = sales()
    with pytest.raises(Rejected) as rejection:
        engine.editor().put_mapping(engine.get("mapping/export_amount") | change, "export_amount")
    assert [error.field for error in rejection.value.errors] == [field]
    assert engine.fingerprint() == sales().fingerprint()
