"""Three-way merge by name."""

import random
import re

import pytest
import yaml

from tests.engine.test_plan import MODEL
from tests.support import EXAMPLES, engine_of
from winze_engine import merge_file

LINEAGE = (EXAMPLES / "lineage/sales/legacy.lineage").read_text()
NEW_MAPPING = (
    "\nmapping %s {\n  target target a schema b table c\n  source target a schema b table d\n}\n"
)
NET, VAT = (f'  source target legacy schema dbo table "Order Header" column {c} as {c}\n' for c in ("net", "vat"))  # fmt: skip


def edited(text, *edits):
    for before, after in edits:
        assert before in text
        text = text.replace(before, after, 1) if before else text + after
    return text


def merged(path, base, ours, theirs):
    result = merge_file(path, *(text.encode() for text in (base, ours, theirs)))
    return result and (result.content.decode(), list(result.conflicts))


def both(base, ours, theirs):
    path = "a.lineage" if base is LINEAGE else "a.yaml"
    return merged(path, base, edited(base, ours), edited(base, theirs))


@pytest.mark.parametrize(
    "base, ours, theirs",
    [
        (LINEAGE, ("", NEW_MAPPING % "a"), ("", NEW_MAPPING % "b")),
        (LINEAGE, ('"growth"', '"sales"'), ("is not null", "<> ''")),
        (LINEAGE, ("      column net", "      column a int\n      column net"), ("      column net", "      column b int\n      column net")),
        (LINEAGE, ('"net + vat"', '"net"'), ('"\n}\n\nmapping export_country', '"  # Gross.\n}\n\nmapping export_country')),
        (LINEAGE, (NET + VAT, VAT + NET), ('"net + vat"', '"net"')),
        (MODEL, ("      placed:", "      a: {type: int}\n      placed:"), ("      placed:", "      # Why.\n      b: {type: int}\n      placed:")),
        (MODEL, ("$.placed", "$.day"), ("parse_date: ISO8601", "parse_date: '%Y%m%d'")),
        (MODEL, ("units, level]", "units, level, a]"), ("]\n    flatten", ", b]\n    flatten")),
        (MODEL, ("coverage:", "  - {name: a}\ncoverage:"), ("coverage:", "  - name: b\n    to: c\ncoverage:")),
        (MODEL, ("'draft1'", "'test'"), ("{part: $.parts}", "{part: $.items}")),
        (MODEL, ("{value: north}", "{value: south}"), ("[$.kit, $.state]", "[$.kit]")),
        (MODEL, ("buyers@1\n", "buyers@2\n"), ("    seed: 1\n", "")),
        (MODEL, ("", "---\nmapping_version: 1\nsource: a\n"), ("", "---\nmapping_version: 1\nsource: b\n")),
        (MODEL, ("    owner: commerce\n", ""), ("An order.", "|\n      One\n      order.")),
    ],
)  # fmt: skip
def test_edits_to_different_fields_merge_cleanly_and_touch_nothing_else(base, ours, theirs):
    assert both(base, ours, theirs) == (edited(base, ours, theirs), [])


@pytest.mark.parametrize(
    "base, ours, theirs, field",
    [
        (LINEAGE, ('"net + vat"', '"net"'), ('"net + vat"', '"vat"'), "mapping/export_amount.expression"),
        (LINEAGE, (NET, ""), (VAT, VAT + NET.replace("as net", "as again")), "mapping/export_amount.inputs"),
        (LINEAGE, ('  property owner "growth"\n', ""), ("growth", "sales"), "mapping/contact_email.properties.owner"),
        (LINEAGE, ("vat money", "vat int"), ("vat money", "vat text"), "table:legacy.dbo.Order Header.vat"),
        (MODEL, ("$.placed", "$.a"), ("$.placed", "$.b"), "mapping/order.orders.fields.placed.from"),
        (MODEL, ("[trim]", "[trim, upper]"), ("[trim]", "[lower, trim]"), "mapping/order.orders.key.id.transform"),
        (MODEL, (", description: When.", ""), ("When.", "The day."), "entity/order.fields.placed.description"),
        (MODEL, ("  order_total: {grain: order, agg: sum, expr: total}\n", ""), ("  order_total", "  # Keep.\n  order_total"), "metric/order_total"),
    ],
)  # fmt: skip
def test_a_conflict_names_its_field_and_each_side_of_its_markers_is_that_edit(
    base, ours, theirs, field
):
    content, conflicts = both(base, ours, theirs)
    assert conflicts == [field]
    markers = re.compile(r"<{7} ours\n(.*?)={7}\n(.*?)>{7} theirs\n", re.DOTALL)
    assert markers.sub(r"\1", content) == edited(base, ours)
    assert markers.sub(r"\2", content) == edited(base, theirs)
    assert content.count("\n") <= base.count("\n") + 8


