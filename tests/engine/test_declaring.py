"""What saving and deleting a declared mapping do to comments, and how mistakes are told."""

import pytest

from tests.support import engine_of
from winze_engine import BadRequest, Rejected

TABLES = "target t { schema s { table a { column x int column y int column z int } } }"
TARGET = "  target target t schema s table a column x\n"
Y, Z = (f"  source target t schema s table a column {name}" for name in "yz")
ONE, TWO = (f"mapping {name} {{\n{TARGET}{Y}\n}}" for name in ("one", "two"))


def engine_with(text):
    return engine_of({"t.lineage": TABLES, "m.lineage": text})


def saved(text, **change):
    engine = engine_with(text)
    mapping = engine.get("mapping/one") | change
    return engine.editor().put_mapping(mapping, "one")["m.lineage"].decode()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"# File.\n\n# One.\n# More.\n{ONE} # End.\n\n# Two.\n{TWO}\n", f"# File.\n\n# Two.\n{TWO}\n"),
        (f"{TWO} # Two.\n  # One.\n  {ONE} # End.", f"{TWO} # Two.\n"),
        (f"# One.\n{ONE}\n{TWO}\n", f"{TWO}\n"),
        (f"# Two.\n{TWO} {ONE}\n", f"# Two.\n{TWO} \n"),
    ],
)  # fmt: skip
def test_a_deleted_mapping_takes_only_its_own_comments(before, after, line_end):
    editor = engine_with(before.replace("\n", line_end)).editor()
    assert editor.delete_mapping("one")["m.lineage"].decode() == after.replace("\n", line_end)


def test_a_new_source_or_property_inherits_no_comment():
    text = f'mapping one {{\n{TARGET}  # Y.\n{Y} as v # y\n  property a "1" # a\n}}'
    inputs = [{"source": "column:t.s.a.z", "alias": "v"}]
    expected = f'mapping one {{\n{TARGET}{Z} as v\n  property b "1"\n}}'
    assert saved(text, inputs=inputs, properties={"b": "1"}) == expected


def test_a_comment_that_stands_apart_outlives_the_line_below():
    text = f"mapping one {{\n{TARGET}\n  # The sources.\n\n  # Y.\n{Y}\n{Z}\n}}"
    inputs = [{"source": "column:t.s.a.z"}]
    assert saved(text, inputs=inputs) == text.replace(f"  # Y.\n{Y}\n", "")


def test_a_comment_inside_a_changed_line_moves_above_it():
    text = ONE.replace("table a column y", "table a # Why.\n    column y")
    inputs = [{"source": "column:t.s.a.y", "alias": "v"}]
    assert saved(text, inputs=inputs) == ONE.replace(Y, f"  # Why.\n{Y} as v")


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"inputs": []}, "inputs: this mapping has no source: add one"),
        ({"inputs": [{"source": "", "alias": "v"}]}, "inputs.0: no table or column is named: type part"),
        ({"target": "a.z"}, "target: `a.z` is not the full name of a table or a column: did you mean `column:t.s.a.z`?"),
        ({"target": "column:t.s.a.nothing"}, "target: `t.s.a` has no column `nothing`: type part"),
        ({"target": "column:t.s.a.x\n"}, "target: a name has 1 to 1000 characters"),
        ({"target": "library:l:column:t.s.a.x"}, "target: a library or another model is read-only, so it cannot be a target: choose"),
        ({"inputs": [{"source": "library:l:column:t.s.a.x"}]}, "inputs.0: there is no library `l`: type part"),
        ({"target": "table:t.s.a", "inputs": [{"source": "table:t.s.a"}], "expression": "1"}, "expression: a mapping of tables has no expression: empty this field"),
    ],
)  # fmt: skip
def test_a_mistake_is_told_in_the_words_of_a_form(change, told):
    with pytest.raises(Rejected) as rejected:
        saved(ONE, **change)
    [error] = rejected.value.errors
    assert f"{error.field}: {error.message}: {error.help}".startswith(told)


def test_a_mapping_is_given_as_written_with_its_mistakes():
    engine = engine_with(ONE.replace("column y", "column gone\n  nots").replace(TARGET, ""))
    mapping = engine.get("mapping/one")
    assert (mapping["inputs"], mapping["partial"]) == ([{"source": "column:t.s.a.gone"}], True)
    assert [error["field"] for error in mapping["mistakes"]] == ["inputs.0"]


def test_a_name_that_a_broken_file_may_declare_is_not_denied():
    with pytest.raises(BadRequest, match=r"may be in `m\.lineage`, which has an error"):
        engine_with(ONE.replace("mapping", "maping")).get("mapping/one")
