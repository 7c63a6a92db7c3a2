"""Pages that are served at once share one connection, and none waits for another."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from winze.connection import Connection
from winze.errors import ConnectionLost
from winze.web.shared_connection import SharedConnection


def test_a_call_does_not_wait_for_an_earlier_one():
    ours, theirs = map(Connection, socket.socketpair())
    with ThreadPoolExecutor() as pages, closing(SharedConnection(ours, lambda: None)) as shared:
        slow = pages.submit(shared.call, "plan")
        theirs.receive()
        quick = pages.submit(shared.call, "model.check")
        theirs.send({"id": theirs.receive()["id"], "result": "checked"})
        assert quick.result() == "checked"
        theirs.close()
        with pytest.raises(ConnectionLost):
            slow.result()
        assert not shared.is_open