def test_line_ends_and_a_byte_order_mark_are_kept():
    def windows(text):
        return "\ufeff" + text.replace("\n", "\r\n").rstrip()

    edits = ("$.placed", "$.day"), ("commerce", "sales")
    versions = [MODEL, edited(MODEL, edits[0]), edited(MODEL, edits[1])]
    expected = windows(edited(MODEL, *edits)), []
    assert merged("a.yaml", *map(windows, versions)) == expected
    assert merged("a.yaml", *versions[:2], windows(versions[2])) == expected


@pytest.mark.parametrize(
    "path, base, ours, theirs",
    [
        ("ci.yaml", "a: 1\n", "a: 2\n", "a: 1\nb: 1\n"),
        ("a.yaml", MODEL, MODEL + "oops: [", MODEL),
        ("a.lineage", LINEAGE, LINEAGE, LINEAGE + "mapping {"),
        ("a.yaml", "spec_version: 1\na: &x 1\n", "spec_version: 1\n", "spec_version: 1\na: &x 1\nb: *x\n"),
    ],
)  # fmt: skip
def test_what_is_not_ours_or_cannot_be_read_is_left_to_a_merge_of_lines(path, base, ours, theirs):
    assert merged(path, base, ours, theirs) is None


def test_every_example_can_be_merged():
    for path in [*EXAMPLES.rglob("*.yaml"), *EXAMPLES.rglob("*.lineage")]:
        text = path.read_text()
        if path.parent.name != "samples" and (path.name != "winze.yaml" or "libraries" in text):
            assert merged(path.name, text, "# A.\n\n" + text, text + "# B.\n") == (
                f"# A.\n\n{text}# B.\n",
                [],
            )


def random_edits(rng, names):
    """For each object: its new text, or None to remove it."""
    return {name: rng.choice([None, f"v{rng.randrange(9)}"]) for name in names}


def as_lineage(objects, style):
    block = ['mapping %s {\n  notes "%s"\n}\n', 'mapping %s { notes "%s" } '][style % 2]
    return "".join(
        ("\n" * (style == 3) + f"# About {name}.\n") * (style > 1) + block % (name, text)
        for name, text in objects.items()
    )


def as_yaml(objects, style):
    metrics = {name: {"description": text, "requires": ["a"]} for name, text in objects.items()}
    document = {"metrics_version": 1, "metrics": metrics}
    return yaml.dump(document, sort_keys=False, default_flow_style=[False, None, True, False][style], indent=2 + style)  # fmt: skip


@pytest.mark.parametrize("seed", range(100))
@pytest.mark.parametrize("path, write", [("a.lineage", as_lineage), ("a.yaml", as_yaml)])
def test_edits_to_different_objects_merge_to_their_union_in_either_order(path, write, seed):
    rng = random.Random(seed)
    names = [f"m{number}" for number in range(12)]
    base = dict.fromkeys([*rng.sample(names, 6), "kept"], "old")
    rng.shuffle(names)
    edits = random_edits(rng, names[:4]), random_edits(rng, names[4:8])

    def version(*applied):
        objects = list(base.items())
        for name, text in (item for edit in applied for item in edit.items()):
            place = next((i for i, item in enumerate(objects) if item[0] == name), None)
            at = rng.randrange(len(objects) + 1) if place is None else place
            objects[at : at + (place is not None)] = [(name, text)] if text else []
        return write(dict(objects), seed % 4)

    ours, theirs, union = version(edits[0]), version(edits[1]), version(*edits)
    for sides in ((ours, theirs), (theirs, ours)):
        content, conflicts = merged(path, version(), *sides)
        assert conflicts == []
        assert engine_of({path: content}).export() == engine_of({path: union}).export()
        assert sorted(re.findall("#.*", content)) == sorted(re.findall("#.*", union))


METRICS = "metrics_version: 1\nmetrics:\n"
MAPPING = "mapping_version: 1\nsource: s\ntarget: t\nfields:\n  a: {from: $.a}\n"
TWO_MAPPINGS = MAPPING + "---\n" + MAPPING.replace(": s", ": s2")
ENTITY = "spec_version: 1\nentities:\n  %s:\n    grain: g\n"
TWO_ENTITIES = ENTITY % "a" + "---\n" + ENTITY % "b"
TARGET = "target a {\n  schema s {\n    table %s {\n      column c int\n    }\n  }\n}\n"
REMARKED = METRICS + "  a: {\n    agg: sum,  # One.\n    expr: x,  # Two.\n    owner: me\n  }\n"


def path_of(text):
    return "a.lineage" if text.startswith("target") else "a.yaml"


