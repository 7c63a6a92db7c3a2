"""Comparing a model with its base."""

from pathlib import Path

import msgspec

from winze_daemon.disk.git import repository_of
from winze_daemon.errors import BaseRefused
from winze_daemon.workspace.workspace import Overlays, Workspace
from winze_engine import CLASSES, BaseHasErrors, Engine
from winze_protocol.review import Class, Plan

# A folder, a Git ref, or nothing before a first deployment.
Base = Path | str | None


def plan_against(
    workspace: Workspace, overlays: Overlays, base: Base, old: Engine | None, fail_on: Class | None
) -> Plan:
    try:
        plan = msgspec.convert(workspace.engine(overlays).plan(old), Plan)
    except BaseHasErrors as refused:
        folder = f":{folder_in_repository(workspace.root)}" if isinstance(base, str) else ""
        raise BaseRefused(refused, f"{base}{folder}") from None
    failing = CLASSES[CLASSES.index(fail_on) :] if fail_on else ()
    failed = any(change.class_ in failing for change in plan.changes)
    return msgspec.structs.replace(plan, failed=failed)


def folder_in_repository(root: Path) -> str:
    """Outside a repository, the model stands for one."""
    return root.relative_to(repository_of(root) or root).as_posix()


def engine_of(workspace: Workspace, base: Base) -> Engine | None:
    if base is None:
        return None
    return workspace.engine_in(base) if isinstance(base, Path) else workspace.engine_at(base)
