"""One model: its folder, its libraries and siblings, its engine and its output folders."""

import gc
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from winze_daemon.disk.committed_folders import CommittedFolder
from winze_daemon.disk.external_folders import ExternalFolders, Reading, send_readings
from winze_daemon.disk.model_folder import ModelFolder
from winze_daemon.disk.output_folder import OutputFolder
from winze_daemon.disk.projects import TeamProjects
from winze_daemon.rpc.job import Job
from winze_daemon.workspace.committed_model import CommittedModel
from winze_daemon.workspace.turns import Turn
from winze_engine import Build, Engine, Host
from winze_engine.syntax.projects.nodes import Projects
from winze_protocol.messages import Artifact, Compiled, CompileParams

# Unsaved buffers by path. Never changed in place, so a request keeps those it was made with.
Overlays = Mapping[str, bytes]

# Each holds an inotify instance, of which a user has 128 by default.
_REMEMBERED_OUTPUTS = 4


class Workspace:
    """For one thread only, but for `locations`."""

    def __init__(self, root: Path, like: Engine | None = None) -> None:
        self.root = root
        self.job, self.turn = Job(), Turn()  # Of the work being run.
        self._folder = ModelFolder(root)
        self._externals = ExternalFolders(root)
        # The libraries and siblings as the engine last got them. Never changed in place.
        self.readings: Mapping[str, Reading] = {}
        self._projects = TeamProjects(root)
        self._projects_read = Projects()
        self._engine = Engine(like)
        self._overlays: Overlays = {}
        self._unsent: set[str] = set()
        self._outputs: dict[Path, OutputFolder] = {}
        # What the last plans compared with.
        self._committed = CommittedModel(self._engine)
        self._other: Workspace | None = None
        self.has_written = False
        self._saves = 0
        self._was_loaded = False

    def saves(self) -> int:
        """A number that grows whenever the model's files or the team's projects change on disk."""
        self._read_folder()
        self._read_projects()
        return self._saves

    def is_current(self, readings: Mapping[str, Reading]) -> bool:
        return readings == {folder: self._externals.read(folder) for folder in readings}

    def locations(self) -> frozenset[Path]:
        """The folders to watch."""
        return self._externals.locations | {self._folder.root}

    def own_files(self, wanted: Callable[[str], bool]) -> dict[str, Path]:
        """Where each saved file really is, unless that is in a library or a sibling."""
        self.engine({})
        paths = sorted(filter(wanted, self._folder.contents))
        files = {path: Path(os.path.realpath(self._folder.root / path)) for path in paths}
        return {path: file for path, file in files.items() if not self._externals.hold(file)}

    def new_file(self, path: str) -> Path | None:
        """Creates it empty, unless something is there or the model would not read it."""
        location = self._folder.root / path
        if os.path.lexists(location) or not self._folder.admits(path):
            return None
        location.touch(exist_ok=False)
        return location

    def engine(self, overlays: Overlays) -> Engine:
        """The engine, holding the files as they are on disk now, with `overlays` on top."""
        self._read_folder()
        overlays = {path: text for path, text in overlays.items() if self._folder.admits(path)}
        self._unsent |= {path for path, _ in overlays.items() ^ self._overlays.items()}
        self._overlays = overlays
        on_disk = self._folder.contents
        self._engine.update({path: overlays.get(path, on_disk.get(path)) for path in self._unsent})
        self._unsent = set()
        self._engine.load(partial(self.job.progress, "loading"))
        self._send_externals()
        if self._projects.want(self._engine.wanted_projects()):
            self._projects_read = self._projects.read()  # The save that named them has counted.
        else:
            self._read_projects()
        self._engine.set_projects(self._projects_read)
        if not self._was_loaded:
            self._was_loaded = True
            gc.freeze()  # Or each full collection would walk the whole model.
        return self._engine

    def state(self) -> object:
        """Equal for as long as the engine holds the same."""
        return self._engine, self._engine.revision

    def engine_at(self, folder: CommittedFolder) -> Engine | None:
        """This model in a commit, if it is there."""
        return self._committed.engine(folder, partial(self.job.progress, "loading the base"))

    def engine_in(self, folder: Path) -> Engine:
        """Another model as it is saved. Its own engine, if it is open, is another thread's."""
        if self._other and self._other.root != folder:
            self._other.close()
            self._other = None
        self._other = self._other or Workspace(folder, like=self._engine)
        self._other.job = self.job
        return self._other.engine({})

    def artifacts(self, params: CompileParams, overlays: Overlays) -> Compiled:
        build, selection = self._build(params, overlays)
        paths = sorted(build.artifacts if selection is None else selection)
        return Compiled(artifacts=[Artifact(path, build.artifacts[path].content) for path in paths])

    def write(self, params: CompileParams, out: Path, only_compare: bool = False) -> Compiled:
        """Without overlays, since what is written is there for everyone to see."""
        output = self._output(out)
        build, selection = self._build(params, {}, output.host())
        self.turn.keep()
        if only_compare:
            return output.compare(build, selection, self.job.progress)
        compiled = output.update(build, selection, self.job.progress)
        self.has_written |= bool(compiled.written)
        return compiled

    def settle(self) -> None:
        """Read back what was written, which would otherwise be done in the next edit's time."""
        for output in self._outputs.values():
            output.settle()

    def close(self) -> None:
        self._folder.close()
        self._externals.keep_only(())
        self._projects.close()
        self.forget()

    def forget(self) -> None:
        """Free all that was worked out. The next question starts from the files."""
        while self._outputs:
            self._outputs.popitem()[1].close()
        if self._other:
            self._other.close()
        self._engine, self._other = Engine(), None
        self._committed = CommittedModel(self._engine)
        self._unsent, self._overlays, self.readings = set(self._folder.contents), {}, {}
        gc.unfreeze()
        gc.collect()
        gc.freeze()

    def _read_folder(self) -> None:
        changed = self._folder.refresh()
        self._unsent |= changed
        self._saves += bool(changed)

    def _read_projects(self) -> None:
        before, self._projects_read = self._projects_read, self._projects.read()
        self._saves += before != self._projects_read

    def _send_externals(self) -> None:
        wanted = self._engine.external_folders()
        self._externals.keep_only(wanted)
        before, self.readings = self.readings, {name: self._externals.read(name) for name in wanted}
        send_readings(self._engine, before, self.readings)

    def _build(
        self, params: CompileParams, overlays: Overlays, host: Host | None = None
    ) -> tuple[Build, set[str] | None]:
        build = self.engine(overlays).build(params.target, params.dialect, host)
        names = [params.select] if isinstance(params.select, str) else params.select
        return build, build.selection(names) if names else None

    def _output(self, root: Path) -> OutputFolder:
        output = self._outputs.pop(root, None) or OutputFolder(root, self._folder)
        self._outputs[root] = output
        if len(self._outputs) > _REMEMBERED_OUTPUTS:
            self._outputs.pop(next(iter(self._outputs))).close()
        return output
