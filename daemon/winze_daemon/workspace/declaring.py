"""Saving a change to a declared mapping."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from winze_daemon.disk.lock import locked
from winze_daemon.errors import Stale
from winze_engine import BadRequest, Editor
from winze_protocol.editing import Saved
from winze_protocol.rewriting import rewrite_file

if TYPE_CHECKING:
    from winze_daemon.workspace.workspace import Workspace


def save(workspace: "Workspace", base: str, change: Callable[[Editor], dict[str, bytes]]) -> Saved:
    """Of two saves from one base only the first succeeds, even if two daemons make them."""
    with locked(workspace.root, workspace.job.checkpoint):
        engine = workspace.engine({})
        if (fingerprint := engine.fingerprint()) != base:
            raise Stale(fingerprint, engine.changes_since(base))
        [(path, content)] = change(engine.editor()).items()
        workspace.turn.keep()
        location = workspace.own_files(path.__eq__).get(path)
        if location is None:
            location = workspace.new_file(path)
            if location is None:
                raise BadRequest(f"`{path}` is excluded from the model, or belongs to another")
        rewrite_file(location, content)
        workspace.job.must_finish()  # It is saved, and the answer has to say so.
        return Saved(workspace.engine({}).fingerprint(), path)
