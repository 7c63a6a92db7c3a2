"""Claiming a socket, so that of many daemons that start at once exactly one serves it."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from winze_daemon.disk.lock import locked


class AlreadyServed(Exception):
    pass


class Listening:
    """Raises AlreadyServed or OSError. A socket that a dead daemon left is replaced."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with locked(path.parent):
            if path.is_socket():
                if _is_served(path):
                    raise AlreadyServed(f"a daemon is already listening on {path}")
                path.unlink()
            elif os.path.lexists(path):
                raise FileExistsError(f"{path} exists and is not a socket")
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.bind(os.fspath(path))
            path.chmod(0o600)  # In time: nobody can connect before `listen`.
            self.socket.listen(socket.SOMAXCONN)
            self._inode = path.stat().st_ino

    def withdraw(self) -> None:
        """Remove the socket's name, unless it has since been given to another daemon."""
        with suppress(FileNotFoundError), locked(self._path.parent):
            if self._path.stat().st_ino == self._inode:
                self._path.unlink()


def _is_served(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(os.fspath(path))
        except ConnectionRefusedError:
            return False
    return True
