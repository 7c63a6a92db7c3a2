"""One model: its folder, its engine and its output folders. For one thread only."""

import gc
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from winze_daemon.disk.model_folder import ModelFolder
from winze_daemon.disk.output_folder import OutputFolder
from winze_daemon.rpc.job import Job
from winze_engine import Build, Engine
from winze_protocol.messages import Artifact, Compiled, CompileParams

# Unsaved buffers by path. Never changed in place, so a request keeps those it was made with.
Overlays = Mapping[str, bytes]

# Each holds an inotify instance, of which a user has 128 by default.
_REMEMBERED_OUTPUTS = 4


class Workspace:
    def __init__(self, root: Path) -> None:
        self.job = Job()  # The one being run.
        self._folder = ModelFolder(root)
        self._engine = Engine(checkpoint=lambda: self.job.checkpoint())
        self._overlays: Overlays = {}
        self._unsent: set[str] = set()
        self._outputs: dict[Path, OutputFolder] = {}
        self._saves = 0
        self._was_loaded = False

    def saves(self) -> int:
        """A number that grows whenever the model's files change on disk."""
        changed = self._folder.refresh()
        self._unsent |= changed
        self._saves += bool(changed)
        return self._saves

    def engine(self, overlays: Overlays) -> Engine:
        """The engine, holding the files as they are on disk now, with `overlays` on top."""
        self.saves()
        overlays = {path: text for path, text in overlays.items() if self._folder.admits(path)}
        self._unsent |= {path for path, _ in overlays.items() ^ self._overlays.items()}
        self._overlays = overlays
        on_disk = self._folder.contents
        self._engine.update({path: overlays.get(path, on_disk.get(path)) for path in self._unsent})
        self._unsent = set()
        self._engine.load(partial(self.job.progress, "loading"))
        if not self._was_loaded:
            self._was_loaded = True
            gc.freeze()  # Or each full collection would walk the whole model.
        return self._engine

    def artifacts(self, params: CompileParams, overlays: Overlays) -> Compiled:
        build, selection = self._build(params, overlays)
        paths = sorted(build.artifacts if selection is None else selection)
        return Compiled(artifacts=[Artifact(path, build.artifacts[path].content) for path in paths])

    def write(self, params: CompileParams, out: Path) -> Compiled:
        """Without overlays, since what is written is there for everyone to see."""
        build, selection = self._build(params, {})
        return self._output(out).update(build, selection, self.job.progress)

    def close(self) -> None:
        self._folder.close()
        while self._outputs:
            self._outputs.popitem()[1].close()
        del self._engine
        gc.unfreeze()
        gc.collect()
        gc.freeze()

    def _build(self, params: CompileParams, overlays: Overlays) -> tuple[Build, set[str] | None]:
        build = self.engine(overlays).build(params.target, params.dialect)
        names = [params.select] if isinstance(params.select, str) else params.select
        return build, build.selection(names) if names else None

    def _output(self, root: Path) -> OutputFolder:
        output = self._outputs.pop(root, None) or OutputFolder(root, self._folder)
        self._outputs[root] = output
        if len(self._outputs) > _REMEMBERED_OUTPUTS:
            self._outputs.pop(next(iter(self._outputs))).close()
        return output
