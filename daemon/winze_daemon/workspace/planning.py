"""Comparing a model with its base."""

from concurrent.futures import wait
from pathlib import Path

import msgspec

from winze_daemon.disk.committed_folders import CommittedFolder
from winze_daemon.disk.git import repository_of
from winze_daemon.errors import BaseRefused
from winze_daemon.rpc.job import GaveWay, Job
from winze_daemon.workspace.workspace import Workspace
from winze_engine import CLASSES, BaseHasErrors, Engine
from winze_protocol.review import Class, Plan

# A folder, a Git ref, or nothing before a first deployment.
Base = Path | str | None

_SECONDS_BETWEEN_CHECKPOINTS = 0.02


def plan_against(
    root: Path, engine: Engine, base: Base, old: Engine | None, fail_on: Class | None
) -> Plan:
    try:
        plan = msgspec.convert(engine.plan(old), Plan)
    except BaseHasErrors as refused:
        folder = f":{folder_in_repository(root)}" if isinstance(base, str) else ""
        raise BaseRefused(refused, f"{base}{folder}") from None
    failing = CLASSES[CLASSES.index(fail_on) :] if fail_on else ()
    failed = any(change.class_ in failing for change in plan.changes)
    return msgspec.structs.replace(plan, failed=failed)


def folder_in_repository(root: Path) -> str:
    """Outside a repository, the model stands for one."""
    return root.relative_to(repository_of(root) or root).as_posix()


def engine_of(workspace: Workspace, base: Path | Job | None) -> Engine | None:
    """`base` is a folder, or the job that is reading a ref."""
    if not isinstance(base, Job):
        return workspace.engine_in(base) if base else None
    while not wait([base], _SECONDS_BETWEEN_CHECKPOINTS).done:
        workspace.job.checkpoint()
        if workspace.turn.is_wanted():
            raise GaveWay
    folder = base.result()
    assert isinstance(folder, CommittedFolder)
    return workspace.engine_at(folder)
