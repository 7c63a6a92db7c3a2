"""Where the shared daemon listens."""

import os
import stat
import sys
import zlib
from importlib.machinery import PathFinder
from pathlib import Path

from winze_protocol.rights import own_rights

_DAEMON_PACKAGES = ("winze_daemon", "winze_engine", "winze_protocol", "winze_selectors")


def default_socket() -> Path:
    """Raises OSError when there is no folder that only this user can enter."""
    if chosen := os.environ.get("WINZE_SOCKET"):
        return Path(chosen).absolute()
    base = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    folder = Path(base, f"winze-{os.getuid()}").absolute()
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} must be a folder of your own, with mode 0700")
    return folder / f"{build_hash()}-{own_rights()}.sock"


def build_hash() -> str:
    """Changes when the daemon's code is upgraded or edited. Neither reads nor imports that code."""
    stamps = [sys.prefix]
    for package in _DAEMON_PACKAGES:
        spec = PathFinder.find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or ():
            stamps += _stamps(folder)
    return f"{zlib.crc32(os.fsencode(repr(sorted(stamps)))):08x}"


def is_upgraded(build: str) -> bool:
    """Whether the installed code is no longer that of `build`."""
    try:
        return build_hash() != build
    except FileNotFoundError:  # It is being replaced right now.
        return True


def _stamps(folder: str) -> list[str]:
    stamps = []
    for entry in list(os.scandir(folder)):
        if entry.name.startswith((".", "__pycache__")):
            continue
        if entry.is_dir():
            stamps += _stamps(entry.path)
        else:
            found = entry.stat()
            stamps.append(f"{entry.path} {found.st_mtime_ns} {found.st_size}")
    return stamps
