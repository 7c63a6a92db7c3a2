"""Whatever becomes of the fork, each item is done once, and nothing is left behind."""

import os
import signal
import socket
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import winze
from benchmarks import make_model
from tests.daemon.support import PATIENCE, on_linux, snapshot, until
from winze_daemon.workspace import second_core
from winze_daemon.workspace.fork import Fork
from winze_daemon.workspace.second_core import with_a_second_core
from winze_daemon.workspace.workspace import Workspace
from winze_engine import cancellable, milestone
from winze_protocol.messages import CompileParams

pytestmark = on_linux

ITEMS = list(range(300))


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})


def slowly(work):
    """What the fork made of each item, or None."""
    done = []
    for item, result in with_a_second_core(ITEMS, work):
        done.append((item, result))
        if result is None:
            time.sleep(0.002)
    assert sorted(item for item, _ in done) == ITEMS
    return dict(done)


def hanging_after(value):
    yield value()
    signal.pause()


@pytest.mark.parametrize("shift_bytes", [0, 10**9])
def test_each_result_is_that_of_its_item(shift_bytes, monkeypatch):
    monkeypatch.setattr(second_core, "_SHIFT_BYTES", shift_bytes)
    monkeypatch.setattr(second_core, "_BYTES_EACH", 0)
    monkeypatch.setattr(second_core, "_SECONDS_BETWEEN_LOOKS", 0.05)
    # Long enough to arrive in parts.
    done = slowly(lambda item: str(item) * 20_000)
    assert any(done.values())
    assert all(result in (None, str(item) * 20_000) for item, result in done.items())


@pytest.mark.parametrize(
    "mishap",
    [
        signal.pause,
        lambda: os.kill(os.getpid(), signal.SIGKILL),
        lambda: 1 / 0,
        lambda: lambda: "this does not pickle",
    ],
    ids=["hangs", "is killed", "raises", "cannot send"],
)
def test_the_daemon_does_the_rest_if_the_fork(mishap):
    done = slowly(lambda item: mishap() if item == 290 else [item])
    assert {item: result for item, result in done.items() if result} == {
        item: [item] for item in ITEMS[291:]
    }


def test_it_works_alone_without_a_process_to_spare(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert not any(slowly(str).values())


def test_a_fork_that_took_the_last_task_is_reaped_all_the_same(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    [pid] = set(slowly(lambda _: os.getpid()).values()) - {None}
    assert not Path(f"/proc/{pid}").exists()


def test_it_works_alone_on_one_core(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    assert not any(slowly(str).values())


def test_a_loop_that_stops_ends_its_fork():
    with closing(with_a_second_core(ITEMS, lambda _: os.getpid())) as shares:
        pid = next(pid for _, pid in shares if pid or time.sleep(0.002))
    until(lambda: not Path(f"/proc/{pid}").exists())


def test_a_fork_that_hangs_ends_by_itself():
    with closing(Fork(hanging_after(os.getpid), most_seconds=1)) as fork:
        [pid] = until(lambda: list(fork.results()))
        until(lambda: "zombie" in Path(f"/proc/{pid}/status").read_text())


def test_a_fork_keeps_no_client_connected():
    ours, theirs = socket.socketpair()
    with theirs, closing(Fork(hanging_after(os.getpid), 2 * PATIENCE)):
        ours.close()
        theirs.settimeout(PATIENCE)
        assert theirs.recv(1) == b""


def test_a_fork_runs_none_of_the_requests_checks():
    with cancellable(lambda: 1 / 0):
        fork = Fork(hanging_after(milestone), PATIENCE)
    with closing(fork):
        assert until(lambda: list(fork.results())) == [None]


def test_a_daemon_writes_a_large_model_as_one_process_does(tmp_path):
    model = tmp_path / "model"
    make_model.write_model(model, 400)
    alone = Workspace(model)
    with winze.connect(shared=False) as client:
        opened = client.open(model)
        for text in ("", "schemas: {silver: clean}"):
            (model / "winze.yaml").write_text(text)
            opened.compile(tmp_path / "shared")
            alone.write(CompileParams(), tmp_path / "alone")
            assert snapshot(tmp_path / "shared") == snapshot(tmp_path / "alone")
            assert opened.fingerprint() == alone.engine({}).fingerprint()
