"""Who may use the files that a process makes. A client uses only a daemon that is like it."""

import os
import stat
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


def copy_rights(old: os.stat_result, new: Path) -> None:
    """For a file that is to replace another. It is open to no one who was shut out before."""
    mode = stat.S_IMODE(old.st_mode)
    with suppress(OSError):
        os.chown(new, -1, old.st_gid)  # Any member of the group may do this,
        os.chown(new, old.st_uid, -1)  # and only root this.
    if new.stat().st_gid != old.st_gid:
        for_everyone = mode & stat.S_IRWXO
        mode = (mode & ~stat.S_IRWXG) | (mode & for_everyone << 3)
    new.chmod(mode)
