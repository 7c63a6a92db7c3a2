"""When SQLMesh runs a model."""

from typing import Any

from winze_engine.incremental.index import Index
from winze_engine.sql.tables import Table
from winze_engine.targets.host import host_of
from winze_engine.targets.sqlmesh.host import sets_a_schedule

SCHEDULE_KEYS = ("cron", "cron_tz", "start", "end", "interval_unit", "allow_partials")
# With partial intervals, there is always one to run.
_EVERY_RUN = {"cron": "* * * * * *", "interval_unit": "day", "allow_partials": True}
# SQLMesh's own start is yesterday. A plan then builds no table for a model that last ran before
# that, or for a daily one that reads an hourly one.
_START = {"start": "1 year ago"}


def scheduled(table: Table, index: Index) -> dict[str, Any]:
    """Its `config`, with a schedule. A load that no run archives may be gone by the next."""
    config = _START | table.storage.config.get("sqlmesh", {})
    if "cron" in config or "interval_unit" in config:
        return config
    if table.relation.role != "arrivals" and sets_a_schedule(host_of(index)):
        return config
    return _EVERY_RUN | config
