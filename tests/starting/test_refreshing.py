"""`init`, run again, brings `columns` up to date and changes nothing else."""

import json

import pytest

from tests.support import engine_of
from winze_engine.drafting import sqlmesh_catalog

HEAD = "sources_version: 1\nsources:\n  t:\n    schema: app\n"
NOW = {"id": "BIGINT", "day": "DATE", "new": "TEXT"}
BEFORE = (
    "# Ünï 😀\n---\nsources_version: 1\nsources: {other: {}}\n---\n"
    + HEAD
    + "    columns:  # theirs\n      id: int\t# key\n      old: text # gone\n"
    + "      # when\n      day: 'text'  # é\n\n    # after\n    description: x\n"
)
AFTER = BEFORE.replace("      old: text # gone\n", "").replace(
    "'text'  # é\n", "date  # é\n      new: text\n"
)


def refresh(data, columns=NOW):
    external = json.dumps([{"name": '"db"."app"."t"', "columns": columns}]).encode()
    catalog = sqlmesh_catalog({"external_models.yaml": external}, "duckdb")
    draft = engine_of({"s.yaml": data}).drafter().of_table(catalog.tables[0], catalog, False)
    assert not draft.entities
    return draft.files.get("s.yaml", data), draft.notes


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_comments_line_ends_and_the_encoding_stay(line_end, encoding):
    before, after = (text.replace("\n", line_end).encode(encoding) for text in (BEFORE, AFTER))
    told = "`t`: new columns `new`; another type in `day`; gone are `old`"
    assert refresh(before) == (after, [told])
    assert refresh(after) == (after, ["`t` is up to date"])


@pytest.mark.parametrize(
    "before, after",
    [
        ("columns: {a: int, id: int, day: text, b: int}\n", "columns: {id: int, day: date, new: text}\n"),
        ("columns: {id: int, day: date, new: text, a: int, b: int}", "columns: {id: int, day: date, new: text}"),
        ("columns: {}\n", "columns: {id: bigint, day: date, new: text}\n"),
        ("columns:\n", "columns: {id: bigint, day: date, new: text}\n"),
        ("columns: ~ # none\n", "columns: {id: bigint, day: date, new: text} # none\n"),
        ("columns:\n      id: int\n      a: int", "columns:\n      id: int\n      day: date\n      new: text"),
        (
            "columns: {\n      a: int,\n      # the key\n      id: int, day: date, new: text, # ours\n      b: int\n    }\n",
            "columns: {\n      # the key\n      id: int, day: date, new: text, # ours\n    }\n",
        ),
        (
            "columns:\n      day: >-\n        text\n      id: any\n",
            "columns:\n      day: date\n      id: any\n      new: text\n",
        ),
        (
            "description: |\n      Hi\n\n# end\n",
            "description: |\n      Hi\n    columns:\n      id: bigint\n      day: date\n      new: text\n\n# end\n",
        ),
        (
            "columns:\n      id: &whole int\n      day: *whole\n",
            "columns:\n      id: &whole int\n      day: date\n      new: text\n",
        ),
    ],
    ids=range(10),
)  # fmt: skip
def test_each_layout_is_kept(before, after):
    assert refresh(f"{HEAD}    {before}".encode())[0].decode() == f"{HEAD}    {after}"


def test_a_source_that_ends_in_an_alias_gets_the_columns_itself():
    text = "sources_version: 1\nsources:\n  u:\n    schema: &s app\n  t:\n    schema: *s\n"
    after = text + "    columns:\n      id: int\n"
    assert refresh(text.encode(), {"id": "INT"})[0].decode() == after


@pytest.mark.parametrize(
    "sources",
    [
        "  t: {schema: app, columns: &both {id: int}}\n  u: {columns: *both}\n",
        "  u: {columns: &both {id: int}}\n  t: {schema: app, columns: *both}\n",
        "  u: &base {schema: app, columns: {id: int}}\n  t: {<<: *base}\n",
        "  t: {schema: app, columns: {old: &whole int, id: *whole}}\n",
    ],
)
def test_text_that_is_shared_is_left_to_the_user(sources):
    data = f"sources_version: 1\nsources:\n{sources}".encode()
    after, [note] = refresh(data)
    assert after == data
    assert "mend it by hand: new columns `day`, `new`" in note