@pytest.mark.parametrize(
    "base, ours, theirs, field",
    [
        ("spec_version: 1\nrelationships:\n  - {name: r, via: {a: id}}\n", ("a: id", "a: id, b: b"), ("a: id", "a: id, c: c"), "relationship/r.via"),
        (TWO_MAPPINGS, ("source: s\n", "source: l1\n"), ("source: s\n", "source: l2\n"), "mapping/t.s.source"),
        (MAPPING, ("source: s\ntarget: t", "source: x\ntarget: y"), ("", "  b: {from: $.b}\n"), "mapping/t.s"),
        ("marts_version: 1\nmarts:\n  m:\n    flatten:\n      - {via: a, prefix: a_}\n", ("a_", "x_"), ("a_", "y_"), "mart/m.flatten.a_"),
        (MAPPING, ("", "  b: {from: $.b}\n"), ("", "  b: {from: $.b, transform: [upper]}\n"), "mapping/t.s.fields.b.transform"),
        (TWO_ENTITIES, ("---", "  n: {grain: g}\n---"), ("", "  n: {grain: h}\n"), "entity/n"),
        (TARGET % "x" + TARGET % "y", ("  }\n}", "    table n {}\n  }\n}"), ("    table y", "    table n {}\n    table y"), "table:a.s.n"),
        (METRICS + "  a:\n    filter: &x [p]\n", ("&x", "&y"), ("[p]", "[q]"), "metric/a.filter"),
        (METRICS + "  a: &x {agg: sum}\n  b: {agg: min}\n", ("", "  c: *x\n"), ("b: {", "b: &x {"), "metric/c"),
        (METRICS + "  a:\n    expr: x\n    agg: sum\n", ("expr: x", "expr: |\n      x + y"), ("    agg", "      # Why.\n    agg"), "metric/a.expr"),
        (METRICS + "  a:\n    filter:\n      # Why.\n      - {op: eq}\n", ("      # Why.\n", ""), ("eq", "ne"), "metric/a.filter"),
    ],
)  # fmt: skip
def test_a_merge_that_would_say_what_neither_side_wrote_conflicts(base, ours, theirs, field):
    for sides in ((ours, theirs), (theirs, ours)):
        content, conflicts = merged(path_of(base), base, *(edited(base, side) for side in sides))
        assert conflicts == [field]
        assert "<<<<<<< ours\n" in content


@pytest.mark.parametrize(
    "base, ours, theirs, expected",
    [
        (TWO_MAPPINGS, ("source: s\n", "source: l1\n"), ("$.a", "$.b"), None),
        (TWO_ENTITIES, ("spec", ENTITY % "n" + "---\nspec"), ("", "    owner: me\n"), None),
        (TARGET % "x" + TARGET % "y", (TARGET % "x", ""), ("y {\n", "y {\n      column d int\n"), None),
        (REMARKED, ("    expr: x,  # Two.\n", ""), ("One.", "First."), None),
        (METRICS + "  a: &x {agg: sum}\n  b: *x\n", ("sum", "min"), ("{agg", "{expr: y, agg"), None),
        (METRICS + "  a: {requires: []}\n", ("[]", "[p]"), ("[]", "[q]"), ("[]", "[p, q]")),
        (METRICS[:-1] + " {}\n", (" {}", "\n  a: {}"), (" {}", "\n  b: {}"), (" {}", "\n  a: {}\n  b: {}")),
        (ENTITY % "a", ("", "    fields:\n      p: {}\n"), ("", "    fields:\n      q: {}\n"), ("", "    fields:\n      p: {}\n      q: {}\n")),
        (METRICS + "  a: {}\n# End.\n", ("", "  b: {}\n"), ("", "  c: {}\n"), ("", "  b: {}\n  c: {}\n")),
        ("target z {\n}\n", ("", TARGET % "x"), ("", TARGET % "y"), ("", TARGET % "x {\n      column c int\n    }\n    table y")),
        (METRICS + "  a: {}\n  # Part two.\n  z: {}\n", ("  z", "  b: {}\n  z"), ("  z", "  c: {}\n  z"), ("  z", "  b: {}\n  c: {}\n  z")),
    ],
)  # fmt: skip
def test_entries_are_followed_through_renames_moves_and_comments(base, ours, theirs, expected):
    union = edited(base, expected) if expected else edited(base, ours, theirs)
    assert merged(path_of(base), base, edited(base, ours), edited(base, theirs)) == (union, [])


@pytest.mark.parametrize("listed", ["hash: [$.kit, $.state]", "per: [kit, maker]"])
def test_a_hash_and_a_parent_are_each_one_value(listed):
    first, last = listed.replace("[", "[a, "), listed.replace("]", ", b]")
    _, conflicts = both(MODEL, (listed, first), (listed, last))
    assert len(conflicts) == 1
