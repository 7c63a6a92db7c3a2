"""A script, run in a sealed sandbox."""

from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_engine import BadRequest
from winze_engine.preview import MASK, Probe, Script
from winze_protocol.previews import FailedAudit

_MOST_OFFENDERS = 10
_SAMPLES = "the samples"


def run(sandbox: Sandbox, script: Script, on: str = _SAMPLES) -> list[FailedAudit]:
    """`on` is what a message calls the rows."""
    for statement in script.statements:
        try:
            sandbox.rows(statement.sql)
        except QueryError as error:
            raise failure(f"`{statement.table}`", error, statement.is_private, on) from None
    # A mart's check is both its guard and its audit.
    probes = {probe.name: probe for probe in script.probes}.values()
    return [audit for probe in probes if (audit := _audit(sandbox, probe, on))]


def failure(subject: str, error: QueryError, is_private: bool, on: str = _SAMPLES) -> BadRequest:
    reason = f"{error.kind}; `reveal` shows the message" if is_private else error
    return BadRequest(f"{subject} fails on {on}: {reason}")


def _audit(sandbox: Sandbox, probe: Probe, on: str) -> FailedAudit | None:
    try:
        counted = f"SELECT problem, COUNT(*) OVER () FROM ({probe.sql})"
        found = sandbox.rows(f"{counted} ORDER BY 1 LIMIT {_MOST_OFFENDERS}")
    except QueryError as error:
        raise failure(f"the audit `{probe.name}`", error, probe.is_private, on) from None
    if not found:
        return None
    offenders = [
        MASK if probe.is_private else (problem or "").removeprefix(f"{probe.name}: ")
        for problem, _ in found
    ]
    return FailedAudit(probe.name, probe.description, probe.is_blocking, found[0][1], offenders)
