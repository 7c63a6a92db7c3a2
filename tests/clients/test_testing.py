"""`winze test`."""

import json
import signal
import subprocess
import sys
from functools import partial
from xml.etree import ElementTree

import pytest

from tests.daemon.support import PATIENCE, save
from tests.support import EXAMPLES
from tests.testing.orders import MODEL, write

GIVEN = 'given: {shop_orders: [{id: 1, kind: "<b>\\e\\n::x", total: 5}]}\n'
TESTS = {"good": f"{GIVEN}expect: {{metric/revenue: 5}}", "bad": f"{GIVEN}expect: {{order: [{{kind: a}}]}}"}  # fmt: skip


@pytest.fixture
def shop(tmp_path):
    return write(tmp_path / "shop", **TESTS)


def test_a_failure_is_shown_on_its_line_and_exits_with_1(run, shop, monkeypatch):
    status, out, err = run("test shop")
    assert (status, err) == (1, "1 of 2 tests failed\n")
    assert "--> shop/tests.yaml:8:" in out and "`kind` is" in out and "\x1b" not in out
    assert run("test shop good") == (0, "", "1 test passed\n")
    tested = json.loads(run("test shop --json")[1])
    assert [(test["name"], len(test["failures"])) for test in tested["tests"]] == [("bad", 1), ("good", 0)]  # fmt: skip
    monkeypatch.chdir(shop)
    assert run("test good") == (0, "", "1 test passed\n")
    assert run("test god") == (1, "", "error: there is no test `god`: did you mean `good`?\n")


def test_for_ci(run, shop):
    status, out, _ = run("test shop --format github")
    [line] = out.splitlines()
    assert status == 1 and line.startswith("::error file=tests.yaml,line=8,")
    status, out, _ = run("test shop --format junit")
    [suite] = ElementTree.fromstring(out)
    assert (status, suite.get("tests"), suite.get("failures")) == (1, "2", "1")
    assert "<b>" in suite.find("testcase[@name='bad']/failure").text
    assert list(suite.find("testcase[@name='good']")) == []


@pytest.mark.parametrize("options", ["", "--json", "--format junit", "--format github"])
def test_to_test_nothing_is_no_pass(run, options):
    status, _, err = run(f"test model {options}")
    assert status == 1 and "the model has no tests" in err


def test_the_example_passes(run, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    assert run("test shops") == (0, "", "2 tests passed\n")


def test_watch_tests_again_after_each_save(shop):
    command = [sys.executable, "-m", "winze", "test", "shop", "good", "--watch", "--json"]
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=interruptible, stdout=subprocess.PIPE) as process:
        try:
            results = map(json.loads, process.stdout)
            assert not next(results)["failed"]
            save(shop / "model.yaml", MODEL.replace("ELSE $.total", "ELSE 0"))
            assert next(results)["failed"]
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
