import pytest

from winze_protocol.address import build_hash, default_socket


@pytest.fixture(autouse=True)
def runtime_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("WINZE_SOCKET", raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


def test_the_socket_is_in_a_private_folder(tmp_path):
    folder = default_socket().parent
    assert folder.parent == tmp_path
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_others_can_enter_is_refused():
    default_socket().parent.chmod(0o755)
    with pytest.raises(PermissionError, match="0700"):
        default_socket()


def test_a_link_in_place_of_the_folder_is_refused(tmp_path):
    folder = default_socket().parent
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    with pytest.raises(PermissionError):
        default_socket()


def test_the_environment_overrides_it(tmp_path, monkeypatch):
    monkeypatch.setenv("WINZE_SOCKET", str(tmp_path / "mine"))
    assert default_socket() == tmp_path / "mine"


def test_the_name_follows_the_code_but_not_its_cache(tmp_path, monkeypatch):
    package = tmp_path / "winze_engine"
    (package / "__pycache__").mkdir(parents=True)
    (package / "__init__.py").write_text("")
    monkeypatch.setattr("sys.path", [str(tmp_path)])
    before = build_hash()
    (package / "__pycache__/x.pyc").write_text("")
    assert build_hash() == before
    (package / "__init__.py").write_text("upgraded = True")
    assert build_hash() != before
