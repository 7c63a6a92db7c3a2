"""Reaching a daemon, and starting one if need be."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

from winze.connection import Connection
from winze.errors import ConnectionLost, WinzeError
from winze_protocol.address import default_socket
from winze_protocol.rights import own_rights, own_umask

# -P keeps the current folder, which may be a stranger's checkout, off the module path.
DAEMON_COMMAND = (sys.executable, "-P", "-m", "winze_daemon")


def check_platform() -> None:
    if sys.platform == "win32":
        raise WinzeError("winze needs Linux or macOS; on Windows, run it in WSL")


def open_connection(shared: bool | None = None, path: Path | None = None) -> Connection:
    """To the shared daemon, or else to a private one that ends with the connection."""
    check_platform()
    if shared is None:
        shared = path is not None or not os.environ.get("CI")
    if shared:
        with suppress(OSError):
            path, rights = path or default_socket(), own_rights()
            if connection := running_daemon(path, rights) or _start_shared(path, rights):
                return connection
    return _start_private()


def running_daemon(path: Path, rights: str | None = None) -> Connection | None:
    """Raises PermissionError if `rights` are given, and it has others."""
    peer = socket.socket(socket.AF_UNIX)
    connection = Connection(peer)
    try:
        if path.stat().st_uid != os.getuid():
            raise PermissionError(f"{path} belongs to another user")
        peer.connect(os.fspath(path))
        status = connection.call("daemon.status")  # One that is exiting accepts, but is silent.
    except (OSError, ConnectionLost):
        connection.close()
        return None
    if rights and status.get("rights") != rights:
        connection.close()
        raise PermissionError(f"the daemon on {path} has another umask or other groups")
    return connection


def _start_shared(path: Path, rights: str) -> Connection | None:
    import subprocess  # Not needed once the daemon is warm.

    subprocess.run(
        [*DAEMON_COMMAND, "--detach", "--socket", path.absolute()],
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=False,
        umask=own_umask(),  # Another thread may be reading it just then.
    )
    return running_daemon(path, rights)


def _start_private() -> Connection:
    import subprocess

    ours, theirs = socket.socketpair()
    with theirs:
        # In a session of its own, so that Ctrl-C reaches the client alone.
        process = subprocess.Popen(
            [*DAEMON_COMMAND, "--stdio"],
            cwd="/",
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            start_new_session=True,
            umask=own_umask(),
        )

    def stop() -> None:
        process.terminate()
        process.wait()

    return Connection(ours, on_close=stop)
