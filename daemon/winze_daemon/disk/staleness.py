"""Whether a dbt project has changed since its manifest was written."""

import os
from pathlib import Path
from posixpath import basename

from winze_daemon.disk.dbt_ignore import IGNORE_FILE, Ignored
from winze_daemon.disk.external_folders import bounds_of
from winze_daemon.disk.files import read_file, skipping_unreadable
from winze_daemon.disk.host_project import FENCES, is_the_teams
from winze_daemon.disk.tree import Tree
from winze_engine import DBT_PROJECT_FILE, NOTICE, is_project_file, is_spec, names_in
from winze_engine.syntax.projects.dbt_settings import (
    LOCK_FILE,
    PACKAGE_FILES,
    local_packages,
    project_name,
)
from winze_engine.syntax.projects.nodes import Files, Project

_FOLDER_SETTINGS = ("model-paths", "seed-paths", "snapshot-paths", "macro-paths")
_SETTINGS_FILES = (DBT_PROJECT_FILE, IGNORE_FILE, *PACKAGE_FILES)
_YAML = (".yml", ".yaml")


class ProjectFiles:
    """Those of a project and of its local packages."""

    def __init__(self, home: Path, model: Path, project: Project, written_at: int) -> None:
        names = {home: project.name or project_name(_text(home / DBT_PROJECT_FILE))}
        for folder in _local_packages(home, model):
            settings = _text(folder / DBT_PROJECT_FILE)
            if settings and not _is_generated(settings):
                names.setdefault(folder, project_name(settings))
        self._packages = [
            _Package(folder, model, project.files.get(name, Files()), written_at)
            for folder, name in names.items()
        ]

    def newer_than_the_manifest(self) -> str | None:
        """In words that follow "older than"."""
        return next(filter(None, (package.change() for package in self._packages)), None)

    def close(self) -> None:
        for package in self._packages:
            package.close()


class _Package:
    """winze's own files do not count, since the graph takes nothing of theirs from the manifest."""

    def __init__(self, home: Path, model: Path, files: Files, written_at: int) -> None:
        self._home, self._known, self._written_at = home, files.known, written_at
        self._prefix = os.path.relpath(home, model) + "/" if home != model else ""
        self._folders = _source_folders(home)
        self._all_folders = tuple(f for folders in self._folders.values() for f in folders)
        self._ignored = Ignored(_text(home / IGNORE_FILE))
        self._tree = Tree(home, self._wants_file, self._wants_folder, FENCES | {DBT_PROJECT_FILE})
        self._needed = set(filter(self._wants_file, files.needed))
        self._unread: set[str] = set()
        self._newer: set[str] = set()
        self._gone: set[str] | None = None

    def change(self) -> str | None:
        self._unread |= self._tree.changes()
        self._newer = (self._newer - self._unread) | set(filter(self._is_newer, self._unread))
        if self._unread or self._gone is None:
            # The tree does not go into a linked folder.
            unseen = self._needed - self._tree.files.keys()
            self._gone = {path for path in unseen if not os.path.lexists(self._home / path)}
        self._unread = set()
        if self._newer:
            return f"`{self._prefix}{min(self._newer)}`"
        return f"the removal of `{self._prefix}{min(self._gone)}`" if self._gone else None

    def close(self) -> None:
        self._tree.close()

    def _wants_file(self, path: str) -> bool:
        if not (path.startswith(self._all_folders) and is_project_file(path)):
            return path in _SETTINGS_FILES
        return not basename(path).startswith((".", "#", "~")) and path not in self._ignored

    def _wants_folder(self, path: str) -> bool:
        inside = f"{path}/"
        is_near = any(inside.startswith(f) or f.startswith(inside) for f in self._all_folders)
        return is_near and is_the_teams(path)

    def _is_newer(self, path: str) -> bool:
        """A file that was moved or copied here may have kept its old time."""
        location = self._home / path
        with skipping_unreadable():
            is_later = location.stat().st_mtime_ns > self._written_at
            if not is_later and path in self._known:
                return False
            data = b"" if path.endswith(".csv") else read_file(str(location), follow_links=True)
            if _is_generated(data) or not (is_later or self._makes_a_node(path, data)):
                return False
            return not (path.endswith(_YAML) and is_spec(path, data))
        return False

    def _makes_a_node(self, path: str, data: bytes) -> bool:
        """Whether a manifest that was made from it would surely name it."""
        if path.endswith(".csv"):
            return path.startswith(self._folders["seed-paths"])
        is_with_models = path.startswith(self._folders["model-paths"])
        if is_with_models and not path.endswith(_YAML):
            return bool(data.strip())
        if is_with_models and b"overrides" not in data:
            wanted = {"source", "exposure", "snapshot"}
        elif path.startswith(self._folders["snapshot-paths"]):
            wanted = {"snapshot"}
        else:
            return False
        return any(kind in wanted for kind, _ in names_in(path, lambda: data))


def _local_packages(home: Path, model: Path) -> list[Path]:
    """Only those within the repository."""
    paths = (p for file in (*PACKAGE_FILES, LOCK_FILE) for p in local_packages(_text(home / file)))
    folders = (Path(os.path.normpath(home / path)) for path in paths)
    return [folder for folder in folders if bounds_of(model, folder).hold(folder)]


def _source_folders(home: Path) -> dict[str, tuple[str, ...]]:
    """By setting, each with a slash after it."""
    named = names_in(DBT_PROJECT_FILE, lambda: _text(home / DBT_PROJECT_FILE))
    return {
        setting: tuple(f"{folder}/" for of, folder in named if of == setting)
        for setting in _FOLDER_SETTINGS
    }


def _is_generated(data: bytes) -> bool:
    return NOTICE.encode() in data[:200]


def _text(file: Path) -> bytes:
    with skipping_unreadable():
        return read_file(str(file), follow_links=True)
    return b""
