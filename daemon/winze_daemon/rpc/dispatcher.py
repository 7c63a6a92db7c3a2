"""JSON-RPC 2.0 for one connection.

python-jsonrpc-server's `Endpoint` routes, awaits and cancels requests. This adapter adds what it
lacks: batches, replies to malformed requests, and checked parameters.
"""

import itertools
import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import msgspec
from pyls_jsonrpc.endpoint import CANCEL_METHOD, Endpoint
from pyls_jsonrpc.exceptions import JsonRpcInvalidParams

from winze_daemon.rpc.job import Job
from winze_protocol import codes
from winze_protocol.canonical import canonical_json
from winze_protocol.messages import JsonObject, Params, Progress
from winze_protocol.methods import METHODS

MAX_BATCH = 1000

# Returns the result of a method, or a Job. Both fail only with a JsonRpcException.
Handler = Callable[[str, Params], object]
Notify = Callable[[str, object], None]
Id = int | float | str | None
# Is given the encoded reply, or None where none is due.
Reply = Callable[[bytes | None], None]

# It logs each error reply with a traceback, as if it were a bug.
logging.getLogger("pyls_jsonrpc").setLevel(logging.CRITICAL)
log = logging.getLogger(__name__)


class _Request(msgspec.Struct, frozen=True):
    jsonrpc: Literal["2.0"]
    method: str
    params: JsonObject | list[Any] | None = None
    id: Id | msgspec.UnsetType = msgspec.UNSET


class Dispatcher:
    """`receive` is for one thread. Replies and notifications leave from any."""

    def __init__(self, handle: Handler, notify: Notify) -> None:
        self._handler, self._notify = handle, notify
        self._endpoint = Endpoint(dict.fromkeys(METHODS, self._handle), self._deliver)
        # The endpoint knows a request by a ticket of ours: a client's id may repeat or be absent.
        self._tickets = itertools.count()
        self._waiting: dict[int, tuple[_Request, Reply]] = {}

    def receive(self, body: bytes, reply: Reply) -> None:
        """Calls `reply` exactly once, now or later."""
        try:
            message = msgspec.json.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            reply(error_reply(codes.PARSE_ERROR, f"the message is not JSON: {error}"))
            return
        if not isinstance(message, list):
            self._start(message, reply)
        elif 1 <= len(message) <= MAX_BATCH:
            batch = _Batch(len(message), reply)
            for index, member in enumerate(message):
                self._start(member, partial(batch.answer, index))
        else:
            reply(error_reply(codes.INVALID_REQUEST, f"a batch holds 1 to {MAX_BATCH} requests"))

    def cancel_all(self) -> None:
        for ticket in list(self._waiting):
            self._cancel(ticket)

    def close(self) -> None:
        self.cancel_all()
        # It refers back, so the client's unread replies would wait for a rare collection.
        del self._endpoint

    def _start(self, message: Any, reply: Reply) -> None:
        try:
            request = msgspec.convert(message, _Request)
        except msgspec.ValidationError as error:
            reply(error_reply(codes.INVALID_REQUEST, f"not a request: {error}", _id_of(message)))
            return
        if request.method == CANCEL_METHOD and request.id is msgspec.UNSET:
            for ticket, (waiting, _) in self._waiting.copy().items():
                if waiting.id == _id_of(request.params):
                    self._cancel(ticket)
            reply(None)
            return
        ticket = next(self._tickets)
        self._waiting[ticket] = request, reply
        self._endpoint.consume(
            {"jsonrpc": "2.0", "id": ticket, "method": request.method, "params": request}
        )

    def _cancel(self, ticket: int) -> None:
        self._endpoint.consume(
            {"jsonrpc": "2.0", "method": CANCEL_METHOD, "params": {"id": ticket}}
        )

    def _handle(self, request: _Request) -> object:
        result = self._handler(request.method, _checked_params(request))
        if isinstance(result, Job) and (token := request.id) is not msgspec.UNSET:
            result.on_progress = lambda step: self._notify("$/progress", Progress(token, step))
        return result

    def _deliver(self, response: JsonObject) -> None:
        request, reply = self._waiting.pop(response["id"])
        if request.id is msgspec.UNSET:
            reply(None)
            return
        try:
            body = _encode({**response, "id": request.id})
        except (TypeError, ValueError, RecursionError):
            log.exception("the result of %s is not JSON", request.method)
            body = error_reply(codes.INTERNAL_ERROR, "the result is not JSON", request.id)
        reply(body)


class _Batch:
    def __init__(self, size: int, reply: Reply) -> None:
        self._size, self._reply = size, reply
        self._answers: dict[int, bytes | None] = {}
        self._lock = threading.Lock()

    def answer(self, index: int, body: bytes | None) -> None:
        with self._lock:
            self._answers[index] = body
            if len(self._answers) < self._size:
                return
        bodies = [body for _, body in sorted(self._answers.items()) if body]
        self._reply(b"[%b]" % b",".join(bodies) if bodies else None)


def notification(method: str, params: object) -> bytes:
    return _encode({"jsonrpc": "2.0", "method": method, "params": params})


def error_reply(code: int, message: str, id: Id = None) -> bytes:
    return _encode({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})


def _encode(message: JsonObject) -> bytes:
    return canonical_json(msgspec.to_builtins(message))


def _id_of(message: object) -> Id:
    found = message.get("id") if isinstance(message, dict) else None
    return found if type(found) in (int, float, str) else None


def _checked_params(request: _Request) -> Params:
    # An empty array passes, because Lua cannot tell one from an empty object.
    if request.params and isinstance(request.params, list):
        raise JsonRpcInvalidParams("parameters go by name, in an object")
    try:
        return msgspec.convert(request.params or {}, METHODS[request.method].params)
    except msgspec.ValidationError as error:
        raise JsonRpcInvalidParams(f"wrong parameters for `{request.method}`: {error}") from None
