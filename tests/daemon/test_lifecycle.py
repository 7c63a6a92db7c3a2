import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import winze
from tests.daemon.support import PATIENCE, socket_path
from winze.launch import DAEMON_COMMAND
from winze_daemon.workspace.models import Models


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
