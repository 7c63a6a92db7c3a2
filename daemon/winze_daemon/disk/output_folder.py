"""Keeping a folder equal to a build, without ever losing a file that is someone's work."""

import os
from collections.abc import Callable, Iterable, Set
from functools import cache
from itertools import count
from pathlib import Path
from posixpath import basename

from winze_daemon.disk.files import OUTPUT_MARKER, may_pass, read_file
from winze_daemon.disk.host_project import FENCES, OuterProject, ProjectNames, is_the_teams
from winze_daemon.disk.lock import locked
from winze_daemon.disk.model_folder import ModelFolder
from winze_daemon.disk.output_files import TEMPORARY, remove_file, write_files
from winze_daemon.disk.tree import Tree
from winze_engine import Build, Host, checkpoint, milestone, ownership
from winze_protocol.messages import Compiled, Conflict

# Takes what is being done, how much is done and the total. May raise, to cancel.
Progress = Callable[[str, int, int], None]

_MARKER_TEXT = b"winze compiles into this folder, and does not read it as part of a model.\n"
# An edited leftover would go on being built. A backup such as `x.sql.orig` would not.
_LOADED_BY_TOOLS = (".sql", ".py", ".yml", ".yaml")

# Output is several times the size of the specs that it comes from.
_MOST_BYTES = 1 << 28

_CONFLICTS = {
    "foreign": "winze did not write this file; move it out of the way",
    "edited": "edited since winze wrote it; move the change into the model, then delete the file",
    "newer": "a later release of winze wrote this file; upgrade, or delete the file",
}
_STRAY = "edited, and no longer in the model; delete it, or delete its first line to keep it"
_SAVED_MEANWHILE = "saved during this compile, and left as it is"


class OutputConflict(Exception):
    def __init__(self, folder: Path, conflicts: list[Conflict], is_midway: bool = False) -> None:
        outcome = "stopped writing" if is_midway else "nothing was written"
        super().__init__(f"{outcome} to {folder}")
        self.conflicts = conflicts


