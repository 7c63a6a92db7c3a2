import pytest

from tests.daemon.support import make_model, socket_path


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
