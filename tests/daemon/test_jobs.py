"""Cancellation, progress and bugs, with handlers that wait until a test lets them go."""

import asyncio
import gc
import json
import socket
import threading
import time
import weakref

import pytest
from anyio.abc import UNIXSocketStream

from tests.daemon.support import PATIENCE, Peer, request, save, spec
from winze_daemon.disk.lock import locked
from winze_daemon.handlers import HANDLERS
from winze_daemon.rpc import connection, job
from winze_daemon.server import Server
from winze_daemon.workspace import turns
from winze_daemon.workspace.workspace import Workspace
from winze_engine import Engine, checkpoint, milestone, with_pauses
from winze_protocol import codes
from winze_protocol.address import build_hash


@pytest.fixture
async def join():
    server, peers, tasks = Server(build_hash()), [], []

    async def join():
        ours, theirs = socket.socketpair()
        stream = await UNIXSocketStream.from_socket(theirs)
        tasks.append(asyncio.create_task(server.serve_client(stream)))
        peers.append(Peer(*await asyncio.open_unix_connection(sock=ours)))
        return peers[-1]

    yield join
    for peer in peers:
        peer.writer.close()
    await asyncio.wait_for(asyncio.gather(*tasks), PATIENCE)


@pytest.fixture
def export_runs(monkeypatch):
    def install(work):
        monkeypatch.setitem(HANDLERS, "model.export", lambda s, p: s.view(p).model.submit(work))

    return install


def cancel(id):
    return {"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": id}}


async def test_long_work_reports_blocks_no_other_model_and_can_be_cancelled(
    join, model, tmp_path, export_runs, monkeypatch
):
    release = threading.Event()

    def work(workspace):
        workspace.job.progress("working", 1, 2)
        release.wait(PATIENCE)
        workspace.job.checkpoint()

    export_runs(work)
    peer = await join()
    await peer.call("model.open", path=str(model))
    monkeypatch.setattr(job, "_SECONDS_BETWEEN_REPORTS", 0)
    peer.send(request("running", "model.export"))
    progress = json.loads(await peer.receive_bytes())["params"]
    assert progress == {"token": "running", "value": {"message": "working", "done": 1, "total": 2}}

    peer.send(request("queued", "model.check"))
    peer.send(cancel("queued"))
    reply = await peer.receive()
    assert (reply["id"], reply["error"]["code"]) == ("queued", codes.CANCELLED)

    peer.send(cancel("running"))
    await peer.call("model.open", path=str(tmp_path))
    release.set()
    reply = await peer.receive()
    assert (reply["id"], reply["error"]["code"]) == ("running", codes.CANCELLED)
    assert await peer.entities(model=str(model)) == ["apple", "pear"]


class Endless:
    """Work that only a cancel ends."""

    def __init__(self):
        self.started, self.cancelled = threading.Event(), threading.Event()

    def __call__(self, *_):
        self.started.set()
        deadline = time.monotonic() + PATIENCE
        try:
            while time.monotonic() < deadline:
                checkpoint()
                time.sleep(0.001)
        except Exception:
            self.cancelled.set()
            raise


async def happens(event):
    return await asyncio.to_thread(event.wait, PATIENCE)


class Slow:
    """A question that lasts until it is released, and says which entities it began and ended with."""

    def __init__(self, monkeypatch, stop=milestone, method="model.export"):
        self.stop, self.runs = stop, 0
        self.started, self.released = threading.Event(), threading.Event()
        monkeypatch.setattr(turns, "_SHORTEST_SECONDS", 0)
        monkeypatch.setitem(HANDLERS, method, lambda s, p: s.view(p).ask(self))

    def __call__(self, engine):
        before = engine.index.names("entity")
        self.runs += 1
        self.started.set()
        deadline = time.monotonic() + PATIENCE
        while not self.released.is_set() and time.monotonic() < deadline:
            self.stop()
        return [before, engine.index.names("entity")]


def pause():
    next(with_pauses([None]))


async def test_a_question_that_pauses_goes_on_if_nothing_has_changed(join, model, monkeypatch):
    slow, peer = Slow(monkeypatch, pause), await join()
    await peer.call("model.open", path=str(model))
    peer.send(request("slow", "model.export"))
    assert await peer.entities() == ["apple", "pear"]
    slow.released.set()
    assert (await peer.receive())["id"] == "slow"
    assert slow.runs == 1


