"""An engine whose loops a fork has shared is just like one that worked alone."""

import pkgutil
import random
import subprocess
import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

import winze_engine
from tests.daemon.support import PATIENCE, on_linux
from tests.engine.test_diagnostics import CASES
from tests.engine.test_incremental import answers, every_example, random_edit
from tests.support import EXAMPLES, encoded, engine_of, files_in
from winze_daemon.workspace.fork import Fork
from winze_engine import BadRequest, Refused, cancellable, sharing
from winze_engine.incremental import memo

pytestmark = on_linux

STACKS = [("sqlmesh", "duckdb"), ("dbt", "bigquery"), ("cube", "postgres")]
MODELS = {folder.name: files_in(folder) for folder in EXAMPLES.iterdir() if folder.is_dir()} | {
    "every key": {"model.yaml": (Path(__file__).parent / "every_key.yaml").read_text()}
}


def forked(own_share=0.0, seed=0):
    """The fork does every item. The loop does some again, as when both meet."""
    rng = random.Random(seed)

    def sharer(items, work):
        if not items:
            return
        waiting, end = list(items), time.monotonic() + PATIENCE
        with closing(Fork(map(work, items[::-1]), PATIENCE)) as fork:
            while waiting:
                assert time.monotonic() < end, f"the fork failed at {waiting[-1]}"
                for result in fork.results():
                    if waiting and rng.random() < own_share:
                        yield waiting.pop(0), None
                    if waiting:
                        yield waiting.pop(), result

    return sharer


def worked_out(files):
    """Every value that the engine then holds, and all that each was made from."""
    engine = engine_of(files)
    found = [engine.diagnostics(), engine.fingerprint(), engine.index.files]
    for stack in STACKS:
        try:
            found.append(engine.build(*stack).artifacts)
        except (Refused, BadRequest) as refusal:
            found.append((str(refusal), getattr(refusal, "diagnostics", None)))

    def name(table):
        return engine.index._families.index(table.family) if table.family else table.name

    return found, {
        (name(table), key): (
            node.value if table.is_portable or table.family else None,
            {(name(read.table), read.key) for read in node.reads},
        )
        for table in engine.index._tables.values()
        for key, node in table.nodes.items()
    }


@pytest.mark.parametrize("own_share", [0, 0.5])
@pytest.mark.parametrize("name", sorted(MODELS))
def test_it_holds_the_same_values_with_the_same_dependencies(name, own_share):
    with sharing(forked(own_share)):
        shared = worked_out(MODELS[name])
    assert shared == worked_out(MODELS[name])


def test_it_reports_every_mistake_alike():
    for case in CASES:
        with sharing(forked()):
            shared = engine_of({case.name: case.read_text()}).diagnostics()
        assert shared == engine_of({case.name: case.read_text()}).diagnostics(), case.name


def test_what_the_fork_did_is_not_done_again(monkeypatch):
    def fail(*_):
        raise AssertionError("done twice")

    def sharer(items, work):
        shares = list(forked()(items, work))
        with monkeypatch.context() as patch:
            patch.setattr("winze_engine.incremental.index.parse_file", fail)
            patch.setattr("winze_engine.model.sources.mappings.field_value", fail)
            patch.setattr("winze_engine.targets.target.tables_of", fail)
            yield from shares

    with sharing(sharer):
        assert engine_of(every_example()).build().artifacts


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edits_every_answer_equals_a_cold_build(seed):
    rng, original = random.Random(seed), every_example()
    files, warm = dict(original), engine_of(original)
    for _ in range(8):
        with sharing(forked(0.3, seed)):
            shared = answers(warm)
        assert shared == answers(engine_of(files))
        edit = random_edit(rng, files, original)
        files = {path: text for path, text in (files | edit).items() if text is not None}
        warm.update(encoded(edit))


def test_it_can_be_cancelled_while_it_takes_a_result():
    class Cancelled(Exception):
        pass

    def checkpoint():
        if rng.random() < 0.01:
            raise Cancelled

    rng, engine, stops = random.Random(0), engine_of(every_example()), 0
    while True:
        try:
            with sharing(forked()), cancellable(checkpoint):
                engine.build()
            break
        except Cancelled:
            stops += 1
    assert stops > 3
    assert answers(engine) == answers(engine_of(every_example()))


def test_no_query_is_in_a_module_that_only_a_fork_may_have_loaded():
    source = "import winze_engine.incremental.memo as m; print(*sorted(m._NEW_TABLE))"
    at_the_start = subprocess.check_output([sys.executable, "-c", source], text=True).split()
    for module in pkgutil.walk_packages(winze_engine.__path__, "winze_engine."):
        import_module(module.name)
    assert at_the_start == sorted(name for name in memo._NEW_TABLE if name.startswith("winze_"))
