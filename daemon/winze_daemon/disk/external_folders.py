"""Libraries and sibling models, as they are on disk. Nothing here writes."""

import os
import stat
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Struct

from winze_daemon.disk.git import repository_of
from winze_daemon.disk.model_folder import ModelFolder
from winze_engine import Engine, Unreadable

# A folder's files, or why it is refused. It is the same object for as long as nothing changes.
Reading = Mapping[str, bytes] | str


class Bounds(Struct, frozen=True):
    """Where a path or a link may lead."""

    name: str
    folders: tuple[Path, ...]

    def hold(self, location: str | Path) -> bool:
        return any(map(Path(os.path.realpath(location)).is_relative_to, self.folders))


class _External:
    def __init__(self, location: Path, bounds: Bounds) -> None:
        self.location, self.bounds = location, bounds
        self.folder = ModelFolder(location, self._vet_link)
        self._reading: Reading = {}

    def read(self) -> Reading:
        if self.folder.refresh():
            self._reading = all_or_nothing(self.folder.contents)
        return self._reading

    def _vet_link(self, link: str) -> Unreadable | None:
        if self.bounds.hold(link):
            return None
        return Unreadable(f"it is a link that leaves {self.bounds.name}")


class ExternalFolders:
    """By their paths from the model's folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._open: dict[str, _External] = {}
        # Replaced whole, since the watcher's thread reads it.
        self.locations: frozenset[Path] = frozenset()

    def read(self, folder: str) -> Reading:
        """The path is followed anew each time: a link on it may have been turned elsewhere."""
        named = Path(os.path.normpath(self._root / folder))
        location, bounds = Path(os.path.realpath(named)), bounds_of(self._root, named)
        refusal = _refusal(self._root, named, location, bounds)
        known = self._open.get(folder)
        if known and (refusal or (known.location, known.bounds) != (location, bounds)):
            self.keep_only(self._open.keys() - {folder})
        if refusal:
            return refusal
        if folder not in self._open:
            self._open[folder] = _External(location, bounds)
            self.locations |= {location}
        return self._open[folder].read()

    def keep_only(self, folders: Collection[str]) -> None:
        for folder in self._open.keys() - folders:
            self._open.pop(folder).folder.close()
        self.locations = frozenset(external.location for external in self._open.values())

    def hold(self, file: Path) -> bool:
        """Whether it is theirs. A library such as `..` lies around the model, not over it."""
        owners = {self._root, *self.locations}
        return next((f for f in file.parents if f in owners), self._root) != self._root


def send_readings(
    engine: Engine, before: Mapping[str, Reading], readings: Mapping[str, Reading]
) -> None:
    for folder, reading in readings.items():
        if isinstance(reading, str):
            engine.refuse_external(folder, reading)
        elif reading is not (old := before.get(folder, "")):
            gone = {} if isinstance(old, str) else dict.fromkeys(old)
            engine.update_external(folder, {**gone, **reading})


def bounds_of(root: Path, named: Path) -> Bounds:
    if repository := repository_of(root):
        return Bounds("the Git repository", (repository,))
    return Bounds("both that folder and the model", (named, root))


def _refusal(root: Path, named: Path, location: Path, bounds: Bounds) -> str | None:
    if location == root:
        return "is this model itself"
    if not bounds.hold(location):
        how = "leaves" if location == named else "goes through a link that leaves"
        return f"{how} {bounds.name}"
    try:
        is_folder = stat.S_ISDIR(location.stat().st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return "does not exist"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return None if is_folder else "is a file, not a folder"


def all_or_nothing(contents: Mapping[str, bytes | Unreadable]) -> Reading:
    """With a file left out, its tables would seem to be misspelt wherever they are used."""
    files = {}
    for path, content in sorted(contents.items()):
        if isinstance(content, Unreadable):
            return f"cannot be read at `{path}`: {content.reason}"
        files[path] = content
    return files
