"""A model as people save and type it."""

import jsonschema
import pytest
import yaml

from tests.engine.test_plan import MODEL
from tests.support import EXAMPLES, codes, compiled, engine_of, files_in
from winze_engine import is_spec, json_schema, ownership

CLEAN = """\
spec_version: 1
entities:
  item:
    grain: one row per café item
    key: [id]
    fields:
      id: {type: string, required: true}
      code: {type: string, required: true}
---
mapping_version: 1
source: shop
target: item
key:
  id: {from: "$.id", transform: [trim]}
fields:
  code: {from: "$.code", transform: [trim]}
"""
ANCHORED = CLEAN.replace("id: {type", "id: &text {type").replace(
    "code: {type: string, required: true}", "code: {<<: *text}"
)
REORDERED = CLEAN.replace("      id: {type: string, required: true}\n", "").replace(
    "\n---", "\n      id: {required: yes, type: string, description: ~}\n---"
)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n{CLEAN}---\n# the end".encode(),
        CLEAN.replace("[trim]", "[{trim: []}]").encode(),
        CLEAN.replace("[trim]", "[{trim: }]").encode(),
        CLEAN.replace("[trim]", "[{name: trim, args: []}]").encode(),
        ANCHORED.encode(),
        REORDERED.encode(),
    ],
)
def test_it_compiles_as_the_clean_file_does(data):
    assert compiled({"model.yaml": data}) == compiled(CLEAN)
    assert engine_of({"model.yaml": data}).fingerprint() == engine_of(CLEAN).fingerprint()


@pytest.mark.parametrize("word", ["no", "on", "010", "1.10", "2024-01-01", "1e3"])
def test_a_plain_scalar_is_the_text_as_typed(word):
    engine = engine_of(CLEAN.replace("[trim]", f"[{{nullif: {word}}}]"))
    [field, _] = engine.get("mapping/item.shop")["fields"]
    assert field["transform"] == [{"name": "nullif", "args": [word]}]


@pytest.mark.parametrize("null", ["null", "NULL", "~", "!!null null"])
@pytest.mark.parametrize(
    "before, after",
    [
        ("op: eq, values: [b]", "op: in, values: [b, %s]"),
        ("{rule: in_enum, on_fail: flag}", "{rule: in_set, values: [b, %s], on_fail: flag}"),
        ("renamed_from: number}", "renamed_from: number, assert: {enum: [a, %s]}}"),
        ("[trim]", "[{nullif: %s}]"),
        ("{enum_map: [a, b]}", "{enum_map: [%s, b]}"),
        ("[trim]", "[{step: tag@1, parameters: {mark: %s}}]"),
    ],
)
def test_a_bare_null_is_never_taken_for_a_value_of_text(null, before, after):
    assert before in MODEL
    [found] = engine_of(MODEL.replace(before, after % null)).diagnostics()
    assert f"an unquoted `{null.split()[-1]}`" in found.message and null in found.source_line
    assert engine_of(MODEL.replace(before, after % f'"{null}"')).diagnostics() == []


def test_a_name_that_is_a_bare_null_is_plain_text():
    engine = engine_of(MODEL.replace("name: of,", "name: null,").replace("via: of,", "via: null,"))
    assert {type(item["name"]) for item in engine.list_objects("relationships")} == {str}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("metrics_version: 1\nmetrics: {}", True),
        ("spec_version: 1\nentities: [", True),
        ("source: a\ntarget: b\nkey: {id: 1}", False),
        ("api_version: 1\nentities: {a: {}}", False),
        ("{{ template }}: [", False),
    ],
)
def test_only_a_version_key_gives_a_file_to_the_merge_driver(text, expected):
    assert is_spec("a.yaml", text.encode()) == expected


def test_the_schema_accepts_the_examples_and_refuses_a_typo():
    validator = jsonschema.Draft202012Validator(json_schema())
    texts = [text for path, text in files_in(EXAMPLES).items() if path.endswith(".yaml")]
    for text in texts:
        for document in yaml.safe_load_all(text):
            validator.validate(document)
    assert not validator.is_valid(next(yaml.safe_load_all(CLEAN.replace("grain", "grian"))))


def test_a_seal_tells_our_files_from_edited_and_copied_ones():
    path = "models/silver/item.sql"
    data = compiled(CLEAN)[path].encode()
    assert ownership(path, data) == ownership(path, data.replace(b"\n", b"\r\n")) == "intact"
    assert ownership(path, data + b"-- mine") == "edited"
    assert ownership("models/silver/copy.sql", data) == "foreign"
    assert ownership(path, b"SELECT 1") == "foreign"


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("  item:\n", "", 3, "expected a name"),
        ("  item:\n", "    item:\n", 4, "expected a name"),
        ("spec_version", "  spec_version", 2, "check the indentation"),
        ("fields:\n  code", "mapping_version: 1\nsource: till\nkey:\n  code", 15, "`---`"),
        ("spec_version: 1\n", "spec_version: 1\n" * 2, 2, "keep one"),
        ("café", "caf\f", 4, "U+000C"),
    ],
)
def test_a_slip_in_the_layout_is_one_diagnostic(old, new, line, words):
    text = CLEAN.replace("code: {type: string, required: true}", "code: {type: string}")
    [found] = engine_of(text.replace(old, new)).diagnostics()
    assert found.span.line == line
    assert words in found.message + found.help


def test_a_misspelt_rule_does_not_also_differ_from_the_other_mappings():
    rule = "quality: [{rule: not_null, on_fail: flag}]"
    text = CLEAN.replace('"$.code", transform: [trim]', f'"$.code", {rule}')
    other = text.partition("---\n")[2].replace("shop", "till")
    assert codes({"a.yaml": text, "b.yaml": other}) == []
    assert codes({"a.yaml": text.replace("not_null", "not_nul"), "b.yaml": other}) == ["bad-value"]
    assert codes({"a.yaml": text, "b.yaml": other.replace("not_null", "not_nul")}) == ["bad-value"]


def test_data_pasted_into_a_spec_is_not_reported_line_by_line():
    pasted = "".join(f"k{n}: 1\n" for n in range(20_000))
    assert codes(CLEAN + pasted) == ["unknown-key"] * 20
