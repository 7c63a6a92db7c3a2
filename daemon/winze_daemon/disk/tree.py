"""Which files under a folder have changed.

`Tree.changes` accounts for every write that finished before it was called. It asks the journal,
at a cost that follows the number of changes. Without a complete journal it stats every file.
Paths are plain strings because a `Path` costs more to make than a file costs to stat.
"""

import os
import stat
import time
from collections.abc import Callable, Set
from contextlib import suppress
from pathlib import Path
from posixpath import join

from winze_daemon.disk.files import may_pass
from winze_daemon.disk.inotify import Event, Journal

# Timestamps are coarse, so a file this young can be written again without its stamp moving.
_TOO_YOUNG_NS = 2_000_000_000

# A file's times, size and inode, as bytes since a tuple takes three times the memory. None for a
# file that is too young, or cannot be examined: it counts as changed every time.
Stamp = bytes | None


class Tree:
    """The wanted files below `root`, by relative path. Links to folders are not followed.

    A subfolder that holds a file named in `fences` belongs to something else, and is left out.
    Without `watch_files`, which takes a watch for each, a hard link is noticed only by a walk.
    """

    def __init__(
        self,
        root: Path,
        wants_file: Callable[[str], bool],
        wants_folder: Callable[[str], bool],
        fences: Set[str],
        watch_files: bool = False,
    ) -> None:
        self.root, self._watch_files = root, watch_files
        self._wants_file, self._wants_folder, self._fences = wants_file, wants_folder, fences
        self._journal: Journal | None = None
        self._root_inode: tuple[int, int] | None = None
        # Links, and files without a watch: they can be written unheard, under another name.
        self._linked: set[str] = set()
        self.files: dict[str, Stamp] = {}
        # Every symbolic link met, wanted or not.
        self.symlinks: set[str] = set()
        self.fenced: set[str] = set()
        self.unlistable: dict[str, OSError] = {}

    def location(self, path: str) -> str:
        return f"{self.root}/{path}"

    def changes(self) -> set[str]:
        """The files that may have been added, written or removed since the last call."""
        events = self._journal.drain() if self._journal else None
        if events is None or self._root_inode != _inode(self.root):
            return self._walk()
        if any(map(self._reshapes, events)):
            return self._walk()
        paths = {join(e.folder, e.name) for e in events if not e.is_folder and self._is_ours(e)}
        self.symlinks -= paths
        self.symlinks |= {path for path in paths if os.path.islink(self.location(path))}  # noqa: PTH114
        written = set(filter(self._wants_file, paths))
        before = {path: self.files.pop(path, None) for path in written | self._linked}
        self._linked.clear()
        for path in before:
            self._examine(path)
        return written | {path for path, old in before.items() if self._differs(path, old)}

    def close(self) -> None:
        """Drop the journal. The next `changes` walks the folder and starts another."""
        if self._journal:
            self._journal.close()
            self._journal = None

    def _is_ours(self, event: Event) -> bool:
        return event.folder not in self.fenced

    def _reshapes(self, event: Event) -> bool:
        if event.folder and event.name in self._fences:
            return True
        return (
            event.is_folder
            and self._is_ours(event)
            and self._wants_folder(join(event.folder, event.name))
        )

    def _differs(self, path: str, old: Stamp) -> bool:
        return old is None or old != self.files.get(path)

    def _walk(self) -> set[str]:
        self.close()
        with suppress(OSError):
            self._journal = Journal()
        self._root_inode = _inode(self.root)
        before = self.files
        self.files, self.fenced, self.unlistable, self._linked = {}, set(), {}, set()
        self.symlinks = set()
        folders = [""]
        try:
            while folders:
                folders += self._visit(folders.pop())
        except OSError:  # The next call starts again.
            self.close()
            self.files = before
            raise
        return {p for p in before.keys() | self.files.keys() if self._differs(p, before.get(p))}

    def _visit(self, folder: str) -> list[str]:
        """Examine a folder's files and return its subfolders."""
        try:
            # Watch first, so that a file is either listed or recorded.
            if self._journal:
                self._journal.watch(self.location(folder), folder)
        except OSError:
            self.close()
        try:
            entries = list(os.scandir(self.location(folder)))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            if may_pass(error):
                raise
            self.unlistable[folder] = error
            self.close()
            return []
        if folder and any(entry.name in self._fences for entry in entries):
            self.fenced.add(folder)
            return []
        subfolders = []
        for entry in entries:
            path = join(folder, entry.name)
            if entry.is_symlink():
                self.symlinks.add(path)
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(path)
            elif self._wants_file(path):
                self._examine(path)
        return list(filter(self._wants_folder, subfolders))

    def _examine(self, path: str) -> None:
        location = self.location(path)
        is_link = False
        is_heard = self._watch(path)  # First, so that a write is either seen or recorded.
        try:
            found = os.lstat(location)
            if is_link := stat.S_ISLNK(found.st_mode):
                found = os.stat(location)  # noqa: PTH116
        except OSError as error:
            if is_link or not isinstance(error, FileNotFoundError | NotADirectoryError):
                self.files[path] = None
                self._linked.add(path)
            return
        if is_link or found.st_nlink > 1 or not is_heard:
            self._linked.add(path)
        stamp = b"%x %x %x %x" % (found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino)
        self.files[path] = stamp if time.time_ns() - found.st_ctime_ns > _TOO_YOUNG_NS else None

    def _watch(self, path: str) -> bool:
        try:
            if self._journal and self._watch_files:
                self._journal.watch_file(self.location(path), path)
        except OSError:
            return False
        return True


def _inode(folder: Path) -> tuple[int, int] | None:
    """Tells when the path leads elsewhere, as it does after a parent folder is replaced."""
    try:
        found = folder.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino
