"""A warm engine gives a cold one's answers, and reruns only what an edit touches."""

import os
import random
import re
import subprocess
import sys
from hashlib import sha256

import pytest

from benchmarks import make_model
from tests.support import EXAMPLES, ROOT, compiled, encoded, engine_of, files_in
from winze_engine import BadRequest, Engine, Refused, cancellable
from winze_engine.incremental.memo import Family
from winze_engine.views.objects import LISTED

LEGACY = """\
target till {
  schema dbo {
    table sales {
      column price money
    }
  }
}
mapping export {
  target target warehouse schema bronze table market__receipts column price
  source target till schema dbo table sales column price as price
}
"""


SOURCES = """\
sources_version: 1
sources:
  market__receipts: {schema: market, loader: fivetran, deleted_when: $.void}
  bookings: {entity: booking}
---
spec_version: 1
entities:
  stay: {grain: g, key: [id], fields: {id: {type: string}}, table: stays}
---
mapping_version: 1
source: bookings
target: stay
key: {id: {from: $.booking_id}}
"""
SETTINGS = [
    None,
    "",
    "schemas: {silver: s, bronze: b}",
    "database: d",
    "target: dbt",
    "dialect: postgres",
    "dialect: spark\ntarget: cube",
]


def every_example():
    """All of them as one model, to have many kinds of declaration in play."""
    return {"legacy.lineage": LEGACY, "sources.yaml": SOURCES} | {
        name if name.startswith("steps/") else f"{folder.name}/{name}": text
        for folder in sorted(EXAMPLES.iterdir())
        if folder.is_dir() and not any(folder.rglob("winze.yaml"))
        for name, text in files_in(folder).items()
    }


def answers(engine):
    given = [engine.diagnostics(), engine.fingerprint(), engine.export()]
    for kind in LISTED:
        given += [engine.get(item["selector"]) for item in engine.list_objects(kind)]
    for table in engine.list_objects("tables"):
        given += [engine.lineage(table["selector"], level=level) for level in ("table", "column")]
    for stack in (("sqlmesh", "duckdb"), ("dbt", "duckdb"), ("cube", "duckdb"), (None, None)):
        try:
            given.append(dict(engine.build(*stack).artifacts))
        except (Refused, BadRequest) as refusal:
            given.append((str(refusal), getattr(refusal, "diagnostics", None)))
    return given


def random_edit(rng, files, original):
    path = rng.choice(sorted(files)) if files else None
    if rng.random() < 0.15:
        return {"winze.yaml": rng.choice(SETTINGS)}
    action = rng.choice(["swap", "swap", "drop", "cut", "move", "copy", "delete", "comment"])
    if path is None or rng.random() < 0.3:
        return dict.fromkeys(files) | original
    text = files[path]
    lines = text.splitlines(keepends=True) or [""]
    line = rng.randrange(len(lines))
    words = list(re.finditer(r"\w+", text))
    if action == "swap" and words:
        word = rng.choice(words)
        return {path: text[: word.start()] + rng.choice(words)[0] + text[word.end() :]}
    other = f"moved/{rng.randrange(4)}.{path.rpartition('.')[2]}"
    return {
        "drop": {path: "".join(lines[:line] + lines[line + 1 :])},
        "cut": {path: text[: rng.randrange(len(text) + 1)]},
        "move": {path: None, other: text},
        "copy": {other: text},
        "comment": {path: "".join([*lines[:line], "# a note\n", *lines[line:]])},
    }.get(action, {path: None})


@pytest.mark.parametrize("seed", range(8))
def test_after_any_edits_every_answer_equals_a_cold_build(seed):
    rng = random.Random(seed)
    original = every_example()
    files, warm = dict(original), engine_of(original)
    mirror, revision = {}, 0
    for _ in range(40):
        edit = random_edit(rng, files, original)
        files = {path: text for path, text in (files | edit).items() if text is not None}
        warm.update(encoded(edit))
        if rng.random() < 0.2:
            continue
        assert answers(warm) == answers(engine_of(files))
        if not any(d.severity == "error" for d in warm.diagnostics()):
            build = warm.build("sqlmesh", "duckdb")
            mirror |= {path: build.artifacts.get(path) for path in build.changed_since(revision)}
            revision = build.revision
            assert {path: file for path, file in mirror.items() if file} == build.artifacts


