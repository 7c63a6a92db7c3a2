"""The daemon's open models. One stays warm after its last client leaves."""

import time
from pathlib import Path

from winze_daemon.workspace.open_model import OpenModel


class Models:
    def __init__(self) -> None:
        self._open: dict[Path, OpenModel] = {}

    def names(self) -> list[str]:
        return sorted(model.name for model in self._open.values())

    def hold(self, root: Path) -> OpenModel:
        if root not in self._open:
            self._open[root] = OpenModel(root)
        self._open[root].holders += 1
        return self._open[root]

    def release(self, model: OpenModel, *, keep_warm: bool) -> None:
        model.holders -= 1
        model.released_at = time.monotonic()
        if not model.holders and not keep_warm:
            self._open.pop(model.root).close()

    def close_idle(self, seconds: float) -> None:
        for model in list(self._open.values()):
            if not model.holders and time.monotonic() - model.released_at >= seconds:
                self._open.pop(model.root).close()
