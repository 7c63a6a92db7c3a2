"""JSON-RPC 2.0 itself, over both transports."""

import json

from tests.daemon.support import request
from winze_daemon.handlers import HANDLERS
from winze_protocol import codes
from winze_protocol.canonical import canonical_json
from winze_protocol.methods import METHODS

MALFORMED = [
    (b"{not json", codes.PARSE_ERROR, None),
    (b"", codes.PARSE_ERROR, None),
    (b'"\xff"', codes.PARSE_ERROR, None),
    (b"[" * 100_000, codes.PARSE_ERROR, None),
    ([], codes.INVALID_REQUEST, None),
    ([1] * 1001, codes.INVALID_REQUEST, None),
    (7, codes.INVALID_REQUEST, None),
    ({"id": 1, "method": "daemon.status"}, codes.INVALID_REQUEST, 1),
    ({"jsonrpc": "2.0", "id": "a"}, codes.INVALID_REQUEST, "a"),
    ({"jsonrpc": "2.0", "method": 1}, codes.INVALID_REQUEST, None),
    (request(True, "daemon.status"), codes.INVALID_REQUEST, None),
    ({**request(2, "daemon.status"), "params": "x"}, codes.INVALID_REQUEST, 2),
    (request(3, "nope"), codes.METHOD_NOT_FOUND, 3),
    (request(4, "model.open"), codes.INVALID_PARAMS, 4),
    (request(5, "model.open", path=1), codes.INVALID_PARAMS, 5),
    (request(6, "model.open", path="a\0"), codes.INVALID_PARAMS, 6),
    (request(7, "daemon.status", extra=1), codes.INVALID_PARAMS, 7),
    ({**request(8, "model.open"), "params": ["a"]}, codes.INVALID_PARAMS, 8),
    (request(9, "model.check"), codes.INVALID_PARAMS, 9),
]


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def test_every_method_has_a_handler():
    assert HANDLERS.keys() == METHODS.keys()


async def test_each_malformed_message_gets_its_error_and_the_connection_lives(peer):
    for message, code, id in MALFORMED:
        peer.send(message)
        reply = await peer.receive()
        assert (reply["error"]["code"], reply["id"]) == (code, id), message
    assert (await peer.call("rpc.discover"))["info"]["title"] == "winze"


async def test_ids_come_back_as_they_went_and_notifications_get_nothing(peer):
    peer.send(notification("nope"))
    peer.send(notification("model.check"))
    peer.send(notification("$/cancelRequest"))
    peer.send([notification("daemon.status"), notification("$/cancelRequest", id=[])])
    for id in (0, "", "é", None, 1.5):
        peer.send({"jsonrpc": "2.0", "id": id, "method": "daemon.status", "params": []})
        reply = await peer.receive()
        assert reply["id"] == id
        assert "result" in reply


async def test_a_batch_runs_in_order_and_is_answered_as_one(peer, model):
    peer.send(
        [
            request(1, "model.open", path=str(model)),
            notification("model.overlay", path="pear.yaml", text=""),
            request(1, "model.list", kind="entities"),
            "rubbish",
        ]
    )
    opened, listed, rubbish = await peer.receive()
    assert opened["result"]["model"] == str(model)
    assert [item["name"] for item in listed["result"]["items"]] == ["apple"]
    assert rubbish["error"]["code"] == codes.INVALID_REQUEST


async def test_requests_are_answered_canonically_after_the_client_stops_sending(peer, model):
    peer.send(request(1, "model.open", path=str(model)))
    peer.send(request(2, "model.export"))
    peer.writer.write_eof()
    assert (await peer.receive())["id"] == 1
    body = await peer.receive_bytes()
    assert body == canonical_json(json.loads(body))
    assert "result" in json.loads(body)
    assert await peer.is_closed()


async def test_a_message_over_the_limit_is_refused_unread(peer):
    peer.writer.write(b"Content-Length: 67108865\r\n\r\n")
    assert "limit" in (await peer.receive())["error"]["message"]
    assert await peer.is_closed()


async def test_shutdown_over_stdio_needs_no_end_of_input(stdio_peer):
    assert "pid" in await stdio_peer.call("daemon.shutdown")
    assert await stdio_peer.is_closed()
