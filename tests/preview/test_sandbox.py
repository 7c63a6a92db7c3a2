import asyncio

import pytest

from tests.daemon.support import Peer, request
from tests.preview.shop import with_sql_step
from winze.launch import DAEMON_COMMAND
from winze_daemon.rpc.job import Job
from winze_daemon.sandbox import jobs, sandbox
from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_engine import BadRequest

ENDLESS = "SELECT SUM(HASH(n)) FROM GENERATE_SERIES(1, 1000000000000) AS t(n)"


def test_once_sealed_it_reaches_no_file_extension_or_setting(tmp_path):
    (tmp_path / "file.csv").write_text("a\n1\n")
    with Sandbox(tmp_path, lambda: None) as box:
        assert box.value("FROM 'file.csv'") == 1
        box.seal()
        for sql in (
            "FROM 'file.csv'",
            "COPY (SELECT 1) TO 'out.csv'",
            "ATTACH 'out.db'",
            "LOAD './extension.duckdb_extension'",
            "SET enable_external_access = true",
            "SET memory_limit = '100GB'",
        ):
            with pytest.raises(QueryError, match=r"disabled|locked"):
                box.rows(sql)
    assert [path.name for path in tmp_path.iterdir()] == ["file.csv"]


def test_time_and_memory_are_capped(tmp_path, monkeypatch):
    with Sandbox(tmp_path, lambda: None) as box, pytest.raises(BadRequest, match="memory"):
        box.rows("SELECT LENGTH(REPEAT('x', 3000000000 + n)) FROM RANGE(2) AS t(n)")
    monkeypatch.setattr(sandbox, "SECONDS", 0)
    with Sandbox(tmp_path, lambda: None) as box, pytest.raises(BadRequest, match="seconds"):
        box.rows(ENDLESS)


def test_the_wait_for_the_model_is_no_part_of_a_previews_time(tmp_path, monkeypatch):
    def compile_slowly(asked, job):
        monkeypatch.setattr(sandbox, "SECONDS", 60)

    monkeypatch.setattr(sandbox, "SECONDS", 0)
    monkeypatch.setattr(jobs, "_result_of", compile_slowly)
    job = jobs.with_sandbox(tmp_path, Job(), lambda box, _: box.value("SELECT 1"))
    assert job.result() == 1


async def test_a_long_preview_holds_up_nothing_and_can_be_cancelled(write):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(*DAEMON_COMMAND, "--stdio", **pipes)
    peer = Peer(process.stdout, process.stdin)
    await peer.call("model.open", path=str(write(with_sql_step(ENDLESS))))
    peer.send(request("long", "preview", selector="probe"))
    assert (await peer.call("preview", selector="revenue"))["rows"] == [["12.75"]]
    peer.send({"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": "long"}})
    assert (await peer.receive())["error"]["code"] == -32800
    process.stdin.close()
    await process.wait()