class OutputFolder:
    """Compares only the paths at which the build or the folder changed since they last agreed."""

    def __init__(self, root: Path, model: ModelFolder) -> None:
        self._root, self._model = root, model
        self._tree = Tree(root, lambda _: True, self._wants_folder, FENCES)
        self._own_names, self._outer = ProjectNames(self._tree, root), OuterProject(root)
        self._build: Build | None = None
        self._revision = 0
        # The paths that the next build must compare, and those of them that `settle` may clear.
        self._unsettled: set[str] = set()
        self._to_read_back: set[str] = set()

    def host(self) -> Host:
        """What the team has there, and above it. Ask before each build."""
        self.settle()
        return Host(self._own_names.project(), self._outer.project())

    def settle(self) -> None:
        """Our own writes are changes too. Those that are still as written need no other look.

        The build may have moved on since, which `_note_changes` makes up for.
        """
        changed = self._changes()
        self._unsettled |= changed
        if not (build := self._build):
            return
        self._to_read_back |= changed
        for path in list(self._to_read_back):
            milestone()
            if self._agrees(build, path):
                self._unsettled.discard(path)
                if (artifact := build.artifacts.get(path)) and not artifact.users:
                    self._own_names.note_as_ours(path)
            self._to_read_back.remove(path)
        # An emptied set keeps its table, and walking that is not free.
        self._unsettled, self._to_read_back = set(self._unsettled), set()

    def compare(self, build: Build, selection: Set[str] | None, progress: Progress) -> Compiled:
        """What `update` would do. A checkout may have given the files other line ends."""
        self._check_fits(build)
        self._tree.close()  # A walk also finds what was edited through a new hard link.
        self._note_changes(build)
        paths = self._unsettled if selection is None else self._unsettled & selection
        writes, removals = self._decide(build, paths, progress)
        stale = [
            path
            for path in writes
            if (self._read(path) or b"").replace(b"\r\n", b"\n")
            != build.artifacts[path].content.encode()
        ]
        return _compiled(build, selection, stale, removals)

    def update(self, build: Build, selection: Set[str] | None, progress: Progress) -> Compiled:
        """Write all of the build, or only `selection`. A conflict is found before any write."""
        self._check_fits(build)
        self._root.mkdir(parents=True, exist_ok=True)
        with locked(self._root, checkpoint):
            self._note_changes(build)
            paths = self._unsettled if selection is None else self._unsettled & selection
            writes, removals = self._decide(build, paths, progress)
            if not os.path.lexists(self._root / OUTPUT_MARKER):
                write_files(
                    self._root, [OUTPUT_MARKER], lambda _: _MARKER_TEXT, self._check_still_ours
                )
            for path in removals:
                self._check_still_ours(path)
                remove_file(self._root, path)
            done = count()

            def data_of(path: str) -> bytes:
                progress("writing", next(done), len(writes))
                return build.artifacts[path].content.encode()

            write_files(self._root, writes, data_of, self._check_still_ours)
            # The tree has not seen the writes yet, so it would not miss one that is deleted now.
            self._unsettled = (self._unsettled - paths).union(writes)
        return _compiled(build, selection, writes, removals)

    def close(self) -> None:
        self._tree.close()
        self._outer.close()

    def _changes(self) -> set[str]:
        changed = self._tree.changes()
        self._own_names.note(changed)
        return changed

    def _check_fits(self, build: Build) -> None:
        self._check_hides_nothing(build)
        if clashes := build.clashes_with_host():
            raise OutputConflict(self._root, [Conflict(c.path, c.message) for c in clashes])

    def _wants_folder(self, path: str) -> bool:
        return is_the_teams(path) and self._root / path != self._model.root

    def _check_hides_nothing(self, build: Build) -> None:
        """The marker takes a folder out of the model, so it must not land on the model's files."""
        if self._root == self._model.root:
            conflict = Conflict(".", "this is the model's own folder; choose another")
            raise OutputConflict(self._root, [conflict])
        if not self._root.is_relative_to(self._model.root) or (self._root / OUTPUT_MARKER).exists():
            return
        prefix = f"{self._root.relative_to(self._model.root)}/"
        inside = {p.removeprefix(prefix) for p in self._model.contents if p.startswith(prefix)}
        if hidden := sorted(inside - build.artifacts.keys()):
            message = "the model reads this file, and would no longer; choose another folder"
            raise OutputConflict(self._root, [Conflict(path, message) for path in hidden])

    def _note_changes(self, build: Build) -> None:
        self._unsettled |= self._changes()
        if build is self._build:
            self._unsettled |= build.changed_since(self._revision)
        else:
            self._unsettled |= {*build.artifacts, *self._tree.files}
        self._build, self._revision = build, build.revision

    def _decide(
        self, build: Build, paths: Set[str], progress: Progress
    ) -> tuple[list[str], list[str]]:
        """The paths to write and those to remove."""
        if conflicts := self._blocked_folders(path for path in paths if path in build.artifacts):
            raise OutputConflict(self._root, conflicts)
        writes, removals = [], []
        has_folder = cache(lambda folder: os.path.lexists(self._root / folder))
        for done, path in enumerate(sorted(paths)):
            progress("comparing", done, len(paths))
            artifact = build.artifacts.get(path)
            data = self._read(path) if has_folder(path.rpartition("/")[0]) else None
            if artifact is None:
                if data is None or path not in self._tree.files:
                    continue
                state = _state_of(path, data)
                if state == "intact":
                    removals.append(path)
                elif state == "newer":
                    conflicts.append(Conflict(path, _CONFLICTS[state]))
                elif state == "edited" and path.endswith(_LOADED_BY_TOOLS):
                    conflicts.append(Conflict(path, _STRAY))
            elif data is None:
                writes.append(path)
            elif artifact.users and not (self._root / path).is_dir():
                continue
            elif data != artifact.content.encode():
                state = _state_of(path, data)
                if state == "intact":
                    writes.append(path)
                else:
                    conflicts.append(Conflict(path, _CONFLICTS[state]))
        if conflicts:
            raise OutputConflict(self._root, conflicts)
        return writes, removals

    def _check_still_ours(self, path: str) -> None:
        """Writing a large project takes seconds, in which someone may save a file."""
        # Most files are new, and this tells so without the cost of an exception.
        if not os.access(self._tree.location(path), os.F_OK, follow_symlinks=False):
            return
        if (data := self._read(path)) is not None and _state_of(path, data) != "intact":
            raise OutputConflict(self._root, [Conflict(path, _SAVED_MEANWHILE)], is_midway=True)

    def _blocked_folders(self, paths: Iterable[str]) -> list[Conflict]:
        folders = set()
        for path in paths:
            while (path := path.rpartition("/")[0]) and path not in folders:
                folders.add(path)
        obstacles = ((folder, self._obstacle(folder)) for folder in sorted(folders))
        return [Conflict(folder, obstacle) for folder, obstacle in obstacles if obstacle]

    def _obstacle(self, folder: str) -> str | None:
        location = self._root / folder
        if location.is_symlink():
            return "winze does not write through a link; replace it with a folder"
        if location.exists() and not location.is_dir():
            return "winze needs a folder here; move this file out of the way"
        if location == self._model.root or folder in self._tree.fenced:
            return "this folder holds the model or other output; choose another output folder"
        return None

    def _agrees(self, build: Build, path: str) -> bool:
        """Whether the folder has there just what the build has, be that a file or nothing."""
        artifact = build.artifacts.get(path)
        if path not in self._tree.files:  # Perhaps behind a link, where no change to it is heard.
            return artifact is None
        return artifact is not None and self._read(path) == artifact.content.encode()

    def _read(self, path: str) -> bytes | None:
        try:
            return read_file(self._tree.location(path), follow_links=False, most=_MOST_BYTES)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            if may_pass(error):
                raise
            return b""  # A link, a folder or a file we may not read: present, and without a seal.


def _state_of(path: str, data: bytes) -> str:
    return "intact" if basename(path) == TEMPORARY else ownership(path, data)


def _compiled(
    build: Build, selection: Set[str] | None, writes: list[str], removals: list[str]
) -> Compiled:
    return Compiled(
        written=writes,
        removed=[path for path in removals if basename(path) != TEMPORARY],
        unchanged=len(build.artifacts if selection is None else selection) - len(writes),
    )
