import os
import stat
import struct

import pytest

from tests.daemon.support import on_linux
from winze.web.team import Team
from winze_protocol.rewriting import rewrite_file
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


@pytest.mark.parametrize(("before", "after"), [(0o664, 0o644), (0o604, 0o600)])
def test_a_new_group_lets_no_one_in(shared_file, rewrite, monkeypatch, before, after):
    def chown_as_a_stranger(path, owner, group):
        raise PermissionError

    monkeypatch.setattr(os, "chown", chown_as_a_stranger)
    shared_file.chmod(before)
    rewrite()
    assert stat.S_IMODE(shared_file.stat().st_mode) == after


@on_linux
def test_a_file_keeps_its_access_list_and_not_its_time(shared_file, rewrite):
    # Tag, permission and id: the owner, one other user, the group, the mask, and everyone.
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(shared_file, "system.posix_acl_access", access)
    except OSError:
        pytest.skip("this file system has no access lists")
    os.utime(shared_file, (0, 0))
    rewrite()
    assert os.getxattr(shared_file, "system.posix_acl_access") == access
    assert shared_file.stat().st_mtime > 0
