"""What the specification asks before `initialize` and after `shutdown`, and pygls leaves out."""

from typing import Any, Literal

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol


class Lifecycle(LanguageServerProtocol):
    stage: Literal["new", "running", "shut down"] = "new"

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method not in (None, lsp.EXIT) and (refusal := self._refusal(method)):
            if hasattr(message, "id"):  # A notification is dropped.
                self._send_response(message.id, error=refusal.to_response_error())
            return
        if method == lsp.INITIALIZE:
            self.stage = "running"
        elif method == lsp.SHUTDOWN:
            self.stage = "shut down"
        super().handle_message(message)

    def _refusal(self, method: str | None) -> JsonRpcException | None:
        codes = lsp.ErrorCodes
        if self.stage == "new" and method != lsp.INITIALIZE:
            return JsonRpcException("send `initialize` first", codes.ServerNotInitialized.value)
        if self.stage == "shut down" or (self.stage == "running" and method == lsp.INITIALIZE):
            return JsonRpcException(
                f"the server is already {self.stage}", codes.InvalidRequest.value
            )
        return None
