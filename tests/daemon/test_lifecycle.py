import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import winze
import winze_selectors
from tests.daemon.support import PATIENCE, on_linux, request, save, socket_path, spec
from winze.launch import DAEMON_COMMAND, running_daemon
from winze_daemon.disk.lock import locked
from winze_daemon.workspace.models import Models
from winze_protocol.framing import frame


@pytest.fixture
def path():
    with socket_path() as path:
        yield path


def pid_at(path):
    with winze.connect(path) as client:
        return client.status().pid


def run_daemon(path, *options):
    command = [*DAEMON_COMMAND, "--socket", path, *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


def test_twenty_clients_that_start_at_once_get_one_daemon(path):
    with ThreadPoolExecutor(20) as pool:
        assert len(set(pool.map(pid_at, [path] * 20))) == 1
    assert path.stat().st_mode & 0o777 == 0o600
    assert "already listening" in run_daemon(path).stderr


def test_a_killed_daemon_is_replaced(path):
    with winze.connect(path) as client:
        os.kill(killed := client.status().pid, signal.SIGKILL)
        with pytest.raises(winze.ConnectionLost):
            client.status()
    assert killed != pid_at(path) == pid_at(path)


def test_a_terminated_daemon_removes_its_socket(path):
    os.kill(pid_at(path), signal.SIGTERM)
    deadline = time.monotonic() + PATIENCE
    while path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not path.exists()


@on_linux
@pytest.mark.slow
def test_a_busy_daemon_has_ended_when_it_is_said_to_be_stopped(path, model, tmp_path):
    (out := tmp_path / "out").mkdir()
    with winze.connect(path) as client, locked(out):
        pid, busy = client.status().pid, running_daemon(path)
        busy.call("model.open", path=str(model))
        busy.peer.sendall(frame(json.dumps(request(0, "compile", out=str(out))).encode()))
        busy.call("daemon.status")
        client.shutdown()
        # A process gives up its memory, and with it its command line, before its sockets.
        with suppress(FileNotFoundError, ProcessLookupError):
            assert Path(f"/proc/{pid}/cmdline").read_bytes() == b""
        assert b"-32800" in busy.peer.recv(1000)
        busy.close()


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Changes the code of the daemons that this test starts."""
    package = tmp_path / "site/winze_selectors"
    shutil.copytree(Path(winze_selectors.__file__).parent, package)
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    return (package / "added.py").touch


@pytest.mark.slow
def test_after_an_upgrade_a_watch_goes_on_with_a_new_daemon(path, model, tmp_path, upgrade):
    command = [sys.executable, "-m", "winze", "compile", model, "--out", tmp_path / "out"]
    environment = {**os.environ, "WINZE_SOCKET": str(path), "CI": ""}
    with subprocess.Popen(
        [*command, "--watch", "--json"], stdout=subprocess.PIPE, env=environment
    ) as watch:
        try:
            states = map(json.loads, watch.stdout)
            assert next(states)["written"]
            with winze.connect(path) as old:
                upgrade()
                save(model / "plum.yaml", spec("plum"))
                assert "models/silver/plum.sql" in next(states)["written"]
                with pytest.raises(winze.ConnectionLost):
                    old.status()
        finally:
            watch.kill()


def test_after_an_upgrade_an_old_daemon_compiles_nothing(path, model, tmp_path, upgrade):
    with winze.connect(path) as client:
        opened = client.open(model)
        upgrade()
        with pytest.raises(winze.RpcError, match="upgraded"):
            opened.compile(tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_after_an_upgrade_a_named_socket_gets_a_new_daemon(path, upgrade):
    old = pid_at(path)
    upgrade()
    assert pid_at(path) != old


def test_an_idle_daemon_exits(path):
    result = run_daemon(path, "--idle-seconds", "0.1")
    assert (result.returncode, result.stderr) == (0, "")
    assert not path.exists()


def test_a_file_in_the_sockets_place_is_kept_and_clients_manage_without(path):
    path.write_text("mine")
    assert "not a socket" in run_daemon(path).stderr
    private = pid_at(path)
    with pytest.raises(ProcessLookupError):
        os.kill(private, 0)
    assert path.read_text() == "mine"


def test_only_a_model_that_nobody_holds_is_let_go(tmp_path):
    models = Models()
    models.hold(tmp_path / "held")
    models.release(models.hold(tmp_path / "left"), keep_warm=True)
    models.close_idle(seconds=3600)
    assert len(models.names()) == 2
    models.close_idle(seconds=0)
    assert models.names() == [str(tmp_path / "held")]