def planned(new, old):
    try:
        return new.plan(old)
    except Refused as refusal:
        return str(refusal), refusal.diagnostics


@pytest.mark.parametrize("seed", range(2))
def test_a_base_that_shares_the_models_work_answers_as_one_that_does_not(seed, monkeypatch):
    rng = random.Random(seed)
    original = every_example()
    new = engine_of(original)
    for _ in range(6):
        files, old = dict(original), Engine(like=new)
        old.update(encoded(files))
        for _ in range(2):
            edit = random_edit(rng, files, original)
            files = {path: text for path, text in (files | edit).items() if text is not None}
            old.update(encoded(edit))
            with monkeypatch.context() as patch:
                patch.setattr(Family, "borrow", lambda *_: None)
                alone = engine_of(files)
                expected = planned(new, alone)
            assert planned(new, old) == expected
            assert old.fingerprint() == alone.fingerprint()
        old.graph(lender=new)
        assert old.datasets() == alone.datasets()


def test_a_plan_works_out_only_what_differs_in_the_base():
    files = entity_files("a") | entity_files("b")
    new = engine_of(entity_files("a"))
    old, rerun = Engine(like=new), []
    old.update(encoded(files))
    old.index.trace = lambda name, args: rerun.append((name, *args))
    assert new.plan(old)["changes"]
    assert old.index.files["a.yaml"] is new.index.files["a.yaml"]
    families = ("problems_of", "_digest", "tables_touched")
    worked_out = {args[0] for name, *args in rerun if name in families}
    assert worked_out == {("entity", "b"), ("mapping", "b.shop_b")}


def test_a_question_cancelled_at_any_point_leaves_the_engine_right():
    class Cancelled(Exception):
        pass

    def checkpoint():
        if cancelled < limit and rng.random() < 0.05:
            raise Cancelled

    rng = random.Random(1)
    files = every_example()
    engine, cancelled = Engine(), 0
    for version in (files, {path: text.replace("sku", "code") for path, text in files.items()}):
        engine.update(encoded(version))
        limit = cancelled + 60
        while True:
            try:
                with cancellable(checkpoint):
                    given = answers(engine)
                break
            except Cancelled:
                cancelled += 1
        assert given == answers(engine_of(version))
    assert cancelled > 2


def entity_files(name):
    return {
        f"{name}.yaml": f"spec_version: 1\nentities: {{{name}: "
        "{grain: g, key: [id], fields: {id: {type: string}}, quarantine: {retention: 1d}}}",
        f"{name}_shop.yaml": f"mapping_version: 1\nsource: shop_{name}\ntarget: {name}\n"
        "key: {id: {from: $.id}}",
    }


def rerun_after(edit):
    engine = engine_of(entity_files("a") | entity_files("b"))
    engine.fingerprint()
    revision = engine.build().revision
    rerun = []
    engine.index.trace = lambda name, args: rerun.append((name, *args))
    engine.update(encoded(edit))
    engine.fingerprint()
    return rerun, engine.build().changed_since(revision)


def test_the_order_of_a_key_reaches_its_mart():
    files = files_in(EXAMPLES / "shops")
    files["mart.yaml"] = "marts_version: 1\nmarts: {lines: {base: order_line, grain: order_line}}"
    warm = engine_of(files)
    before = answers(warm)
    files["order_line.yaml"] = files["order_line.yaml"].replace(
        "order_id, line_no", "line_no, order_id"
    )
    warm.update(encoded(files))
    assert answers(warm) == answers(engine_of(files)) != before


def test_a_comment_or_a_move_reruns_nothing():
    text = entity_files("a")["a.yaml"]
    assert rerun_after({"a.yaml": "# a note\n" + text}) == ([], set())
    assert rerun_after({"a.yaml": None, "z/moved.yaml": text}) == ([], set())


def test_an_edit_to_a_mapping_reruns_only_that_entity():
    text = entity_files("a")["a_shop.yaml"].replace("$.id", "$.number")
    rerun, changed = rerun_after({"a_shop.yaml": text})
    mapping, entity = ("mapping", "a.shop_a"), ("entity", "a")
    assert set(rerun) == {
        mapping,
        ("pipeline", "a"),
        ("_is_counted", "a"),
        ("_summary", "a"),
        ("archive_of", "shop_a"),
        ("private_paths", "shop_a"),
        ("private_columns", "a"),
        ("_digest", mapping),
        ("problems_of", mapping),
        ("_refusals_of", mapping),
        ("problems_of", entity),
        ("files", entity),
    }
    assert changed == {"models/silver/a__staged.sql"}


