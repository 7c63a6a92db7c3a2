"""The `.lineage` language, its formatter, and selectors."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import EXAMPLES, engine_of
from winze_engine import format_lineage
from winze_engine.syntax.lineage.parser import tokens_of
from winze_selectors import BadSelector, Ref, parse_ref, table_of

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)

TIDY = r"""# About the file.
target a {
  schema s {
    table "é.t 100%" {  # Why it has that name.
      column x decimal(12,2)

      # About y.
      column y "any text"
    }
  }
}

mapping m {
  target target a schema s table "é.t 100%" column x
  source target a schema s table "é.t 100%" column y as column
  expression "  x # not a comment\n\"q\" \u00e9 "
  notes "word"
  property owner "growth"
}

# The end.
"""
NAMES = st.text(min_size=1, max_size=6) | st.sampled_from([".", "%", "%2E", ":", "column:", "a.b"])


@seeded
@given(NAMES, NAMES, NAMES, st.none() | NAMES, st.sampled_from([None, "library", "model"]), NAMES)
def test_a_selector_gives_back_what_it_was_made_from(target, schema, table, column, kind, origin):
    reference = Ref(target, schema, table, column, **({kind: origin} if kind else {}))
    assert parse_ref(str(reference)) == reference
    assert table_of(str(reference)) == str(reference.with_column(None))


@pytest.mark.parametrize("text", ["table:a.b", "column:a.b.c", "table:a.b.c%", "table:a.b.%FF", ""])
def test_a_malformed_selector_is_refused(text):
    with pytest.raises(BadSelector):
        parse_ref(text)


def test_an_expression_is_kept_exactly():
    mapping = engine_of({"a.lineage": TIDY}).get("mapping/m")
    assert mapping["expression"] == '  x # not a comment\n"q" é '
    assert mapping["inputs"] == [{"source": "column:a.s.é%2Et 100%25.y", "alias": "column"}]
    assert mapping["anchor"] == {"path": "a.lineage", "line": 13, "column": 9}


@pytest.mark.parametrize(
    "data", [TIDY.encode("utf-8-sig"), TIDY.encode("utf-16"), TIDY.replace("\n  ", "\r\t").encode()]
)
def test_a_file_means_the_same_however_it_was_saved(data):
    assert engine_of({"a.lineage": data}).export() == engine_of({"a.lineage": TIDY}).export()


def test_formatting_tidies_and_leaves_a_tidy_or_a_broken_file_alone():
    messy = TIDY.replace("target a {\n  schema s", '\n\ntarget "a"{schema   s').replace(
        "(12,", " ( 12, "
    )
    assert format_lineage(messy.replace("}\n\nmapping", "} mapping").encode()) == TIDY.replace(
        "file.\n", "file.\n\n"
    ).encode()  # fmt: skip
    windows = TIDY.replace("\n", "\r\n").encode()
    assert format_lineage(windows) == windows
    assert format_lineage(b"mapping m {") is None
    for path in EXAMPLES.rglob("*.lineage"):
        assert format_lineage(path.read_bytes()) == path.read_bytes()


GAPS = st.sampled_from([" ", " ", " ", "\t ", "\n", "\n\n\n", " # note {\n", "\n# own line\n"])
WORDS = [token for token in tokens_of(TIDY) if token[0] not in "\n#"]
# A name must stay on its keyword's line, so those gaps are left as they are.
BREAKS = [
    number
    for number, word in enumerate(WORDS)
    if word in ("{", "}", "schema", "table", "mapping", "source", "as", "notes", "property")
]


@seeded
@given(st.lists(GAPS, min_size=len(BREAKS), max_size=len(BREAKS)))
def test_formatting_keeps_meaning_and_comments_and_is_idempotent(gaps):
    before = dict(zip(BREAKS, gaps, strict=True))
    text = "".join(before.get(number, " ") + word for number, word in enumerate(WORDS))
    tidy = format_lineage(text.encode())
    assert format_lineage(tidy) == tidy
    assert engine_of({"a.lineage": tidy}).export() == engine_of({"a.lineage": TIDY}).export()
    comments = [[t for t in tokens_of(version) if t[0] == "#"] for version in (text, tidy.decode())]
    assert comments[0] == comments[1]


PIECES = st.sampled_from([*WORDS, "\n", '"', "\\", "#", "library", "model", '"\\ud800"', '""'])


@seeded
@given(st.lists(PIECES | st.text(max_size=3), max_size=60).map(" ".join) | st.binary(max_size=40))
def test_any_text_is_answered_and_never_a_crash(text):
    data = text if isinstance(text, bytes) else text.encode()
    engine = engine_of({"a.lineage": data})
    line_count = len(re.findall(rb"\r\n?|\n", data)) + 1
    assert all(1 <= found.span.line <= line_count for found in engine.diagnostics())
    engine.export()
    tidy = format_lineage(data)
    assert tidy is None or engine_of({"a.lineage": tidy}).fingerprint() == engine.fingerprint()
