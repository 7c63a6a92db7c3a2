"""Exceptions as error replies."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from pyls_jsonrpc.exceptions import JsonRpcException

from winze_daemon.disk.output_folder import OutputConflict
from winze_daemon.wire import wire_diagnostics
from winze_engine import BadRequest, Refused, Rejected
from winze_protocol import codes
from winze_protocol.messages import Error, JsonObject

log = logging.getLogger(__name__)


class Stale(Exception):
    """The model has changed since the caller looked at it."""

    def __init__(self, fingerprint: str, changes: list[JsonObject] | None) -> None:
        super().__init__("the model has changed since `base_fingerprint`")
        self.fingerprint, self.changes = fingerprint, changes


class BaseRefused(Exception):
    """The diagnostics' paths start at `location`: a folder, or `<ref>:<folder>`."""

    def __init__(self, refused: Refused, location: str) -> None:
        super().__init__(f"{refused}, so there is nothing sound to compare with")
        self.diagnostics, self.location = refused.diagnostics, location


def describe(error: Exception) -> Error:
    match error:
        case BadRequest():
            return Error(codes.INVALID_PARAMS, str(error))
        case Refused():
            diagnostics = wire_diagnostics(error.diagnostics)
            return Error(codes.REFUSED, str(error), {"diagnostics": diagnostics})
        case BaseRefused():
            data = {"diagnostics": wire_diagnostics(error.diagnostics), "base": error.location}
            return Error(codes.REFUSED, str(error), data)
        case OutputConflict():
            return Error(codes.OUTPUT_CONFLICT, str(error), {"conflicts": error.conflicts})
        case Stale():
            now = {"fingerprint": error.fingerprint, "changes": error.changes}
            return Error(codes.STALE, str(error), now)
        case Rejected():
            return Error(codes.REJECTED, str(error), {"errors": msgspec.to_builtins(error.errors)})
        case MemoryError():
            message = "winze ran out of memory: give it more, or split the model into siblings"
            return Error(codes.OUT_OF_MEMORY, message)
        case OSError():
            where = f"{error.filename}: " if error.filename else ""
            return Error(codes.FILE_ERROR, f"{where}{error.strerror or error}")
    log.error("a request failed", exc_info=error)
    return Error(codes.INTERNAL_ERROR, f"a bug in winze: {type(error).__name__}: {error}")


@contextmanager
def as_rpc_errors() -> Iterator[None]:
    try:
        yield
    except JsonRpcException:
        raise
    except Exception as error:
        raise JsonRpcException(**msgspec.structs.asdict(describe(error))) from None