def test_another_spelling_of_the_same_thing_stops_at_its_own_declaration():
    text = entity_files("a")["a_shop.yaml"].replace("$.id", "\"$['id']\"")
    mapping = ("mapping", "a.shop_a")
    assert rerun_after({"a_shop.yaml": text}) == ([mapping, ("_refusals_of", mapping)], set())


def test_a_mapping_saved_before_its_entity_recovers():
    files = entity_files("a")
    engine = engine_of({"a_shop.yaml": files["a_shop.yaml"]})
    assert [d.code for d in engine.diagnostics()] == ["unknown-name"]
    engine.update(encoded(files))
    assert engine.diagnostics() == []
    assert answers(engine) == answers(engine_of(files))


def test_memory_follows_the_model_and_not_its_past(monkeypatch):
    monkeypatch.setattr("winze_engine.incremental.memo._RECENT", 4)
    engine = engine_of(entity_files("a"))
    sizes = []
    for number in range(40):
        passing = entity_files(f"e{number}")
        for edit in (passing, dict.fromkeys(passing)):
            engine.update(encoded(edit))
            answers(engine)
        sizes.append(engine.index.size)
    assert max(sizes[20:]) <= max(sizes[:20])


def output_digest():
    engine = engine_of(every_example())
    output = engine.fingerprint(), engine.export(), sorted(compiled(every_example()).items())
    return sha256(repr(output).encode()).hexdigest()


@pytest.mark.parametrize("seed", ["1", "2"])
def test_the_bytes_do_not_depend_on_the_hash_seed_or_locale(seed):
    script = "from tests.engine.test_incremental import output_digest; print(output_digest())"
    environment = os.environ | {"PYTHONHASHSEED": seed, "TZ": "Pacific/Apia", "LC_ALL": "C"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)
    assert printed.decode().strip() == output_digest()


def test_the_bytes_do_not_depend_on_file_names_or_order():
    code = {path: text for path, text in every_example().items() if not path.endswith(".yaml")}
    texts = [text for path, text in every_example().items() if path not in code]
    random.Random(3).shuffle(texts)
    shuffled = {f"{number}.yml": text for number, text in enumerate(texts)} | code
    one_file = {"all.yaml": "\n---\n".join(texts)} | code
    assert compiled(shuffled) == compiled(one_file) == compiled(every_example())
    assert engine_of(shuffled).fingerprint() == engine_of(one_file).fingerprint()


def test_selecting_an_entity_leaves_the_others_out():
    build = engine_of(entity_files("a") | entity_files("b")).build()
    models = {path for path in build.selection(["a"]) if path.startswith("models/")}
    names = ("silver/a", "silver/a__staged", "silver/a__reject", "archive/a__ledger")
    assert models == {f"models/{name}.sql" for name in names}
    with pytest.raises(BadRequest, match="nothing named `c`"):
        build.selection(["c"])


def test_a_model_that_grows_large_has_the_same_files(monkeypatch):
    files = entity_files("a") | entity_files("b")
    expected = compiled(files)
    monkeypatch.setattr("winze_engine.targets.build._LARGE_MODEL", 3)
    engine = engine_of(entity_files("a"))
    engine.build()
    engine.update(encoded(files))
    artifacts = engine.build().artifacts
    assert {type(file.kept) for file in artifacts.values()} == {str, bytes}
    assert {path: file.content for path, file in artifacts.items()} == expected


def test_a_setting_moves_the_fingerprint():
    files = entity_files("a")
    settings = [{}, {"winze.yaml": "dialect: duckdb"}, {"winze.yaml": "dialect: postgres"}]
    without, default, other = (engine_of(files | more).fingerprint() for more in settings)
    assert without == default != other


def test_a_large_model_keeps_its_files_in_a_fraction_of_their_size(monkeypatch):
    monkeypatch.setattr("winze_engine.targets.build._LARGE_MODEL", 0)
    artifacts = engine_of(make_model.files(30, False, 0)).build().artifacts
    models = [file for path, file in artifacts.items() if path.startswith("models/")]
    assert sum(len(file.kept) for file in models) * 6 < sum(len(file.content) for file in models)
