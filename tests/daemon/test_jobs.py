"""Cancellation, progress and bugs, with handlers that wait until a test lets them go."""

import asyncio
import json
import socket
import threading

import pytest
from anyio.abc import UNIXSocketStream

from tests.daemon.support import PATIENCE, Peer, request
from winze_daemon.handlers import HANDLERS
from winze_daemon.rpc import connection, job
from winze_daemon.server import Server
from winze_protocol import codes


@pytest.fixture
async def join():
    server, peers, tasks = Server(), [], []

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
