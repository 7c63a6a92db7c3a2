"""A model's files and its libraries' as a commit holds them, by the rules that hold on disk."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from posixpath import join, normpath, relpath
from typing import NamedTuple

from winze_daemon.disk.external_folders import Reading, all_or_nothing
from winze_daemon.disk.git import Commit, commit_named, repository_of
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
from winze_engine import (
    DBT_PROJECT_FILE,
    MAX_FILE_BYTES,
    SETTINGS_FILE,
    BadRequest,
    Settings,
    Unreadable,
    read_settings,
)

_LEAVES = Unreadable("it is a link that leaves the Git repository")
_SUBMODULE = Unreadable(
    "it is a Git submodule, whose files are not in the commit",
    help="check the base out, and plan between the two folders",
)


class CommittedFolder(NamedTuple):
    commit: Commit
    # From the repository's root.
    root: str
    files: Mapping[str, Content]


class History:
    """Reads a model's folder at a ref. It is the same object until the ref names another commit."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._last: tuple[tuple[Path, str], CommittedFolder] | None = None

    def at(self, ref: str) -> CommittedFolder:
        repository = repository_of(self._root)
        if repository is None:
            raise BadRequest(f"`{self._root}` is not in a Git repository, so it has no `{ref}`")
        wanted = repository, commit_named(repository, ref)
        if self._last is None or self._last[0] != wanted:
            self._last = wanted, _read_folder(Commit(*wanted), self._root.relative_to(repository))
        return self._last[1]


def _read_folder(commit: Commit, folder: Path) -> CommittedFolder:
    root = commit.follow(folder.as_posix())
    if root is None:
        raise BadRequest(f"in the base, `{folder}` is a link that leaves the Git repository")
    return CommittedFolder(commit, root, read_model(commit, root))


def read_model(commit: Commit, root: str) -> dict[str, Content]:
    """Empty if the commit has no such folder."""
    if root not in commit.folders:
        return {}
    return _read(commit, dict(_walk(commit, root, _scope(commit, root))))


def read_external(commit: Commit, root: str, folder: str) -> Reading:
    location = commit.follow(normpath(join(root, folder)))
    if location is None:
        return "leaves the Git repository"
    if location == root:
        return "is this model itself"
    if any(_is_within(location, submodule) for submodule in commit.submodules):
        return "is in a Git submodule, whose files are not in the commit"
    if location not in commit.folders:
        return "is a file, not a folder" if location in commit.files else "does not exist"
    return all_or_nothing(read_model(commit, location))


def _scope(commit: Commit, root: str) -> Scope:
    names = (SETTINGS_FILE, DBT_PROJECT_FILE)
    files = _read(commit, {name: _blob(commit, join(root, name)) for name in names})
    file = files[SETTINGS_FILE]
    settings = read_settings(file) if isinstance(file, bytes) else Settings()
    named = [normpath(join(root, path)) for path in settings.libraries.values()]
    places = {*named, *filter(None, map(commit.follow, named))}
    libraries = {relpath(f"/{place}", f"/{root}") for place in places}
    return Scope(settings.exclude, libraries, installed_by(files[DBT_PROJECT_FILE]))


def _walk(commit: Commit, root: str, scope: Scope) -> Iterator[tuple[str, str | Unreadable]]:
    """Each file of the model, with its blob."""
    folders = [""]
    while folders:
        folder = folders.pop()
        names = commit.folders[join(root, folder).rstrip("/")]
        if folder and names & FENCES:
            continue
        for path in (join(folder, name) for name in names):
            location = join(root, path)
            if location in commit.folders:
                if scope.wants_folder(path):
                    folders.append(path)
            elif scope.wants_file(path):
                yield as_text(path), _blob(commit, location) if as_text(path) == path else MISNAMED
            elif location in commit.submodules and scope.wants_folder(path):
                yield as_text(path), _SUBMODULE
            elif _may_hide_specs(commit, root, location) and scope.wants_folder(path):
                yield as_text(path), LINKED


def _may_hide_specs(commit: Commit, root: str, location: str) -> bool:
    target = commit.follow(location) if location in commit.links else None
    if target is None or target not in commit.folders:
        return False
    return not (_is_within(target, root) or commit.folders[target] & FENCES)


def _blob(commit: Commit, location: str) -> str | Unreadable:
    target = commit.follow(location) if location in commit.links else location
    if target is None:
        return _LEAVES
    if target not in commit.files:
        return DANGLING
    blob = commit.files[target]
    return Unreadable.too_large() if blob.size > MAX_FILE_BYTES else blob.id


def _read(commit: Commit, blobs: Mapping[str, str | Unreadable]) -> dict[str, Content]:
    contents = commit.read(blob for blob in blobs.values() if isinstance(blob, str))
    return {path: contents[b] if isinstance(b, str) else b for path, b in blobs.items()}


def _is_within(path: str, folder: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)
