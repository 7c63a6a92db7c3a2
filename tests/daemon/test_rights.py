import os
import stat

import pytest

from winze.web.team import Team
from winze_daemon.disk.files import rewrite_file
from winze_protocol.rights import own_rights, own_umask


def test_one_group_more_is_other_rights(monkeypatch):
    before, groups = own_rights(), os.getgroups()
    monkeypatch.setattr(os, "getgroups", lambda: groups[::-1])
    assert own_rights() == before
    monkeypatch.setattr(os, "getgroups", lambda: [*groups, 54321])
    assert own_rights() != before


def test_the_umask_is_read_and_left_as_it_was():
    before = os.umask(0o027)
    found = own_umask()
    assert found == os.umask(before) == 0o027


@pytest.fixture
def shared_file(tmp_path):
    """A team file of a group that a new file would not get."""
    others = {54321} if os.geteuid() == 0 else set(os.getgroups()) - {tmp_path.stat().st_gid}
    if not others:
        pytest.skip("this user has one group")
    Team(file := tmp_path / "team.json").add("ann", "view")
    os.chown(file, -1, min(others))
    file.chmod(0o664)
    return file


@pytest.fixture(params=["by the daemon", "by `team add`"])
def rewrite(request, shared_file):
    if request.param == "by the daemon":
        return lambda: rewrite_file(shared_file, b"{}")
    return lambda: Team(shared_file).add("bo", "edit")


def test_a_file_keeps_its_group_when_another_member_saves_it(shared_file, rewrite, monkeypatch):
    real_chown, before = os.chown, shared_file.stat()

    def chown_as_a_member(path, owner, group):
        if owner != -1:
            raise PermissionError
        real_chown(path, owner, group)

    monkeypatch.setattr(os, "chown", chown_as_a_member)
    rewrite()
    after = shared_file.stat()
    assert (after.st_gid, after.st_mode) == (before.st_gid, before.st_mode)


def test_another_group_does_not_get_the_rights_of_the_files_own(shared_file, rewrite, monkeypatch):
    def chown_as_a_stranger(path, owner, group):
        raise PermissionError

    monkeypatch.setattr(os, "chown", chown_as_a_stranger)
    rewrite()
    assert stat.S_IMODE(shared_file.stat().st_mode) == 0o644
