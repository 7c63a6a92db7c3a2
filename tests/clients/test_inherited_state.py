"""A job runner, an editor or a shell hands its own state on to winze, and to a daemon it starts."""

import os
import resource
import signal
import socket
import stat
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

import winze
from tests.daemon.support import PATIENCE, on_linux, socket_path, until


def run_apart(command, prepare=None, **options):
    return subprocess.run(
        [sys.executable, "-m", "winze", *command.split()],
        preexec_fn=prepare,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        **options,
    )


def ignore_children():
    """Every child then seems to succeed."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def modes_in(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in Path(folder).rglob("*")}


@pytest.fixture
def own_socket(monkeypatch):
    with socket_path() as path:
        monkeypatch.setenv("WINZE_SOCKET", str(path))
        yield path


def test_a_base_that_git_cannot_read_is_no_first_deployment(git, sales):
    tree = git("rev-parse HEAD:sales").stdout.strip()
    Path(".git/objects", tree[:2], tree[2:]).unlink()
    done = run_apart("plan sales --base HEAD --fail-on breaking --no-daemon", ignore_children)
    assert done.returncode == 1 and "Git cannot read the repository" in done.stderr


def test_a_conflict_between_lines_is_no_clean_merge():
    for version in ("base", "ours", "theirs"):
        Path(version).write_text(f"{version}\n")
    assert run_apart("merge base ours theirs --no-daemon", ignore_children).returncode == 1
    assert "<<<<<<< ours" in Path("ours").read_text()


def test_a_named_socket_writes_with_each_commands_umask(own_socket):
    run_apart("compile model --out open", umask=0o000)
    run_apart("init closed", umask=0o077)
    assert modes_in("open") == {0o666, 0o777}
    assert modes_in("closed") == {0o600, 0o700}


def test_each_umask_has_a_shared_daemon_that_writes_with_it(monkeypatch):
    with tempfile.TemporaryDirectory() as runtime, ExitStack() as stops:
        monkeypatch.delenv("WINZE_SOCKET")
        monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
        for umask in (0o077, 0o002):
            stops.callback(run_apart, "daemon stop", umask=umask)
            run_apart(f"compile model --out {umask}", umask=umask)
            assert modes_in(str(umask)) == {0o666 & ~umask, 0o777 & ~umask}
            assert str(Path.cwd() / "model") in run_apart("daemon status", umask=umask).stdout


def test_a_daemon_outlives_the_job_that_started_it(own_socket, sales, run):
    (scratch := Path("scratch").absolute()).mkdir()
    job = {**os.environ, "TMPDIR": str(scratch), "PATH": str(scratch)}
    assert run_apart("plan sales --base HEAD", env=job).returncode == 0
    scratch.rmdir()
    Path("people.csv").write_text("id,name\n1,Ann\n")
    assert run("plan sales --base HEAD")[0] == 0
    assert run("init people --from people.csv")[0] == 0


def test_a_daemon_ends_on_a_signal_that_its_starter_blocked(own_socket):
    run_apart("check model", lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM]))
    with winze.connect() as client:
        os.kill(client.status().pid, signal.SIGTERM)
    until(lambda: not own_socket.exists())


@on_linux
def test_a_daemon_outlasts_a_lack_of_descriptors(own_socket):
    run_apart("check model", lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    with winze.connect() as client, ExitStack() as crowd:
        pid = client.status().pid
        for _ in range(40):
            crowd.enter_context(socket.socket(socket.AF_UNIX)).connect(str(own_socket))
        until(lambda: "Too many open files" in Path(f"{own_socket}.log").read_text())
        assert client.status().pid == pid
    until(lambda: f"pid {pid}," in run_apart("daemon status").stdout)


@on_linux
def test_a_preview_keeps_a_lower_limit_on_memory():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000, 1_500_000_000))

    run_apart("init shop --no-daemon")
    done = run_apart("preview shop order --no-daemon", limit)
    assert done.returncode == 0, done.stderr