@pytest.mark.parametrize("stop", [milestone, pause])
async def test_a_question_that_pauses_does_not_wait_for_a_slower_one(
    join, model, monkeypatch, stop
):
    listing, slower = Slow(monkeypatch, pause), Slow(monkeypatch, stop, "model.check")
    peer = await join()
    await peer.call("model.open", path=str(model))
    peer.send(request("listing", "model.export"))
    peer.send(request("slower", "model.check"))
    assert await happens(slower.started)
    assert await peer.entities() == ["apple", "pear"]
    listing.released.set()
    assert (await peer.receive())["id"] == "listing"
    slower.released.set()
    assert (await peer.receive())["id"] == "slower"
    assert listing.runs == 1


@pytest.mark.parametrize("stop", [milestone, pause])
async def test_a_slow_question_gives_way_and_answers_for_one_state(join, model, monkeypatch, stop):
    slow, peer, other = Slow(monkeypatch, stop), await join(), await join()
    await peer.call("model.open", path=str(model))
    peer.send(request("slow", "model.export"))
    assert await happens(slow.started)
    save(model / "plum.yaml", spec("plum"))
    assert await peer.entities() == ["apple", "pear", "plum"]
    await other.call("model.open", path=str(model))
    await other.call("model.overlay", path="fig.yaml", text=spec("fig"))
    assert await other.entities() == ["apple", "fig", "pear", "plum"]
    slow.released.set()
    assert (await peer.receive())["result"] == [["apple", "pear", "plum"]] * 2


@pytest.mark.parametrize("stop", [milestone, pause])
async def test_a_write_keeps_its_place_among_its_own_clients_requests(
    join, model, tmp_path, monkeypatch, stop
):
    slow, peer, other = Slow(monkeypatch, stop), await join(), await join()
    await peer.call("model.open", path=str(model))
    peer.send(request("slow", "model.export"))
    peer.send(request("write", "compile", out=str(tmp_path / "ours")))
    peer.send(request("after", "model.check"))
    await peer.call("daemon.status")
    await other.call("model.open", path=str(model))
    assert (await other.call("compile", out=str(tmp_path / "theirs")))["written"]
    assert not (tmp_path / "ours").exists()
    slow.released.set()
    assert [(await peer.receive())["id"] for _ in range(3)] == ["slow", "write", "after"]


async def test_a_subscriber_whose_update_gave_way_is_still_told(join, model, monkeypatch):
    peer = await join()
    await peer.call("model.open", path=str(model))
    await peer.call("model.subscribe")
    slow, diagnostics = Slow(monkeypatch), Engine.diagnostics
    monkeypatch.setattr(Engine, "diagnostics", lambda e, *more: slow(e) and diagnostics(e, *more))
    save(model / "plum.yaml", spec("plum"))
    assert await happens(slow.started)
    assert await peer.entities() == ["apple", "pear", "plum"]
    slow.released.set()
    assert json.loads(await peer.receive_bytes())["method"] == "model.changed"


async def test_a_client_that_goes_away_cancels_its_requests(join, model, export_runs):
    export_runs(work := Endless())
    leaving, staying = await join(), await join()
    await leaving.call("model.open", path=str(model))
    leaving.send(request(1, "model.export"))
    assert await happens(work.started)
    leaving.writer.close()
    assert await happens(work.cancelled)
    await staying.call("model.open", path=str(model))


async def test_a_client_that_only_stops_sending_is_answered(join, model, export_runs):
    export_runs(lambda _: (time.sleep(0.2), checkpoint(), "done")[-1])
    peer = await join()
    await peer.call("model.open", path=str(model))
    peer.send(request(1, "model.export"))
    peer.writer.write_eof()
    assert (await peer.receive())["result"] == "done"


async def test_a_subscriber_that_goes_away_cancels_its_update(join, model, tmp_path, monkeypatch):
    peer = await join()
    await peer.call("model.open", path=str(model))
    await peer.call("model.subscribe", out=str(tmp_path / "out"))
    monkeypatch.setattr(Workspace, "write", work := Endless())
    save(model / "plum.yaml", spec("plum"))
    assert await happens(work.started)
    peer.writer.close()
    assert await happens(work.cancelled)


