import asyncio
from subprocess import PIPE

import pytest

from tests.daemon.support import PATIENCE, Peer, make_model, socket_path, start_daemon
from winze.launch import DAEMON_COMMAND
from winze_daemon.disk import tree


@pytest.fixture
def model(tmp_path):
    return make_model(tmp_path / "model")


@pytest.fixture(scope="session")
def daemon_socket():
    with socket_path() as path:
        start_daemon(path)
        yield path


@pytest.fixture
async def connect(daemon_socket):
    peers = []

    async def connect(path=daemon_socket):
        peers.append(Peer(*await asyncio.open_unix_connection(path)))
        return peers[-1]

    yield connect
    for peer in peers:
        peer.writer.close()


@pytest.fixture
async def stdio_peer():
    process = await asyncio.create_subprocess_exec(
        *DAEMON_COMMAND, "--stdio", stdin=PIPE, stdout=PIPE
    )
    yield Peer(process.stdout, process.stdin)
    process.stdin.close()
    assert await asyncio.wait_for(process.wait(), PATIENCE) == 0


@pytest.fixture
async def socket_peer(connect):
    return await connect()


@pytest.fixture(params=["stdio", "socket"])
def peer(request):
    return request.getfixturevalue(f"{request.param}_peer")


@pytest.fixture(params=["journal", "no journal"])
def either_way(request, monkeypatch):
    """Runs a test again as on a system without inotify, or with none of it to spare."""

    def unavailable():
        raise OSError("no inotify")

    if request.param == "no journal":
        monkeypatch.setattr(tree, "Journal", unavailable)
