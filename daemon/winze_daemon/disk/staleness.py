"""Whether a dbt project has changed since its manifest was written."""

import os
from contextlib import suppress
from pathlib import Path

from winze_daemon.disk.files import read_file
from winze_daemon.disk.host_project import FENCES, is_the_teams
from winze_daemon.disk.tree import Tree
from winze_engine import DBT_PROJECT_FILE, NOTICE, is_project_file, is_spec, names_in
from winze_engine.syntax.projects.nodes import Project

_FOLDER_SETTINGS = ("model-paths", "seed-paths", "snapshot-paths", "macro-paths")


class ProjectFiles:
    """winze's own files do not count, since the graph takes nothing of theirs from the manifest."""

    def __init__(self, home: Path, model: Path, project: Project, written_at: int) -> None:
        self._written_at = written_at
        self._folders = tuple(f"{folder}/" for folder in _source_folders(home))
        fences = FENCES | {DBT_PROJECT_FILE}
        self._tree = Tree(home, self._wants_file, self._wants_folder, fences)
        self._newer: set[str] = set()
        self._prefix = os.path.relpath(home, model) + "/" if home != model else ""
        models = (n for n in project.nodes.values() if n.kind == "model" and not n.is_generated)
        files = (node.file.removeprefix(self._prefix) for node in models)
        self._expected = set(filter(self._wants_file, files))
        self._gone: set[str] | None = None

    def newer_than_the_manifest(self) -> str | None:
        """In words that follow "older than"."""
        changed = self._tree.changes()
        self._newer = (self._newer - changed) | set(filter(self._is_newer, changed))
        if changed or self._gone is None:
            self._gone = self._expected - self._tree.files.keys()
        if self._newer:
            return f"`{self._prefix}{min(self._newer)}`"
        return f"the removal of `{self._prefix}{min(self._gone)}`" if self._gone else None

    def close(self) -> None:
        self._tree.close()

    def _wants_file(self, path: str) -> bool:
        return path.startswith(self._folders) and is_project_file(path)

    def _wants_folder(self, path: str) -> bool:
        inside = f"{path}/"
        is_near = any(inside.startswith(f) or f.startswith(inside) for f in self._folders)
        return is_near and is_the_teams(path)

    def _is_newer(self, path: str) -> bool:
        location = self._tree.location(path)
        with suppress(OSError):
            stamp = self._tree.files.get(path)
            if (stamp[0] if stamp else Path(location).stat().st_mtime_ns) <= self._written_at:
                return False
            data = b"" if path.endswith(".csv") else read_file(location, follow_links=True)
            is_yaml = path.endswith((".yml", ".yaml"))
            return NOTICE.encode() not in data[:200] and not (is_yaml and is_spec(path, data))
        return False


def _source_folders(home: Path) -> list[str]:
    with suppress(OSError):
        data = read_file(str(home / DBT_PROJECT_FILE), follow_links=True)
        named = names_in(DBT_PROJECT_FILE, lambda: data)
        return [folder for setting, folder in named if setting in _FOLDER_SETTINGS]
    return ["models"]