async def test_a_request_that_needs_no_model_can_be_cancelled(join, monkeypatch):
    monkeypatch.setattr("winze_daemon.handlers.review.merge_file", work := Endless())
    peer = await join()
    peer.send(request(1, "merge", path="a.yaml", base="", ours="", theirs=""))
    assert await happens(work.started)
    peer.send(cancel(1))
    assert (await peer.receive())["error"]["code"] == codes.CANCELLED


async def test_a_compile_that_waits_for_its_turn_can_be_cancelled(join, model, tmp_path):
    (out := tmp_path / "out").mkdir()
    peer = await join()
    await peer.call("model.open", path=str(model))
    await peer.call("compile")
    with locked(out):
        peer.send(request(1, "compile", out=str(out)))
        await asyncio.sleep(0.1)
        peer.send(cancel(1))
        assert (await peer.receive())["error"]["code"] == codes.CANCELLED
    assert (await peer.call("compile", out=str(out)))["written"]


async def test_a_plan_that_waits_for_git_gives_way_and_can_be_cancelled(
    join, model, tmp_path, monkeypatch
):
    (tmp_path / ".git").mkdir()
    save(tmp_path / "bin/git", f"#!/bin/sh\n: > '{tmp_path}/started'\nexec sleep 600\n")
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    peer = await join()
    await peer.call("model.open", path=str(model))
    peer.send(request(1, "plan", base={"ref": "main"}))
    async with asyncio.timeout(PATIENCE):
        while not (tmp_path / "started").exists():
            await asyncio.sleep(0.01)
    assert await peer.entities() == ["apple", "pear"]
    peer.send(cancel(1))
    assert (await peer.receive())["error"]["code"] == codes.CANCELLED


async def test_a_lack_of_memory_is_no_bug_and_the_model_is_read_again(join, model, export_runs):
    export_runs(lambda _: bytes(1 << 60))
    peer = await join()
    await peer.call("model.open", path=str(model))
    error = await peer.error("model.export")
    assert (error["code"], "out of memory" in error["message"]) == (codes.OUT_OF_MEMORY, True)
    assert await peer.entities() == ["apple", "pear"]


@pytest.mark.parametrize("bug", [lambda _: 1 / 0, lambda _: object()])
async def test_a_bug_fails_one_request_without_a_traceback(join, model, export_runs, bug):
    export_runs(bug)
    peer = await join()
    await peer.call("model.open", path=str(model))
    error = await peer.error("model.export")
    assert error["code"] == codes.INTERNAL_ERROR
    assert error.keys() == {"code", "message"}
    assert await peer.entities() == ["apple", "pear"]


async def test_a_client_that_stops_reading_is_dropped(join, model, export_runs, monkeypatch):
    monkeypatch.setattr(connection, "MAX_UNREAD_BYTES", 1_000_000)
    export_runs(lambda _: "x" * 1_000_000)
    stalled, healthy = await join(), await join()
    await stalled.call("model.open", path=str(model))
    stalled.send([request(n, "model.export") for n in range(3)])
    for n in range(5):
        stalled.send(request(n, "model.export"))
    async with asyncio.timeout(PATIENCE):
        while (await healthy.call("daemon.status"))["models"]:
            await healthy.call("model.open", path=str(model))
            await healthy.call("model.close")
    assert len(await stalled.reader.read()) < 8_000_000


@pytest.fixture
def no_collections():
    """As in the daemon, where they are rare."""
    gc.disable()
    yield
    gc.enable()


async def is_freed(reference):
    deadline = time.monotonic() + PATIENCE
    while reference() is not None and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
    return reference() is None


@pytest.mark.usefixtures("no_collections")
async def test_a_failed_request_lets_go_of_what_it_held(join, model, export_runs):
    def work(_):
        held = set()
        references.append(weakref.ref(held))
        raise OSError("the disk is gone")

    references = []
    export_runs(work)
    peer = await join()
    await peer.call("model.open", path=str(model))
    assert (await peer.error("model.export"))["code"] == codes.FILE_ERROR
    assert await is_freed(references[0])


@pytest.mark.usefixtures("no_collections")
async def test_a_client_that_has_gone_leaves_nothing_behind(join, model, monkeypatch):
    references = []
    monkeypatch.setitem(HANDLERS, "model.export", lambda s, _: references.append(weakref.ref(s)))
    peer = await join()
    await peer.call("model.open", path=str(model))
    await peer.call("model.export")
    peer.writer.close()
    assert await is_freed(references[0])
