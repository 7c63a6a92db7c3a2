import os
import shutil
import subprocess

import pytest

from tests.daemon.support import make_model, socket_path
from tests.support import EXAMPLES
from winze.cli import main


@pytest.fixture(scope="session")
def shared_socket():
    with socket_path() as path:
        yield path


@pytest.fixture(autouse=True)
def model(tmp_path, shared_socket, monkeypatch):
    """At ./model, with a daemon that is the tests' own."""
    monkeypatch.setenv("WINZE_SOCKET", str(shared_socket))
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.chdir(tmp_path)
    return make_model(tmp_path / "model")


@pytest.fixture
def run(capsys):
    def run(command):
        return main(command.split()), *capsys.readouterr()

    return run


@pytest.fixture
def git(tmp_path, monkeypatch):
    """Runs Git in a new repository around ./model, with none of the user's settings."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def git(command, check=True):
        who = ["-c", "user.name=winze", "-c", "user.email=winze@localhost"]
        arguments = ["git", *who, *command.split()]
        return subprocess.run(arguments, capture_output=True, text=True, check=check)

    git("init -b main")
    return git


@pytest.fixture
def sales(tmp_path, git):
    """The example, committed at ./sales with its library beside it."""
    shutil.copytree(EXAMPLES / "lineage", tmp_path, dirs_exist_ok=True)
    git("add sales common")
    git("commit -m Base")
    return tmp_path / "sales"
