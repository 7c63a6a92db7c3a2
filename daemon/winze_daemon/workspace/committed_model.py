"""A model as a Git ref has it, kept loaded from one plan to the next."""

import gc
from collections.abc import Callable, Mapping
from pathlib import Path

from winze_daemon.disk.committed_folders import read_external, read_model
from winze_daemon.disk.external_folders import Reading, send_readings
from winze_daemon.disk.git import Commit, commit_named, repository_of
from winze_daemon.disk.scope import Content
from winze_engine import BadRequest, Engine


class CommittedModel:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._engine = Engine()
        # The repository and commit that the engine holds in full.
        self._loaded: tuple[Path, str] | None = None
        self._files: Mapping[str, Content] = {}
        self._readings: Mapping[str, Reading] = {}

    def engine(self, ref: str, progress: Callable[[int, int], None]) -> Engine | None:
        """None if the model is not there yet. The ref is looked up every time, since it moves."""
        repository = repository_of(self._root)
        if repository is None:
            raise BadRequest(f"`{self._root}` is not in a Git repository, so it has no `{ref}`")
        wanted = repository, commit_named(repository, ref)
        if wanted != self._loaded:
            self._loaded = None  # In case this is cancelled halfway.
            self._load(Commit(*wanted), self._root.relative_to(repository), progress)
            self._loaded = wanted
        return self._engine if self._files else None

    def _load(self, commit: Commit, folder: Path, progress: Callable[[int, int], None]) -> None:
        root = commit.follow(folder.as_posix())
        if root is None:
            raise BadRequest(f"in the base, `{folder}` is a link that leaves the Git repository")
        old, new = self._files, read_model(commit, root)
        self._engine.update({p: new.get(p) for p in {*old, *new} if old.get(p) != new.get(p)})
        self._files = new
        self._engine.load(progress)
        readings = {f: read_external(commit, root, f) for f in self._engine.external_folders()}
        send_readings(self._engine, self._readings, readings)
        self._readings = readings
        if not old:
            gc.freeze()  # Or each full collection would walk the whole model.
