"""What a client raises."""

from typing import Any


class WinzeError(Exception):
    pass


class ConnectionLost(WinzeError):
    pass


class RpcError(WinzeError):
    """An error reply. `code` is one of `winze_protocol.codes`."""

    def __init__(self, code: int, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.data = code, message, data or {}
