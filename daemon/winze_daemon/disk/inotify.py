"""The kernel's record of what happened in some folders (inotify).

Linux queues an event before the call that caused it returns, so emptying the queue accounts for
every write made so far. watchfiles cannot promise that: it hides a queue that overflowed, and
it watches a new folder only some time after the folder appears.
"""

import ctypes
import errno
import io
import os
import struct
import sys
from collections.abc import Iterator
from typing import NamedTuple

# From <sys/inotify.h>. Opening and reading are left out, or the daemon would hear itself.
_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED_FROM, _MOVED_TO = 0x2, 0x4, 0x8, 0x40, 0x80
_CREATE, _DELETE, _DELETE_SELF, _MOVE_SELF, _IS_DIR = 0x100, 0x200, 0x400, 0x800, 0x40000000
_DONT_FOLLOW, _MASK_ADD, _IGNORED = 0x2000000, 0x20000000, 0x8000
_WRITES = _MODIFY | _ATTRIB | _CLOSE_WRITE
_NAMES = _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE | _DELETE_SELF | _MOVE_SELF
_EVENT = struct.Struct("iIII")

# From <linux/magic.h>. On any other file system (NFS, FUSE, a folder shared with a virtual
# machine) a write need not pass through this kernel.
_LOCAL_FILE_SYSTEMS = {
    0xEF53: "ext4",
    0x58465342: "xfs",
    0x9123683E: "btrfs",
    0x2FC12FC1: "zfs",
    0xF2F52010: "f2fs",
    0x01021994: "tmpfs",
    0x794C7630: "overlayfs",
}

_libc = ctypes.CDLL(None, use_errno=True)


class Event(NamedTuple):
    folder: str
    name: str
    is_folder: bool


class Journal:
    """Raises OSError wherever it could not keep a complete record."""

    def __init__(self) -> None:
        if sys.platform != "linux":
            raise OSError(errno.ENOSYS, "inotify needs Linux")
        self._queue = io.FileIO(_checked(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)))
        self._folders: dict[int, str] = {}
        self._files: dict[int, Event] = {}

    def watch(self, location: str, folder: str) -> None:
        """Record what happens directly inside `location`, under the name `folder`."""
        path = os.fsencode(location)
        statfs = (ctypes.c_ulong * 32)()  # Roomier than `struct statfs`, which starts with a type.
        _checked(_libc.statfs(path, statfs))
        if statfs[0] not in _LOCAL_FILE_SYSTEMS:
            raise OSError(errno.ENOTSUP, "not a local file system", location)
        watch = _checked(_libc.inotify_add_watch(self._queue.fileno(), path, _WRITES | _NAMES))
        if self._folders.setdefault(watch, folder) != folder:
            raise OSError(errno.ENOTSUP, "one folder under two names", location)

    def watch_file(self, location: str, path: str) -> None:
        """Its folder hears neither of a new hard link to it, nor of a write through one."""
        mask = _WRITES | _DONT_FOLLOW | _MASK_ADD
        watch = _checked(_libc.inotify_add_watch(self._queue.fileno(), os.fsencode(location), mask))
        folder, _, name = path.rpartition("/")
        self._files[watch] = Event(folder, name, is_folder=False)

    def drain(self) -> set[Event] | None:
        """The events since the last call. None if some were lost or a folder itself changed."""
        events = set()
        while data := self._queue.read(65536):
            for watch, mask, name in _unpack(data):
                if watch in self._files and watch not in self._folders:
                    events.add(self._files.pop(watch) if mask & _IGNORED else self._files[watch])
                elif name:
                    events.add(Event(self._folders[watch], name, bool(mask & _IS_DIR)))
                else:
                    return None
        return events

    def close(self) -> None:
        self._queue.close()


def _unpack(data: bytes) -> Iterator[tuple[int, int, str]]:
    end = 0
    while end < len(data):
        watch, mask, _, length = _EVENT.unpack_from(data, end)
        start = end + _EVENT.size
        end = start + length
        yield watch, mask, os.fsdecode(data[start:end].rstrip(b"\0"))


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
