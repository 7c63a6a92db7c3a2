"""Several loads in turn, with the archives and rejects that each leaves."""

import json
from random import Random

import pytest

from tests.history.things import INCREMENTAL, QUARANTINE, thing, versioned
from tests.lists.orders import COLUMNS, Model, Shop


def loads(*of_src, expect):
    return f"given: [{', '.join(f'{{src: {rows}}}' for rows in of_src)}]\nexpect: {{{expect}}}"


FIRST, SECOND = "[{id: a, n: 1}, {id: b, n: x}]", "[{id: a, n: 2}, {id: c, n: 3}]"


def test_an_incremental_entity_keeps_what_its_source_has_lost_and_a_full_one_does_not(run):
    tests = {"kept": loads(FIRST, SECOND, "[]", expect="thing: [{id: a, n: 2}, {id: c, n: 3}]")}
    assert run(thing(INCREMENTAL, QUARANTINE), **tests) == {"kept": []}
    lost = ["`thing` lacks {id: a, n: 2}", "`thing` lacks {id: c, n: 3}"]
    assert run(thing(QUARANTINE), **tests) == {"kept": lost}


@pytest.mark.parametrize("kind", [[INCREMENTAL], []])
def test_a_reject_is_open_until_a_later_row_supersedes_it(run, kind):
    assert run(
        thing(*kind, QUARANTINE),
        open=loads(FIRST, SECOND, expect="rejects/thing: [{id: b, failed_rules: n_coercible}]"),
        resolved=loads(FIRST, "[{id: b, n: 1}]", expect="rejects/thing: []"),
    ) == {"open": [], "resolved": []}


def test_versions_are_dated_by_their_loads_and_an_absent_row_ends(run):
    model = thing(INCREMENTAL, "scd: type2", declared="deleted_when: absent")
    versions = """thing: [
      {id: a, n: 1, valid_from: 2000-01-01, valid_to: 2000-01-02},
      {id: a, n: 2, valid_from: 2000-01-02, valid_to: null},
      {id: c, n: 3, valid_from: 2000-01-02, valid_to: 2000-01-03}]"""
    test = loads("[{id: a, n: 1}]", SECOND, "[{id: a, n: 2}]", expect=versions)
    assert run(model, versions=test) == {"versions": []}


@pytest.mark.parametrize("declared", [None, "loader: airbyte"])
def test_a_row_that_a_load_repeats_has_stayed(run, declared):
    old, bad = "{id: a, n: 1}", "{n: 0}"
    assert run(
        thing(INCREMENTAL, QUARANTINE, declared=declared),
        stays=loads("[]", f"[{old}, {bad}]", f"[{{id: a, n: 2}}, {old}, {bad}]", expect="thing: [{n: 2}], rejects/thing: [{id: null}]"),
    ) == {"stays": []}  # fmt: skip


def test_no_invented_id_settles_a_tie(run):
    test = "given: {src: [{id: a, v: 1, n: 1}, {id: a, v: 1, n: 2}]}\nstops_at: thing_dedupe_tie"
    assert run(versioned(), tie=test) == {"tie": []}


def test_erase_counts_in_a_single_load(run):
    test = loads(SECOND, expect="thing: [{id: c}]")
    assert run(thing(INCREMENTAL, """erase: ["id = 'a'"]"""), erased=test) == {"erased": []}


def test_an_entity_is_archived_as_a_source(run):
    copy = thing(INCREMENTAL, source="things", declared="entity: ENTITY").replace("thing:", "copy:")
    copy = copy.replace("target: thing", "target: copy").replace("ENTITY", "thing")
    test = loads("[{id: b, n: 1}]", SECOND, expect="copy: [{id: a}, {id: b}, {id: c}]")
    assert run(f"{thing()}---\n{copy}", kept=test) == {"kept": []}


def test_a_stop_before_the_last_load_is_a_failure(run):
    test = f"given: [{{src: {FIRST}}}, {{src: {SECOND}}}]\nstops_at: thing_casts"
    assert run(thing(INCREMENTAL), early=test) == {
        "early": ["load 1 stops at `thing_casts`: cannot read n in src, key (b)"]
    }


def test_seeded_loads_give_what_python_makes_of_them(run):
    model = Model("incremental", has_line_ids=True, is_merged=True)
    shop, given = Shop(Random(17), model), []
    for count in (8, 3, 6):
        shop.purge()
        shop.load(count)
        held = shop.versions[shop.purged :]
        given.append(
            {
                source: [dict(zip(names, v.row(), strict=True)) for v in held if v.source == source]
                for source, names in COLUMNS.items()
            }
        )
    rows = [
        dict(zip(("order_id", "line", "n", "shop"), row, strict=True)) for row in shop.current()
    ]
    assert rows
    test = f"given: {json.dumps(given, default=str)}\nexpect: {json.dumps({'line': rows})}"
    assert run(str(model), seeded=test) == {"seeded": []}
