"""The listening socket, and uvicorn on it."""

import socket
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp

from winze.errors import WinzeError
from winze.web.access import is_loopback


def listen(host: str, port: int, *, loopback_only: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if loopback_only and not is_loopback(str(address[0])):
            raise WinzeError(f"other machines could reach `{host}`, so it needs `--team FILE`")
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise WinzeError(f"cannot listen on `{host}`, port {port}: {error}") from None
    # Else each response on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def create_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        access_log=False,  # It would hold the token of the first address.
        log_level="warning",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
