import shutil
from pathlib import Path

import pytest

from tests.daemon.support import socket_path
from tests.editors.editor import editor_in

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def shared_socket():
    with socket_path() as path:
        yield path


@pytest.fixture
def workspace(tmp_path, shared_socket, monkeypatch):
    """`sales` has a winze.yaml and the library `common`. `shops` has neither."""
    monkeypatch.setenv("WINZE_SOCKET", str(shared_socket))
    monkeypatch.delenv("CI", raising=False)
    folder = tmp_path / "my módels"
    shutil.copytree(EXAMPLES / "lineage", folder)
    shutil.copytree(EXAMPLES / "shops", folder / "shops")
    return folder


@pytest.fixture
async def editor(workspace):
    async with editor_in(workspace) as editor:
        yield editor
