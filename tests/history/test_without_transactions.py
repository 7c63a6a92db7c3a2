"""Where each statement commits by itself, a run may be killed between any two."""

import re
from contextlib import contextmanager, suppress
from itertools import count
from unittest.mock import patch

import pytest

from tests.history.things import INCREMENTAL, QUARANTINE, deliver, rejects, rows, thing
from tests.runners import Stopped, anywhere

_WRITE = re.compile(
    r"(?:\s|/\*.*?\*/)*(?:(?:CREATE|CREATE OR REPLACE|DROP|ALTER) TABLE|(?:INSERT|MERGE) INTO)"
    r"\s+(?:IF (?:NOT )?EXISTS )?(\S+)",
    re.IGNORECASE | re.DOTALL,
)


class Killed(Exception):
    pass


@contextmanager
def killed_after(runner, table, writes):
    """After that many statements that change a table with this in its name, nothing more runs."""
    from dbt.adapters.sql import SQLConnectionManager
    from sqlmesh.core.engine_adapter import EngineAdapter

    owner, name = {
        "dbt": (SQLConnectionManager, "add_query"),
        "sqlmesh": (EngineAdapter, "_execute"),
    }[runner.target]
    if runner.warehouse.dialect == "bigquery":
        owner, name = type(runner.warehouse.project), "execute"
    execute, seen = getattr(owner, name), []

    def dying(adapter, sql, *args, **kwargs):
        # SQLMesh's own state is not what is being tried.
        if len(seen) >= writes and '"sqlmesh".' not in sql:
            raise Killed
        if (written := _WRITE.match(sql)) and table in written[1]:
            seen.append(sql)
        return execute(adapter, sql, *args, **kwargs)

    with patch.object(owner, name, dying), suppress(Stopped, Killed):
        yield seen


@pytest.mark.slow
@anywhere("sqlmesh-duckdb")
def test_a_run_may_be_killed_after_any_write_to_an_entitys_tables(runner):
    deliver(runner, 1, ("kept", 0), ("changes", 0), ("fails", "bad"))
    runner.deploy(thing(INCREMENTAL, QUARANTINE))
    expected = {"kept": 0, "changes": 0}
    for writes in count(1):
        # The loader purges, so from here on the archive has the only copy of each load.
        deliver(runner, writes + 1, ("changes", writes), (f"new{writes}", 1))
        with killed_after(runner, "thing", writes) as seen:
            runner.run(days_later=0)
        after = expected | {"changes": writes, f"new{writes}": 1}
        assert rows(runner) in (expected, after)
        expected = after
        runner.warehouse.load("src", ["id", "n", "_load_id", "_ingested_at", "_source_row_id"], [])
        runner.run(days_later=0)
        assert (rows(runner), rejects(runner)) == (expected, [("fails", "bad")])
        if len(seen) < writes:
            break
    assert writes > 10


@pytest.mark.slow
@anywhere("sqlmesh-duckdb", "dbt-spark")
def test_two_archives_are_joined_once_although_the_run_is_killed(runner):
    deliver(runner, 1, ("old", 1))
    runner.deploy(thing(INCREMENTAL))
    deliver(runner, 2, ("early", 2), table="feed")
    runner.deploy(thing(INCREMENTAL, source="feed"))
    renamed = thing(INCREMENTAL, source="feed", declared="renamed_from: src")
    # On Spark the third drops the archive, whose rows then wait under another name.
    writes = 3 if runner.warehouse.dialect in ("spark", "databricks") else 1
    with killed_after(runner, "src__archive", writes) as seen:
        runner.deploy(renamed)
    assert len(seen) == writes
    runner.deploy(renamed)
    assert rows(runner) == {"old": 1, "early": 2}
    archived = "SELECT COUNT(*) FROM winze_archive.src__archive WHERE kind = 'row'"
    assert runner.warehouse.rows(archived) == [(2,)]


@anywhere("sqlmesh-trino")
def test_an_archive_is_found_again_in_a_schema_with_a_capital(runner):
    files = {"model.yaml": thing(INCREMENTAL), "winze.yaml": "schemas: {archive: Vault}"}
    deliver(runner, 1, ("old", 1))
    runner.deploy(files)
    deliver(runner, 2, ("new", 2))
    runner.run(days_later=0)
    assert rows(runner) == {"old": 1, "new": 2}
