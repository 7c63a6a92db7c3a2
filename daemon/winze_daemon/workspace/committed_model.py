"""A model as a Git ref has it, kept loaded from one plan to the next."""

from collections.abc import Callable, Mapping

from winze_daemon.disk.committed_folders import CommittedFolder, read_external
from winze_daemon.disk.external_folders import Reading, send_readings
from winze_engine import Engine


class CommittedModel:
    def __init__(self, working: Engine) -> None:
        self._engine = Engine(like=working)
        # What the engine holds in full.
        self._loaded: CommittedFolder | None = None
        self._paths: set[str] = set()
        self._readings: Mapping[str, Reading] = {}

    def engine(
        self, folder: CommittedFolder, progress: Callable[[int, int], None]
    ) -> Engine | None:
        """None if the model is not there yet."""
        if folder is not self._loaded:
            self._loaded = None  # In case this is stopped halfway.
            self._load(folder, progress)
            self._loaded = folder
        return self._engine if folder.files else None

    def _load(self, folder: CommittedFolder, progress: Callable[[int, int], None]) -> None:
        self._engine.update({**dict.fromkeys(self._paths), **folder.files})
        self._paths = set(folder.files)
        self._engine.load(progress)
        wanted = self._engine.external_folders()
        readings = {name: read_external(folder.commit, folder.root, name) for name in wanted}
        send_readings(self._engine, self._readings, readings)
        self._readings = readings
