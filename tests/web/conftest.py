import os
import shutil
import subprocess

import pytest

from tests.daemon.support import socket_path
from tests.support import EXAMPLES
from tests.web.support import Visitor, serving
from winze.web.access import Solo
from winze.web.team import Team


@pytest.fixture(scope="session")
def daemon_socket():
    with socket_path() as path:
        yield path


@pytest.fixture
def sales(tmp_path):
    """The example, committed with its library beside it."""
    shutil.copytree(EXAMPLES / "lineage", tmp_path, dirs_exist_ok=True)
    git = ["git", "-C", tmp_path, "-c", "user.name=winze", "-c", "user.email=winze@localhost"]
    unconfigured = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for command in ("init -b main", "add .", "commit -m Base"):
        subprocess.run([*git, *command.split()], env=unconfigured, capture_output=True, check=True)
    return tmp_path / "sales"


@pytest.fixture
def solo():
    return Solo()


@pytest.fixture
def site(sales, solo, daemon_socket):
    with serving(sales, solo, daemon_socket) as address:
        yield address


@pytest.fixture
def owner(site, solo):
    return Visitor(site, solo.token)


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path / "team.json")


@pytest.fixture
def tokens(team):
    permissions = {"analyst": "view", "steward": "edit", "engineer": "edit"}
    return {name: team.add(name, permission) for name, permission in permissions.items()}


@pytest.fixture
def team_site(sales, team, tokens, daemon_socket):
    with serving(sales, team, daemon_socket) as address:
        yield address
