"""A model's files, as they are on disk."""

import errno
import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from winze_daemon.disk.files import may_pass, read_file
from winze_daemon.disk.scope import (
    DANGLING,
    FENCES,
    LINKED,
    MISNAMED,
    Content,
    Scope,
    as_text,
    installed_by,
)
from winze_daemon.disk.tree import Tree
from winze_engine import DBT_PROJECT_FILE, SETTINGS_FILE, Settings, Unreadable, read_settings


class ModelFolder:
    """`vet_link` may give a reason not to read the linked file at a location."""

    def __init__(
        self, root: Path, vet_link: Callable[[str], Unreadable | None] = lambda link: None
    ) -> None:
        self.root = root
        self._vet_link = vet_link
        self.contents: dict[str, Content] = {}
        self._tree = Tree(root, self._wants_file, self._wants_folder, FENCES, watch_files=True)
        self._settings_file: Content | None = None
        self._settings = Settings()
        self._scope = Scope()
        self._unread_folders: set[str] = set()
        self._unread_files: set[str] = set()

    def refresh(self) -> set[str]:
        """Bring `contents` up to date, and return the paths at which it changed."""
        self._read_settings()
        found: dict[str, Content | None] = dict.fromkeys(self._unread_folders)
        self._unread_files |= self._tree.changes()
        for path in self._unread_files:
            content = self._read(path) if path in self._tree.files else None
            name = as_text(path)
            found[name] = content if name == path or content is None else MISNAMED
        self._unread_files = set()
        unread = {as_text(p) or ".": _unreadable(e) for p, e in self._tree.unlistable.items()}
        unread |= {as_text(p): LINKED for p in self._tree.symlinks if self._may_hide_specs(p)}
        self._unread_folders = set(unread)
        found |= unread

        changed = {path for path, content in found.items() if content != self.contents.get(path)}
        for path in changed:
            if (content := found[path]) is None:
                del self.contents[path]
            else:
                self.contents[path] = content
        return changed

    def admits(self, path: str) -> bool:
        """Whether a file saved at `path` would be part of the model."""
        folders = map(str, PurePosixPath(path).parents[:-1])
        return self._wants_file(path) and all(
            self._wants_folder(folder) and folder not in self._tree.fenced for folder in folders
        )

    def close(self) -> None:
        self._tree.close()

    def _read_settings(self) -> None:
        if (file := self._read(SETTINGS_FILE)) != self._settings_file:
            self._settings_file = file
            self._settings = read_settings(file) if isinstance(file, bytes) else Settings()
        # Both where each is named and where that leads, which can change at any time.
        libraries = {
            os.path.relpath(follow(os.path.normpath(self.root / path)), self.root)
            for path in self._settings.libraries.values()
            for follow in (str, os.path.realpath)
            if "\0" not in path
        }
        installed = installed_by(self._read(DBT_PROJECT_FILE))
        if (scope := Scope(self._settings.exclude, libraries, installed)) != self._scope:
            self._scope = scope
            self._tree.close()

    def _wants_file(self, path: str) -> bool:
        return self._scope.wants_file(path)

    def _wants_folder(self, path: str) -> bool:
        return self._scope.wants_folder(path)

    def _may_hide_specs(self, link: str) -> bool:
        """Whether it leads to a folder elsewhere, which would be read if it were here."""
        if not self._wants_folder(link) or self._wants_file(link):
            return False
        target = Path(os.path.realpath(self._tree.location(link)))
        return (
            os.path.isdir(target)  # noqa: PTH112
            and not target.is_relative_to(self.root)
            and not any(os.path.lexists(target / fence) for fence in FENCES)
        )

    def _read(self, path: str) -> Content | None:
        location = self._tree.location(path)
        if os.path.islink(location) and (refusal := self._vet_link(location)):  # noqa: PTH114
            return refusal
        try:
            return read_file(location, follow_links=True)
        except (FileNotFoundError, NotADirectoryError):
            return DANGLING if os.path.lexists(location) else None
        except OSError as error:
            if may_pass(error):
                raise
            return _unreadable(error)


def _unreadable(error: OSError) -> Unreadable:
    if error.errno == errno.EFBIG:
        return Unreadable.too_large()
    return Unreadable(error.strerror or str(error))
