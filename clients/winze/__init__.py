"""A Python client of the winze daemon.

with winze.connect() as client:
    model = client.open("examples/shops")
    print(model.compile(out="build/shops").written)
"""

from typing import TYPE_CHECKING

from winze.errors import ConnectionLost, RpcError, WinzeError

if TYPE_CHECKING:
    from winze.client import Client, Model, connect

__all__ = ["Client", "ConnectionLost", "Model", "RpcError", "WinzeError", "connect"]


def __getattr__(name: str) -> object:
    # The command line lives in this package, and must not pay for importing msgspec.
    if name not in __all__:
        raise AttributeError(f"module 'winze' has no attribute {name!r}")
    import winze.client

    return getattr(winze.client, name)
