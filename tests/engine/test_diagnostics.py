"""Each file in diagnostics/ is a model with its expected diagnostics marked in place."""

import re
from pathlib import Path

import pytest

from tests.support import ROOT, codes, engine_of
from winze_engine import MAX_FILE_BYTES, Refused, Unreadable

CASES = sorted(path for path in (Path(__file__).parent / "diagnostics").iterdir())

ENTITY = """\
spec_version: 1
entities:
  item:
    grain: one row per item
    key: [id]
    fields:
      id: {type: string}
      size: {type: int}
"""
MAPPING = """\
mapping_version: 1
source: shop
target: item
key:
  id: {from: $.id}
"""


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_marked_lines_and_no_others_are_reported(case):
    text = case.read_text()
    expected = [
        (number, code)
        for number, line in enumerate(text.splitlines(), 1)
        for code in re.findall(r"# (?:error|warning): ([a-z-]+)", line)
    ]
    found = engine_of({case.name: text}).diagnostics()
    assert sorted((d.span.line, d.code) for d in found) == sorted(expected)
    assert all(d.message and d.help for d in found)


def test_the_docs_list_exactly_the_codes_that_the_engine_gives():
    documented = set(
        re.findall(r"^\| `([a-z-]+)`", (ROOT / "docs/diagnostics.md").read_text(), re.M)
    )
    source = "".join(path.read_text() for path in (ROOT / "engine").rglob("*.py"))
    givers = r"(?:Invalid|Problem|Flaw|Diagnostic|\.add|\.damage|\.flaw)\(\s*(?:\w+,\s*)?"
    given = set(re.findall(givers + r'"([a-z-]+)"', source))
    assert given <= documented
    assert {code for code in documented if f'"{code}"' not in source} == set()


def only(files):
    [diagnostic] = engine_of(files).diagnostics()
    return diagnostic


@pytest.mark.parametrize(
    "old, new, text, help",
    [
        ("{type: int}", "{tpye: int}", "tpye", "did you mean `type`?"),
        ("{type: int}", "{type: integer}", "integer", "did you mean `int`?"),
        ("{type: int}", "{type: decimal(12,2)}", "type", 'quote it: `type: "decimal(12,2)"`'),
        ("{type: int}", "{type:int}", "type:int", "put a space after the colon"),
        ("spec_version", "spec_verison", "spec_verison", "did you mean `spec_version`?"),
        ("spec_version: 1\n", "", "entities", "add `spec_version: ...`"),
        ("target: item", "target: iten", "iten", "did you mean `item`?"),
        ("{type: int}", '{description: "😀", type: itn}', "itn", "did you mean `int`?"),
    ],
)
def test_one_mistake_is_underlined_once_with_its_fix(old, new, text, help):
    found = only({"e.yaml": ENTITY.replace(old, new), "m.yaml": MAPPING.replace(old, new)})
    assert found.source_line[found.span.column - 1 : found.span.end_column - 1] == text
    assert found.help == help


def test_a_broken_file_does_not_make_its_names_unknown_elsewhere():
    found = only({"e.yaml": ENTITY + "  oops: [", "m.yaml": MAPPING})
    assert (found.code, found.span.path) == ("yaml", "e.yaml")


def test_a_name_declared_twice_shows_both_places():
    found = only({"a.yaml": ENTITY, "b.yaml": "\n# a copy\n" + ENTITY, "m.yaml": MAPPING})
    places = [(span.path, span.line) for span in (found.span, found.related[0].span)]
    assert (found.code, places) == ("duplicate-name", [("b.yaml", 4), ("a.yaml", 3)])


def test_differing_rules_name_both_documents():
    ruled = "fields: {size: {from: $.n, transform: [to_int], quality: [%s]}}"
    files = {
        "e.yaml": ENTITY,
        "a.yaml": MAPPING + ruled % "{rule: not_null, on_fail: flag}",
        "b.yaml": MAPPING.replace("shop", "till") + ruled % "",
    }
    found = only(files)
    assert {found.span.path, found.related[0].span.path} == {"a.yaml", "b.yaml"}


@pytest.mark.parametrize(
    "data, code",
    [
        (b"", "no-model"),
        (b"name: someone else's\nversion: 2\n", "no-model"),
        (b"spec_version: 1\nentities: " + b"[" * 100_000, "too-deep"),
        (b"#" * (MAX_FILE_BYTES + 1), "too-large"),
        (Unreadable("permission denied"), "unreadable"),
        (ENTITY.replace("per item", "per caf\xe9").encode("latin-1"), "encoding"),
        (
            b"spec_version: 1\na0: &a0 [x, x]\n"
            + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (i + 1, i + 1, i, i) for i in range(60)),
            "alias-expansion",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_a_model_is_refused_by_name(data, code):
    assert codes({"model.yaml": data}) == [code]


def test_other_tools_files_are_left_alone():
    others = {
        "chart.yaml": "{{- if .Values.x }}\n  a: [",
        "ci.yml": "on: push\non: pull\nsteps: !Ref x\npython_version: 3\n",
        "schema.yml": "version: 2\nmetrics:\n  - name: revenue\n",
        "list.yaml": "- a\n- b\n",
    }
    assert codes({"e.yaml": ENTITY, "m.yaml": MAPPING} | others) == []


def test_a_broken_model_still_answers_and_refuses_to_compile():
    engine = engine_of({"e.yaml": ENTITY.replace("int}", "itn}"), "m.yaml": MAPPING})
    assert [item["name"] for item in engine.list_objects("entities")] == ["item"]
    assert engine.get("mapping/item.shop")["anchor"] == {"path": "m.yaml", "line": 1, "column": 1}
    with pytest.raises(Refused) as refusal:
        engine.build()
    assert refusal.value.diagnostics == engine.diagnostics()


def test_a_name_that_postgres_would_cut_short_is_refused_there_only():
    files = {"e.yaml": ENTITY.replace("size", "s" * 64), "m.yaml": MAPPING}
    engine = engine_of(files)
    assert engine.build("sqlmesh", "duckdb").artifacts
    with pytest.raises(Refused) as refusal:
        engine.build("sqlmesh", "postgres")
    assert [d.code for d in refusal.value.diagnostics] == ["name-too-long"]
    assert codes(files | {"winze.yaml": "dialect: postgres"}) == ["name-too-long"]


MEASURED = """\
catalog_version: 1
vertical: shops
canonical_fields: {amount: {entity: sale, type: int}}
---
spec_version: 1
entities:
  sale: {grain: g, key: [day], fields: {day: {type: date}, n: {type: int, canonical: amount}}}
---
mapping_version: 1
source: shop
target: sale
key: {day: {from: $.day}}
fields: {n: {from: $.n, transform: [to_int]}}
---
metrics_version: 1
metrics: {total: {agg: sum, requires: [amount], additivity: flow}}
---
marts_version: 1
marts: {sales: {base: sale, grain: sale, measures: [total], flatten: [{date: day, role: sold}]}}
"""


@pytest.mark.parametrize(
    "right, wrong, code",
    [
        ("to_int", "to_itn", "unknown-transform"),
        ("$.n", "$$n", "bad-path"),
        ("{n: {from", "{m: {from", "unknown-field"),
        ("int, canonical", "itn, canonical", "unknown-type"),
        ("fields: {n: {from: $.n, transform: [to_int]}}", "", "unreachable-metric"),
    ],
)
def test_a_mistake_in_a_field_is_not_told_again_of_its_metric(right, wrong, code):
    assert codes(MEASURED) == []
    assert codes(MEASURED.replace(right, wrong)) == [code]
