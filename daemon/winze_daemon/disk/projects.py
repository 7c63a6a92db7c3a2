"""The team's own dbt and SQLMesh projects, as they are on disk. Nothing here writes."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from winze_daemon.disk.external_folders import bounds_of
from winze_daemon.disk.files import may_pass, read_file, skipping_unreadable
from winze_daemon.disk.host_project import FENCES, is_the_teams
from winze_daemon.disk.staleness import ProjectFiles
from winze_daemon.disk.tree import Tree
from winze_engine import DBT_PROJECT_FILE
from winze_engine.syntax.projects.dbt import NOT_COMPILED, read_catalog, read_manifest
from winze_engine.syntax.projects.nodes import Node, Project, Projects, Shortcoming, Unusable
from winze_engine.syntax.projects.sqlmesh import is_sqlmesh_file, read_sqlmesh

T = TypeVar("T")
Keys = tuple[str, str]
MANIFEST, CATALOG, SQLMESH = ("dbt", "manifest"), ("dbt", "catalog"), ("sqlmesh", "project")

_MOST_BYTES = 1 << 30


class TeamProjects:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._wanted: Mapping[Keys, str] = {}
        self._open: list[_Dbt | _Sqlmesh] = []

    def want(self, paths: Mapping[Keys, str]) -> bool:
        """Whether they are others than before."""
        if paths == self._wanted:
            return False
        self.close()
        self._wanted = paths
        if MANIFEST in paths:
            self._open.append(_Dbt(self._root, paths[MANIFEST], paths.get(CATALOG)))
        if SQLMESH in paths:
            self._open.append(_Sqlmesh(self._root, paths[SQLMESH]))
        return True

    def read(self) -> Projects:
        """Equal to the last answer for as long as nothing has changed."""
        parts = [project.read() for project in self._open]
        read = tuple(project for project, _ in parts if project)
        return Projects(read, tuple(lacking for _, all_of_it in parts for lacking in all_of_it))

    def close(self) -> None:
        while self._open:
            self._open.pop().close()
        self._wanted = {}


def _located(root: Path, path: str) -> Path:
    named = Path(os.path.normpath(root / path))
    bounds = bounds_of(root, named.parent)
    if not bounds.hold(named):
        raise Unusable(f"leaves {bounds.name}")
    return named


class _File:
    def __init__(self, root: Path, path: str) -> None:
        self._root, self.path = root, path
        self.location = Path(os.path.normpath(root / path))
        self._tree = Tree(self.location.parent, self.location.name.__eq__, lambda _: False, set())
        self._is_new = True

    def has_changed(self) -> bool:
        was_new, self._is_new = self._is_new, False
        return bool(self._tree.changes()) or was_new

    def read(self) -> bytes:
        try:
            return read_file(
                str(_located(self._root, self.path)), follow_links=True, most=_MOST_BYTES
            )
        except (FileNotFoundError, NotADirectoryError):
            raise Unusable("does not exist") from None
        except OSError as error:
            if may_pass(error):
                raise
            raise Unusable(f"cannot be read: {error.strerror}") from None

    def written_at(self) -> int:
        with suppress(OSError):
            return self.location.stat().st_mtime_ns
        return 0

    def close(self) -> None:
        self._tree.close()


class _Dbt:
    def __init__(self, root: Path, manifest: str, catalog: str | None) -> None:
        self._root, self._manifest = root, _File(root, manifest)
        self._catalog = _File(root, catalog) if catalog else None
        self._renew = f"run `dbt {'docs generate' if catalog else 'compile'}`"
        self._project: Project | None = None
        self._lacking: list[Shortcoming] = []
        self._files: ProjectFiles | None = None
        self._is_loaded = False

    def read(self) -> tuple[Project | None, list[Shortcoming]]:
        changes = [file.has_changed() for file in (self._manifest, self._catalog) if file]
        if any(changes) or not self._is_loaded:
            self._is_loaded = False  # In case this is cancelled halfway.
            self._load()
            self._is_loaded = True
        stale = self._files and self._files.newer_than_the_manifest()
        if not stale:
            return self._project, self._lacking
        message = f"`{self._manifest.path}` is older than {stale}"
        return self._project, [*self._lacking, Shortcoming(MANIFEST, message, self._renew)]

    def close(self) -> None:
        for part in (self._manifest, self._catalog, self._files):
            if part:
                part.close()

    def _load(self) -> None:
        self._project, self._lacking, catalog = None, [], None
        if self._catalog:
            catalog = self._attempt(CATALOG, self._catalog, read_catalog)
        above = self._manifest.location.parents
        home = next((f for f in above[:4] if (f / DBT_PROJECT_FILE).is_file()), None)
        folder = os.path.relpath(home or above[0].parent, self._root)
        written_at = self._manifest.written_at()
        self._project = self._attempt(
            MANIFEST, self._manifest, lambda data: read_manifest(data, catalog, folder)
        )
        if self._files:
            self._files.close()
        self._files = None
        if self._project and home:
            self._files = ProjectFiles(home, self._root, self._project, written_at)
        if self._project and any(_is_uncompiled(node) for node in self._project.nodes.values()):
            message = f"`{self._manifest.path}` lacks the compiled SQL of some models"
            self._lacking.append(Shortcoming(MANIFEST, message, self._renew))

    def _attempt(self, keys: Keys, file: _File, read: Callable[[bytes], T]) -> T | None:
        try:
            return read(file.read())
        except Unusable as reason:
            message = f"`{file.path}` {reason}"
            self._lacking.append(Shortcoming(keys, message, self._renew, keys == MANIFEST))
            return None


def _is_uncompiled(node: Node) -> bool:
    return node.why_no_sql == NOT_COMPILED and not node.is_generated


class _Sqlmesh:
    def __init__(self, root: Path, path: str) -> None:
        self._root, self._path = root, path
        self._tree = Tree(
            Path(os.path.normpath(root / path)), is_sqlmesh_file, is_the_teams, FENCES
        )
        self._texts: dict[str, bytes] = {}
        self._unread: set[str] = set()
        self._read: tuple[Project, list[Shortcoming]] | None = None

    def read(self) -> tuple[Project | None, list[Shortcoming]]:
        try:
            self._refresh()
        except Unusable as reason:
            help = "name the folder of the SQLMesh project"
            return None, [Shortcoming(SQLMESH, f"`{self._path}` {reason}", help, is_total=True)]
        self._read = self._read or read_sqlmesh(self._texts, self._path)
        return self._read

    def close(self) -> None:
        self._tree.close()

    def _refresh(self) -> None:
        if not (_located(self._root, f"{self._path}/models")).is_dir():
            raise Unusable("has no folder `models`")
        self._unread |= self._tree.changes()
        for path in sorted(self._unread):
            data = self._text(path) if path in self._tree.files else None
            if data != self._texts.get(path):
                self._read = None
                self._texts.pop(path, None)
                if data is not None:
                    self._texts[path] = data
        self._unread = set()

    def _text(self, path: str) -> bytes:
        """One that cannot be read is empty, and is then reported as a model without a name."""
        with skipping_unreadable(), suppress(Unusable):
            return read_file(str(_located(self._root, f"{self._path}/{path}")), follow_links=True)
        return b""
