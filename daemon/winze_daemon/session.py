"""What the daemon remembers about one client."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from winze_daemon.rpc.dispatcher import Notify
from winze_daemon.rpc.job import Job
from winze_daemon.workspace.models import Models
from winze_daemon.workspace.open_model import OpenModel, Work
from winze_daemon.workspace.workspace import Overlays
from winze_engine import BadRequest, Engine
from winze_protocol.messages import ModelParams


@dataclass
class View:
    """A model as one client sees it."""

    model: OpenModel
    client: "Session"
    overlays: Overlays = field(default_factory=dict)
    _listener: Work | None = None

    def ask(self, question: Callable[[Engine], object]) -> Job:
        overlays = self.overlays
        return self.read(lambda workspace: question(workspace.engine(overlays)))

    def read(self, work: Work) -> Job:
        """For work that changes nothing."""
        return self.model.submit(work, self.client, is_question=True)

    def change(self, work: Work) -> Job:
        """For work that keeps its place among the client's requests."""
        return self.model.submit(work, self.client)

    def set_listener(self, listener: Work | None) -> None:
        if listener:
            self.model.listen(listener)
        if self._listener:
            self.model.unlisten(self._listener)
        self._listener = listener


class Session:
    def __init__(
        self,
        models: Models,
        notify: Notify,
        stop_daemon: Callable[[], None],
        retire_if_upgraded: Callable[[], bool],
    ) -> None:
        self.models, self.notify, self.stop_daemon = models, notify, stop_daemon
        self.retire_if_upgraded = retire_if_upgraded
        self._views: dict[str, View] = {}  # The last opened is last.

    def open(self, root: Path) -> View:
        view = self._views.pop(str(root), None) or View(self.models.hold(root), self)
        self._views[view.model.name] = view
        return view

    def view(self, params: ModelParams) -> View:
        name = next(reversed(self._views), None) if params.model is None else params.model
        if name not in self._views:
            which = "no model is" if name is None else f"`{name}` is not"
            raise BadRequest(f"{which} open on this connection; call `model.open` first")
        return self._views[name]

    def refuse_if_upgraded(self) -> None:
        """Before a compile, which would put the old code's output in place of the new code's."""
        if self.retire_if_upgraded():
            raise BadRequest("winze has been upgraded since this daemon started: connect again")

    def close(self, view: View, *, keep_warm: bool) -> None:
        view.set_listener(None)
        del self._views[view.model.name]
        self.models.release(view.model, keep_warm=keep_warm)

    def end(self) -> None:
        for view in list(self._views.values()):
            self.close(view, keep_warm=True)
