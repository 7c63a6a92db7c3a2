"""Who may use the files that a process makes. A client uses only a daemon that is like it."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from threading import Lock

_reading = Lock()


def own_rights() -> str:
    """This process's umask and a checksum of its groups, such as `022-5f3a09c1`."""
    groups = [os.getegid(), *sorted(os.getgroups())]
    return f"{own_umask():03o}-{zlib.crc32(str(groups).encode()):08x}"


def own_umask() -> int:
    with suppress(OSError):
        for line in Path("/proc/self/status").read_bytes().splitlines():
            if line.startswith(b"Umask:"):
                return int(line.split()[1], 8)
    # Elsewhere it is read by setting another: a strict one, in case a thread writes meanwhile.
    with _reading:
        umask = os.umask(0o077)
        os.umask(umask)
    return umask
