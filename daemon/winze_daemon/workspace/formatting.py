"""Giving a model's `.lineage` files their one layout."""

from winze_daemon.disk.files import may_pass, read_file
from winze_daemon.wire import wire_diagnostics
from winze_daemon.workspace.workspace import Workspace
from winze_engine import format_lineage, is_lineage_file
from winze_protocol.messages import Formatted
from winze_protocol.rewriting import rewrite_file


def format_model(workspace: Workspace, only_check: bool) -> Formatted:
    changed, skipped = [], []
    files = workspace.own_files(is_lineage_file)
    workspace.turn.keep()
    for done, (path, location) in enumerate(files.items()):
        workspace.job.progress("formatting", done, len(files))
        try:
            # Read again, so that a save made while earlier files were formatted is kept.
            old = read_file(str(location), follow_links=False)
        except OSError as error:
            if may_pass(error):
                raise
            skipped.append(path)
            continue
        if (new := format_lineage(old)) is None:
            skipped.append(path)
        elif new != old:
            changed.append(path)
            if not only_check:
                rewrite_file(location, new)
    diagnostics = workspace.engine({}).diagnostics() if skipped else []
    reasons = [found for found in diagnostics if found.span.path in skipped]
    return Formatted(changed, skipped, wire_diagnostics(reasons))
