"""The team's own project that an output folder is in, or is a package of. Nothing here writes."""

import os
from collections.abc import Iterable
from pathlib import Path
from posixpath import basename

from winze_daemon.disk.files import OUTPUT_MARKER, read_file, skipping_unreadable
from winze_daemon.disk.tree import Tree
from winze_engine import DBT_PROJECT_FILE, Name, Project, is_project_file, names_in

_TOOLS_FOLDERS = {"target", "logs", "dbt_packages", "node_modules"}
# A folder that holds one of these is other output, or a virtual environment.
FENCES = frozenset((OUTPUT_MARKER, "pyvenv.cfg"))


def is_the_teams(folder: str) -> bool:
    """Whether a project's own files may be in it, and not only what its tools put there."""
    return folder not in _TOOLS_FOLDERS and not basename(folder).startswith((".", "__pycache__"))


class ProjectNames:
    """The names in one project's files, read again only from those that changed."""

    def __init__(self, tree: Tree, out: Path) -> None:
        self.tree = tree
        self._unread: set[str] = set()
        self._names: dict[str, list[Name]] = {}
        self._project = Project(os.path.relpath(tree.root, out))

    def note(self, changed: Iterable[str]) -> None:
        self._unread.update(filter(is_project_file, changed))

    def note_as_ours(self, path: str) -> None:
        """A file of winze's has no names. It need not be read, unless it had some before."""
        if path not in self._names:
            self._unread.discard(path)

    def project(self) -> Project:
        now = {path: self._read(path) for path in self._unread}
        self._unread = set()
        if any(names != self._names.get(path, []) for path, names in now.items()):
            self._names = {path: names for path, names in (self._names | now).items() if names}
            files: dict[Name, tuple[str, ...]] = {}
            for path, names in sorted(self._names.items()):
                for name in dict.fromkeys(names):
                    files[name] = (*files.get(name, ()), path)
            self._project = Project(self._project.folder, files)
        return self._project

    def _read(self, path: str) -> list[Name]:
        location = self.tree.root / path
        with skipping_unreadable():  # Its own tool will say so.
            # One that has left the tree may be behind a link, where no change to it is heard.
            if path in self.tree.files and location.is_file():
                return names_in(path, lambda: read_file(str(location), follow_links=True))
        return []


class OuterProject:
    """The nearest dbt project above an output folder, within the same repository."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._names: ProjectNames | None = None

    def project(self) -> Project | None:
        root = self._find()
        if self._names and self._names.tree.root != root:
            self.close()
        if root is None:
            return None
        if self._names is None:
            tree = Tree(root, is_project_file, is_the_teams, FENCES | {DBT_PROJECT_FILE})
            self._names = ProjectNames(tree, self._out)
        self._names.note(self._names.tree.changes())
        return self._names.project()

    def close(self) -> None:
        if self._names:
            self._names.tree.close()
            self._names = None

    def _find(self) -> Path | None:
        for inner in (self._out, *self._out.parents[:-1]):
            if os.path.lexists(inner / ".git"):
                return None
            if os.path.lexists(inner.parent / DBT_PROJECT_FILE):
                return inner.parent
        return None
