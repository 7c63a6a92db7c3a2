"""Telling a client of each change on disk, and keeping its output current."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from winze_daemon.disk.external_folders import Reading
from winze_daemon.disk.files import may_pass
from winze_daemon.disk.output_folder import OutputConflict
from winze_daemon.errors import describe
from winze_daemon.rpc.dispatcher import Notify
from winze_daemon.rpc.job import GaveWay
from winze_daemon.wire import wire_diagnostics
from winze_daemon.workspace.workspace import Overlays, Workspace
from winze_engine import BadRequest, Refused
from winze_protocol.messages import Changed, Compiled, CompileParams

# No count of saves equals it.
_STILL_TO_TELL = -1


class Subscription:
    """Its methods are for the model's thread."""

    def __init__(
        self,
        model: str,
        params: CompileParams,
        out: Path | None,
        overlays: Callable[[], Overlays],
        notify: Notify,
        retire_if_upgraded: Callable[[], bool],
    ) -> None:
        self._model, self._params, self._out = model, params, out
        self._overlays, self._notify = overlays, notify
        self._retire_if_upgraded = retire_if_upgraded
        self._told: Changed | None = None
        self._saves_told = _STILL_TO_TELL
        # Its own record, since another client's overlays may want other libraries.
        self._readings_told: Mapping[str, Reading] = {}

    def start(self, workspace: Workspace) -> Changed:
        """The present state. If this raises, no notification ever follows."""
        self._saves_told = workspace.saves()
        self._told = self._update(workspace, reported=())
        return self._told

    def tell_if_changed(self, workspace: Workspace) -> None:
        if self._told is None:
            return
        saves = _STILL_TO_TELL
        with suppress(OSError):  # The update meets it again, if it still matters.
            saves = workspace.saves()
            if saves == self._saves_told and workspace.is_current(self._readings_told):
                return
        if self._retire_if_upgraded():
            return
        self._saves_told = saves
        try:
            state = self._update(workspace, reported=(BadRequest, OutputConflict, OSError))
        except GaveWay:
            self._saves_told = _STILL_TO_TELL
            raise
        except OSError as error:  # Told once, and tried again until it has passed.
            self._saves_told = _STILL_TO_TELL
            state = replace(self._told, written=[], removed=[], error=describe(error))
            if state == self._told:
                return
        self._told = state
        self._notify("model.changed", state)

    def _update(self, workspace: Workspace, reported: tuple[type[Exception], ...]) -> Changed:
        compiled, error = Compiled(), None
        try:
            if self._out:
                compiled = workspace.write(self._params, self._out)
        except Refused as refused:
            error = describe(refused)
        except reported as failure:
            if isinstance(failure, OSError) and may_pass(failure):
                raise
            error = describe(failure)
        compiled_from = workspace.readings if self._out else {}
        engine = workspace.engine(self._overlays())
        self._readings_told = {**workspace.readings, **compiled_from}
        return Changed(
            model=self._model,
            fingerprint=engine.fingerprint(),
            diagnostics=wire_diagnostics(
                engine.diagnostics(self._params.target, self._params.dialect)
            ),
            written=compiled.written or [],
            removed=compiled.removed or [],
            error=error,
        )
